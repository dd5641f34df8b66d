//! GitHub's workflow commands, which put failures on the page of a run.

use super::{Report, TextOptions, heading, printable, result_text};

/// An `::error` line for each result that makes the run fail.
pub fn annotations(report: &Report, options: &TextOptions) -> String {
    let escape = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let line = |result| {
        let title = escape(&heading(result)).replace(':', "%3A").replace(',', "%2C");
        format!("::error title={title}::{}\n", escape(&result_text(result, options)))
    };
    report.failures().map(line).collect()
}
