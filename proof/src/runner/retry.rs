//! The rule for reruns: a rerun may excuse a timeout, and nothing else.

use crate::check::Flaky;

/// How often a check that is known to be flaky is run, if it is quick.
const FLAKY_ATTEMPTS: usize = 5;

/// What one attempt of a check showed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Sign {
    /// It passed, or it doesn't apply.
    #[default]
    Fine,
    /// Something didn't come in time, which a busy machine can cause.
    Timeout,
    /// A reply was wrong or stray, or the connection was dropped.
    Fault,
    /// A fault that the run reports by itself if it comes and goes: a crash, or a wrong value
    /// of the `value` snippet.
    Incident,
    /// proof itself got in the way.
    Void,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub sign: Sign,
    /// Other checks used the server meanwhile, and may be the cause of a timeout, a crash or a skip.
    pub is_doubtful: bool,
    pub is_quick: bool,
    /// A fault in it needs no second try.
    pub is_settled: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    /// Run it again, alone.
    Rerun,
    /// The attempt at this index is the check's result.
    Report(usize, Option<Flaky>),
}

impl Summary {
    fn counts(&self) -> bool {
        self.sign != Sign::Void && !self.is_doubtful
    }
}

pub fn next(attempts: &[Summary]) -> Next {
    match conclusion(attempts) {
        Some((index, flaky)) if !wants_more(attempts, flaky) => Next::Report(index, flaky),
        _ => Next::Rerun,
    }
}

fn wants_more(attempts: &[Summary], flaky: Option<Flaky>) -> bool {
    let Some(last) = attempts.last().filter(|last| last.counts()) else { return true };
    if flaky.is_some() {
        return last.is_quick && last.sign != Sign::Timeout && attempts.len() < FLAKY_ATTEMPTS;
    }
    let is_first = attempts.iter().filter(|it| it.sign != Sign::Void).count() == 1;
    match last.sign {
        Sign::Fault => is_first && !last.is_settled,
        Sign::Incident => is_first,
        Sign::Timeout => is_first && last.is_quick,
        Sign::Fine | Sign::Void => false,
    }
}

/// The result if there is no further attempt. `None` if no attempt shows anything of this check.
pub fn conclusion(attempts: &[Summary]) -> Option<(usize, Option<Flaky>)> {
    let count = |sign| attempts.iter().filter(|it| it.counts() && it.sign == sign).count();
    let (faults, passes) = (count(Sign::Fault), count(Sign::Fine));
    if faults > 0 && passes > 0 {
        let first = attempts.iter().position(|it| it.counts() && it.sign == Sign::Fault)?;
        return Some((first, Some(Flaky { seen: faults, of: faults + passes })));
    }
    let last = |sign| attempts.iter().rposition(|it| it.counts() && it.sign == sign);
    let index = [Sign::Fine, Sign::Fault, Sign::Incident, Sign::Timeout].into_iter().find_map(last);
    Some((index?, None))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A word for each attempt. `?` marks one as doubtful, `~` as slow, and `!` as settled.
    fn attempts(words: &str) -> Vec<Summary> {
        let one = |word: &str| Summary {
            sign: match word.trim_end_matches(['?', '~', '!']) {
                "fine" => Sign::Fine,
                "timeout" => Sign::Timeout,
                "fault" => Sign::Fault,
                "incident" => Sign::Incident,
                "void" => Sign::Void,
                other => panic!("{other} is no sign"),
            },
            is_doubtful: word.contains('?'),
            is_quick: !word.contains('~'),
            is_settled: word.contains('!'),
        };
        words.split(' ').map(one).collect()
    }

    #[test]
    fn a_rerun_excuses_a_timeout_and_no_fault() {
        let steady = |index| Next::Report(index, None);
        let flaky = |index, seen, of| Next::Report(index, Some(Flaky { seen, of }));
        for (words, wanted) in [
            ("fine", steady(0)),
            ("fine?", Next::Rerun),
            ("timeout~", steady(0)),
            ("timeout", Next::Rerun),
            ("timeout fine", steady(1)),
            ("timeout timeout", steady(1)),
            ("timeout?~", Next::Rerun),
            ("timeout?~ fine", steady(1)),
            ("timeout?~ timeout~", steady(1)),
            ("timeout?~ fault", steady(1)),
            ("fault", Next::Rerun),
            ("fault~", Next::Rerun),
            ("fault!", steady(0)),
            ("incident!", Next::Rerun),
            ("fault fault", steady(1)),
            ("fault timeout~", steady(0)),
            ("fault incident", steady(0)),
            ("fault fine", Next::Rerun),
            ("fault~ fine~", flaky(0, 1, 2)),
            ("fault fine timeout", flaky(0, 1, 2)),
            ("fault fine fine fine fine", flaky(0, 1, 5)),
            ("fault fine fault fine fault", flaky(0, 3, 5)),
            ("incident", Next::Rerun),
            ("incident?", Next::Rerun),
            ("incident incident", steady(1)),
            ("incident? incident", steady(1)),
            ("incident fine", steady(1)),
            ("incident? fine", steady(1)),
            ("void", Next::Rerun),
            ("void fault", Next::Rerun),
            ("void fine", steady(1)),
        ] {
            assert_eq!(next(&attempts(words)), wanted, "after {words}");
        }
    }

    #[test]
    fn what_was_seen_stands_when_no_rerun_is_possible() {
        assert_eq!(conclusion(&attempts("incident")), Some((0, None)));
        assert_eq!(conclusion(&attempts("fault incident?")), Some((0, None)));
        assert_eq!(conclusion(&attempts("incident?")), None);
    }
}
