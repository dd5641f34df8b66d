//! Output that is printed after its eval is done.

use std::time::Duration;

use proof::prelude::*;
use tokio::time::{Instant, timeout};

use crate::evidence::{calva, cider, conjure, rebel, reports, spec};
use crate::expect::{expect_no_error, shown, unix_lines};
use crate::output::HEAD_START;
use crate::setup::{fresh_name, given, plain_eval};
use crate::{connection, eval};

/// How long to wait for the line of `print-later`, plus five times what its eval took.
const WAIT_FOR_LINE: Duration = Duration::from_millis(1500);

/// An eval of `print-later` that is done, while its line is still to come.
struct Late {
    eval: Pending,
    line: String,
    limit: Duration,
}

impl Late {
    async fn start(cx: &Context, session: &Session) -> Outcome<Self> {
        let line = fresh_name();
        let started = Instant::now();
        let eval =
            session.send(Message::eval(cx.snippet("print-later").with_text(&line).code)).await?;
        expect_no_error(&eval.done().await?, "`print-later`")?;
        let limit = cx.explicit_timeout().unwrap_or(WAIT_FOR_LINE + started.elapsed() * 5);
        Ok(Self { eval, line: line + "\n", limit })
    }

    /// All output on the eval's connection, once the line is there or is overdue.
    async fn output(&self, cx: &Context) -> String {
        let connection = &self.eval.connection;
        let output = |received: &[Seen]| unix_lines(&Seen::join(received, "out"));
        let arrives = async || {
            let has_come = |received: &[Seen]| output(received).contains(&self.line);
            timeout(self.limit, connection.until("late output", has_come)).await.is_ok()
        };
        // If `describe` is slow too, the whole server stalled, so the line gets a second wait.
        let was_stalled = async || {
            let started = Instant::now();
            connection.request(Message::request("describe")).await.is_ok()
                && started.elapsed() > HEAD_START
        };
        let is_overdue = !(arrives().await || was_stalled().await && arrives().await);
        let output = output(&connection.received());
        if is_overdue && self.line.starts_with(&output) {
            cx.gave_up_waiting();
        }
        output
    }
}

/// What is printed after `done` still arrives
///
/// Threads and timers print long after the eval that started them, and editors show that. CIDER
/// drops it unless it has the id of a request, and Calva unless it has a session.
#[check(
    symptom = "background output is lost",
    features = [Output],
    requires = [eval::stdout],
    snippets = [print_later],
    refs = [cider::LATE_OUTPUT, cider::ROUTE_BY_ID, calva::LATE_OUTPUT, calva::SESSION_ECHO, conjure::LATE_OUTPUT, rebel::LATE_OUTPUT, reports::NBB_131, reports::NBB_330],
)]
pub async fn after_done(cx: &Context) -> Outcome {
    // On a busy machine, `done` may take longer than the snippet waits, so there are three tries.
    for _ in 0..3 {
        let late = Late::start(cx, &cx.session().await?).await?;
        let (limit, code) = (late.limit.as_millis(), shown(late.eval.request.get("code")));
        let output = late.output(cx).await;
        expect_eq!(output, late.line, "within {limit} ms of `done` for {code}, the output was");
        if late.eval.so_far().out().is_empty() {
            for message in late.eval.connection.received().iter().filter(|it| it.has("out")) {
                // For a reply to a request, `wire.session-echo` looks at the session.
                if message.event().request.is_some() {
                    continue;
                }
                let id = shown(message.get("id"));
                cx.breaks(
                    [cider::CLIENT],
                    format!("the late output's `id` is {id}, want its eval's"),
                );
                if !message.has("session") {
                    cx.breaks([calva::CLIENT], "the late output has no `session`, want its eval's");
                }
            }
            return Ok(());
        }
        cx.close_all().await;
    }
    Err(Skip::prerequisite("`print-later` printed before its `done`").into())
}

/// Late output has the id of the eval that caused it
///
/// With a later eval's id, it shows up as that eval's output.
#[check(
    severity = Warn,
    requires = [after_done],
    snippets = [print_later, value],
    refs = [reports::CALVA_1468, spec::LATE_OUTPUT],
)]
pub async fn late_id(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let late = given(Late::start(cx, &session).await)?;
    session.request(plain_eval(cx)).await?;
    late.output(cx).await;
    let Reply { messages, late: after, .. } = late.eval.so_far();
    let own = unix_lines(&Seen::join(messages.iter().chain(&after), "out"));
    expect_eq!(
        own,
        late.line,
        "with another eval in between, the output with the first one's id was"
    );
    Ok(())
}

/// Output goes to the connection whose code printed it
///
/// Otherwise one user's output turns up in another's REPL, and is missing from their own.
#[check(
    symptom = "output goes to another REPL",
    features = [Output],
    rare,
    alone,
    isolation,
    requires = [after_done, connection::concurrent],
    snippets = [print_later],
    refs = [reports::NBB_417, cider::SECOND_CONNECTION],
)]
pub async fn own_connection(cx: &Context) -> Outcome {
    let (ours, theirs, print) = (cx.session().await?, cx.session().await?, cx.snippet("stdout"));
    let late = given(Late::start(cx, &ours).await)?;
    theirs.eval(&print.code).await?;
    let has_strayed =
        |received: &[Seen]| Seen::join(received, "out").contains(late.line.trim_end());
    let output = tokio::select! {
        output = late.output(cx) => output,
        Ok(()) = theirs.connection.until("misdirected output", has_strayed) => String::new(),
    };
    expect_eq!(
        Seen::join(&theirs.connection.received(), "out"),
        print.out,
        "a second connection got the output"
    );
    expect_eq!(output, late.line, "while a second connection printed, the first got");
    Ok(())
}
