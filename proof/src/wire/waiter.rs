//! How long to wait, and how to tell a hang from a slow server without sitting it out.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::Line;
use super::{Connection, ConnectionOptions, Endpoint, Message, Reply, Seen, Session, WireError};

/// What a variation of a quick request is given before the control goes out.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// What the control is given. A slower one shows only that the server is busy.
const QUICK: Duration = Duration::from_millis(400);
/// Both grow by this many times what the plain request took.
const SCALE: u32 = 4;
/// After a stall, the variation and the control may be answered in either order.
const GRACE: Duration = Duration::from_millis(50);
/// A reply whose latest message is younger than this gets another timeout, up to so many in all.
const FLOWING: Duration = Duration::from_secs(2);
const MOST_TIMEOUTS: u32 = 3;

/// A plain request that this server has answered, and how long that took.
#[derive(Clone)]
struct Control {
    request: Message,
    took: Duration,
    line: Arc<Line>,
}

pub(super) struct Waiter {
    pub endpoint: Endpoint,
    pub options: ConnectionOptions,
    pub epoch: Instant,
    control: Mutex<Option<Control>>,
}

impl Waiter {
    pub fn new(endpoint: Endpoint, options: ConnectionOptions) -> Arc<Self> {
        Arc::new(Self { endpoint, options, epoch: Instant::now(), control: Mutex::new(None) })
    }

    pub async fn connect(self: &Arc<Self>) -> Result<Connection, WireError> {
        self.connect_to(&self.endpoint).await
    }

    pub async fn connect_to(
        self: &Arc<Self>,
        endpoint: &Endpoint,
    ) -> Result<Connection, WireError> {
        if let Some(footprint) = &self.options.footprint {
            footprint.admit().await;
        }
        let limit = self.options.timeout;
        match timeout(limit, endpoint.dial()).await {
            Ok(Ok(socket)) => Ok(Connection::new(socket, Arc::clone(self))),
            Ok(Err(error)) => Err(WireError::connecting(endpoint, &error)),
            Err(_) => Err(WireError::Unreachable {
                address: endpoint.to_string(),
                cause: format!("no answer within {}", humantime::format_duration(limit)),
            }),
        }
    }

    pub fn forget_control(&self) {
        *self.control.lock().expect("never poisoned") = None;
    }

    /// `latest` gives the last message of what is awaited. While more come, it is slow, not hung.
    pub async fn wait(
        &self,
        awaited: &str,
        arrival: impl Future<Output = Result<(), WireError>>,
        latest: impl Fn() -> Option<Seen>,
    ) -> Result<(), WireError> {
        let started = Instant::now();
        let last_heard = || started.max(latest().map_or(started, |it| self.epoch + it.event().at));
        let expiry = async {
            let mut timeouts = 0;
            loop {
                sleep(self.options.timeout).await;
                timeouts += 1;
                let is_flowing = last_heard().elapsed() < FLOWING;
                if !is_flowing || self.options.timeout_is_explicit || timeouts == MOST_TIMEOUTS {
                    return self.options.timeout * timeouts;
                }
            }
        };
        tokio::select! {
            biased;
            outcome = self.unless_hung(awaited, arrival, last_heard) => outcome,
            timeout = expiry => Err(WireError::Timeout { awaited: awaited.to_owned(), timeout }),
        }
    }

    /// Waits without limit, unless a control shows that there is no point.
    async fn unless_hung(
        &self,
        awaited: &str,
        arrival: impl Future<Output = Result<(), WireError>>,
        last_heard: impl Fn() -> Instant,
    ) -> Result<(), WireError> {
        let started = Instant::now();
        let mut arrival = arrival.shared();
        let control = self.control.lock().expect("never poisoned").clone();
        let Some(control) = control else { return arrival.await };
        while last_heard().elapsed() < control.short_wait() {
            let silent_long_enough = last_heard() + control.short_wait();
            if let Ok(outcome) = timeout_at(silent_long_enough, &mut arrival).await {
                return outcome;
            }
        }
        let mut repetition = self.repeat(&control);
        match timeout(QUICK + control.took * SCALE, &mut repetition).await {
            Ok(Ok(took)) => {
                return timeout(GRACE + took, arrival).await.unwrap_or_else(|_| {
                    let waited = started.elapsed();
                    Err(WireError::Hung { awaited: awaited.to_owned(), waited, control: took })
                });
            }
            // On the same connection, the control's bytes can shake a stuck request loose and
            // get stuck in its place. That must not count as an answer.
            Err(_) if !self.options.takes_several_connections => {
                let shaken_loose =
                    arrival.clone().and_then(|()| sleep(control.short_wait()).map(Ok));
                tokio::select! {
                    Ok(_) = repetition => {}
                    stuck = shaken_loose => return stuck.and(Err(WireError::Stuck { awaited: awaited.to_owned() })),
                }
            }
            Ok(Err(_)) | Err(_) => {}
        }
        arrival.await
    }

    /// Sends the control again, apart from whatever is stuck, and says how long it took.
    fn repeat(&self, control: &Control) -> BoxFuture<'static, Result<Duration, WireError>> {
        let (endpoint, options) = (self.endpoint.clone(), self.options.clone());
        let waiter =
            Arc::new(Self { endpoint, options, epoch: self.epoch, control: Mutex::default() });
        let Control { request, line, .. } = control.clone();
        let apart = self.options.takes_several_connections;
        let repetition = async move {
            let connection =
                if apart { waiter.connect().await? } else { Connection { line, waiter } };
            let session = connection.session().await?;
            let started = Instant::now();
            session.request(request).await?;
            let took = started.elapsed();
            if apart {
                connection.close_session(&session.id).await;
                connection.close().await;
            }
            Ok(took)
        };
        if !apart {
            return repetition.boxed();
        }
        // It runs to its end even if the wait is over, so that its connection is left politely.
        tokio::spawn(repetition).map(|joined| joined.expect("it doesn't panic")).boxed()
    }
}

impl Control {
    fn short_wait(&self) -> Duration {
        SHORT_WAIT + self.took * SCALE
    }
}

impl ConnectionOptions {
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
        self.connection.waiter.forget_control();
    }

    /// Sends a plain request with the full timeout, and keeps it as a control for what follows.
    ///
    /// Call it before sending variations that should take no longer than the plain request: odd
    /// fields, other framing, another connection. Such a request is judged hung after about two
    /// seconds, provided that the plain one, sent again, is still quick. A timeout that the user
    /// set is always waited in full.
    pub async fn control(&self, request: Message) -> Result<Reply, WireError> {
        let Connection { line, waiter } = &self.connection;
        waiter.forget_control();
        let started = Instant::now();
        let reply = self.request(request.clone()).await?;
        if !waiter.options.timeout_is_explicit {
            let control = Control { request, took: started.elapsed(), line: Arc::clone(line) };
            *waiter.control.lock().expect("never poisoned") = Some(control);
        }
        Ok(reply)
    }
}
