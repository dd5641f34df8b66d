//! JUnit XML. It has no warnings or expected failures, so those are skips whose message says so.

use junit_report::{Duration, ReportBuilder, TestCase, TestCaseBuilder, TestSuiteBuilder};

use super::{Report, TextOptions, printable, result_text};
use crate::check::{CheckResult, Verdict};

pub fn junit(report: &Report, options: &TextOptions) -> String {
    let options = TextOptions { verbose: true, ..options.clone() };
    let mut suite = TestSuiteBuilder::new(&printable(&report.subject()))
        .add_testcases(report.results.iter().map(|result| case(result, &options)))
        .build();
    suite.timestamp = humantime::parse_rfc3339(&report.started).map_or(suite.timestamp, Into::into);
    let mut xml = Vec::new();
    ReportBuilder::new()
        .add_testsuite(suite)
        .build()
        .write_xml(&mut xml)
        .expect("writing to memory can't fail");
    String::from_utf8_lossy(&xml).into_owned()
}

fn case(result: &CheckResult, options: &TextOptions) -> TestCase {
    let name = printable(&result.id);
    let time = Duration::milliseconds(i64::try_from(result.ms).unwrap_or(i64::MAX));
    let headline = printable(
        result.details.first().and_then(|detail| detail.lines().next()).unwrap_or_default(),
    );
    let reason = result.expected.as_deref().map(printable);
    let skipped = |kind: &str, why: &str| {
        TestCaseBuilder::skipped_with_cause(&name, kind, &format!("{kind}: {why}"))
    };
    let mut case = match (result.verdict, reason) {
        (_, Some(reason)) if result.stale => TestCaseBuilder::failure(
            &name,
            time,
            "stale",
            &format!("no longer fails, but is expected to: {reason}"),
        ),
        _ if result.regressed => TestCaseBuilder::failure(&name, time, "regressed", &headline),
        (Verdict::Fail, None) if result.new => skipped("new failure", &headline),
        (_, Some(reason)) => skipped("expected failure", &reason),
        (Verdict::Pass, _) => TestCaseBuilder::success(&name, time),
        (Verdict::Skip, _) => skipped("skip", &headline),
        (Verdict::Warn, _) => skipped("warning", &headline),
        (Verdict::Fail, _) => {
            let kind = if result.flaky.is_some() { "flaky" } else { "fail" };
            TestCaseBuilder::failure(&name, time, kind, &headline)
        }
        (Verdict::Error, _) => TestCaseBuilder::error(&name, time, "error", &headline),
    };
    // Some consumers pin a failure on any file that is named like its class, such as eval.clj.
    case.set_classname(&format!("proof-{}", printable(result.area())));
    // The text goes into a CDATA section, which `]]>` would end.
    let text = result_text(result, options).replace("]]>", "]]]]><![CDATA[>");
    if result.fails_the_run() {
        case.set_trace(&text);
    } else if !text.is_empty() {
        case.set_system_out(&text);
    }
    TestCase { time, ..case.build() }
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_warning_keeps_its_time_and_the_suite_its_start() {
        let id = "eval.x".to_owned();
        let warning = CheckResult { id, verdict: Verdict::Warn, ms: 250, ..Default::default() };
        let report = Report::new("s", "", SystemTime::UNIX_EPOCH, vec![warning]);
        let xml = junit(&report, &TextOptions::default());
        for part in [r#"timestamp="1970-01-01T00:00:00"#, r#"time="0.25" classname="proof-eval""#] {
            assert!(xml.contains(part), "{part} is not in {xml}");
        }
    }
}
