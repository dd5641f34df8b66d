//! Starting copies of a server, within a limit on how many run at once.

use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Semaphore, watch};
use tokio::time::{Instant, timeout};

use super::crashes::Crashes;
use super::instance::Instance;
use crate::launch::{LaunchError, Launcher, Starting};
use crate::runner::{Events, RunEvent};

const MIN_BLOCKED: Duration = Duration::from_secs(5);
const STARTS_TILL_BLOCKED: u32 = 8;

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, NonZero::get)
}

pub struct Starter {
    pub launcher: Arc<dyn Launcher>,
    /// False for a server that runs in a folder of the user's.
    pub starts_copies: bool,
    /// A turn for each core to start a check's own copy. More would starve the copies in use.
    pub turns: Semaphore,
    counts: watch::Sender<Counts>,
    events: Arc<Events>,
}

#[derive(Clone, Copy, Default)]
pub struct Counts {
    pub limit: Option<usize>,
    running: usize,
    /// Also the number of the latest copy.
    pub started: usize,
    /// The highest number of a copy that came up.
    pub latest_up: usize,
    /// The longest that a start has taken.
    slowest: Duration,
}

/// Counts as a running copy until it is dropped.
pub struct Permit(watch::Sender<Counts>);

impl Drop for Permit {
    fn drop(&mut self) {
        self.0.send_modify(|counts| counts.running -= 1);
    }
}

impl Starter {
    pub fn new(launcher: Arc<dyn Launcher>, events: Arc<Events>) -> Self {
        let limit = launcher.max_copies().map(usize::from);
        let counts = watch::Sender::new(Counts { limit, ..Counts::default() });
        // Nothing starts until it is awaited.
        let starts_copies = launcher.start_another(|_| Ok(())).is_some();
        Self { launcher, starts_copies, turns: Semaphore::new(cores()), counts, events }
    }

    pub fn counts(&self) -> Counts {
        *self.counts.borrow()
    }

    pub fn allow_only_one(&self) {
        self.counts.send_modify(|counts| counts.limit = Some(1));
    }

    /// Waits until the limit allows a copy, and then for the server. Without `crashes`, it is for
    /// an experiment in which its end is no crash.
    pub async fn start(
        &self,
        starting: Starting<'_>,
        crashes: Option<&Arc<Crashes>>,
    ) -> Result<Instance, LaunchError> {
        let (mut changes, mut number) = (self.counts.subscribe(), 0);
        while !self.counts.send_if_modified(|counts| {
            let has_room = counts.limit.is_none_or(|limit| counts.running < limit);
            if has_room {
                counts.running += 1;
                counts.started += 1;
                number = counts.started;
            }
            has_room
        }) {
            changes.changed().await.expect("this holds the sender");
        }
        let (permit, began) = (Permit(self.counts.clone()), Instant::now());
        let program = tokio::select! {
            program = starting => program?,
            () = self.is_blocked() => {
                self.allow_only_one();
                let waited = began.elapsed();
                let problem = format!("a further copy had not started after {waited:.1?}");
                return Err(LaunchError(problem));
            }
        };
        let took = began.elapsed();
        self.counts.send_modify(|counts| {
            counts.latest_up = counts.latest_up.max(number);
            counts.slowest = counts.slowest.max(took);
        });
        self.events.emit(RunEvent::ServerStarted { copy: number, took });
        Ok(Instance::started(number, program, permit, took, crashes.cloned()))
    }

    /// Ends when a copy has taken far longer to start than any before it, while another was up. It
    /// is then taken to be waiting for a lock that the other holds.
    async fn is_blocked(&self) {
        let limit = MIN_BLOCKED + self.counts().slowest * STARTS_TILL_BLOCKED;
        let mut changes = self.counts.subscribe();
        let has_company = |counts: &Counts| counts.running > 1 && counts.latest_up > 0;
        // Once one start is blocked, so are all that are under way.
        let another_is_blocked = changes.wait_for(|it| it.limit == Some(1) && has_company(it));
        if timeout(limit, another_is_blocked).await.is_err() && !has_company(&self.counts()) {
            std::future::pending().await
        }
    }
}
