//! Running a check until its verdict is its own, and not a neighbour's or an accident's.

use super::Run;
use super::attempt::Attempt;
use super::pool::Turn;
use crate::check::{Check, CheckResult, Verdict};

/// An attempt that took longer was a wait, which is too dear to repeat without a reason.
const CHEAP_MS: u64 = 1000;

impl Run {
    pub(super) async fn settle(&self, check: &Check) -> Attempt {
        self.try_to_settle(check).await.unwrap_or_else(|why_no_server| {
            let mut result = CheckResult::passed(check);
            result.conclude(Verdict::Error, why_no_server);
            result.into()
        })
    }

    async fn try_to_settle(&self, check: &Check) -> Result<Attempt, String> {
        let rank = self.ranks.get_index_of(&check.id()).expect("the check is in the plan");
        let mut doubtful: Option<Attempt> = None;
        loop {
            let alone = check.alone || self.is_a_risk(check) || doubtful.is_some();
            let mut turn = self.server().turn(rank, alone).await?;
            let mut attempt = self.try_once(check, &mut turn).await;
            let had_company = turn.had_company();
            let is_certain = attempt.result.verdict == Verdict::Pass || attempt.hang_is_confirmed;
            let is_in_doubt = match attempt.ailment {
                Some(_) => had_company || turn.may_have_been_ousted(),
                None => had_company && !is_certain,
            };
            if is_in_doubt {
                doubtful = Some(attempt);
                continue;
            }
            match doubtful {
                Some(earlier) => {
                    if earlier.ailment.is_some() && attempt.ailment.is_some() {
                        // It was this check that the server died of, not company.
                        self.server().allow_sharing(true);
                    }
                    attempt.pin_ailment(check);
                    let when = "this is its verdict alone; while other checks ran";
                    note_if_worse(&mut attempt.result, when, &earlier.result);
                }
                None => attempt = self.confirm(check, attempt, &mut turn).await?,
            }
            return Ok(attempt);
        }
    }

    /// Repeats a fault that is cheap to see, since a race in the server, with what an earlier check
    /// left running, can strike any check. Unless it shows again at once, a fresh server decides,
    /// so that a fault of first use still counts.
    async fn confirm(
        &self,
        check: &Check,
        mut first: Attempt,
        turn: &mut Turn,
    ) -> Result<Attempt, String> {
        first.pin_ailment(check);
        let has_crashed = first.ailment.is_some();
        let is_worth_repeating = first.result.verdict > Verdict::Skip
            && first.result.ms < CHEAP_MS
            && self.server().launched_by().is_some();
        if !is_worth_repeating || !turn.keep_alone() {
            return Ok(first);
        }
        if !has_crashed && self.try_once(check, turn).await.result.verdict >= first.result.verdict {
            return Ok(first);
        }
        self.server().restart(turn, "proof stopped the server, to have a fresh one").await?;
        let mut last = self.try_once(check, turn).await;
        last.pin_ailment(check);
        let when = "this is its verdict on a fresh server; once";
        note_if_worse(&mut last.result, when, &first.result);
        Ok(last)
    }

    async fn try_once(&self, check: &Check, turn: &mut Turn) -> Attempt {
        let attempt = Attempt::make(check, &self.plan.rules, self.server(), turn).await;
        if let Some(ailment) = &attempt.ailment {
            if !turn.had_company() {
                let headline = ailment.lines().next().unwrap_or_default();
                turn.life.mark_down(format!("after {}, {headline}", check.id()));
            } else if turn.life.mark_down(format!("while several checks ran, {ailment}")) {
                self.server().allow_sharing(false);
            }
        }
        attempt
    }
}

fn note_if_worse(result: &mut CheckResult, when: &str, other: &CheckResult) {
    if other.verdict > result.verdict {
        result.notes.push(format!("{when}, {}", other.details.join("; ")));
    }
}
