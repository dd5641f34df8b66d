//! What `--skip` names never runs, and nothing is concluded from it.

use pretty_assertions::assert_eq;
use proof::Verdict;
use proof::internal::Report;

use crate::support::{project, proof};

#[track_caller]
fn passing_run(profile: &str, files: &[(&str, &str)], arguments: &[&str]) -> Report {
    let folder = project(&format!("extends = 'builtin'\n{profile}"));
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let ran = proof(folder.path(), &[arguments, &["--json", "out.json"]].concat());
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
    Report::from_json(&std::fs::read_to_string(folder.path().join("out.json")).unwrap()).unwrap()
}

#[test]
fn dependants_skip_and_bring_in_no_other_prerequisite() {
    for (id, skipped) in [
        ("robust.other-protocol", "robust.bad-frames"),
        ("stdin.roundtrip", "eval.value"),
        ("cider.eval", "describe.reply"),
    ] {
        let report = passing_run("", &[], &["--exact", id, "--skip", skipped]);
        let results: Vec<_> =
            report.results.into_iter().map(|it| (it.id, it.verdict, it.details)).collect();
        let why = format!("it needs {skipped}, which --skip left out");
        assert_eq!(results, [(id.to_owned(), Verdict::Skip, vec![why])]);
    }
}

#[test]
fn a_feature_is_untested_if_one_of_its_checks_could_not_run() {
    let client = r#"
        [[checks]]
        id = "connect"
        steps = [{ send = { op = "describe" } }]
        [[checks]]
        id = "extra"
        requires = ["eval.stderr"]
        steps = [{ send = { op = "describe" } }]"#;
    let score = |arguments: &[&str]| {
        let files = [("mine.toml", client)];
        let report = passing_run("client-profiles = ['mine.toml']", &files, arguments);
        report.clients.iter().find(|client| client.id == "mine").unwrap().score
    };
    assert_eq!(score(&["mine."]), Some(2));
    assert_eq!(score(&["mine.", "--skip", "eval.stderr"]), Some(1));
}

#[test]
fn a_rule_that_saw_part_of_a_run_is_not_stale() {
    let report = passing_run(
        "expected-failures.'wire.id' = 'known'",
        &[],
        &["--exact", "wire.id", "--skip", "session.clone"],
    );
    assert_eq!((report.results[0].verdict, report.results[0].stale), (Verdict::Pass, false));
}
