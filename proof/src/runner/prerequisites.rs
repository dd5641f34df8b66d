//! Whether a check runs, given its prerequisites and what the server offers.

use std::sync::Arc;

use futures::FutureExt;
use futures::future::BoxFuture;

use super::Run;
use super::settle::Settled;
use crate::check::{Check, CheckResult, Client, Code, Skip, SkipReason, Verdict};

/// The snippets that change a setting, or go with interrupts and input.
const REACH_OTHERS: [&str; 3] = ["set-var", "sleep", "read-line"];

/// A prerequisite that went wrong.
type Obstacle<'a> = (&'static Check, &'a CheckResult);

impl Run {
    pub(super) async fn settle_or_skip(self: &Arc<Self>, check: &Check) -> Settled {
        if let Some(skip) = self.plan.blocked(check) {
            return skipped(check, skip).into();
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
    async fn for_client(self: &Arc<Self>, check: &Check, client: &Client) -> Settled {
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
            attempt.traffic.iter_mut().for_each(|traffic| traffic.findings.clear());
            attempt.owns_crash = false;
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
                if result.verdict >= Verdict::Fail && result.flaky.is_none()
                    || result.stops_its_client()
                {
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

    async fn unmet_prerequisite(self: &Arc<Self>, check: &Check) -> Option<Skip> {
        for (_, index) in self.prerequisites(check) {
            let result = &self.attempt(index).await.result;
            match (result.verdict, result.skip_reason) {
                (Verdict::Pass | Verdict::Warn, _) => {}
                // It works at times, and must not hide what its dependants would show.
                _ if result.flaky.is_some() => {}
                (_, Some(reason)) => return Some(Skip::new(reason, result.details.join("; "))),
                _ => return Some(blocked_by(result)),
            }
        }
        None
    }

    fn unmet_need(&self, check: &Check) -> Option<Skip> {
        let held_back = self.harm(check).filter(|_| !self.settings.disruptive).map(|harm| {
            Skip::new(SkipReason::Disruptive, format!("{harm}; pass --disruptive to run it"))
        });
        match self.server().context().unmet_need(check) {
            // A missing capability doesn't keep a client's steps from running, so this must.
            Some(skip) if skip.reason == SkipReason::MissingCapability => held_back.or(Some(skip)),
            unmet => unmet.or(held_back),
        }
    }

    /// What it could do to a server that proof didn't start, which may be somebody's live REPL.
    fn harm(&self, check: &Check) -> Option<String> {
        let server = self.server();
        if server.launched_by().is_some() {
            return None;
        }
        let is_shared = !server.habits.keeps_connections_apart;
        let has_namespaces =
            ["clojure", "namespaces"].map(|it| server.profile().has_capability(it));
        let code_could_harm = match check.code {
            Code::Snippets => false,
            Code::Clojure => has_namespaces[0],
            Code::Unknown => is_shared || has_namespaces.contains(&true),
        };
        let reaches_others =
            check.snippets.iter().find(|it| is_shared && REACH_OTHERS.contains(it));
        if check.disruptive {
            Some("it could kill a server that proof didn't start".to_owned())
        } else if code_could_harm && server.options.own_namespace().is_none() {
            Some("its code would run among your definitions, since proof has no namespace of its own here".to_owned())
        } else {
            reaches_others.map(|name| {
                format!("its `{name}` snippet could reach your REPL, since this server's clients may share state")
            })
        }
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
