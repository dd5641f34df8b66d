//! Running a check as often as [`retry`] says, and making one result of its attempts.

use tracing::debug;

use super::retry::{self, Next, Sign, Summary};
use super::server::Values;
use super::{RunEvent, Subject};
use crate::check::{Check, CheckResult, Findings, Flaky, Severity, Skip, Stop, Verdict};

/// One run of a check.
#[derive(Default)]
pub struct Attempt {
    pub result: CheckResult,
    pub summary: Summary,
    /// One for each rule of the plan.
    pub findings: Vec<Findings>,
    pub values: Values,
    /// Other checks ran beside it.
    pub was_shared: bool,
    /// It ended in a step that is not its subject.
    pub stopped_in_set_up: bool,
    /// It ran alone, and the server was down afterwards.
    pub killed_server: bool,
    /// The server crashed during it.
    pub saw_crash: bool,
}

/// What came of all of a check's attempts.
#[derive(Default)]
pub struct Tested {
    pub result: CheckResult,
    /// The result instead, if the server turns out not to keep its clients apart. Only for a fault
    /// that was seen beside other checks and never alone.
    pub if_not_isolated: Option<CheckResult>,
    /// The attempts whose traffic is graded.
    pub graded: Vec<Attempt>,
    /// Its failure says that the server went down.
    pub killed_server: bool,
}

impl Tested {
    pub fn not_run(check: &Check, stop: Stop) -> Self {
        let mut result = CheckResult::passed(check);
        result.stop(check, stop);
        Self { result, ..Self::default() }
    }

    /// For a check that ran in spite of `skip`.
    pub fn warn_at_most(&mut self, skip: Skip) {
        self.graded.iter_mut().for_each(|attempt| attempt.findings.clear());
        (self.killed_server, self.if_not_isolated) = (false, None);
        match self.result.verdict {
            Verdict::Error => self.skip_instead(skip),
            Verdict::Fail => {
                self.result.verdict = Verdict::Warn;
                self.result.details.push(format!("only a warning, since {}", skip.explanation));
            }
            _ => {}
        }
    }

    /// Reports a skip, and keeps what was seen as further details.
    pub fn skip_instead(&mut self, skip: Skip) {
        self.if_not_isolated = None;
        let result = &mut self.result;
        let seen = std::mem::take(&mut result.details);
        result.unreported = Some(result.flaky.take().map_or(result.verdict, |_| Verdict::Pass));
        result.verdict = Verdict::Pass;
        result.breaks.clear();
        result.ending = None;
        result.skip(skip);
        result.details.extend(seen.iter().map(|seen| format!("tried all the same: {seen}")));
    }
}

pub async fn test(
    subject: &impl Subject,
    check: &'static Check,
    rules: &[&'static Check],
    rank: usize,
) -> Tested {
    let (mut attempts, mut summaries) = (Vec::new(), Vec::new());
    let (index, flaky) = loop {
        match subject.attempt(check, rules, rank, check.alone || !attempts.is_empty()).await {
            Ok(attempt) => {
                debug!(id = check.id(), summary = ?attempt.summary, "an attempt ended");
                summaries.push(attempt.summary);
                attempts.push(attempt);
            }
            Err(why_not) => match retry::conclusion(&summaries) {
                Some(conclusion) => break conclusion,
                None => return Tested::not_run(check, Stop::Error(why_not)),
            },
        }
        if let Next::Report(index, flaky) = retry::next(&summaries) {
            break (index, flaky);
        }
        subject.events().emit(RunEvent::Rerun { id: check.id(), attempt: attempts.len() + 1 });
    };
    let tested = combine(check, rules, attempts, index, flaky);
    if tested.if_not_isolated.is_some() {
        subject.stop_sharing("a check went wrong only beside others");
    }
    tested
}

/// The attempt at `index` is the result, and the others add notes.
fn combine(
    check: &Check,
    rules: &[&Check],
    mut attempts: Vec<Attempt>,
    index: usize,
    flaky: Option<Flaky>,
) -> Tested {
    let (chosen, reruns) = (&attempts[index], attempts.len() - 1);
    let described = |attempt: &Attempt| attempt.result.details.join("; ");
    let mut result = CheckResult { reruns, flaky, ..chosen.result.clone() };
    let passing = attempts.iter().rfind(|it| it.summary.sign == Sign::Fine && flaky.is_some());
    if passing.is_some() {
        if chosen.stopped_in_set_up && !result.has_fault() {
            // The step works at other times, so no other check can be relied on to report it.
            (result.verdict, result.skip_reason) = (check.severity.into(), None);
        }
        if result.breaks.is_empty() {
            result.blame(check.dependants());
            result.spares.clear();
        }
    }
    let findings = rules.iter().zip(&passing.unwrap_or(chosen).findings);
    let broken = findings.filter(|(rule, it)| rule.severity == Severity::Fail && it.has_problems());
    result.broken_rules = broken.map(|(rule, _)| rule.id()).collect();
    for other in &attempts {
        if ![chosen.summary.sign, Sign::Void, Sign::Fine].contains(&other.summary.sign) {
            result.notes.push(format!("in another try, {}", described(other)));
        }
    }

    let is_fault_alone = |it: &Attempt| it.summary.sign == Sign::Fault && !it.was_shared;
    let if_not_isolated = passing.filter(|_| !attempts.iter().any(is_fault_alone)).map(|passing| {
        let mut result = CheckResult { reruns, ..passing.result.clone() };
        let cause = "while other checks ran, which this server doesn't keep apart";
        result.notes.push(format!("{cause}, {}", described(chosen)));
        result
    });
    let killed_server = chosen.killed_server;

    // A wrong value in every attempt comes from what the check does, and is in its result.
    if reruns > 0 && attempts.iter().all(|it| it.values.has_wrong()) {
        attempts.iter_mut().for_each(|attempt| attempt.values = Values::default());
    }
    // A crash cuts traffic short, which breaks rules for no fault of the replies.
    let graded = attempts.into_iter().enumerate().filter(|(at, it)| *at == index || !it.saw_crash);
    let graded = graded.map(|(_, attempt)| attempt).collect();
    Tested { result, if_not_isolated, graded, killed_server }
}
