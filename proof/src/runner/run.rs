//! The scheduler. Each check is a memoised future, so it runs once, whoever asks first.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use indexmap::IndexSet;
use tokio::sync::OnceCell;

use super::crashes::{self, PROBE};
use super::settle::{Settled, Traffic};
use super::{Plan, Server, apply_expected};
use crate::check::{Check, CheckResult, Findings, SkipReason, Verdict, registered};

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
    attempts: Vec<OnceCell<Settled>>,
}

impl Run {
    pub fn new(plan: Plan, server: Server, settings: Settings) -> Arc<Self> {
        server.pool.change(|state| state.threads = settings.threads);
        if let Some(copies) = server.copies.as_ref().filter(|_| settings.threads == 1) {
            copies.allow_only_one();
        }
        server.allow_sharing(true);
        let is_expected = |check: &Check| {
            let entry = server.profile().expected_failures.get(&check.id());
            entry.is_some_and(|entry| entry.applies_to(server.version()))
        };
        if registered().any(|check| check.isolation && is_expected(check)) {
            server.forbid_sharing();
        }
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

    /// Everything that the plan reports, in order, running whatever hasn't run yet. Then any crash
    /// or wrong value that no check owns.
    pub async fn results(self: &Arc<Self>) -> Vec<CheckResult> {
        let checks_left = || self.attempts.iter().filter(|it| !it.initialized()).count();
        let mut results = tokio::select! {
            biased;
            results = join_all(self.plan.reported.iter().map(|check| self.result(check))) => results,
            never = self.server.supply_spares(checks_left), if self.settings.threads > 1 => never,
        };
        let incidents = [self.unowned_crashes().await, self.wrong_values().await];
        results.extend(incidents.into_iter().flatten().map(|result| self.finish(result, true)));
        results
    }

    /// The result of one check or rule of the plan.
    pub async fn result(self: &Arc<Self>, check: &Check) -> CheckResult {
        let id = check.id();
        let Some(index) = self.plan.checks.get_index_of(&id) else {
            let (result, saw_everything) = self.grade_traffic(check, &id).await;
            return self.finish(result, saw_everything);
        };
        let settled = self.attempt(index).await;
        match &settled.if_not_isolated {
            Some(result) if self.fails_isolation().await => self.finish(result.clone(), true),
            _ => self.finish(settled.result.clone(), true),
        }
    }

    fn finish(&self, mut result: CheckResult, saw_everything: bool) -> CheckResult {
        let expected = &self.server.profile().expected_failures;
        apply_expected(&mut result, expected, self.server.version(), saw_everything);
        self.server.scrub(&mut result);
        result
    }

    async fn all_settled(self: &Arc<Self>) -> Vec<&Settled> {
        join_all((0..self.attempts.len()).map(|index| self.attempt(index))).await
    }

    /// Whether a check has shown, by itself, that the server doesn't keep its clients apart.
    async fn fails_isolation(self: &Arc<Self>) -> bool {
        let checks = self.plan.checks.values().enumerate().filter(|(_, check)| check.isolation);
        let settled = join_all(checks.map(|(index, _)| self.attempt(index))).await;
        settled.iter().any(|it| it.result.verdict == Verdict::Fail && it.if_not_isolated.is_none())
    }

    /// That of every try, but for what a defect that is reported already may have disturbed.
    async fn traffic(self: &Arc<Self>) -> Vec<&Traffic> {
        let is_disturbed = self.fails_isolation().await;
        let traffic = self.all_settled().await.into_iter().flat_map(|settled| &settled.traffic);
        traffic.filter(|traffic| !(is_disturbed && traffic.had_company)).collect()
    }

    async fn grade_traffic(self: &Arc<Self>, rule: &Check, id: &str) -> (CheckResult, bool) {
        let place = self.plan.rules.iter().position(|other| other.id() == id);
        let place = place.expect("the rule is in the plan");
        let mut findings = Findings::default();
        for settled in self.all_settled().await {
            for traffic in &settled.traffic {
                findings.merge(traffic.findings.get(place).cloned().unwrap_or_default());
            }
        }
        let is_held_back = |it: &&Settled| it.result.skip_reason == Some(SkipReason::Disruptive);
        let held_back = self.all_settled().await.iter().any(is_held_back);
        (findings.into_result(rule), self.plan.is_whole && !held_back)
    }

    async fn wrong_values(self: &Arc<Self>) -> Option<CheckResult> {
        let traffic = self.traffic().await;
        let mut values = self.server.values.lock().expect("never poisoned").clone();
        for traffic in traffic {
            values.merge(&traffic.values);
        }
        values.into_result()
    }

    async fn unowned_crashes(self: &Arc<Self>) -> Option<CheckResult> {
        let settled = self.all_settled().await;
        let owners: Vec<_> =
            settled.iter().filter(|it| it.owns_crash).map(|it| &it.result.id).collect();
        let lives = self.server.pool.state().lives();
        lives.iter().for_each(|life| life.record_ending());
        let all = self.server.crashes.all();
        // What ends the server in each probe is met again by the check of that request.
        let in_probes = all.values().filter(|crash| crash.witnesses == [PROBE]).count();
        let is_owner = |id: &String| {
            owners.contains(&id) || id == PROBE && in_probes > 1 && !owners.is_empty()
        };
        let mut unowned = Vec::new();
        for (copy, crash) in all {
            if !crash.witnesses.iter().any(is_owner) && !self.server.was_ended_by_a_copy(copy).await
            {
                unowned.push(crash);
            }
        }
        crashes::result(&unowned, self.server.identity().starts)
    }

    pub(super) fn attempt<'a>(self: &'a Arc<Self>, index: usize) -> BoxFuture<'a, &'a Settled> {
        let start = move || {
            let run = Arc::clone(self);
            tokio::spawn(async move { run.schedule(index).await })
                .map(|joined| joined.expect("a check's panics are caught"))
        };
        self.attempts[index].get_or_init(start).boxed()
    }

    async fn schedule(self: &Arc<Self>, index: usize) -> Settled {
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
