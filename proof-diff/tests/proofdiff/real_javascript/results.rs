//! What each runner is seen to do with its tests.

use serde_json::json;

use super::{ALL, JEST, MOCHA, NODE, NODE_20, Runner, VITEST, failures};
use crate::repo::{Repo, text};

/// A changed `m.js`, and tests of it in a folder whose name is a trap for globs and patterns.
fn with_tests(runner: Runner, tests: &[(&str, &str)]) -> Repo {
    let repo = runner.project(&[]);
    repo.write("m.js", runner.module("function f() {}"));
    for (name, body) in tests {
        repo.write(&format!("test/é [id] (x)/{name}.test.js"), runner.test("../../m.js", body));
    }
    repo.commit();
    repo.touch(&["m.js"]);
    repo
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn each_file_gets_its_outcome_in_the_suite_and_alone() {
    let tests = [
        ("a", "describe('d', () => { it('a', () => {}); it.skip('b', () => {}) })"),
        ("b", "it('a', () => {}); describe('d', () => { it('b', () => assert.fail('why')) })"),
        (
            "c",
            "describe('d', () => { afterAll(() => { throw new Error('no') }); it('a', () => {}) })",
        ),
        ("d", "it.skip('a', () => {})"),
    ];
    for runner in ALL {
        let repo = with_tests(runner, &tests);
        for only in ["test", "targeted"] {
            let report = repo.report(&["--run-checks", "--check", only]);
            let checks = report.json["checks"].as_array().unwrap();
            let batch = checks.iter().find(|it| text(&it["id"]).contains("targeted")).unwrap();
            let outcomes = crate::repo::pluck(&batch["targetObservations"], "outcome");
            assert_eq!(
                outcomes,
                ["passed", "failed", "failed", "skipped"],
                "{runner:?}: {batch:#}"
            );
            let ran = checks.iter().find(|it| it["status"] == "failed").unwrap();
            assert_eq!(ran["failures"][0]["test"], "d > b", "{runner:?}");
            assert!(text(&ran["failures"][0]["message"]).contains("why"), "{runner:?}: {ran:#}");
        }
    }
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn a_file_that_cannot_load_fails_with_its_exception() {
    for runner in ALL {
        let repo = with_tests(runner, &[("a", "it('a', () => {})")]);
        repo.write("m.js", runner.module("function f() {}\nthrow new TypeError('at load')"));
        let report = repo.checked();
        assert_eq!(failures(&report), ["test/é [id] (x)/a.test.js: "], "{runner:?}");
        let message = text(&report.check("js:test:test")["failures"][0]["message"]);
        assert!(report.code == 1 && message.contains("at load"), "{runner:?}: {message}");
    }
}

#[test]
#[ignore = "needs Jest and Vitest"]
fn a_related_file_without_tests_is_no_failure_when_run_alone() {
    for runner in [JEST, VITEST] {
        let repo = with_tests(runner, &[("a", "it('a', () => {})"), ("b", "")]);
        let report = repo.report(&["--run-checks", "--check", "targeted"]);
        let batch = report.check(&format!("js:test:test:targeted:{}", runner.script));
        assert_eq!(batch["status"], "passed", "{batch:#}");
        assert_eq!(batch["targetObservations"][1]["outcome"], "zero-tests");
    }
}

#[test]
#[ignore = "needs Jest and Vitest"]
fn a_test_that_is_meant_to_fail_counts_as_skipped() {
    for (runner, modifier) in [(JEST, "failing"), (VITEST, "fails")] {
        let test = format!("it.{modifier}('a', () => assert.fail())");
        let report = with_tests(runner, &[("a", &test)]).checked();
        let want = json!({"passed": 0, "failed": 0, "skipped": 1});
        assert_eq!(report.check("js:test:test")["tests"], want, "{runner:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_test_that_a_helper_defines_belongs_to_the_file_that_ran() {
    for runner in [NODE, NODE_20] {
        let repo = with_tests(runner, &[("a", "require('../../shared.js')")]);
        repo.write("shared.js", format!("{} it('b', () => assert.fail())", runner.prelude));
        assert_eq!(failures(&repo.checked()), ["test/é [id] (x)/a.test.js: b"], "{runner:?}");
    }
}

#[test]
#[ignore = "needs mocha"]
fn a_runner_that_a_test_starts_is_not_part_of_the_suite() {
    let starts = "it('a', function () { this.timeout(0); \
        assert.equal(require('child_process').spawnSync('mocha', ['red.js']).status, 1) })";
    for runner in [MOCHA, MOCHA.with("mocha --recursive --parallel --jobs 2")] {
        let repo = with_tests(runner, &[("a", starts)]);
        repo.write("red.js", "it('red', () => { throw new Error() })");
        let report = repo.checked();
        let want = json!({"passed": 1, "failed": 0, "skipped": 0});
        assert_eq!((report.code, &report.check("js:test:test")["tests"]), (0, &want), "{runner:?}");
    }
}

#[test]
#[ignore = "needs Vitest"]
fn a_failure_behind_an_alias_fails_the_change() {
    let config = "export default { resolve: { alias: { ['@'.trim()]: process.cwd() } } }";
    let repo = VITEST.project(&[("vitest.config.mjs", config)]);
    VITEST.write_pair(&repo, "m", "1");
    repo.write("near.test.js", VITEST.test("./m.js", "it('is there', () => assert(f))"));
    repo.write("test/m.test.js", repo.read("test/m.test.js").replace("../m.js", "@/m.js"));
    repo.commit();
    repo.write("m.js", repo.read("m.js").replace("return 1", "return 2"));
    let report = repo.checked();
    assert_eq!((report.code, failures(&report)), (1, vec!["test/m.test.js: is one".into()]));
    assert_eq!(report.file("m.js")["status"], "verification-failed");
}

#[test]
#[ignore = "needs Jest"]
fn a_wrong_snapshot_fails_and_a_missing_one_is_not_written() {
    let stored = "__snapshots__/a.test.js.snap";
    let snapshot =
        "// Jest Snapshot v1, https://jestjs.io/docs/snapshot-testing\n\nexports[`a 1`] = `1`;\n";
    let repo = JEST.project(&[
        ("a.test.js", "it('a', () => expect(1).toMatchSnapshot())"),
        (stored, snapshot),
    ]);
    assert_eq!(repo.touch(&[stored]).checked().code, 0);
    repo.write(stored, snapshot.replace("`1`", "`2`"));
    let report = repo.checked();
    assert_eq!((report.code, failures(&report)), (1, vec!["a.test.js: a".into()]));
    std::fs::remove_file(repo.root.join(stored)).unwrap();
    assert!(repo.checked().code == 1 && !repo.root.join(stored).exists());
}

#[test]
#[ignore = "needs mocha"]
fn a_template_that_breaks_a_mocha_test_fails_the_change() {
    let test =
        "it('page', () => require('assert').equal(require('fs').readFileSync('hi.html'), 'hi'))";
    let repo = MOCHA.project(&[("hi.html", "hi"), ("test/app.js", test)]);
    repo.write("hi.html", "oops");
    let report = repo.checked();
    assert_eq!((report.code, failures(&report)), (1, vec!["test/app.js: page".into()]));
}
