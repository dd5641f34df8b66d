use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::repo::{PROOFDIFF, Repo, stderr, stdout};
use crate::trust::scripted;

/// The terminal, JSON, HTML and GitHub reports.
fn all_forms(repo: &Repo, args: &[&str]) -> [String; 4] {
    let files =
        ["--json", "--output", "../r.json", "--html", "../r.html", "--github-summary", "../r.md"];
    repo.run(&[args, &files].concat());
    [stdout(&repo.run(args)), repo.read("../r.json"), repo.read("../r.html"), repo.read("../r.md")]
}

#[test]
fn a_repositorys_text_stays_text() {
    let repo = scripted(r"printf '\033]0;title\007\033[31m<img src=x>\000\233\n'; exit 1");
    let name = "\x1b[2J\u{9b}\u{202e}\"><img src=x>``\n# [a](b).test.js";
    repo.write(name, r#"export class A { "\0\x1b<img src=y>"() {} }"#);
    let forms = all_forms(&repo, &["--run-checks"]);
    for form in &forms {
        assert!(!form.contains(['\0', '\x07', '\x1b', '\u{9b}', '\u{202e}']), "{form:?}");
    }
    let [terminal, json, html, github] = forms;
    let spelt = r#"\u{1b}[2J\u{9b}\u{202e}"><img src=x>``\n# [a](b).test.js"#;
    assert!(terminal.contains(spelt) && terminal.contains(r"\u{0}\u{1b}<img src=y>"), "{terminal}");
    assert!(github.contains(&format!("- ``` {spelt} ```:")), "{github}");
    assert!(!github.contains("src=y"), "a symbol is in {github}");
    assert!(!html.contains("<img") && html.contains("&#60;img src=y&#62;"), "{html}");
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(json["assessments"].as_array().unwrap().iter().any(|it| it["file"]["path"] == name));
}

#[test]
fn a_limit_is_shown_in_every_form_however_many_notes_there_are() {
    let repo = Repo::new(&[("big.py", &"#".repeat(1_100_000)), ("m.py", "")]);
    (0..20).for_each(|n| repo.write(&format!("{n}/package.json"), "{"));
    for form in all_forms(&repo, &[]) {
        assert!(form.contains("Not parsed, larger than 1 MiB"), "{form}");
    }
}

#[test]
fn the_json_has_the_fields_that_scripts_rely_on() {
    let repo = Repo::new(&[("m.py", ""), ("test_m.py", "import m\n")]);
    repo.write("m.py", "def f(): g()\n");
    let json = repo.report(&[]).json;
    for (pointer, fields) in [
        ("", "schemaVersion proofdiffVersion generatedAt checks discoveredChecks notes"),
        ("/repository", "root name head branch dirty"),
        ("/selection", "mode description"),
        (
            "/summary",
            "filesChanged symbolsChanged checksDiscovered checksRun overallStatus highestRisk",
        ),
        ("/summary/counts", "verified partially-verified unverified unknown verification-failed"),
        ("/trust", "repositoryCodeExecuted statement"),
        (
            "/assessments/0",
            "impactedFiles relatedTests executedTests testExecutions status risk riskScore reasons limitations",
        ),
        (
            "/assessments/0/file",
            "path change language additions deletions binary hunks deletedSymbolHints",
        ),
        ("/assessments/0/changedSymbols/0", "name kind range exported confidence"),
        ("/assessments/0/changedCalls/0", "name line confidence"),
        ("/assessments/0/evidence/0", "kind label detail confidence"),
        (
            "/assessments/0/evidenceBoundary",
            "strongestEvidence stage reason detail proofdiffFailClosed",
        ),
        (
            "/assessments/0/evidenceBoundary/nextAction",
            "kind detail requiresRepositoryCodeExecution",
        ),
        (
            "/checks/1",
            "id label kind command args origin executesRepositoryCode targetRunner targetFiles",
        ),
        ("/checks/1", "status exitCode durationMs output outputTruncated explanation"),
        ("/checks/1/targetQualifications/0", "path runnerPath basis confidence detail limitation"),
    ] {
        for field in fields.split(' ') {
            assert!(json.pointer(&format!("{pointer}/{field}")).is_some(), "no {pointer}/{field}");
        }
    }
}

#[test]
fn colour_is_for_terminals_that_want_it() {
    let repo = scripted("");
    let is_coloured = |args: &[&str]| {
        stdout(&repo.command(PROOFDIFF).args(args).env("CLICOLOR_FORCE", "1").output().unwrap())
            .contains('\x1b')
    };
    assert!(is_coloured(&[]) && !is_coloured(&["--no-color"]) && !is_coloured(&["--json"]));
}

#[test]
fn reports_are_private_and_overwrite_nothing_else() {
    let repo = scripted("");
    repo.write("../precious", "kept");
    symlink("../precious", repo.root.join("r.html")).unwrap();
    assert!(repo.run(&["--html", "r.html", "--output", "new dir/r.txt"]).status.success());
    assert_eq!(repo.read("../precious"), "kept");
    assert_eq!(
        fs::metadata(repo.root.join("new dir/r.txt")).unwrap().permissions().mode() & 0o777,
        0o600
    );
    repo.refuses(&["--html", "r.html", "--output", "./r.html"], "named twice");
    repo.refuses(&["--test-map", "package.json", "--output", "package.json"], "named twice");
    repo.refuses(&["--html", "new dir"], "is a directory");
}

#[test]
fn a_closed_pipe_changes_neither_the_status_nor_the_files() {
    let repo = scripted("");
    for (format, policy, code) in [("terminal", "failed", 0), ("json", "partial", 1)] {
        let (_, closed) = std::io::pipe().unwrap();
        let args = ["--format", format, "--fail-on", policy, "--html", "../r.html"];
        let output = repo.command(PROOFDIFF).args(args).stdout(closed).output().unwrap();
        assert_eq!((output.status.code(), stderr(&output).as_str()), (Some(code), ""));
        assert!(repo.read("../r.html").trim_end().ends_with("</html>"));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error_and_destroys_nothing() {
    let repo = scripted("");
    let full = || fs::File::create("/dev/full").unwrap();
    let status = repo.command(PROOFDIFF).stdout(full()).stderr(full()).status().unwrap();
    assert_eq!(status.code(), Some(2));
    repo.refuses(&["--html", "/dev/full"], "No space left");

    repo.write("../r.html", "yesterday's report");
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" --html ../r.html";
    let output = repo.command("sh").args(["-c", limited, PROOFDIFF]).output().unwrap();
    assert!(stderr(&output).contains("cannot write ../r.html"), "{}", stderr(&output));
    assert_eq!(repo.read("../r.html"), "yesterday's report");
}
