//! The scheduler. Each check is a memoised future, so it runs once, whoever asks first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tokio::sync::{OnceCell, Semaphore};

use super::attempt::Attempt;
use super::server::Turn;
use super::{Plan, Server, apply_expected};
use crate::check::{Check, CheckResult, Findings, SkipReason, Verdict};

const LEADS: usize = 2;

#[derive(Clone, Copy)]
pub struct Settings {
    /// The most checks that use the server at once.
    pub threads: usize,
    /// Run disruptive checks even on a server that proof didn't start.
    pub disruptive: bool,
}

impl Default for Settings {
    // Checks wait on sockets, not on the CPU, so the number of cores is beside the point.
    fn default() -> Self {
        Self { threads: 32, disruptive: false }
    }
}

/// One run of a plan against a server.
pub struct Run {
    pub(super) plan: Plan,
    pub(super) settings: Settings,
    server: Server,
    /// For checks in company, and for those that wait to be alone, who must not crowd them out.
    threads: Semaphore,
    threads_alone: Semaphore,
    /// Held by the checks in company that are keeping the server busy. Waits overlap, but little
    /// work does: it slows a server with a global lock, and brings any nearer to its timeouts.
    lead: Semaphore,
    parallel: AtomicBool,
    attempts: Vec<OnceCell<Attempt>>,
}

impl Run {
    pub fn new(plan: Plan, server: Server, settings: Settings) -> Arc<Self> {
        let threads = settings.threads.min(plan.checks.len());
        Arc::new(Self {
            parallel: AtomicBool::new(settings.threads > 1 && server.suits_parallel_checks()),
            threads: Semaphore::new(threads),
            threads_alone: Semaphore::new(threads),
            lead: Semaphore::new(LEADS),
            attempts: plan.checks.iter().map(|_| OnceCell::new()).collect(),
            plan,
            settings,
            server,
        })
    }

    pub fn server(&self) -> &Server {
        &self.server
    }

    /// Everything that the plan reports, in order, running whatever hasn't run yet.
    pub async fn results(self: &Arc<Self>) -> Vec<CheckResult> {
        join_all(self.plan.reported.iter().map(|check| self.result(check))).await
    }

    /// The result of one check or rule of the plan.
    pub async fn result(self: &Arc<Self>, check: &Check) -> CheckResult {
        let id = check.id();
        let (mut result, saw_everything) = match self.plan.checks.get_index_of(&id) {
            Some(index) => (self.attempt(index).await.result.clone(), true),
            None => self.grade_traffic(check, &id).await,
        };
        apply_expected(
            &mut result,
            &self.server.profile().expected_failures,
            self.server.version(),
            saw_everything,
        );
        result
    }

    async fn grade_traffic(self: &Arc<Self>, rule: &Check, id: &str) -> (CheckResult, bool) {
        let place = self
            .plan
            .rules
            .iter()
            .position(|other| other.id() == id)
            .expect("the rule is in the plan");
        let attempts = join_all((0..self.attempts.len()).map(|index| self.attempt(index))).await;
        let mut findings = Findings::default();
        attempts
            .iter()
            .filter_map(|attempt| attempt.findings.get(place))
            .for_each(|found| findings.merge(found.clone()));
        let held_back = attempts
            .iter()
            .any(|attempt| attempt.result.skip_reason == Some(SkipReason::Disruptive));
        (findings.into_result(rule), self.plan.is_whole && !held_back)
    }

    pub(super) fn attempt<'a>(self: &'a Arc<Self>, index: usize) -> BoxFuture<'a, &'a Attempt> {
        let start = move || {
            let run = Arc::clone(self);
            tokio::spawn(async move { run.schedule(index).await })
                .map(|joined| joined.expect("a check's panics are caught"))
        };
        self.attempts[index].get_or_init(start).boxed()
    }

    async fn schedule(self: &Arc<Self>, index: usize) -> Attempt {
        let check = self.plan.checks[index];
        if self.is_a_risk(check) {
            join_all((0..index).map(|earlier| self.attempt(earlier))).await;
        }
        self.settle_or_skip(check).await
    }

    /// Runs a check, and again alone if a neighbour may have caused its verdict.
    pub(super) async fn settle(&self, check: &Check) -> Attempt {
        let in_company = match self.in_company(check).await {
            Some(Ok(attempt)) => return attempt,
            Some(Err(doubtful)) => Some(doubtful),
            None => None,
        };
        let mut attempt = self.alone(check).await;
        if let Some(doubtful) =
            in_company.filter(|doubtful| doubtful.verdict > attempt.result.verdict)
        {
            let seen = doubtful.details.join("; ");
            attempt
                .result
                .notes
                .push(format!("this is its verdict alone; while other checks ran, {seen}"));
        }
        attempt
    }

    /// Runs a check beside others, where that is allowed. A result that a neighbour may have caused
    /// comes back as an error, to be settled alone.
    async fn in_company(&self, check: &Check) -> Option<Result<Attempt, CheckResult>> {
        let may_share = || self.parallel.load(Ordering::Relaxed);
        if check.alone || self.is_a_risk(check) || !may_share() {
            return None;
        }
        let _thread = self.threads.acquire().await;
        let lead = self.lead.acquire().await.ok();
        let Turn { life, pass } = self.server.share().await.filter(|_| may_share())?;
        let attempt = Attempt::make(check, &self.plan.rules, &self.server, &life, lead).await;
        if let Some(ailment) = attempt.ailment {
            self.parallel.store(false, Ordering::Relaxed);
            life.mark_down(format!("while several checks ran, {ailment}"));
            return Some(Err(attempt.result));
        }
        let stands = attempt.result.verdict == Verdict::Pass
            || attempt.hang_is_confirmed
            || !pass.had_company();
        Some(if stands { Ok(attempt) } else { Err(attempt.result) })
    }

    async fn alone(&self, check: &Check) -> Attempt {
        let _thread = self.threads_alone.acquire().await;
        let turn = match self.server.alone().await {
            Ok(turn) => turn,
            Err(why) => {
                let mut result = CheckResult::passed(check);
                result.conclude(Verdict::Error, why);
                return result.into();
            }
        };
        let mut attempt =
            Attempt::make(check, &self.plan.rules, &self.server, &turn.life, None).await;
        attempt.pin_ailment(check);
        if let Some(ailment) = &attempt.ailment {
            turn.life.mark_down(format!(
                "after {}, {}",
                check.id(),
                ailment.lines().next().unwrap_or_default()
            ));
        }
        attempt
    }

    /// Whether it may kill a server that can't be restarted.
    fn is_a_risk(&self, check: &Check) -> bool {
        check.disruptive && self.server.launched_by().is_none()
    }
}
