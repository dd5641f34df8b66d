//! Running a check once, and grading what it and its traffic showed.

use tokio::time::Instant;

use super::pool::Turn;
use super::server::{Look, Server};
use crate::check::{
    Check, CheckResult, Findings, Observations, Outcome, Skip, Stop, TranscriptLine, Verdict,
};
use crate::wire::Trouble;

pub(super) struct Attempt {
    pub result: CheckResult,
    /// One for each rule of the run, or none if the check didn't run.
    pub findings: Vec<Findings>,
    /// What was wrong with the server afterwards.
    pub ailment: Option<String>,
    /// A control showed that the server was well while this check's request hung.
    pub hang_is_confirmed: bool,
}

impl From<CheckResult> for Attempt {
    fn from(result: CheckResult) -> Self {
        Self { result, findings: Vec::new(), ailment: None, hang_is_confirmed: false }
    }
}

impl Attempt {
    pub async fn make(check: &Check, rules: &[&Check], server: &Server, turn: &mut Turn) -> Self {
        let life = &turn.life.clone();
        server.set_up(life).await;
        let started = Instant::now();
        let cx = server.context_in(life);
        let (outcome, observations) = turn.run(cx.run(check), || cx.peer().event_count()).await;
        let exchange = cx.peer().events();
        cx.peer().tidy_up().await;

        let look = match outcome {
            Err(Stop::Trouble(Trouble::Timeout { .. })) if server.launched_by().is_some() => {
                Look::Briefly
            }
            Err(Stop::Trouble(_) | Stop::SetUp(_) | Stop::Error(_)) => Look::Evaluates,
            _ if check.disruptive => Look::Evaluates,
            _ => Look::Answers,
        };
        let hang_is_confirmed = matches!(outcome, Err(Stop::Trouble(Trouble::Hung { .. })));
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
        // A flood must not count against the look at the server's health.
        drop((cx, exchange, traffic));

        let ailment = server.ailment(life, look).await;
        Self { result, findings, ailment, hang_is_confirmed }
    }

    /// For a check that had a healthy server to itself: whatever is wrong now is its doing.
    pub fn pin_ailment(&mut self, check: &Check) {
        if let Some(ailment) = &self.ailment {
            self.result.verdict = self.result.verdict.min(Verdict::Warn);
            self.result.conclude(Verdict::Fail, ailment);
            self.result.blame(check.refs);
            self.result.stopped_by.iter_mut().for_each(|causes| *causes = vec![check.id()]);
        }
    }

    /// Makes a skip of it. What it showed now counts only for the clients table.
    pub fn set_aside(&mut self, skip: Skip) {
        let result = &mut self.result;
        let seen = std::mem::take(&mut result.details);
        result.verdict = Verdict::Pass;
        result.breaks.clear();
        result.skip(skip);
        result
            .details
            .extend(seen.iter().map(|seen| format!("tried for the clients table: {seen}")));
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
        Err(Stop::Trouble(trouble)) => (Verdict::Fail, trouble.to_string()),
        Err(Stop::SetUp(trouble)) => (Verdict::Error, format!("a set-up step failed: {trouble}")),
        Err(Stop::Error(error)) => (Verdict::Error, error),
    };
    result.conclude(verdict, detail);
    result.blame(check.refs);
    result
}
