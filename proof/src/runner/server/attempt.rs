//! Running a check once, and grading what it and its traffic showed.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;
use tracing::debug;

use super::Server;
use super::health::{HealthCheck, HealthError};
use super::instance::Instance;
use super::pool::Lease;
use crate::check::{
    Check, CheckResult, Context, Findings, Observations, Outcome, SkipReason, Stop, TranscriptLine,
    Verdict,
};
use crate::profile::State;
use crate::runner::retry::{Sign, Summary};
use crate::runner::{Attempt, RunEvent, Subject};
use crate::wire::WireError;

/// A slower attempt is not repeated without a reason.
const QUICK_MS: u64 = 1000;
/// Longer than a control takes to show a hang.
const LONG_WAIT: Duration = Duration::from_secs(3);

impl Server {
    pub(super) async fn make_attempt(
        &self,
        check: &Check,
        rules: &[&Check],
        lease: &mut Lease,
    ) -> Attempt {
        let instance = &lease.instance.clone();
        let follows_unchecked = instance.is_unchecked.load(Ordering::Relaxed);
        self.set_up(instance).await;
        let (started, printed_before) = (Instant::now(), instance.last_output());
        let launched = self.launched(instance, lease.is_exclusive);
        let cx = self.context_on(instance, launched.clone());
        let ran = self.run_unless_stuck(check, &cx, lease).await;
        let is_cut_short = ran.is_none();
        let (outcome, observations) = ran.unwrap_or((Ok(()), Observations::default()));
        debug!(id = check.id(), is_cut_short, "its body ended");
        let exchange = cx.events();
        let timed_out = observations.gave_up_waiting || cx.connections.has_timed_out();
        cx.close_all().await;
        debug!(id = check.id(), "its connections are closed");

        let health_check = match outcome {
            _ if is_cut_short => HealthCheck::BriefEval,
            Err(Stop::Wire(WireError::Timeout { .. })) if self.starter.is_some() => {
                HealthCheck::BriefEval
            }
            Err(Stop::Wire(_) | Stop::SetUp(_) | Stop::Error(_)) => HealthCheck::Eval,
            _ if check.disruptive => HealthCheck::Eval,
            _ => HealthCheck::Describe,
        };
        // A control or an earlier check showed that the request hangs on a server that works.
        let hang_is_confirmed = matches!(
            outcome,
            Err(Stop::Wire(WireError::Hung { .. } | WireError::HungAgain { .. }))
        );
        let stopped_in_set_up = matches!(outcome, Err(Stop::SetUp(_) | Stop::Skip(_)));
        let sign = sign_of(&outcome, &observations, timed_out);
        let mut result = grade(check, outcome, observations);
        result.ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        if result.ending.is_some() {
            result.server_log = added_lines(&printed_before, &instance.last_output());
        }
        result.transcript = TranscriptLine::all(&exchange);
        let traffic = cx.connections.graded_events();
        let findings: Vec<_> =
            rules.iter().map(|rule| Findings::of(rule, Some(&result.id), &traffic)).collect();
        let values = self.values_in(&result.id, &traffic);
        let skipped_for_a_reply = result.verdict == Verdict::Skip && !exchange.is_empty();
        let suspects = self.suspects(check, &result, &exchange);
        if !lease.was_shared() {
            cx.connections.record_hangs();
        }
        // A flood must not use up the memory that the health check needs.
        drop((cx, exchange, traffic));

        let is_calm = sign == Sign::Fine && !timed_out && health_check == HealthCheck::Describe;
        let is_spared = is_calm && self.can_spare_health_check(instance);
        let health_error = match instance.is_stopped() || is_spared {
            true => None,
            false => self.health_error(instance, health_check).await,
        };
        instance.is_unchecked.store(is_spared, Ordering::Relaxed);
        let is_down = health_error.is_some();
        // The check before it may be what took the server down.
        let was_shared = lease.was_shared() || is_down && follows_unchecked;
        let saw_crash = health_error.as_ref().is_some_and(|error| error.is_crash);
        let is_void = launched.is_some_and(|it| it.was_refused.load(Ordering::Relaxed))
            || saw_crash && self.was_ended_by_a_copy(instance.number).await;
        let is_mistake = !is_down && self.blame_profile(&suspects, instance, &mut result).await;
        let sign = match sign {
            _ if is_mistake => Sign::Fine,
            _ if is_void => Sign::Void,
            _ if saw_crash => Sign::Incident,
            _ if is_cut_short => Sign::Void,
            Sign::Fault if values.has_wrong() => Sign::Incident,
            Sign::Fine if is_down => Sign::Timeout,
            sign => sign,
        };
        let is_timeout = sign == Sign::Timeout && (is_down || !hang_is_confirmed);
        let is_doubtful = was_shared
            && !is_mistake
            && (saw_crash || is_timeout || sign == Sign::Fine && skipped_for_a_reply);
        if check.isolation && result.verdict == Verdict::Fail {
            self.stop_sharing("a check of isolation failed");
        }
        if let Some(error) = health_error {
            self.take_down(instance, error, was_shared, &mut result);
            result.blame(check.dependants());
        }
        // A second try could only show it to be flaky, which matters for a new failure.
        let is_settled = !was_shared
            && !stopped_in_set_up
            && (result.verdict == Verdict::Warn || self.is_expected(check));
        Attempt {
            summary: Summary { sign, is_doubtful, is_settled, is_quick: result.ms < QUICK_MS },
            killed_server: is_down && !was_shared,
            result,
            findings: if is_mistake { Vec::new() } else { findings },
            values,
            was_shared,
            stopped_in_set_up,
            saw_crash,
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
        let patience = self.options.hangs.patience.filter(|_| self.can_add_copies());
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

    /// Takes an instance out of use. A check that had it to itself fails for that.
    fn take_down(
        &self,
        instance: &Instance,
        HealthError { text, is_crash }: HealthError,
        was_shared: bool,
        result: &mut CheckResult,
    ) {
        self.crashes.add_running_check(instance.number, &result.id, &result.transcript);
        if was_shared {
            self.spares_health_checks.store(false, Ordering::Relaxed);
            instance.mark_down(format!("while several checks ran, {text}"));
            self.stop_sharing("the server went down while several checks ran");
            result.details.push(text);
        } else {
            let headline = text.lines().next().unwrap_or_default();
            instance.mark_down(format!("after {}, {headline}", result.id));
            result.verdict = result.verdict.min(Verdict::Warn);
            result.conclude(Verdict::Fail, text);
            result.ending = Some(if is_crash { State::Crash } else { State::Hang });
            result.spares.clear();
            // However rare its cause, a crash costs the user the whole REPL.
            result.rare &= !is_crash;
        }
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
