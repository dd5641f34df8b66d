//! The default report: what to fix, in order of cost.

use std::fs;

use crate::support::{assert_has, playing, said};

#[test]
fn failures_come_by_cost_and_cause_with_the_wanted_reply() {
    let project = playing("any-session shared-state no-err last-value");
    let text = said(project.path(), 1, "--skip launch.");
    let headings: Vec<_> = text.lines().filter(|line| line.get(1..3) == Some(". ")).collect();
    assert_eq!(
        headings[..2],
        ["1. only a part of the code is evaluated or answered", "2. stderr is lost"]
    );
    assert_has(&text, &["breaks vim-fireplace", "hurts Calva, CIDER", "wanted: {err: \"proof\"}"]);
    assert_has(&text, &["session.unknown, session.closed", ": session ids are ignored"]);
    assert_has(&text, &["\nFAIL eval.stderr: ", "fix next\n  1. only a part"]);
    assert!(!text.contains("PASS"), "{text}");

    said(project.path(), 0, "--bless --skip launch.");
    let green = crate::support::proof(project.path(), &["--skip", "launch."]);
    assert!(green.code == Some(0) && green.stdout.lines().count() <= 80, "{}", green.stdout);
    assert_has(&green.stdout, &["2. stderr is lost (eval.stderr)"]);
}

#[test]
fn long_text_loses_its_middle_except_in_verbose_output_and_json() {
    let long = format!("first{}last", "x".repeat(3000));
    let profile = format!(
        "extends = 'builtin'\nsnippets.stdout = {{ code = '(print \"{long}\")', out = 'proof' }}"
    );
    let project = crate::support::project(&profile);
    let short = said(project.path(), 1, "--exact eval.stdout --json r.json");
    assert!(short.contains("got:    {out: \"firstxx") && short.contains("xxlast\"}"), "{short}");
    assert!(!short.contains(&"x".repeat(300)), "{short}");
    assert_has(&said(project.path(), 1, "--exact eval.stdout -v"), &[&long]);
    assert_has(&fs::read_to_string(project.path().join("r.json")).unwrap(), &[&long]);
}

#[test]
fn a_hang_shows_what_the_server_logged_meanwhile() {
    let project = playing("-v read-line-waits");
    let text = said(project.path(), 1, "--timeout 1s --exact stdin.unsupported");
    let (_, log) = text.split_once("log:").expect(&text);
    assert!(log.contains("read-line") && !log.contains("started on port"), "{log}");
}

#[test]
fn a_broken_rule_names_the_check_that_shows_it_again() {
    let project = playing("no-session-echo");
    let text = said(project.path(), 1, "eval.value wire.session-echo");
    let (_, command) = text.lines().find_map(|line| line.split_once(" --exact ")).expect(&text);
    assert!(command.starts_with("wire.session-echo ") && command.len() > 20, "{command}");
    assert_has(&said(project.path(), 1, &format!("--exact {command}")), &["1 fail"]);
}

#[test]
fn explain_takes_an_op() {
    let text = said(".".as_ref(), 0, "explain interrupt");
    assert_has(&text, &["CIDER", "interrupt.running", "op: \"interrupt\""]);
    assert_has(&said(".".as_ref(), 0, "explain server.crash"), &["The server stays up"]);
}
