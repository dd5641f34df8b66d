//! Running a check as often as [`retry`] says, and making one result of its tries.

use super::Run;
use super::attempt::Attempt;
use super::retry::{self, Next, Sign, Try};
use super::values::Values;
use crate::check::{Check, CheckResult, Findings, Flaky, Skip, Verdict};

/// What came of a check.
pub(super) struct Settled {
    pub result: CheckResult,
    /// The result instead, should the server turn out not to keep its clients apart. Only for a
    /// fault that was seen in company and never alone.
    pub if_not_isolated: Option<CheckResult>,
    /// Those of its tries whose traffic is graded.
    pub traffic: Vec<Traffic>,
    /// Its failure says that the server went down.
    pub owns_crash: bool,
}

pub(super) struct Traffic {
    /// One for each rule of the run.
    pub findings: Vec<Findings>,
    pub values: Values,
    pub had_company: bool,
}

impl From<CheckResult> for Settled {
    fn from(result: CheckResult) -> Self {
        Self { result, if_not_isolated: None, traffic: Vec::new(), owns_crash: false }
    }
}

impl Settled {
    /// Makes a skip of it. What it showed now counts only for the clients table.
    pub fn set_aside(&mut self, skip: Skip) {
        self.if_not_isolated = None;
        let result = &mut self.result;
        let seen = std::mem::take(&mut result.details);
        (result.verdict, result.flaky) = (Verdict::Pass, None);
        result.breaks.clear();
        result.skip(skip);
        result
            .details
            .extend(seen.iter().map(|seen| format!("tried for the clients table: {seen}")));
    }
}

impl Run {
    pub(super) async fn settle(&self, check: &Check) -> Settled {
        let rank = self.ranks.get_index_of(&check.id()).expect("the check is in the plan");
        let mut attempts: Vec<Attempt> = Vec::new();
        let summaries = |all: &[Attempt]| all.iter().map(|it| it.summary).collect::<Vec<Try>>();
        let (index, flaky) = loop {
            let alone = check.alone || self.is_a_risk(check) || !attempts.is_empty();
            match self.try_once(check, rank, alone).await {
                Ok(attempt) => attempts.push(attempt),
                Err(why_no_server) => match retry::conclusion(&summaries(&attempts)) {
                    Some(conclusion) => break conclusion,
                    None => {
                        let mut result = CheckResult::passed(check);
                        result.conclude(Verdict::Error, why_no_server);
                        return result.into();
                    }
                },
            }
            if let Next::Report(index, flaky) = retry::next(&summaries(&attempts)) {
                break (index, flaky);
            }
        };
        let settled = combine(check, attempts, index, flaky);
        if settled.if_not_isolated.is_some() {
            self.server().forbid_sharing();
        } else if settled.owns_crash {
            // It was this check that the server died of, not company.
            self.server().allow_sharing(true);
        }
        settled
    }

    async fn try_once(&self, check: &Check, rank: usize, alone: bool) -> Result<Attempt, String> {
        let server = self.server();
        let mut turn = server.turn(rank, alone).await?;
        let attempt = Attempt::make(check, &self.plan.rules, server, &mut turn).await;
        if check.isolation && attempt.result.verdict == Verdict::Fail {
            server.forbid_sharing();
        }
        if let Some(ailment) = &attempt.ailment {
            let CheckResult { id, transcript, .. } = &attempt.result;
            server.crashes.add_witness(turn.life.number(), id, transcript);
            if !attempt.had_company {
                let headline = ailment.text.lines().next().unwrap_or_default();
                turn.life.mark_down(format!("after {id}, {headline}"));
            } else if turn.life.mark_down(format!("while several checks ran, {}", ailment.text)) {
                server.allow_sharing(false);
            }
        }
        Ok(attempt)
    }
}

/// The try at `index` is the result, and the others add notes.
fn combine(check: &Check, attempts: Vec<Attempt>, index: usize, flaky: Option<Flaky>) -> Settled {
    let chosen = &attempts[index];
    let reruns = attempts.len() - 1;
    let mut result = CheckResult { reruns, flaky, ..chosen.result.clone() };
    let ailment = chosen.ailment.as_ref().filter(|_| !chosen.had_company);
    if let Some(ailment) = ailment {
        result.verdict = result.verdict.min(Verdict::Warn);
        result.conclude(Verdict::Fail, &ailment.text);
        result.blame(check.refs);
        result.stopped_by = result.stopped_by.map(|_| vec![check.id()]);
    }
    let passing = attempts.iter().rfind(|it| it.summary.sign == Sign::Fine);
    if let (Some(_), Some(passing)) = (flaky, passing) {
        if chosen.stopped_in_set_up && matches!(result.verdict, Verdict::Skip | Verdict::Error) {
            // The step works at other times, so no other check can be relied on to report it.
            (result.verdict, result.skip_reason) = (check.severity.into(), None);
        }
        result.blame(if result.breaks.is_empty() { check.refs } else { &[] });
        result.stopped_by = passing.result.stopped_by.clone();
    }
    let others =
        attempts.iter().filter(|it| ![chosen.summary.sign, Sign::Void].contains(&it.summary.sign));
    for other in others.filter(|other| other.summary.sign != Sign::Fine) {
        result.notes.push(format!("in another try, {}", described(other)));
    }

    let is_fault = |it: &&Attempt| it.summary.sign == Sign::Fault;
    let only_in_company =
        flaky.is_some() && attempts.iter().filter(is_fault).all(|it| it.had_company);
    let if_not_isolated = passing.filter(|_| only_in_company).map(|passing| {
        let mut result = CheckResult { reruns, ..passing.result.clone() };
        let cause = "while other checks ran, which this server doesn't keep apart";
        result.notes.push(format!("{cause}, {}", described(chosen)));
        result
    });
    let owns_crash = ailment.is_some();
    Settled { result, if_not_isolated, owns_crash, traffic: traffic(attempts, index) }
}

fn described(attempt: &Attempt) -> String {
    let ailment = attempt.ailment.iter().map(|ailment| ailment.text.clone());
    attempt.result.details.iter().cloned().chain(ailment).collect::<Vec<_>>().join("; ")
}

/// The traffic of every try, but for those that a crash cut short.
fn traffic(attempts: Vec<Attempt>, index: usize) -> Vec<Traffic> {
    // A wrong value in every try comes from what the check does, and is in its result.
    let owns_values = attempts.len() > 1 && attempts.iter().all(|it| it.values.has_wrong());
    let graded = attempts.into_iter().enumerate().filter(|(place, attempt)| {
        *place == index || !attempt.ailment.as_ref().is_some_and(|ailment| ailment.is_crash)
    });
    let traffic = |(_, attempt): (usize, Attempt)| Traffic {
        findings: attempt.findings,
        values: if owns_values { Values::default() } else { attempt.values },
        had_company: attempt.had_company,
    };
    graded.map(traffic).collect()
}
