//! The scheduler. Each check is a memoised future, so it runs once, whoever asks first.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tokio::sync::OnceCell;

use super::attempt::Attempt;
use super::gate::Gate;
use super::{Plan, Server, apply_expected};
use crate::check::{Check, CheckResult, Client, Findings, Skip, SkipReason, Verdict};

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

/// A prerequisite that went wrong.
type Obstacle<'a> = (&'static Check, &'a CheckResult);

/// One run of a plan against a server.
pub struct Run {
    pub(super) plan: Plan,
    pub(super) settings: Settings,
    server: Server,
    gate: Gate,
    parallel: AtomicBool,
    attempts: Vec<OnceCell<Attempt>>,
}

impl Run {
    pub fn new(plan: Plan, server: Server, settings: Settings) -> Arc<Self> {
        Arc::new(Self {
            parallel: AtomicBool::new(settings.threads > 1 && server.suits_parallel_checks()),
            gate: Gate::new(settings.threads),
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

    fn attempt<'a>(self: &'a Arc<Self>, index: usize) -> BoxFuture<'a, &'a Attempt> {
        let start = move || {
            let run = Arc::clone(self);
            tokio::spawn(async move { run.schedule(index).await })
                .map(|joined| joined.expect("a check's panics are caught"))
        };
        self.attempts[index].get_or_init(start).boxed()
    }

    async fn schedule(self: &Arc<Self>, index: usize) -> Attempt {
        let check = self.plan.checks[index];
        if index > 0 && !self.parallel.load(Ordering::Relaxed) {
            // The same order on every run, since this server may carry state from check to check.
            self.attempt(index - 1).await;
        }
        if let Some(client) = check.client() {
            return self.for_client(check, client).await;
        }
        match self.unmet_prerequisite(check).await.or_else(|| self.unmet_need(check)) {
            Some(skip) => skipped(check, skip).into(),
            None => self.settle(check).await,
        }
    }

    /// A client's check skips only for prerequisites that failed, since it has its own way round
    /// what a server doesn't offer. Its connect and eval steps run even then, unless the failure
    /// has already shown their outcome, so that the clients table says what was seen.
    async fn for_client(self: &Arc<Self>, check: &Check, client: &Client) -> Attempt {
        let is_essential = check.shows_connecting() || check.shows_evaluating();
        let mut obstacles = self.obstacles(check).await;
        // A check of what several clients need may have failed only for the others.
        obstacles.retain(|(other, result)| {
            let is_cited = other.dependants().contains(&client) && !other.shows_connecting();
            !is_cited
                || result.verdict == Verdict::Error
                || result.breaks.iter().any(|id| id == client.id)
        });
        let is_decisive = |(other, _): &&Obstacle| {
            !is_essential || other.shows_connecting() || other.symptom == check.symptom
        };
        if let Some((_, obstacle)) = obstacles.iter().find(is_decisive) {
            let is_known = is_essential && obstacle.verdict != Verdict::Error;
            let causes = obstacle.stopped_by.clone().unwrap_or_else(|| vec![obstacle.id.clone()]);
            let stopped_by = is_known.then_some(causes);
            return CheckResult { stopped_by, ..skipped(check, blocked_by(obstacle)) }.into();
        }
        let for_table_only = match self.unmet_need(check) {
            Some(skip) if is_essential && skip.reason == SkipReason::MissingCapability => {
                Some(skip)
            }
            Some(skip) => return skipped(check, skip).into(),
            None => None,
        };
        let mut attempt = self.settle(check).await;
        let has_failed = matches!(attempt.result.verdict, Verdict::Warn | Verdict::Fail);
        let cause = obstacles.iter().find(|(_, result)| result.verdict == Verdict::Fail);
        if let Some(skip) = for_table_only {
            attempt.findings.clear();
            attempt.set_aside(skip);
        } else if let Some((_, cause)) = cause.filter(|_| has_failed) {
            attempt.result.stopped_by = Some(vec![cause.id.clone()]);
            attempt.set_aside(blocked_by(cause));
        }
        attempt
    }

    /// The prerequisites that went wrong, looking through those that skipped because of them.
    fn obstacles<'a>(self: &'a Arc<Self>, check: &'a Check) -> BoxFuture<'a, Vec<Obstacle<'a>>> {
        async move {
            let mut obstacles = Vec::new();
            for (prerequisite, index) in self.prerequisites(check) {
                let result = &self.attempt(index).await.result;
                if result.verdict >= Verdict::Fail || result.stops_its_client() {
                    obstacles.push((prerequisite, result));
                } else if result.skip_reason == Some(SkipReason::Prerequisite) {
                    obstacles.extend(self.obstacles(prerequisite).await);
                }
            }
            obstacles
        }
        .boxed()
    }

    /// Those that are checks of the plan, each with its place in it.
    fn prerequisites(&self, check: &Check) -> Vec<(&'static Check, usize)> {
        let placed =
            |other: &&'static Check| Some((*other, self.plan.checks.get_index_of(&other.id())?));
        check.requires.iter().filter_map(placed).collect()
    }

    /// Runs a check, and again alone if a neighbour may have caused its verdict.
    async fn settle(&self, check: &Check) -> Attempt {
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

    async fn unmet_prerequisite(self: &Arc<Self>, check: &Check) -> Option<Skip> {
        for (_, index) in self.prerequisites(check) {
            let result = &self.attempt(index).await.result;
            match (result.verdict, result.skip_reason) {
                (Verdict::Pass | Verdict::Warn, _) => {}
                (_, Some(reason)) => return Some(Skip::new(reason, result.details.join("; "))),
                _ => return Some(blocked_by(result)),
            }
        }
        None
    }

    fn unmet_need(&self, check: &Check) -> Option<Skip> {
        let is_held_back =
            check.disruptive && !self.settings.disruptive && self.server.launched_by().is_none();
        match self.server.context().unmet_need(check) {
            // A missing capability doesn't keep a client's steps from running, so this must.
            Some(skip) if !is_held_back || skip.reason != SkipReason::MissingCapability => {
                Some(skip)
            }
            _ => is_held_back.then(|| {
                Skip::new(
                    SkipReason::Disruptive,
                    "it could kill a server that proof didn't start; pass --disruptive to run it",
                )
            }),
        }
    }

    /// Runs a check beside others, where that is allowed. A result that a neighbour may have caused
    /// comes back as an error, to be settled alone.
    async fn in_company(&self, check: &Check) -> Option<Result<Attempt, CheckResult>> {
        let may_share = || self.parallel.load(Ordering::Relaxed) && !self.server.is_down();
        // Without a restart to fall back on, a neighbour that kills the server can't be told from its victims.
        if check.alone || check.disruptive && self.server.launched_by().is_none() || !may_share() {
            return None;
        }
        let pass = self.gate.share().await;
        if !may_share() {
            return None;
        }
        let attempt = Attempt::make(check, &self.plan.rules, &self.server).await;
        if let Some(ailment) = attempt.ailment {
            self.parallel.store(false, Ordering::Relaxed);
            self.server.mark_down(format!("while several checks ran, {ailment}"));
            return Some(Err(attempt.result));
        }
        let stands = attempt.result.verdict == Verdict::Pass
            || attempt.hang_is_confirmed
            || !pass.had_company();
        Some(if stands { Ok(attempt) } else { Err(attempt.result) })
    }

    async fn alone(&self, check: &Check) -> Attempt {
        let _pass = self.gate.alone().await;
        if let Err(why) = self.server.revive().await {
            let mut result = CheckResult::passed(check);
            result.conclude(Verdict::Error, why);
            return result.into();
        }
        let mut attempt = Attempt::make(check, &self.plan.rules, &self.server).await;
        attempt.pin_ailment(check);
        if let Some(ailment) = &attempt.ailment {
            self.server.mark_down(format!(
                "after {}, {}",
                check.id(),
                ailment.lines().next().unwrap_or_default()
            ));
        }
        attempt
    }
}

fn skipped(check: &Check, skip: Skip) -> CheckResult {
    let mut result = CheckResult::passed(check);
    result.skip(skip);
    result
}

fn blocked_by(prerequisite: &CheckResult) -> Skip {
    let what = match prerequisite.verdict {
        Verdict::Fail => "failed",
        Verdict::Error => "could not run",
        _ => "the client doesn't get through",
    };
    Skip::prerequisite(format!("it needs {}, which {what}", prerequisite.id))
}
