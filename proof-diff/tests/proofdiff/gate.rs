//! When a change passes the gate. A shell script stands in for a runner and its observer.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::repo::{Repo, pluck, stderr, stdout};

/// A test file fails if it, or a source that it names, holds `bug`. It runs the lines of those
/// sources that hold `run`, and each line is executable. `$LOADS` is where its sources come from.
const RUNNER: &str = r#"
echo ran >>"$HOME/runs"
out=$(sed 's/.*"records":"\([^"]*\)".*/\1/' "$PROOFDIFF_SETTINGS")/1.jsonl
lines() { grep -n "$2" "$1" | cut -d: -f1 | paste -sd, -; }
echo '{"kind":"start"}' >>"$out"; code=0
for test in *.test.js; do
  sources=$(sed -n "s|.*'\./\(.*\)'.*|\1|p" "$test"); outcome=passed
  said=$(cat "$test" $sources | grep bug | head -n 1) && [ "$said" ] && outcome=failed code=1
  echo "{\"kind\":\"test\",\"file\":\"$PWD/$test\",\"name\":\"adds\",\"outcome\":\"$outcome\",\"message\":\"$said\"}"
  for source in $sources; do
    echo "{\"kind\":\"loaded\",\"files\":[\"$PWD/$test\",\"${LOADS:-$PWD}/$source\"]}"
    grep -q "/$source\"" "$PROOFDIFF_SETTINGS" &&
      echo "{\"kind\":\"lines\",\"source\":\"$PWD/$source\",\"test\":\"$PWD/$test\",\"executable\":[$(lines "$source" .)],\"ran\":[$(lines "$source" run)]}"
  done
done >>"$out"
echo "{\"kind\":\"end\",\"complete\":${COMPLETE:-true}}" >>"$out"
exit $code"#;

fn project(files: &[(&str, &str)], before_runner: &str) -> Repo {
    let usual = [
        ("package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("a.js", "run\n"),
        ("b.js", "run\n"),
        ("a.test.js", "import './a.js'\n"),
        ("b.test.js", "import './b.js'\n"),
    ];
    let repo = Repo::new(&[&usual, files].concat());
    for program in ["npm", "jest"] {
        repo.stand_in(program, &format!("{before_runner}\n{RUNNER}"));
    }
    repo
}

#[test]
fn a_failing_test_is_named_with_its_assertion_and_spares_its_neighbour() {
    let repo = project(&[], "");
    repo.write("a.js", "run\nrun\n");
    repo.write("b.js", "bug_in_sum\n");
    let report = repo.checked();
    report.expect("a.js", "verified", "changed-lines-ran");
    report.expect("b.js", "verification-failed", "target-failed");
    assert_eq!((report.code, &report.json["verdict"]), (1, &json!("failed")));
    let shown = stdout(&repo.run(&["--run-checks"]));
    assert!(shown.contains("FAILED b.test.js: adds\n  bug_in_sum\n"), "{shown}");
}

#[test]
fn a_failure_that_no_import_explains_fails_whatever_changed() {
    for path in ["query.sql", "README.md", "unimported.js"] {
        let repo = project(&[(path, "")], &format!("[ -s {path} ] && exit 1"));
        let report = repo.touch(&[path]).checked();
        report.expect(path, "verification-failed", "check-failed");
        assert_eq!(report.code, 1, "{path}");
    }
}

#[test]
fn a_failure_counts_even_if_the_script_swallows_it() {
    let repo = project(&[], "trap 'exit 0' EXIT");
    repo.write("a.js", "bug\n");
    assert_eq!(repo.checked().code, 1);
}

#[test]
fn each_test_runs_once() {
    let repo = project(&[], "");
    assert_eq!(repo.touch(&["a.js"]).checked().code, 0);
    assert_eq!(repo.read("../runs"), "ran\n");
}

#[test]
fn an_old_failure_is_shown_and_a_new_one_beside_it_counts() {
    let repo = project(&[("b.js", "bug\n")], "");
    let status = repo.touch(&["a.js"]).git(&["status", "--porcelain", "--ignored"]);
    let report = repo.checked();
    assert_eq!((report.code, &report.check("js:test:test")["old"]), (0, &json!(true)));
    assert!(stdout(&repo.run(&["--run-checks"])).contains("old failure b.test.js: adds"));
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), status);

    repo.write("a.js", "bug\n");
    let report = repo.checked();
    let failures = &report.check("js:test:test")["failures"];
    assert_eq!(pluck(failures, "file"), ["a.test.js", "b.test.js"]);
    assert_eq!(
        (report.code, &failures[0]["old"], &failures[1]["old"]),
        (1, &json!(false), &json!(true))
    );

    repo.git(&["checkout", "a.js"]);
    repo.write("b.js", "another_bug\n");
    assert_eq!(repo.checked().code, 1, "the same test fails in another way");
}

