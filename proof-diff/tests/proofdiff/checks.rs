//! How results become statuses, with stand-ins for the tools. The `real_` modules use the real ones.

use std::path::Path;

use serde_json::{Value, json};

use crate::repo::{PROOFDIFF, Repo, pluck, stdout};
use crate::trust::scripted;

/// Both sources are changed, and `jest` writes `report` and exits with `code`.
fn jest_says(report: &str, code: u8) -> Repo {
    let repo = Repo::new(&[
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.ts", ""),
        ("b.ts", ""),
        ("types.ts", ""),
        ("a.test.ts", "import './a'; import type { T } from './types'"),
        ("b.test.ts", "import './b'"),
    ]);
    repo.write("../report", report.replace("ROOT", &repo.root.to_string_lossy()));
    repo.stand_in("npm", &format!("exit {code}"));
    let copy = r#"for arg; do case $arg in --outputFile=*) cp ../report "${arg#*=}";; esac; done"#;
    repo.stand_in("jest", &format!("{copy}; exit {code}"));
    repo.touch(&["a.ts", "b.ts", "types.ts"]);
    repo
}

fn results(files: &[(&str, &str)]) -> String {
    let file = |(name, status): &(&str, &str)| -> Value {
        json!({"name": format!("ROOT/{name}.test.ts"), "status": status, "assertionResults": [{"status": status}]})
    };
    json!({"testResults": files.iter().map(file).collect::<Vec<_>>()}).to_string()
}

#[test]
fn a_failing_test_does_not_blame_its_neighbour() {
    let report = jest_says(&results(&[("a", "passed"), ("b", "failed")]), 1).checked();
    report.expect("a.ts", "verified", "changed-code-execution-unobserved");
    report.expect("b.ts", "verification-failed", "target-failed");
    assert_eq!(report.code, 1);
}

#[test]
fn one_file_lends_no_evidence_to_another() {
    let report =
        jest_says(&results(&[("a", "passed")]), 0).report(&["--run-checks", "--check", "targeted"]);
    assert_eq!(report.check("js:test:test")["status"], "not-run");
    report.expect("b.ts", "unverified", "observer-inconclusive");
    report.expect("types.ts", "partially-verified", "changed-code-execution-unobserved");
}

#[test]
fn no_pass_is_believed_after_an_unexplained_failure() {
    for said in [&results(&[("a", "passed"), ("b", "passed")]), "{\"testResults\": [", ""] {
        let report = jest_says(said, 1).checked();
        report.expect("a.ts", "verification-failed", "failure-unattributed");
        assert_eq!(report.file("a.ts")["executedTests"], json!([]));
    }
}

#[test]
fn each_policy_trips_on_its_own_statuses() {
    let codes = |repo: &Repo, args: &[&str]| {
        ["never", "failed", "unverified", "partial", "high-risk"]
            .map(|policy| repo.report(&[args, &["--fail-on", policy]].concat()).code)
    };
    assert_eq!(codes(&scripted("exit 1"), &[]), [0, 0, 0, 1, 0]);
    assert_eq!(codes(&scripted("exit 1"), &["--run-checks"]), [0, 1, 1, 1, 1]);
    assert_eq!(codes(&scripted("exit 0"), &["--run-checks"]), [0, 0, 0, 1, 0]);
    assert_eq!(codes(&scripted("exit 127"), &["--run-checks"]), [0, 0, 1, 1, 1]);
    scripted("")
        .refuses(&["--run-checks", "--check", "lnit"], "matches no check; found: js:test:test");
}

#[test]
fn prose_ranks_below_code_and_trips_no_policy() {
    let repo = scripted("exit 0");
    repo.write("README.md", "Words.\n".repeat(400));
    let report = repo.checked();
    assert_eq!(report.json["assessments"][0]["file"]["path"], "m.js");
    assert_eq!(report.file("README.md")["riskScore"], 0);
    repo.git(&["checkout", "m.js"]);
    for policy in ["unverified", "partial", "high-risk"] {
        assert_eq!(repo.report(&["--run-checks", "--fail-on", policy]).code, 0, "{policy}");
    }
    repo.write("m.js", "import './README.md'");
    assert_eq!(repo.report(&[]).file("README.md")["prose"], false);
}

#[test]
fn an_absent_tool_fails_nothing() {
    let repo = Repo::new(&[("pyproject.toml", "[tool.ruff]\n"), ("m.py", "")]).without_tools();
    repo.stand_in("python3", "echo '/usr/bin/python3: No module named ruff' >&2; exit 1");
    let report = repo.touch(&["m.py"]).checked();
    report.expect("m.py", "unverified", "no-related-test");
    assert_eq!(
        (report.notes().as_str(), report.code),
        ("python:lint:ruff was not run: ruff is not installed.", 0)
    );
    repo.stand_in("python3", "echo 'pyenv: python3: command not found' >&2; exit 127");
    assert_eq!(repo.checked().check("python:lint:ruff")["status"], "not-run");
}

