//! The scheduler. Each check is a memoised future, so it runs once, whoever asks first.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use indexmap::IndexSet;
use tokio::sync::OnceCell;

use super::attempt::Attempt;
use super::{Plan, Server, apply_expected};
use crate::check::{Check, CheckResult, Findings, SkipReason};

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
    /// The IDs of the checks, in the order that they get their turns in.
    pub(super) ranks: IndexSet<String>,
    attempts: Vec<OnceCell<Attempt>>,
}

impl Run {
    pub fn new(plan: Plan, server: Server, settings: Settings) -> Arc<Self> {
        server.pool.change(|state| state.threads = settings.threads);
        server.allow_sharing(true);
        Arc::new(Self {
            ranks: plan.ranks(|id| server.profile().expected_failures.contains_key(id)),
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
        let checks_left = || self.attempts.iter().filter(|it| !it.initialized()).count();
        tokio::select! {
            biased;
            results = join_all(self.plan.reported.iter().map(|check| self.result(check))) => results,
            never = self.server.supply_spares(checks_left), if self.settings.threads > 1 => never,
        }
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

    /// Whether it may kill a server that can't be restarted.
    pub(super) fn is_a_risk(&self, check: &Check) -> bool {
        check.disruptive && self.server.launched_by().is_none()
    }
}
