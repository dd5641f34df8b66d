//! Running a check's body once, and grading what it and its traffic showed.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;
use tracing::debug;

use super::Server;
use super::health::HealthCheck;
use super::instance::Instance;
use super::pool::Lease;
use crate::check::{
    Check, CheckResult, Context, Findings, Observations, Outcome, SkipReason, Stop, TranscriptLine,
    Verdict,
};
use crate::runner::retry::{Sign, Summary};
use crate::runner::{Attempt, RunEvent};
use crate::snippets::Contract;
use crate::wire::{EventKind, RequestKind, Side, WireError};

/// A slower attempt is not repeated without a reason.
const QUICK_MS: u64 = 1000;
/// Longer than a control takes to show a hang.
const LONG_WAIT: Duration = Duration::from_secs(3);

/// An attempt as it looks before the server's health is known.
pub struct Trial {
    pub attempt: Attempt,
    pub health_check: HealthCheck,
    /// Nothing in it suggests that the server is down.
    pub is_calm: bool,
    /// It ended in a timeout or a skip that other checks could have caused.
    pub may_be_disturbed: bool,
    /// It had to stop the instance to start a copy, but others were using it.
    pub was_refused: bool,
    pub timed_out: Vec<RequestKind>,
    pub suspects: Vec<&'static Contract>,
}

impl Server {
    /// The traffic is freed on return, so that a flood leaves memory for the health check.
    pub(super) async fn run_trial(
        &self,
        check: &Check,
        rules: &[&Check],
        lease: &mut Lease,
    ) -> Trial {
        let instance = &lease.instance.clone();
        if !lease.is_aside {
            self.set_up(instance).await;
        }
        let (started, printed_before) = (Instant::now(), instance.last_output());
        let launched = self.launched(instance, lease.is_exclusive);
        let cx = self.context_on(instance, launched.clone());
        let ran = self.run_unless_stuck(check, &cx, lease).await;
        let is_cut_short = ran.is_none();
        let (outcome, observations) = ran.unwrap_or((Ok(()), Observations::default()));
        debug!(id = check.id(), is_cut_short, "its body ended");
        let exchange = cx.events();
        let has_timed_out = observations.gave_up_waiting || cx.connections.has_timed_out();
        cx.close_all().await;
        debug!(id = check.id(), "its connections are closed");

        let (sign, health_check) = match is_cut_short {
            true => (Sign::Void, HealthCheck::BriefEval),
            false => (
                sign_of(&outcome, &observations, has_timed_out),
                self.health_check_after(check, &outcome),
            ),
        };
        // A control or an earlier check showed that the request hangs on a server that works.
        let hang_is_confirmed = matches!(
            outcome,
            Err(Stop::Wire(WireError::Hung { .. } | WireError::HungAgain { .. }))
        );
        let stopped_in_set_up = matches!(outcome, Err(Stop::SetUp(_) | Stop::Skip(_)));
        let mut result = grade(check, outcome, observations);
        result.ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        if result.ending.is_some() && !lease.is_aside {
            result.server_log = added_lines(&printed_before, &instance.last_output());
        }
        result.transcript = TranscriptLine::all(&exchange);
        let traffic = cx.connections.graded_events();
        let findings =
            rules.iter().map(|rule| Findings::of(rule, Some(&result.id), &traffic)).collect();
        let values = self.values_in(&result.id, &traffic);
        let sign = if sign == Sign::Fault && values.has_wrong() { Sign::Incident } else { sign };
        let server_left = exchange
            .iter()
            .any(|it| it.from == Side::Server && matches!(it.kind, EventKind::Left(_)));
        let summary = Summary { sign, is_quick: result.ms < QUICK_MS, ..Summary::default() };
        Trial {
            health_check,
            is_calm: health_check == HealthCheck::Describe && !has_timed_out && !server_left,
            may_be_disturbed: match sign {
                Sign::Timeout => !hang_is_confirmed,
                Sign::Fine => result.verdict == Verdict::Skip && !exchange.is_empty(),
                _ => false,
            },
            was_refused: launched.is_some_and(|it| it.was_refused.load(Ordering::Relaxed)),
            timed_out: cx.connections.timed_out(),
            suspects: self.suspects(check, &result, &exchange),
            attempt: Attempt {
                result,
                summary,
                findings,
                values,
                stopped_in_set_up,
                ..Attempt::default()
            },
        }
    }

