//! Running a plan against a server or a client, so that each check gets a verdict of its own.
//!
//! The runner orders checks, reruns them, and emits [events](RunEvent). Its [`Subject`] makes each
//! attempt. What a server ought to answer is known only to the checks.

mod attempts;
pub mod client;
mod events;
mod expected;
mod plan;
mod retry;
pub mod server;

use std::sync::Arc;

use attempts::{Attempt, Tested};
use events::Events;
pub use events::RunEvent;
pub(crate) use expected::{apply_baseline, apply_expected, unknown_expected};
use futures::FutureExt;
use futures::future::join_all;
pub use plan::{Filter, Plan};
use tokio::sync::SetOnce;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::check::{
    Check, CheckResult, Findings, Gate, Outcome, SkipReason, Stop, Verdict, incident,
};
use crate::launch::is_interrupted;

/// What is tested: a server or a client.
pub trait Subject: Send + Sync + 'static {
    /// After a skip for this reason, a rule may have missed the traffic that breaks it.
    const HIDES_TRAFFIC: SkipReason;

    fn events(&self) -> &Events;

    /// Fails if the check can't run on this subject.
    fn meets_needs(&self, _check: &Check) -> Outcome {
        Ok(())
    }

    /// Whether the check starts only once all before it have ended.
    fn waits_for_all(&self, check: &Check) -> bool;

    /// Runs a check once, or says why that is no longer possible. Lower ranks go first.
    fn attempt(
        &self,
        check: &'static Check,
        rules: &[&'static Check],
        rank: usize,
        alone: bool,
    ) -> impl Future<Output = Result<Attempt, String>> + Send;

    /// From now on, no attempt starts.
    fn halt(&self) {}

    /// From now on, no check runs beside another.
    fn stop_sharing(&self, _why: &str) {}

    /// Runs beside the checks, and is dropped when they have ended.
    fn supervise(
        &self,
        _checks_left: impl Fn() -> usize + Send,
    ) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// The faults that no check owns.
    fn incidents(
        &self,
        _tested: &[&Tested],
        _fails_isolation: bool,
    ) -> impl Future<Output = Vec<CheckResult>> + Send {
        async { Vec::new() }
    }

    /// Makes a result ready for reports.
    fn finish(&self, check: &Check, result: &mut CheckResult);
}

/// Runs every check of the plan. `listener` is called with each event, on the caller's own task.
/// Gives the reported results in the order of reports, and then any incident.
pub async fn run<S: Subject>(
    plan: &Plan,
    subject: &Arc<S>,
    listener: impl FnMut(&RunEvent),
) -> Vec<CheckResult> {
    run_until(&CancellationToken::new(), plan, subject, listener).await
}

/// Like [`run`]. Once `stop` is cancelled, it reports on the checks that have ended by then.
pub async fn run_until<S: Subject>(
    stop: &CancellationToken,
    plan: &Plan,
    subject: &Arc<S>,
    mut listener: impl FnMut(&RunEvent),
) -> Vec<CheckResult> {
    let tested = plan.checks.iter().map(|_| SetOnce::new()).collect();
    let runner = Arc::new(Runner {
        plan: plan.clone(),
        subject: Arc::clone(subject),
        tested,
        stop: stop.clone(),
    });
    let mut results = Vec::new();
    let listen = |event| {
        listener(&event);
        if let RunEvent::Finished(result) = event {
            results.push(*result);
        }
    };
    subject.events().listen_during(runner.run(), listen).await;
    results.sort_by_cached_key(|it| plan.reported.get_index_of(&it.id).unwrap_or(usize::MAX));
    results
}

struct Runner<S> {
    plan: Plan,
    subject: Arc<S>,
    /// One for each check of the plan.
    tested: Vec<SetOnce<Tested>>,
    stop: CancellationToken,
}

