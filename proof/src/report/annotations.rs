//! GitHub's workflow commands, which put failures on the page of a run.

use super::{Report, TextOptions, heading, printable, result_text};

/// GitHub shows no more errors than this for a step.
const MOST_SHOWN: usize = 10;

/// An `::error` line for each result that makes the run fail, with the excess in one line.
pub fn annotations(report: &Report, options: &TextOptions) -> String {
    let escape = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let line = |result| {
        let title = escape(&heading(result)).replace(':', "%3A").replace(',', "%2C");
        format!("::error title={title}::{}\n", escape(&result_text(result, options)))
    };
    let mut failures: Vec<_> = report.failures().collect();
    if failures.len() <= MOST_SHOWN {
        return failures.into_iter().map(line).collect();
    }
    let rest: Vec<_> = failures.drain(MOST_SHOWN - 1..).map(heading).collect();
    let last = format!("::error title={} more::{}\n", rest.len(), escape(&rest.join("\n")));
    failures.into_iter().map(line).chain([last]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::{CheckResult, Verdict};

    #[test]
    fn the_tenth_names_all_that_github_would_hide() {
        let failure =
            |n| CheckResult { id: format!("a.n{n}"), verdict: Verdict::Fail, ..Default::default() };
        let report = Report { results: (1..=11).map(failure).collect(), ..Report::default() };
        let commands = annotations(&report, &TextOptions::default());
        let lines: Vec<_> = commands.lines().collect();
        assert_eq!(lines[9..], ["::error title=2 more::FAIL a.n10: %0AFAIL a.n11: "]);
    }
}
