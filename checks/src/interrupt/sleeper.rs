//! An eval that keeps running, so that there is something to interrupt.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, timeout};

use crate::setup::{plain_eval, skip_unless};

/// Some servers send no output until an eval ends. There, an eval counts as running after this
/// long, plus five times what a plain eval took.
const ASSUME_RUNNING_AFTER: Duration = Duration::from_secs(1);

/// An eval of the `sleep` snippet that is under way.
pub(crate) struct Sleeper {
    pub session: Session,
    pub eval: Pending,
}

impl Sleeper {
    pub async fn start(cx: &Context) -> Outcome<Self> {
        Self::start_in(cx, cx.session().await?).await
    }

    pub async fn start_in(cx: &Context, session: Session) -> Outcome<Self> {
        Self::start_with(cx, session, Message::eval(&cx.snippet("sleep").code)).await
    }

    /// `request` begins by printing what `sleep` does.
    pub async fn start_with(cx: &Context, session: Session, request: Message) -> Outcome<Self> {
        let snippet = cx.snippet("sleep");
        let started = Instant::now();
        session.request(plain_eval(cx)).await.set_up()?;
        let limit = ASSUME_RUNNING_AFTER + started.elapsed() * 5;

        let earlier = session.connection.received().len();
        let eval = session.send(request).await.set_up()?;
        let has_begun = |received: &[Seen]| {
            let own = || {
                received[earlier..]
                    .iter()
                    .filter(|message| message.get("id").is_none_or(|id| *id == eval.id))
            };
            (!snippet.out.is_empty() && Seen::join(own(), "out").contains(&snippet.out))
                || own().any(|message| message.is_done())
        };
        match timeout(limit, session.connection.until("the first output of `sleep`", has_begun))
            .await
        {
            Ok(Err(proof::wire::WireError::Timeout { .. })) | Err(_) => {
                cx.note("`sleep` showed no output while it ran")
            }
            Ok(begun) => begun.set_up()?,
        }
        let request = eval.request.clone().without("id").without("session");
        let explanation = format!("{request} ended by itself, so there was nothing to interrupt");
        skip_unless(!eval.so_far().is_done(), explanation)?;
        Ok(Self { session, eval })
    }

    pub fn interruption(&self) -> Message {
        Message::request("interrupt").with("interrupt-id", &self.eval.id)
    }

    /// Sends an interrupt, and returns the eval's reply once both are done.
    pub async fn stop_with(&self, interrupt: Message) -> Outcome<Reply> {
        self.session.request(interrupt).await?;
        Ok(self.eval.until("`done` after the interrupt", Reply::is_done).await?)
    }

    pub async fn stop(&self) -> Outcome<Reply> {
        self.stop_with(self.interruption()).await
    }
}

/// Skips if the reply to an interrupt shows that the session can't be reached from there.
pub(crate) fn skip_unless_reached(reply: &Reply) -> Outcome {
    match ["unknown-session", "session-idle", "error"]
        .into_iter()
        .find(|status| reply.has_status(status))
    {
        Some(status) => {
            Err(Skip::not_offered(format!("an interrupt from another connection gets `{status}`"))
                .into())
        }
        None => Ok(()),
    }
}
