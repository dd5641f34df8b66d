//! Running a check once, and grading what it and its traffic showed.

use std::sync::atomic::Ordering;

use tokio::time::Instant;

use super::health::{Ailment, Look};
use super::pool::Turn;
use super::retry::{Sign, Try};
use super::server::Server;
use super::values::Values;
use crate::check::{
    Check, CheckResult, Findings, Observations, Outcome, SkipReason, Stop, TranscriptLine, Verdict,
};
use crate::wire::WireError;

/// A try that takes longer is a wait, and is not repeated without a reason.
const QUICK_MS: u64 = 1000;

pub(super) struct Attempt {
    pub result: CheckResult,
    pub summary: Try,
    /// One for each rule of the run.
    pub findings: Vec<Findings>,
    pub values: Values,
    /// What was wrong with the server afterwards.
    pub ailment: Option<Ailment>,
    pub had_company: bool,
    /// It ended in a step that is not its subject.
    pub stopped_in_set_up: bool,
}

impl Attempt {
    pub async fn make(check: &Check, rules: &[&Check], server: &Server, turn: &mut Turn) -> Self {
        let life = &turn.life.clone();
        server.set_up(life).await;
        let started = Instant::now();
        let launcher = server.launcher_for(life, turn.is_alone);
        let cx = server.context_in(life, launcher.clone());
        let (outcome, observations) = turn.run(cx.run(check), || cx.peer().event_count()).await;
        let exchange = cx.peer().events();
        let timed_out = observations.gave_up_waiting || cx.peer().has_timed_out();
        cx.peer().close_all().await;

        let look = match outcome {
            Err(Stop::Wire(WireError::Timeout { .. })) if server.launched_by().is_some() => {
                Look::Briefly
            }
            Err(Stop::Wire(_) | Stop::SetUp(_) | Stop::Error(_)) => Look::Evaluates,
            _ if check.disruptive => Look::Evaluates,
            _ => Look::Answers,
        };
        // A control showed that the server was well while this check's request hung.
        let hang_is_confirmed = matches!(outcome, Err(Stop::Wire(WireError::Hung { .. })));
        let stopped_in_set_up = matches!(outcome, Err(Stop::SetUp(_) | Stop::Skip(_)));
        let sign = sign_of(&outcome, &observations, timed_out);
        let mut result = grade(check, outcome, observations);
        result.ms = u64::try_from(started.elapsed().as_millis()).unwrap_or(u64::MAX);
        let traffic = cx.peer().graded_events();
        let findings = rules
            .iter()
            .map(|rule| Findings::of(rule, Some(&result.id), traffic.iter().cloned()))
            .collect();
        if check.shows_connecting() || check.shows_evaluating() {
            let is_broken = |rule: &Check| {
                let findings = Findings::of(rule, None, traffic.iter().cloned());
                findings.into_result(rule).verdict == Verdict::Fail
            };
            let rules = check.requires.iter().filter(|rule| rule.is_rule() && is_broken(rule));
            result.stopped_by = match result.verdict {
                Verdict::Pass => Some(rules.map(|rule| rule.id()).collect()),
                Verdict::Warn | Verdict::Fail => Some(vec![check.id()]),
                Verdict::Skip | Verdict::Error => None,
            };
        }
        result.transcript = TranscriptLine::all(&exchange);
        let skipped_for_a_reply = result.verdict == Verdict::Skip && !exchange.is_empty();
        let values = server.values_in(&result.id, &traffic);
        // A flood must not count against the look at the server's health.
        drop((cx, exchange, traffic));

        let ailment = match life.is_stopped() {
            true => None,
            false => server.ailment(life, look).await,
        };
        let had_company = turn.had_company();
        let is_crash = ailment.as_ref().is_some_and(|ailment| ailment.is_crash);
        let is_void = launcher.is_some_and(|it| it.was_refused.load(Ordering::Relaxed))
            || is_crash && server.was_ended_by_a_copy(life.number()).await;
        let sign = match sign {
            _ if is_void => Sign::Void,
            _ if is_crash => Sign::Incident,
            Sign::Fault if values.has_wrong() => Sign::Incident,
            Sign::Fine if ailment.is_some() => Sign::Timeout,
            sign => sign,
        };
        let is_timeout = sign == Sign::Timeout && (ailment.is_some() || !hang_is_confirmed);
        let is_doubtful =
            had_company && (is_crash || is_timeout || sign == Sign::Fine && skipped_for_a_reply);
        let summary = Try { sign, is_doubtful, is_quick: result.ms < QUICK_MS };
        Self { result, summary, findings, values, ailment, had_company, stopped_in_set_up }
    }
}

fn sign_of(outcome: &Outcome, observations: &Observations, timed_out: bool) -> Sign {
    let has_faults = !observations.faults.is_empty();
    match outcome {
        Ok(()) if !has_faults => Sign::Fine,
        // A check skips for a prerequisite of its own accord when a set-up step goes wrong.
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
    for (fault, refs) in observations.faults {
        let breaks_somebody =
            refs.iter().any(|reference| reference.client().is_some() || reference.is_report());
        result.conclude(if breaks_somebody { check.severity.into() } else { Verdict::Warn }, fault);
        result.blame(&refs);
    }
    let (verdict, detail) = match outcome {
        Ok(()) => return result,
        Err(Stop::Skip(skip)) => {
            result.skip(skip);
            return result;
        }
        Err(Stop::Violation(violation)) => (check.severity.into(), violation),
        Err(Stop::Wire(error)) => (Verdict::Fail, error.to_string()),
        Err(Stop::SetUp(error)) => (Verdict::Error, format!("a set-up step failed: {error}")),
        Err(Stop::Error(error)) => (Verdict::Error, error),
    };
    result.conclude(verdict, detail);
    result.blame(check.refs);
    result
}