    /// Runs a check's body, and says what a long wait is for. A hang beside other checks would have
    /// to be confirmed alone, so it is cut short if another copy can be started for that.
    async fn run_unless_stuck(
        &self,
        check: &Check,
        cx: &Context,
        lease: &mut Lease,
    ) -> Option<(Outcome, Observations)> {
        let patience = self.options.hangs.patience.filter(|_| self.can_grow_from(1));
        let mut has_told = false;
        let gives_up = |silence, was_shared| {
            let Some(request) = (silence >= LONG_WAIT).then(|| cx.connections.awaited()).flatten()
            else {
                return false;
            };
            let is_stuck =
                was_shared && patience.is_some_and(|it| silence >= it) && !cx.has_seen_a_fault();
            // One check is enough to show that an op hangs, but each eval has its own code.
            let op = request.text("op").unwrap_or_default().into_owned();
            if is_stuck
                && (op == "eval" || self.ops_cut_short.lock().expect("never poisoned").insert(op))
            {
                return true;
            }
            if !std::mem::replace(&mut has_told, true) {
                let request = self.scrubbed(&request.without("id").without("session").to_string());
                self.events.emit(RunEvent::Waiting { id: check.id(), request });
            }
            false
        };
        lease.run(cx.run(check), || cx.connections.event_count(), gives_up).await
    }

    /// Evaluates the `setup` snippet. Each check needs it afresh, since an earlier one may have
    /// moved a namespace that all sessions share.
    async fn set_up(&self, instance: &Instance) {
        if let Some(setup) = self.profile.snippets.get("setup") {
            let connections = self.connections(instance);
            // Whatever goes wrong here, a check will meet and report it.
            let _ = async { connections.connect().await?.session().await?.eval(&setup.code).await }
                .await;
            connections.close_all().await;
        }
    }
}

fn sign_of(outcome: &Outcome, observations: &Observations, timed_out: bool) -> Sign {
    let has_faults = !observations.faults.is_empty();
    match outcome {
        Ok(()) if !has_faults => Sign::Fine,
        // A check skips for a prerequisite by itself when a set-up step goes wrong.
        Err(Stop::Skip(skip)) if !has_faults && skip.reason != SkipReason::Prerequisite => {
            Sign::Fine
        }
        Err(Stop::Wire(_) | Stop::SetUp(_) | Stop::Error(_)) if has_faults => Sign::Fault,
        _ if timed_out => Sign::Timeout,
        _ => Sign::Fault,
    }
}

fn grade(check: &Check, outcome: Outcome, observations: Observations) -> CheckResult {
    let mut result = CheckResult { notes: observations.notes, ..CheckResult::passed(check) };
    let harms = |feature| {
        observations
            .faults
            .iter()
            .any(|(_, client, only)| client.is_some() && only.is_none_or(|it| it == feature))
    };
    result.spares = check.features.iter().copied().filter(|it| !harms(*it)).collect();
    for (fault, client, _) in observations.faults {
        result.conclude(client.map_or(Verdict::Warn, |_| check.severity.into()), fault);
        result.blame(&client);
    }
    if let Err(stop) = outcome {
        result.stop(check, stop);
    }
    result
}

/// The lines of a log's tail that an earlier tail of it doesn't have.
fn added_lines(before: &str, after: &str) -> String {
    let (before, after) = (Vec::from_iter(before.lines()), Vec::from_iter(after.lines()));
    let common = (0..=after.len()).rev().find(|count| before.ends_with(&after[..*count]));
    after[common.unwrap_or(0)..].join("\n")
}
