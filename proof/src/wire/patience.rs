//! How long to wait, and how to tell a hang from a slow server without sitting it out.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::Line;
use super::tls::is_tls_error;
use super::{Connection, Endpoint, Manners, Message, Reply, Session, Trouble};

/// What a variation of a quick request is given before the control goes out.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// What the control is given. A slower one shows only that the server is busy.
const QUICK: Duration = Duration::from_millis(400);
/// Both grow by this many times what the plain request took.
const SCALE: u32 = 4;
/// After a stall, the variation and the control may be answered in either order.
const GRACE: Duration = Duration::from_millis(50);

/// A plain request that this server has answered, and how long that took.
#[derive(Clone)]
struct Control {
    request: Message,
    took: Duration,
    line: Arc<Line>,
}

pub(super) struct Patience {
    pub endpoint: Endpoint,
    pub manners: Manners,
    pub epoch: Instant,
    control: Mutex<Option<Control>>,
}

impl Patience {
    pub fn new(endpoint: Endpoint, manners: Manners) -> Arc<Self> {
        Arc::new(Self { endpoint, manners, epoch: Instant::now(), control: Mutex::new(None) })
    }

    pub async fn connect(self: &Arc<Self>) -> Result<Connection, Trouble> {
        self.connect_to(&self.endpoint).await
    }

    pub async fn connect_to(self: &Arc<Self>, endpoint: &Endpoint) -> Result<Connection, Trouble> {
        let limit = self.manners.timeout;
        let cause = match timeout(limit, endpoint.dial()).await {
            Ok(Ok(socket)) => return Ok(Connection::new(socket, Arc::clone(self))),
            Ok(Err(error)) if is_tls_error(&error) => return Err(Trouble::Tls(error.to_string())),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("no answer within {}", humantime::format_duration(limit)),
        };
        Err(Trouble::Unreachable { address: endpoint.to_string(), cause })
    }

    pub fn forget_control(&self) {
        *self.control.lock().expect("never poisoned") = None;
    }

    pub async fn wait(
        &self,
        awaited: &str,
        arrival: impl Future<Output = Result<(), Trouble>>,
    ) -> Result<(), Trouble> {
        let started = Instant::now();
        let deadline = started + self.manners.timeout;
        let timed_out =
            || Trouble::Timeout { awaited: awaited.to_owned(), timeout: self.manners.timeout };
        let mut arrival = arrival.shared();
        let control = self.control.lock().expect("never poisoned").clone();
        if let Some(control) = control.filter(|control| started + control.short_wait() < deadline) {
            if let Ok(result) = timeout(control.short_wait(), &mut arrival).await {
                return result;
            }
            let mut repetition = self.repeat(&control);
            match timeout(QUICK + control.took * SCALE, &mut repetition).await {
                Ok(Ok(took)) => {
                    return timeout(GRACE + took, &mut arrival).await.unwrap_or_else(|_| {
                        Err(Trouble::Hung {
                            awaited: awaited.to_owned(),
                            waited: started.elapsed(),
                            control: took,
                        })
                    });
                }
                Ok(Err(_)) => {}
                // On the same connection, the control's bytes can shake a stuck request loose and
                // get stuck in its place. That must not count as an answer.
                Err(_) if !self.manners.takes_several_connections => {
                    let shaken_loose =
                        arrival.clone().and_then(|()| sleep(control.short_wait()).map(Ok));
                    tokio::select! {
                        repeated = timeout_at(deadline, repetition) => {
                            repeated.map_err(|_| timed_out())?.map_err(|_| timed_out())?;
                        }
                        stuck = shaken_loose => return stuck.and(Err(Trouble::Stuck { awaited: awaited.to_owned() })),
                    }
                }
                Err(_) => drop(tokio::spawn(repetition)),
            }
        }
        timeout_at(deadline, arrival).await.unwrap_or_else(|_| Err(timed_out()))
    }

    /// Sends the control again, apart from whatever is stuck, and says how long it took.
    fn repeat(&self, control: &Control) -> BoxFuture<'static, Result<Duration, Trouble>> {
        let patience = Self::new(self.endpoint.clone(), self.manners.clone());
        let Control { request, line, .. } = control.clone();
        async move {
            let apart = patience.manners.takes_several_connections;
            let connection =
                if apart { patience.connect().await? } else { Connection { line, patience } };
            let session = connection.session().await?;
            let started = Instant::now();
            session.request(request).await?;
            let took = started.elapsed();
            if apart {
                connection.close_session(&session.id).await;
                connection.close().await;
            }
            Ok(took)
        }
        .boxed()
    }
}

impl Control {
    fn short_wait(&self) -> Duration {
        SHORT_WAIT + self.took * SCALE
    }
}

impl Manners {
    /// What a variation of a request is given before its control goes out, if the plain request
    /// `took` this long. For a check whose control is more than one request.
    pub fn short_wait(&self, took: Duration) -> Duration {
        if self.timeout_is_explicit {
            self.timeout
        } else {
            self.timeout.min(SHORT_WAIT + took * SCALE)
        }
    }
}

impl Session {
    /// From now on, each wait gets the full timeout again.
    pub fn forget_control(&self) {
        self.connection.patience.forget_control();
    }

    /// Sends a plain request with the full timeout, and keeps it as a control for what follows.
    ///
    /// Call it before sending variations that should take no longer than the plain request: odd
    /// fields, other framing, another connection. Such a request is judged hung after about two
    /// seconds, provided that the plain one, sent again, is still quick. A timeout that the user
    /// set is always waited in full.
    pub async fn control(&self, request: Message) -> Result<Reply, Trouble> {
        let Connection { line, patience } = &self.connection;
        patience.forget_control();
        let started = Instant::now();
        let reply = self.request(request.clone()).await?;
        if !patience.manners.timeout_is_explicit {
            let control = Control { request, took: started.elapsed(), line: Arc::clone(line) };
            *patience.control.lock().expect("never poisoned") = Some(control);
        }
        Ok(reply)
    }
}
