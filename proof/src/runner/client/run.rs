//! The scheduler for situations. Each has a server of its own, so they share only the CPU.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tokio::runtime::Handle;
use tokio::sync::{OnceCell, Semaphore};

use super::Situation;
use super::attempt::Attempt;
use crate::check::{Check, CheckResult, Findings, Skip, SkipReason, Verdict};
use crate::profile::ExpectedFailures;
use crate::runner::trials::drive_each;
use crate::runner::{Plan, Printing, apply_expected};

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_THREADS: usize = 8;

/// Fewer than for a server's checks: each is a process, and may be a JVM.
pub fn default_threads() -> usize {
    (2 * std::thread::available_parallelism().map_or(1, usize::from)).min(MOST_THREADS)
}

pub struct ClientSettings {
    /// With `{port}` and `{code}` still in it.
    pub command: Vec<OsString>,
    pub threads: usize,
    /// The user's limit on each run of the command.
    pub timeout: Option<Duration>,
    pub expected: ExpectedFailures,
}

/// One run of a plan against a client.
pub struct ClientRun {
    plan: Plan,
    settings: ClientSettings,
    rerun: Box<dyn Fn(&str) -> String + Send + Sync>,
    slots: Semaphore,
    slot_count: u32,
    attempts: Vec<OnceCell<Attempt>>,
}

impl ClientRun {
    /// `rerun` gives the command that runs the check with an ID alone.
    pub fn new(
        plan: Plan,
        settings: ClientSettings,
        rerun: impl Fn(&str) -> String + Send + Sync + 'static,
    ) -> Arc<Self> {
        let slot_count = settings.threads.min(plan.checks.len()).max(1);
        Arc::new(Self {
            slots: Semaphore::new(slot_count),
            slot_count: u32::try_from(slot_count).expect("no more than there are checks"),
            attempts: plan.checks.iter().map(|_| OnceCell::new()).collect(),
            rerun: Box::new(rerun),
            plan,
            settings,
        })
    }

    /// As [`drive`](crate::runner::drive) does for a server.
    pub fn drive(
        self: &Arc<Self>,
        runtime: &Handle,
        printing: Printing,
        describe: impl Fn(&CheckResult) -> String + Send + Sync + 'static,
    ) -> Result<(), String> {
        let (run, runtime) = (Arc::clone(self), runtime.clone());
        // The slots are the limit. A thread that waits for a prerequisite must not count as one.
        let threads = if self.settings.threads == 1 { 1 } else { usize::MAX };
        let result = move |check| runtime.block_on(run.result(check));
        drive_each(&self.plan, threads, printing, result, describe)
    }

    /// Everything that the plan reports, in order, running whatever hasn't run yet.
    pub async fn results(&self) -> Vec<CheckResult> {
        join_all(self.plan.reported.iter().map(|check| self.result(check))).await
    }

    async fn result(&self, check: &Check) -> CheckResult {
        let (mut result, saw_everything) = match self.plan.checks.get_index_of(&check.id()) {
            Some(index) => (self.attempt(index).await.result.clone(), true),
            None => self.grade_traffic(check).await,
        };
        apply_expected(&mut result, &self.settings.expected, None, saw_everything);
        if result.verdict > Verdict::Skip && result.expected.is_none() {
            result.details.push(format!("run it alone: {}", (self.rerun)(&result.id)));
        }
        result
    }

    async fn grade_traffic(&self, rule: &Check) -> (CheckResult, bool) {
        let place = self.plan.rules.iter().position(|other| other.id() == rule.id());
        let (mut findings, mut all_ran) = (Findings::default(), true);
        for attempt in join_all((0..self.attempts.len()).map(|index| self.attempt(index))).await {
            match place.and_then(|place| attempt.findings.get(place)) {
                Some(found) => findings.merge(found.clone()),
                None => all_ran = false,
            }
        }
        (findings.into_result(rule), self.plan.is_whole && all_ran)
    }

    fn attempt(&self, index: usize) -> BoxFuture<'_, &Attempt> {
        self.attempts[index].get_or_init(move || self.schedule(index)).boxed()
    }

    async fn schedule(&self, index: usize) -> Attempt {
        let check = self.plan.checks[index];
        let mut result = CheckResult::passed(check);
        if let Some(skip) = self.plan.blocked(check) {
            result.skip(skip);
            return result.into();
        }
        let Some(situation) = Situation::named(&result.id) else {
            result.conclude(Verdict::Error, "a situation requires it, but it checks servers");
            return result.into();
        };
        let prerequisites = check.requires.iter().map(|prerequisite| prerequisite.id());
        for index in prerequisites.filter_map(|id| self.plan.checks.get_index_of(&id)) {
            let CheckResult { id, verdict, skip_reason, details, .. } =
                &self.attempt(index).await.result;
            let skip = match (verdict, skip_reason) {
                (Verdict::Pass | Verdict::Warn, _) => continue,
                (_, Some(reason)) => Skip::new(*reason, details.join("; ")),
                _ => {
                    Skip::new(SkipReason::Prerequisite, format!("it needs {id}, which didn't pass"))
                }
            };
            result.skip(skip);
            return result.into();
        }
        let limit = self.limit(index).await;
        let make = async |slots| {
            let _slots = self.slots.acquire_many(slots).await.expect("never closed");
            Attempt::make(situation, &self.settings.command, &self.plan.rules, limit).await
        };
        let mut attempt = make(1).await;
        let had_company = index > 0 && self.slot_count > 1;
        if attempt.timed_out && had_company && attempt.result.verdict > Verdict::Skip {
            // Its neighbours may have starved it, so only its time alone counts.
            attempt = make(self.slot_count).await;
        }
        if attempt.result.verdict == Verdict::Pass {
            attempt.result.notes.push(format!("seen in: {}", situation.seen_in));
        }
        attempt
    }

    /// The first situation runs alone, and shows how long the client takes to start. The others
    /// are allowed that for each neighbour, so that a busy CPU isn't taken for a hang.
    async fn limit(&self, index: usize) -> Duration {
        let alone = match index {
            0 => 0,
            _ => {
                Some(self.attempt(0).await).filter(|it| !it.timed_out).map_or(0, |it| it.result.ms)
            }
        };
        let neighbours = u64::from(self.slot_count);
        self.settings.timeout.unwrap_or(TIMEOUT + Duration::from_secs(alone * neighbours / 1000))
    }
}