impl<S: Subject> Runner<S> {
    async fn run(self: Arc<Self>) {
        let tasks = (0..self.tested.len()).map(|index| {
            let runner = Arc::clone(&self);
            AbortOnDropHandle::new(tokio::spawn(async move { runner.run_check(index).await }))
        });
        let mut tasks: Vec<_> = tasks.collect();
        let supervising = async {
            let checks_left = || self.tested.iter().filter(|it| !it.initialized()).count();
            self.subject.supervise(checks_left).await;
            std::future::pending().await
        };
        tokio::select! {
            biased;
            () = self.stop.cancelled() => self.subject.halt(),
            ended = futures::future::try_join_all(&mut tasks) => {
                ended.expect("a check's panics are caught");
            }
            never = supervising => never,
        };
        // A check that is under way is left to close its sessions and connections.
        for task in tasks {
            task.detach();
        }

        let tested: Vec<_> = self.tested.iter().filter_map(SetOnce::get).collect();
        let saw_everything = self.plan.is_whole
            && tested.len() == self.tested.len()
            && tested.iter().all(|it| it.result.skip_reason != Some(S::HIDES_TRAFFIC));
        for (index, rule) in self.plan.rules.iter().enumerate() {
            let mut findings = Findings::default();
            for attempt in tested.iter().flat_map(|it| &it.graded) {
                findings.merge(attempt.findings.get(index).cloned().unwrap_or_default());
            }
            self.report(CheckResult { partial: !saw_everything, ..findings.into_result(rule) });
        }
        let fails_isolation = self.fails_isolation().now_or_never().unwrap_or(false);
        for result in self.subject.incidents(&tested, fails_isolation).await {
            self.emit(incident::named(&result.id).expect("it is an incident"), result);
        }
    }

    fn report(&self, result: CheckResult) {
        if let Some(check) = self.plan.reported.get(&result.id) {
            self.emit(check, result);
        }
    }

    fn emit(&self, check: &Check, mut result: CheckResult) {
        self.subject.finish(check, &mut result);
        self.subject.events().emit(RunEvent::Finished(Box::new(result)));
    }

    async fn run_check(&self, index: usize) {
        let check = self.plan.checks[index];
        if self.subject.waits_for_all(check) {
            for earlier in (0..index).rev() {
                self.tested[earlier].wait().await;
                if self.subject.waits_for_all(self.plan.checks[earlier]) {
                    break;
                }
            }
        }
        let tested = self.test_or_skip(check, index).await;
        // The clean-up after an interrupt closes connections, which is no fault of the subject's.
        if self.stop.is_cancelled() || is_interrupted() {
            return std::future::pending().await;
        }
        let _ = self.tested[index].set(tested);
        let tested = self.tested[index].wait().await;
        match &tested.if_not_isolated {
            Some(result) if self.fails_isolation().await => self.report(result.clone()),
            _ => self.report(tested.result.clone()),
        }
    }

    async fn test_or_skip(&self, check: &'static Check, rank: usize) -> Tested {
        if let Some(skip) = self.plan.left_out(check) {
            return Tested::not_run(check, skip.into());
        }
        let tested =
            |check: &Check| Some(&self.tested[self.plan.checks.get_index_of(&check.id())?]);
        join_all(check.requires.iter().filter_map(|it| tested(it)).map(SetOnce::wait)).await;
        let unmet_need = match self.subject.meets_needs(check) {
            Ok(()) => None,
            Err(Stop::Skip(skip)) => Some(skip),
            Err(stop) => return Tested::not_run(check, stop),
        };
        let gate = (check.gate)(check, &|it| Some(&tested(it)?.get()?.result), unmet_need);
        if let Gate::Skip(skip) = gate {
            return Tested::not_run(check, skip.into());
        }
        let mut tested = attempts::test(&*self.subject, check, &self.plan.rules, rank).await;
        match gate {
            Gate::RunButExcuse(skip) if tested.result.has_fault() => tested.skip_instead(skip),
            Gate::RunButWarn(skip) => tested.warn_at_most(skip),
            _ => {}
        }
        tested
    }

    /// Whether a check has shown, by itself, that the server doesn't keep its clients apart.
    async fn fails_isolation(&self) -> bool {
        let checks = self.plan.checks.values().zip(&self.tested);
        let tested = checks.filter(|(check, _)| check.isolation).map(|(_, tested)| tested.wait());
        let tested = join_all(tested).await;
        tested.iter().any(|it| it.result.verdict == Verdict::Fail && it.if_not_isolated.is_none())
    }
}
