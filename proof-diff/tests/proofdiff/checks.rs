//! How results become statuses, with stand-ins for the tools. The `real_` modules use the real ones.

use std::path::Path;

use serde_json::json;

use crate::repo::{PROOFDIFF, Repo, pluck, stdout};
use crate::trust::scripted;

#[test]
fn each_policy_trips_on_its_own_statuses() {
    let codes = |repo: &Repo, args: &[&str]| {
        ["never", "failed", "unverified", "partial", "high-risk"]
            .map(|policy| repo.report(&[args, &["--fail-on", policy]].concat()).code)
    };
    assert_eq!(codes(&scripted("exit 1"), &[]), [0, 0, 0, 1, 0]);
    assert_eq!(codes(&scripted("exit 1"), &["--run-checks"]), [0, 1, 1, 1, 1]);
    assert_eq!(codes(&scripted("exit 0"), &["--run-checks"]), [0, 0, 0, 1, 0]);
    assert_eq!(codes(&scripted("exit 127"), &["--run-checks"]), [0, 1, 1, 1, 1]);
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
fn an_absent_linter_fails_nothing() {
    let repo = Repo::new(&[("pyproject.toml", "[tool.ruff]\n"), ("m.py", "")]).without_tools();
    repo.stand_in("python3", "echo '/usr/bin/python3: No module named ruff' >&2; exit 1");
    let report = repo.touch(&["m.py"]).report(&["--run-checks", "--check", "lint"]);
    report.expect("m.py", "unverified", "no-related-test");
    assert_eq!(
        (report.notes().as_str(), report.code),
        ("python:lint:ruff was not run: ruff is not installed.", 0)
    );
    repo.stand_in("python3", "echo 'pyenv: python3: command not found' >&2; exit 127");
    assert_eq!(repo.checked().check("python:lint:ruff")["status"], "not-run");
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
    repo.write(".gitignore", "conftest.py\n*.tsbuildinfo\n");
    repo.commit();
    let args = ["--base", "HEAD~1", "--run-checks"];
    repo.write("tsconfig.build.tsbuildinfo", "");
    assert_eq!(repo.report(&args).code, 0);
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
