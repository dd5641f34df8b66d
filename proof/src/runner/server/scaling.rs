//! When a further copy of the server is worth its start.

use std::num::NonZero;
use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::debug;

use super::Server;
use super::instance::Instance;

const MAX_COPIES: usize = 8;
/// Longer than any snippet waits, so that only a hang counts as a stall.
const MIN_STALL: Duration = Duration::from_millis(400);
/// A copy is started for a free core if the checks that are left would take this many starts.
const STARTS_TO_PAY_OFF: u32 = 4;
const QUICK_START: Duration = Duration::from_secs(1);
const MANY_CHECKS: usize = 50;
/// Progress is polled this often in the time that a start takes.
const POLLS_PER_START: u32 = 3;
const MIN_POLL: Duration = Duration::from_millis(50);

impl Server {
    pub(super) fn can_add_copies(&self) -> bool {
        self.starter.as_ref().is_some_and(|starter| starter.counts().limit.is_none())
    }

    /// Adds copies while checks wait for one: after a stall, so that the timeouts of a run overlap,
    /// and for each core, since many servers use only one. Ends when no more can be added.
    pub(super) async fn add_copies(&self, checks_left: impl Fn() -> usize) -> Option<()> {
        let (pool, starter) = (&self.pool, self.starter.as_ref()?);
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let (began, mut stall) = (Instant::now(), Duration::ZERO);
        loop {
            // The slowest, so that a machine which has become busy isn't given yet more to do.
            let start = pool.state().instances().iter().map(|it| it.start_took).max()?;
            let poll = MIN_POLL.max(start / POLLS_PER_START);
            let before = pool.state().leases_ended;
            let live =
                || pool.state().instances().iter().filter(|it| it.why_down().is_none()).count();
            // A quick start is not worth the wait to see whether it pays, and crashes come in runs.
            let is_cheap = start < QUICK_START && checks_left() >= MANY_CHECKS;
            let is_wanted = (is_cheap || !self.crashes.all().is_empty()) && live() < cores;
            sleep(if is_wanted { MIN_POLL / 10 } else { poll }).await;
            let ended = pool.state().leases_ended;
            let instances = pool.state().instances();
            stall = if ended == before && !is_wanted { stall + poll } else { Duration::ZERO };
            let is_worth_it = if is_wanted {
                true
            } else if ended == before {
                stall >= MIN_STALL.max(start)
            } else {
                let time_left = began.elapsed().mul_f64(checks_left() as f64 / ended as f64);
                instances.len() < cores && time_left > MIN_STALL.max(start * STARTS_TO_PAY_OFF)
            };
            // One place is left for the checks that start a server themselves.
            let most = starter.counts().limit.map_or(MAX_COPIES, |it| MAX_COPIES.min(it - 1));
            // One that is down is about to be restarted, perhaps on a port that is fixed.
            let is_possible =
                instances.len() < most && instances.iter().any(|it| it.why_down().is_none());
            if is_worth_it && is_possible && pool.state().has_waiters() {
                debug!(?stall, running = instances.len(), cores, "starting a further copy");
                let starting = starter.launcher.start_another(|_| Ok(()))?;
                let is_new =
                    |new: &Instance| !instances.iter().any(|it| new.has_the_address_of(it));
                let started = starter.start(starting, Some(&self.crashes));
                if !pool.grow(async { started.await.ok().filter(is_new) }).await {
                    debug!("it failed to start, or has another's address; no more are started");
                    return None;
                }
                stall = Duration::ZERO;
            }
        }
    }
}