#[test]
fn no_failure_is_old_unless_the_base_ran_its_own_files_to_the_end() {
    for (before_runner, why) in [
        ("LOADS=\"$HOME/my répo\"", "the tests loaded a.js from your tree"),
        ("LOADS=$HOME/installed", "an installed copy of a.js"),
        ("COMPLETE=false", "may have kept the rest from running"),
    ] {
        let repo = project(&[("b.js", "bug\n")], before_runner);
        repo.touch(&["a.js"]).write("../installed/a.js", repo.read("a.js"));
        let report = repo.checked();
        let explanation = report.check("js:test:test")["explanation"].to_string();
        assert!(report.code == 1 && explanation.contains(why), "{before_runner}: {explanation}");
    }
}

#[test]
fn the_base_gets_links_to_packages_and_its_own_workspace() {
    let spy = r#"[ -d .git ] || { cat node_modules/@my/own/index.js node_modules/dep/index.js >"$HOME/seen"; rm -rf node_modules; }"#;
    let repo = project(
        &[("b.js", "bug\n"), ("own/index.js", "old\n"), (".gitignore", "node_modules")],
        spy,
    );
    repo.write("node_modules/dep/index.js", "dep\n");
    repo.write("node_modules/@my/.keep", "");
    symlink("../../own", repo.root.join("node_modules/@my/own")).unwrap();
    repo.write("own/index.js", "new\n");
    repo.checked();
    assert_eq!(repo.read("../seen"), "old\ndep\n");
    assert_eq!(repo.read("node_modules/dep/index.js"), "dep\n");
}

