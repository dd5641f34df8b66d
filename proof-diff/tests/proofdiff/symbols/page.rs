use proofdiff::report::{CheckStatus, Failure, Line, Lines, Overall, Probe, ProbeOutcome, html};
use proofdiff::{Options, Report, analyze};
use regex::Regex;

use crate::repo::{Repo, stderr, stdout};

fn report() -> Report {
    let repo = Repo::new(&[("m.py", ""), ("conftest.py", "import m\n"), ("test_m.py", "")]);
    repo.write("m.py", "def f(): g()\n");
    analyze(&Options { repo: repo.root.clone(), ..Options::default() }).unwrap()
}

/// Asserts that a reader finds these in this order.
#[track_caller]
fn assert_reads(report: &Report, phrases: &[&str]) {
    let page = html(report);
    let text = Regex::new("<[^>]*>").unwrap().replace_all(&page, "");
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let mut rest = text.as_str();
    for phrase in phrases {
        (_, rest) = rest.split_once(phrase).unwrap_or_else(|| panic!("no {phrase:?} in {rest}"));
    }
}

#[test]
fn the_page_has_plain_words_and_tests_before_calls() {
    let report = report();
    let chain = "test_m.py uses the fixtures of conftest.py, which imports m.py";
    assert_reads(&report, &["Related tests", chain, "Calls on changed lines", "Not run"]);
    let (page, bold_code) = (html(&report), Regex::new(r#"(<b|"name")[^>]*>[^<]*\w[-:][a-z]{2}"#));
    let (_, body) = page.split_once("<body>").unwrap();
    assert_eq!(bold_code.unwrap().find(body).map(|it| it.as_str()), None);
}

#[test]
fn the_page_shows_new_failures_first_and_then_what_ran() {
    let failure = |test: &str, old| Failure {
        file: "test_m.py".into(),
        test: test.into(),
        message: "assert <b> == 2".into(),
        old,
    };
    let line = |number, tests: &[&str]| Line {
        number,
        ran: !tests.is_empty(),
        tests: tests.iter().map(|&it| it.into()).collect(),
    };
    let mut report = report();
    report.verdict = Overall::Failed;
    report.withheld = vec!["API_TOKEN".into()];
    report.checks[0].status = CheckStatus::Failed;
    report.checks[0].failures = vec![failure("test_old", true)];
    report.checks[1].status = CheckStatus::Failed;
    report.checks[1].failures = (0..6).map(|n| failure(&format!("test_{n}"), false)).collect();
    let changed = vec![line(1, &["a.py"]), line(2, &["a.py"]), line(3, &[]), line(7, &["a.py"])];
    report.assessments[0].lines = Some(Lines { loaded: true, has_code: true, changed });
    report.assessments[0].probe = Some(Probe {
        outcome: ProbeOutcome::Noticed,
        detail: "1 test fails.".into(),
        failures: vec![failure("test_f", false)],
    });
    assert_reads(
        &report,
        &[
            "Verification failed",
            "test_m.py: test_0 Failed",
            "assert &#60;b&#62; == 2",
            "2 more test_m.py: test_5",
            "test_old Fails on the base too",
            "3 of 4 ran Line 3 Not run Lines 1-2, 7 Ran by a.py",
            "Yes. 1 test fails. test_m.py: test_f",
            "API_TOKEN",
        ],
    );
}

#[test]
#[ignore = "needs Node"]
fn every_word_of_a_search_must_match() {
    let page = "const files = ['src/App.py run', 'src/app.py stop', 'cli.py run']
                  .map((text) => ({ dataset: { text } }))
                const document = {
                  getElementById: (id) => ({ value: id === 'text' ? ' RUN  app ' : '' }),
                  querySelectorAll: () => files, querySelector() {}, addEventListener() {},
                }, window = { addEventListener() {} };";
    let script = include_str!("../../../templates/report.js");
    let program = format!("{page}{script}console.log(files.map((it) => it.hidden).join())");
    let output = Repo::unborn().using("node22").command("node").args(["-e", &program]).output();
    let output = output.unwrap();
    assert_eq!(stdout(&output), "false,true,true\n", "{}", stderr(&output));
}