#[test]
fn a_linter_fails_only_the_files_that_it_may_mean() {
    let repo = Repo::new(&[
        ("package.json", r#"{"scripts": {"lint": "x"}}"#),
        ("my m.js", ""),
        ("old.js", ""),
    ]);
    repo.touch(&["my m.js"]);
    for (output, code) in [
        ("old.js:1:1 bad", 0),
        ("$PWD/old.js", 0),
        ("my m.js(1,1) old.js(1,1)", 1),
        ("crashed on old.js", 1),
    ] {
        repo.stand_in("npm", &format!("echo \"{output}\"; exit 1"));
        let report = repo.checked();
        assert_eq!(report.code, code, "{output}");
        assert_eq!(report.notes().contains("js:lint:lint did not pass"), code == 0);
    }
    repo.stand_in("npm", "echo old.js:1:1 bad; exit 1");
    repo.touch(&["package.json"]).checked().expect(
        "package.json",
        "verification-failed",
        "check-failed",
    );
}

#[test]
fn leftovers_do_not_stop_a_second_run() {
    let repo = scripted(
        "mkdir -p .pytest_cache coverage; echo '*' >.pytest_cache/.gitignore; : >coverage/sorter.js",
    );
    repo.commit();
    for _ in 0..2 {
        let report = repo.report(&["--base", "HEAD~1", "--run-checks", "--html", "r.html"]);
        assert_eq!(report.check("js:test:test")["status"], "passed");
    }
    assert_eq!(repo.report(&["--html", "r.html"]).changes(), ["added coverage/sorter.js"]);
}

#[test]
fn checks_run_only_on_the_selected_code() {
    let repo = scripted("exit 0");
    repo.write(".gitignore", "conftest.py\n");
    repo.commit();
    let args = ["--base", "HEAD~1", "--run-checks"];
    repo.write("conftest.py", "");
    repo.refuses(&args, "the ignored conftest.py");
    repo.write("lib/forgotten.js", "");
    repo.refuses(&args, "the untracked lib/forgotten.js");
    repo.touch(&["m.js"]).refuses(&args, "the work tree differs from it in m.js");
    repo.git(&["add", "m.js"]);
    repo.touch(&["m.js"]).refuses(&["--staged", "--run-checks"], "differs from it in m.js");
}

#[test]
fn the_verdicts_of_proof_are_shown() {
    let repo = Repo::new(&[("proof.toml", ""), ("server.go", "")]);
    let verdicts = json!({"results": [
        {"id": "eval.value", "verdict": "pass"},
        {"id": "eval.done", "title": "Evaluation ends", "verdict": "fail", "details": ["token=x"]},
    ]});
    repo.touch(&["server.go"]);
    for (code, status) in [(0, "passed"), (3, "error"), (1, "failed")] {
        repo.stand_in("proof", &format!(r#"[ "$1 $2 $3" = "run proof.toml --json" ] && echo '{verdicts}' >"$4"; exit {code}"#));
        assert_eq!(repo.checked().check("proof:test")["status"], status);
    }
    let report = repo.checked();
    report.expect("server.go", "verification-failed", "check-failed");
    assert_eq!(report.check("proof:test")["verdicts"][1]["details"][0], "token=[REDACTED]");
    let shown =
        stdout(&repo.run(&["--run-checks", "--html", "../r.html", "--github-summary", "../r.md"]));
    for form in [shown, repo.read("../r.html"), repo.read("../r.md")] {
        assert!(form.contains("1 fail, 1 pass") && form.contains("eval.done"), "{form}");
    }
    repo.stand_in("proof", "echo Another program of that name");
    assert_eq!(repo.checked().check("proof:test")["status"], "error");
}

#[test]
#[ignore = "needs the proof binary beside proofdiff"]
fn the_real_proof_is_understood() {
    let repo = Repo::new(&[("proof.toml", "extends = \"builtin\"\n"), ("server.go", "")]);
    repo.stand_in(
        "proof",
        &format!("exec '{}' \"$@\"", Path::new(PROOFDIFF).with_file_name("proof").display()),
    );
    let report = repo.touch(&["server.go"]).checked();
    report.expect("server.go", "partially-verified", "unsupported-semantics");
    assert!(pluck(&report.check("proof:test")["verdicts"], "verdict").contains(&"pass".into()));
}

#[test]
fn alignment_goes_by_content_whatever_git_was_told() {
    let args = ["--base", "HEAD~1", "--run-checks"];
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo = scripted("exit 0");
        repo.write("logo.png", "\0");
        repo.commit();
        repo.git(&["update-index", flag, "m.js"]);
        let logo = std::fs::File::options().write(true).open(repo.root.join("logo.png")).unwrap();
        logo.set_modified(std::time::SystemTime::UNIX_EPOCH).unwrap();
        assert_eq!(repo.report(&args).check("js:test:test")["status"], "passed");
        repo.touch(&["m.js"]).refuses(&args, "differs from it in m.js");
    }
}

#[test]
fn a_submodule_changes_with_its_commit() {
    let (repo, library) = (scripted("exit 1"), Repo::new(&[("a.js", "")]));
    library.commit();
    let source = library.root.to_str().unwrap();
    repo.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "three.js"]);
    repo.commit();
    repo.git(&["-C", "three.js", "checkout", "-q", "HEAD~1"]);
    assert_eq!(repo.report(&[]).changes(), ["modified three.js"]);
    let args = ["--base", "HEAD~1", "--run-checks"];
    repo.refuses(&args, "differs from it in three.js");
    repo.commit();
    let report = repo.report(&args);
    assert_eq!((report.changes(), report.code), (vec!["modified three.js".to_owned()], 1));
}

#[test]
fn a_type_test_is_no_evidence_of_running() {
    let package = r#"{"scripts": {"test": "vitest --typecheck"}}"#;
    let repo =
        Repo::new(&[("package.json", package), ("a.ts", ""), ("a.test-d.ts", "import './a'")]);
    let report = repo.touch(&["a.ts"]).report(&[]);
    let batch = report.json["discoveredChecks"].as_array().unwrap().last().unwrap();
    assert_eq!(batch["targetQualifications"][0]["confidence"], "medium", "{:#}", report.json);
}