#[test]
fn a_linter_is_excused_only_for_what_it_says_of_the_base_too() {
    let package = ("package.json", r#"{"scripts": {"lint": "x"}}"#);
    let repo = Repo::new(&[package, ("a.js", ""), ("old.js", "bad\n")]);
    repo.stand_in("npm", "! grep -n bad *.js");
    let lint = || repo.report(&["--run-checks", "--check", "lint"]).code;
    repo.write("old.js", "\nbad\n");
    assert_eq!(lint(), 0);
    repo.write("old.js", "bad\nbad\n");
    assert_eq!(lint(), 1);
    repo.stand_in("npm", "echo it crashed; exit 1");
    assert_eq!(lint(), 1);
}

#[test]
fn the_check_that_failed_is_named_beside_the_file() {
    let package = ("package.json", r#"{"scripts": {"test": "jest", "lint": "x"}}"#);
    let repo = project(&[package], r#"[ "$2" != lint ] || { ! grep -n bad *.js; exit; }"#);
    repo.write("a.js", "run\nrun bad\n");
    let shown = stdout(&repo.run(&["--run-checks"]));
    let why = "  why      js:lint:lint failed, and this file may be the cause.\n";
    assert!(shown.contains(why), "{shown}");
}

#[test]
fn a_linter_that_says_too_much_to_compare_is_not_excused_in_silence() {
    let package = ("package.json", r#"{"scripts": {"lint": "x"}}"#);
    let long = format!("{0}bad in the middle\n{0}", "bad\n".repeat(20_000));
    let repo = Repo::new(&[package, ("a.js", ""), ("old.js", &long)]);
    repo.stand_in("npm", "! grep -n bad *.js");
    for (text, why) in [
        (long.as_str(), "Its output is too long to compare with the base's"),
        ("bad in the middle\n", "The base's output is too long to compare"),
    ] {
        repo.touch(&["a.js"]).write("old.js", text);
        let output = repo.run(&["--run-checks", "--check", "lint"]);
        let shown = stdout(&output);
        assert!(output.status.code() == Some(1) && shown.contains(why), "{shown}");
    }
}

#[test]
fn the_changed_lines_decide_the_status() {
    for (text, status, reason, code) in [
        ("run\nrun\nrun\n", "verified", "changed-lines-ran", 0),
        ("run\nrun\nnot\n", "partially-verified", "changed-lines-not-run", 0),
        ("run\nnot\nnot\n", "unverified", "changed-lines-not-run", 1),
    ] {
        let repo = project(&[], "");
        repo.write("a.js", text);
        repo.checked().expect("a.js", status, reason);
        assert_eq!(repo.report(&["--run-checks", "--fail-under", "50"]).code, code, "{status}");
    }
    let repo = project(&[("a.js", "run\nremoved\n")], "");
    repo.write("a.js", "run\n");
    repo.checked().expect("a.js", "partially-verified", "no-executable-line");

    let repo = project(&[], "");
    repo.write("a.js", "run\nrun\nnot\n");
    let lines = json!([{"number": 2, "ran": true, "tests": ["a.test.js"]}, {"number": 3, "ran": false, "tests": []}]);
    assert_eq!(repo.checked().file("a.js")["lines"]["changed"], lines);
    let without = repo.report(&["--run-checks", "--no-lines"]);
    without.expect("a.js", "partially-verified", "changed-code-execution-unobserved");
    let unmeasured = repo.run(&["--run-checks", "--no-lines", "--fail-under", "1"]);
    assert!(!unmeasured.status.success() && stderr(&unmeasured).contains("no line evidence"));
}

#[test]
fn code_for_which_no_test_ran_does_not_pass() {
    let repo = Repo::new(&[("src/lib.rs", ""), ("README.md", "")]);
    assert_eq!(repo.touch(&["README.md"]).checked().code, 0);
    let report = repo.touch(&["src/lib.rs"]).checked();
    assert_eq!((report.code, &report.json["verdict"]), (1, &json!("no-test-ran")));
    let shown = stdout(&repo.run(&["--run-checks"]));
    assert!(
        shown.contains("proofdiff.toml")
            && !shown.contains("Add a test")
            && !shown.contains("Jest"),
        "{shown}"
    );

    let repo = project(&[("alone.js", "")], "");
    let targeted = repo.touch(&["alone.js"]).report(&["--run-checks", "--check", "targeted"]);
    assert_eq!(targeted.code, 1);
}

#[test]
fn the_probe_says_which_changes_the_tests_would_notice() {
    let repo = project(&[("a.js", "bug\n")], "");
    repo.write("a.js", "run\n");
    repo.touch(&["b.js", "a.test.js"]);
    let report = repo.report(&["--run-checks", "--probe"]);
    let probe = |path| &report.file(path)["probe"];
    assert_eq!([&probe("a.js")["outcome"], &probe("b.js")["outcome"]], ["noticed", "unnoticed"]);
    assert_eq!(pluck(&probe("a.js")["failures"], "file"), ["a.test.js"]);
    assert_eq!((probe("a.test.js"), repo.read("a.js").as_str()), (&json!(null), "run\n"));
}

#[test]
fn listed_tests_are_runnable_and_all_if_the_change_is_untraced() {
    let helper = ("test/helper.js", "import '../a.js'");
    let repo = project(&[helper, ("data.csv", ""), ("README.md", "")], "");
    let listed = |path| stdout(&repo.touch(&[path]).run(&["--list-tests"]));
    assert_eq!(listed("README.md"), "");
    assert_eq!(listed("a.js"), "a.test.js\n");
    assert_eq!(listed("data.csv"), "a.test.js\nb.test.js\n");
    assert!(!repo.outside.path().join("runs").exists());
}
