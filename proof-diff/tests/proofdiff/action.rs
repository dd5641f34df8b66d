//! The script of the GitHub Action, under the variables that `action.yml` and the runner give it.

use std::process::Output;

use crate::repo::{PROOFDIFF, Repo, stderr, stdout};
use crate::trust::scripted;

fn action(repo: &Repo, event: &str, inputs: &[(&str, &str)]) -> Output {
    let mut command = repo.command("bash");
    command
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/action.sh"))
        .env("GITHUB_WORKSPACE", &repo.root);
    command.envs([
        ("PROOFDIFF_PROGRAM", PROOFDIFF),
        ("GITHUB_EVENT_NAME", event),
        ("GITHUB_STEP_SUMMARY", "../summary.md"),
        ("PULL_REQUEST_BASE", "HEAD~1"),
        ("INPUT_RUN_CHECKS", "false"),
        ("INPUT_JOB_SUMMARY", "true"),
    ]);
    command.envs(inputs.iter().copied()).output().unwrap()
}

#[test]
fn a_pull_request_is_compared_to_its_base() {
    let repo = scripted("exit 1");
    repo.commit();
    let output = action(&repo, "pull_request", &[]);
    assert_eq!(output.status.code(), Some(0), "{}", stderr(&output));
    assert!(stdout(&output).starts_with("::stop-commands::"));
    assert!(repo.read("../summary.md").contains("` m.js `"));
    assert_eq!(
        action(&repo, "pull_request", &[("INPUT_RUN_CHECKS", "true")]).status.code(),
        Some(1)
    );
    assert!(stdout(&action(&repo, "push", &[])).contains("No changes"));
}

#[test]
fn doubtful_inputs_are_refused() {
    let repo = scripted("");
    for (event, input) in [
        ("pull_request_target", ("INPUT_BASE", "")),
        ("push", ("INPUT_RUN_CHECKS", "yes")),
        ("push", ("INPUT_BASE", "--run-checks")),
        ("push", ("INPUT_COVERAGE_LCOV", "lcov.info")),
    ] {
        assert_eq!(action(&repo, event, &[input]).status.code(), Some(2), "{event} {input:?}");
    }
}
