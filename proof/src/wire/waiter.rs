//! How long to wait for a reply, and how to detect a hang before the timeout.
//!
//! A control is a plain request that the server has answered. When a variation of it gets no reply,
//! the control is sent again. If that is answered quickly, the variation has hung.

use std::ops::Range;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;
use futures::{FutureExt, TryFutureExt};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::connection::ConnectionState;
use super::hangs::Kind;
use super::{Connection, ConnectionOptions, Endpoint, Message, Reply, Seen, Session, WireError};

/// How long a variation may be silent before the control is sent again.
const SHORT_WAIT: Duration = Duration::from_secs(2);
/// The limit for the repeated control. If it is slower, the server is only busy.
const CONTROL_LIMIT: Duration = Duration::from_millis(400);
/// Both limits grow by this multiple of the time that the control first took.
const SCALE: u32 = 4;
/// After a stall, the variation and the control may be answered in either order.
const GRACE: Duration = Duration::from_millis(50);
/// The timeout starts again if the reply's latest message is newer than this.
const RECENT: Duration = Duration::from_secs(2);
/// So it does if the server has had this share of a core meanwhile. With less it is idle, and with
/// more the delay is its own.
const STARVED: Range<f64> = 0.05..0.8;
const MAX_TIMEOUTS: u32 = 3;

/// A plain request that this server has answered, and how long that took.
#[derive(Clone)]
struct Control {
    request: Message,
    took: Duration,
    state: Arc<ConnectionState>,
}

pub(super) struct Waiter {
    pub endpoint: Endpoint,
    pub options: ConnectionOptions,
    pub epoch: Instant,
    control: Mutex<Option<Control>>,
    /// The requests whose `done` got the full timeout.
    pub timed_out: Mutex<Vec<Kind>>,
}

impl Waiter {
    pub fn new(endpoint: Endpoint, options: ConnectionOptions) -> Arc<Self> {
        Self::since(Instant::now(), endpoint, options)
    }

    fn since(epoch: Instant, endpoint: Endpoint, options: ConnectionOptions) -> Arc<Self> {
        let (control, timed_out) = Default::default();
        Arc::new(Self { endpoint, options, epoch, control, timed_out })
    }

    pub async fn connect(self: &Arc<Self>) -> Result<Connection, WireError> {
        self.connect_to(&self.endpoint).await
    }

    pub async fn connect_to(
        self: &Arc<Self>,
        endpoint: &Endpoint,
    ) -> Result<Connection, WireError> {
        if let Some(footprint) = &self.options.footprint {
            footprint.pause_if_leaving().await;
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

    /// `latest` gives the newest message of the reply. While messages arrive, it has not hung.
    /// `kind` gives the reply's kind, if it is `done` that is awaited.
    pub async fn wait(
        &self,
        awaited: &str,
        arrival: impl Future<Output = Result<(), WireError>>,
        latest: impl Fn() -> Option<Seen>,
        kind: impl Fn() -> Option<Kind>,
    ) -> Result<(), WireError> {
        let started = Instant::now();
        let last_heard = || started.max(latest().map_or(started, |it| self.epoch + it.event().at));
        let expiry = async {
            let mut timeouts = 0;
            loop {
                let is_starved = self.is_starved_after(self.options.timeout).await;
                timeouts += 1;
                let is_active = is_starved || last_heard().elapsed() < RECENT;
                if !is_active || self.options.timeout_is_explicit || timeouts == MAX_TIMEOUTS {
                    return self.options.timeout * timeouts;
                }
            }
        };
        let hangs = &self.options.hangs;
        let hangs_again = async {
            let Some(patience) = hangs.patience else { return std::future::pending().await };
            sleep(patience).await;
            // Another check may show the hang during this wait.
            while last_heard().elapsed() < patience || !kind().is_some_and(|it| hangs.has(&it)) {
                sleep(GRACE).await;
            }
            WireError::HungAgain { awaited: awaited.to_owned(), waited: started.elapsed() }
        };
        tokio::select! {
            biased;
            outcome = self.unless_hung(awaited, arrival, last_heard) => {
                outcome.inspect(|()| kind().into_iter().for_each(|it| hangs.record(it, false)))
            }
            timeout = expiry => {
                self.timed_out.lock().expect("never poisoned").extend(kind());
                Err(WireError::Timeout { awaited: awaited.to_owned(), timeout })
            }
            error = hangs_again => Err(error),
        }
    }

    /// Sleeps, and says whether by the end the server was at work on a machine too busy for it.
    async fn is_starved_after(&self, time: Duration) -> bool {
        let end = sleep(time);
        sleep(time.saturating_sub(RECENT)).await;
        let (began, before) = (Instant::now(), (self.options.cpu_time)());
        end.await;
        before.zip((self.options.cpu_time)()).is_some_and(|(before, after)| {
            STARVED.contains(&after.saturating_sub(before).div_duration_f64(began.elapsed()))
        })
    }

    /// Waits without limit, unless the control shows a hang.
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
        match timeout(CONTROL_LIMIT + control.took * SCALE, &mut repetition).await {
            Ok(Ok(took)) => {
                return timeout(GRACE + took, arrival).await.unwrap_or_else(|_| {
                    let waited = started.elapsed();
                    Err(WireError::Hung { awaited: awaited.to_owned(), waited, control: took })
                });
            }
            // Some servers read a request only when more bytes follow. The control then releases
            // the stuck request and gets stuck itself, which must not count as an answer.
            Err(_) if !self.options.takes_several_connections => {
                let unstuck = arrival.clone().and_then(|()| sleep(control.short_wait()).map(Ok));
                tokio::select! {
                    Ok(_) = repetition => {}
                    stuck = unstuck => return stuck.and(Err(WireError::Stuck { awaited: awaited.to_owned() })),
                }
            }
            Ok(Err(_)) | Err(_) => {}
        }
        arrival.await
    }

    /// Sends the control again in a new session, and returns how long it took.
    fn repeat(&self, control: &Control) -> BoxFuture<'static, Result<Duration, WireError>> {
        let waiter = Self::since(self.epoch, self.endpoint.clone(), self.options.clone());
        let Control { request, state, .. } = control.clone();
        let is_separate = self.options.takes_several_connections;
        let repetition = async move {
            let connection =
                if is_separate { waiter.connect().await? } else { Connection { state, waiter } };
            let session = connection.session().await?;
            let started = Instant::now();
            session.request(request).await?;
            let took = started.elapsed();
            if is_separate {
                connection.close_session(&session.id).await;
                connection.close().await;
            }
            Ok(took)
        };
        if !is_separate {
            return repetition.boxed();
        }
        // Spawned, so that it closes its connection even if the wait ends first.
        tokio::spawn(repetition).map(|joined| joined.expect("it doesn't panic")).boxed()
    }
}

impl Control {
    fn short_wait(&self) -> Duration {
        SHORT_WAIT + self.took * SCALE
    }
}

impl ConnectionOptions {
    /// How long to wait for a variation before repeating a control that first `took` this long.
    /// For a check whose control is more than one request.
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
        let Connection { state, waiter } = &self.connection;
        waiter.forget_control();
        let started = Instant::now();
        let reply = self.request(request.clone()).await?;
        if !waiter.options.timeout_is_explicit {
            let control = Control { request, took: started.elapsed(), state: Arc::clone(state) };
            *waiter.control.lock().expect("never poisoned") = Some(control);
        }
        Ok(reply)
    }
}
