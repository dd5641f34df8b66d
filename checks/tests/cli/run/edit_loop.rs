//! `--failed`, `--fail-fast`, `--watch`, Ctrl-C and `proof repro`.

use std::fs::{self, File};
use std::path::Path;
use std::process::Child;

use crate::cli::run::wrapper::{send, soon};
use crate::support::{assert_has, command, play, playing, said};

#[test]
fn failed_reruns_only_the_failures_until_they_are_fixed() {
    let project = playing("no-err");
    let folder = project.path();
    said(folder, 1, "eval.std");
    said(folder, 0, "--exact eval.stdout");
    let again = said(folder, 1, "--failed -v");
    assert!(again.contains("FAIL  eval.stderr") && !again.contains("eval.stdout"), "{again}");
    play(folder, "");
    assert_has(&said(folder, 0, "--failed -v"), &["PASS  eval.stderr"]);
    assert_has(&said(folder, 0, "--failed eval.value"), &["no check failed last time"]);
}

#[test]
fn fail_fast_stops_at_the_first_failure_and_says_so() {
    let project = playing("no-out no-err");
    let text = said(project.path(), 1, "--fail-fast --test-threads 1 eval.");
    assert_has(&text, &[" 1 fail in", "the run was stopped early"]);
}

/// Starts proof with all of its output in the hidden file `.log`.
fn start(folder: &Path, words: &[&str]) -> Child {
    let log = File::create(folder.join(".log")).unwrap();
    command(folder, words).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

fn log(folder: &Path) -> String {
    fs::read_to_string(folder.join(".log")).unwrap()
}

#[test]
fn ctrl_c_still_gives_a_report() {
    let project = playing("no-err read-line-waits");
    let folder = project.path();
    let mut run =
        start(folder, &["--timeout=1m", "--json=r.json", "eval.stderr", "stdin.unsupported"]);
    assert!(soon(|| log(folder).contains("FAIL eval.stderr")), "{}", log(folder));
    send("-INT", run.id());
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_has(&log(folder), &["1. stderr is lost", " 1 fail in", "stopped early"]);
    assert_has(&fs::read_to_string(folder.join("r.json")).unwrap(), &["eval.stderr"]);
}

#[test]
fn watch_prints_only_the_difference_and_survives_a_broken_server() {
    let project = playing("no-err");
    let folder = project.path();
    let mut run = start(folder, &["--watch", ".", "--json", "r.json", "eval.std"]);
    let mut rounds = Vec::new();
    for next in ["no-such-scenario", "no-out", "done"] {
        let round = || log(folder).split("waiting for a change").count() > rounds.len() + 1;
        if !soon(round) {
            break;
        }
        rounds
            .push(log(folder).split("waiting for a change").nth(rounds.len()).unwrap().to_owned());
        play(folder, next);
    }
    send("-INT", run.id());
    assert_eq!((run.wait().unwrap().code(), rounds.len()), (Some(130), 3), "{}", log(folder));
    assert_has(&rounds[1], &["error: could not start"]);
    let (fixed, lost) = rounds[2].split_once("lost: ").expect(&rounds[2]);
    assert_has(fixed, &["fixed: 1", "eval.stderr (fail → pass)"]);
    assert!(lost.contains("eval.stdout (pass → fail") && !lost.contains("eval.stderr"), "{lost}");
}

#[test]
fn repro_writes_a_bug_report_and_a_script_that_fails_until_the_fix() {
    let project = playing("no-err no-eval-error");
    let folder = project.path();
    let page = said(folder, 0, "repro eval.stderr");
    assert_has(
        &page,
        &["stderr is lost", "It affects Calva", "## The exchange", "err: \"proof\"", "#L"],
    );
    assert_has(&said(folder, 2, "repro eval.value"), &["gives `pass`"]);
    for id in ["eval.stderr", "eval.error-status"] {
        assert_eq!(said(folder, 0, &format!("repro {id} --script --output {id}.toml")), "");
        said(folder, 1, &format!("replay {id}.toml"));
        said(folder, 0, &format!("replay {id}.toml --profile builtin"));
    }
}
