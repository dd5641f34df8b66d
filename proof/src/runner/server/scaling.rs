//! When a further copy of the server is worth its start.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tracing::debug;

use super::Server;
use super::instance::Instance;
use super::starter::Starter;

const MAX_COPIES: usize = 8;
/// Longer than any snippet waits, so that only a hang counts as a stall.
const MIN_STALL: Duration = Duration::from_millis(400);
/// A copy is started for a free core if the checks that are left would take this many starts.
/// It breaks even at one, but a new copy also has to warm up.
const STARTS_TO_PAY_OFF: u32 = 2;
/// The pace of checks says nothing until they have run for this part of a start.
const STARTS_TO_SEE_PACE: f64 = 1.0 / 3.0;
const QUICK_START: Duration = Duration::from_secs(1);
const MANY_CHECKS: usize = 50;
const POLL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
struct Progress {
    /// The slowest, so that a machine which has become busy isn't given yet more to do.
    start: Duration,
    elapsed: Duration,
    /// Since an attempt last ended, or a copy came up.
    stall: Duration,
    attempts_ended: usize,
    checks_left: usize,
    has_free_core: bool,
    has_crashed: bool,
}

impl Progress {
    /// After a stall, so that the timeouts of a run overlap. For a free core, since many servers
    /// use only one.
    fn calls_for_a_copy(&self) -> bool {
        let is_cheap = self.start < QUICK_START && self.checks_left >= MANY_CHECKS;
        // Crashes come in runs, and each needs a start.
        let is_worth_a_core = is_cheap || self.has_crashed || self.pays_off();
        self.stall >= MIN_STALL.max(self.start) || self.has_free_core && is_worth_a_core
    }

    fn pays_off(&self) -> bool {
        let knows_pace =
            self.attempts_ended > 0 && self.elapsed >= self.start.mul_f64(STARTS_TO_SEE_PACE);
        let time_left =
            || self.elapsed.mul_f64(self.checks_left as f64 / self.attempts_ended as f64);
        knows_pace && time_left() > MIN_STALL.max(self.start * STARTS_TO_PAY_OFF)
    }
}

impl Server {
    /// Whether this many copies may run at once.
    pub(super) fn may_run_copies(&self, count: usize) -> bool {
        let allows = |it: &Starter| it.counts().limit.is_none_or(|limit| count <= limit);
        self.starter.as_deref().is_some_and(|starter| starter.starts_copies && allows(starter))
    }

    /// Whether a pool of this size may get one more copy. A place is left for the checks that start
    /// one themselves.
    pub(super) fn can_grow_from(&self, size: usize) -> bool {
        size < MAX_COPIES && self.may_run_copies(size + 2)
    }

    /// Adds copies while checks wait for one. Ends when no more can be added.
    pub(super) async fn add_copies(&self, checks_left: impl Fn() -> usize) -> Option<()> {
        let (pool, starter) = (&self.pool, self.starter.as_ref()?);
        let began = Instant::now();
        let (mut moved_at, mut attempts_ended) = (began, 0);
        while self.can_grow_from(1) {
            sleep(POLL).await;
            let ended = pool.state().leases_ended;
            if std::mem::replace(&mut attempts_ended, ended) != ended {
                moved_at = Instant::now();
            }
            let instances = pool.state().instances();
            let live = instances.iter().filter(|it| it.why_down().is_none()).count();
            let progress = Progress {
                start: instances.iter().map(|it| it.start_took).max()?,
                elapsed: began.elapsed(),
                stall: moved_at.elapsed(),
                attempts_ended,
                checks_left: checks_left(),
                // With none up, a check restarts one. Each turn that is taken has a core too.
                has_free_core: live.max(1) < starter.turns.available_permits(),
                has_crashed: self.crashes.has_any(),
            };
            // That restart may need a port that is fixed.
            let is_possible =
                self.can_grow_from(instances.len()) && (live > 0 || pool.state().has_grown());
            if is_possible && progress.calls_for_a_copy() && pool.state().has_waiters() {
                debug!(?progress, live, "starting a further copy");
                let starting = starter.launcher.start_another(|_| Ok(()))?;
                let is_new =
                    |new: &Instance| !instances.iter().any(|it| new.has_the_address_of(it));
                let started = starter.start(starting, Some(&self.crashes));
                if !pool.grow(async { started.await.ok().filter(is_new) }).await {
                    debug!("it failed to start, or has another's address; no more are started");
                    break;
                }
                moved_at = Instant::now();
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_start_is_repeated_only_for_a_reason() {
        let seconds = Duration::from_secs_f64;
        let calm = Progress {
            start: seconds(3.0),
            elapsed: seconds(2.0),
            attempts_ended: 100,
            checks_left: 200,
            has_free_core: true,
            ..Progress::default()
        };
        let slow = Progress { attempts_ended: 10, ..calm };
        for (progress, wanted) in [
            (calm, false),
            (slow, true),
            (Progress { attempts_ended: 60, ..calm }, true),
            (Progress { has_free_core: false, ..slow }, false),
            (Progress { elapsed: seconds(0.5), attempts_ended: 1, ..calm }, false),
            (Progress { attempts_ended: 0, ..calm }, false),
            (Progress { has_crashed: true, ..calm }, true),
            (Progress { start: seconds(0.9), attempts_ended: 0, ..calm }, true),
            (Progress { stall: seconds(2.0), ..calm }, false),
            (Progress { stall: seconds(3.0), has_free_core: false, ..calm }, true),
        ] {
            assert_eq!(progress.calls_for_a_copy(), wanted, "{progress:?}");
        }
    }
}
