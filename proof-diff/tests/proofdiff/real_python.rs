//! pytest, unittest and Ruff themselves.

use crate::repo::{Repo, Report, strings};

pub const PASSED: &str = "changed-code-execution-unobserved";

/// Asserts what each source gets whose test is of the kind that the source is named for.
#[track_caller]
pub fn expect_each_outcome(report: &Report, extension: &str) {
    for (name, status, reason) in [
        ("passing", "verified", PASSED),
        ("failing", "verification-failed", "target-failed"),
        ("crashing", "verification-failed", "target-failed"),
        ("cleanup", "verification-failed", "target-failed"),
        ("skipped", "unverified", "all-skipped"),
        ("empty", "unverified", "zero-tests"),
    ] {
        report.expect(&format!("{name}.{extension}"), status, reason);
    }
}

/// A changed `NAME.py` for each `tests/test_NAME.py`.
fn pairs(tests: &[(&str, &str)], more: &[(&str, &str)]) -> Repo {
    let repo = Repo::new(more).using("python");
    for (name, test) in tests {
        repo.write(&format!("tests/test_{name}.py"), format!("import {name}\n{test}\n"));
    }
    repo.commit();
    tests.iter().for_each(|(name, _)| repo.write(&format!("{name}.py"), ""));
    repo
}

const TEST: &str = "def test_a(): pass";

#[test]
#[ignore = "needs pytest"]
fn pytest_is_observed_file_by_file() {
    let tests = [
        ("passing", TEST),
        ("failing", "def test_a(): pass\ndef test_b(): assert False"),
        ("crashing", "import nowhere"),
        ("cleanup", "def teardown_module(): raise OSError\ndef test_a(): pass"),
        (
            "skipped",
            "import pytest\n@pytest.mark.xfail\ndef test_a(): assert False\ndef test_b(): pytest.skip()",
        ),
        ("empty", ""),
    ];
    expect_each_outcome(
        &pairs(&tests, &[("pytest.ini", "[pytest]\naddopts = -x\n")]).checked(),
        "py",
    );

    let report = pairs(&tests[..3], &[("pytest.ini", "[pytest]\naddopts = -n 2\n")]).checked();
    report.expect("passing.py", "verified", PASSED);
    report.expect("failing.py", "verification-failed", "target-failed");
    report.expect("crashing.py", "verification-failed", "target-failed");
    pairs(&tests[5..], &[]).checked().expect("empty.py", "unverified", "zero-tests");
}

#[test]
#[ignore = "needs Python"]
fn unittest_is_observed_file_by_file() {
    let case = |body| {
        format!("import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}")
    };
    let (passing, failing, skipped) =
        (case("pass"), case("self.fail()"), case("self.skipTest('')"));
    let tests = [
        ("passing", passing.as_str()),
        ("failing", &failing),
        ("crashing", "import nowhere"),
        ("cleanup", &format!("{passing}\ndef tearDownModule(): raise OSError")),
        ("skipped", &skipped),
        ("empty", ""),
        ("borrowing", "from test_passing import T"),
    ];
    let namesake = ("other/test_passing.py", failing.as_str());
    for more in [&[namesake][..], &[("tests/__init__.py", "")]] {
        let report = pairs(&tests, more).checked();
        assert_eq!(report.check_ids(), ["python:test:unittest", "python:test:unittest:targeted"]);
        expect_each_outcome(&report, "py");
        report.expect("borrowing.py", "unverified", "zero-tests");
    }
}

#[test]
#[ignore = "needs pytest"]
fn tests_outside_testpaths_abort_nothing() {
    let more = [
        ("pytest.ini", "[pytest]\ntestpaths = tests\n"),
        ("examples/conftest.py", "import missing\n"),
        ("examples/test_x.py", "import m, missing\n"),
    ];
    pairs(&[("m", TEST)], &more).checked().expect("m.py", "verified", PASSED);
}

#[test]
#[ignore = "needs pytest"]
fn a_nested_rootdir_or_project_is_observed() {
    pairs(&[("m", TEST)], &[("tests/pytest.ini", "[pytest]\n")])
        .checked()
        .expect("m.py", "verified", PASSED);
    let backend = [
        ("backend/pyproject.toml", ""),
        ("backend/app/m.py", ""),
        ("backend/tests/test_app.py", "import app.m\ndef test_a(): pass"),
    ];
    let repo = pairs(&[("m", TEST)], &backend);
    repo.touch(&["backend/app/m.py"]).checked().expect("backend/app/m.py", "verified", PASSED);
}

#[test]
#[ignore = "needs pytest"]
fn a_function_that_imports_mock_is_run() {
    let repo = pairs(&[("m", "from unittest import mock\ndef test_a(): pass")], &[]);
    repo.checked().expect("m.py", "verified", PASSED);
}

#[test]
#[ignore = "needs pytest and Ruff"]
fn unrelated_failures_do_not_fail_the_change() {
    let more = [
        (
            "tests/test_o.py",
            "def test_o():\n    print('password=x TOKEN=y'.upper())\n    assert False\n",
        ),
        ("ruff.toml", "lint.select = ['F821']\n"),
        ("old.py", "undefined\n"),
    ];
    let repo = pairs(&[("m", TEST)], &more);
    let report = repo.checked();
    report.expect("m.py", "verified", PASSED);
    let suite = report.check("python:test:pytest");
    assert_eq!(strings(&suite["failingFiles"]), ["tests/test_o.py"]);
    assert!(suite["output"].as_str().unwrap().contains("PASSWORD=[REDACTED] TOKEN=[REDACTED]"));
    assert_eq!(report.code, 0);
    repo.write("m.py", "def f(): undefined\n");
    repo.checked().expect("m.py", "verification-failed", "check-failed");
}

#[test]
#[ignore = "needs pytest"]
fn a_related_test_that_fails_only_in_the_suite_counts() {
    let spoiler = ("tests/test_a.py", "import os\nos.environ['SPOILT'] = '1'\n");
    let repo =
        pairs(&[("m", "import os\ndef test_a(): assert 'SPOILT' not in os.environ")], &[spoiler]);
    repo.checked().expect("m.py", "verification-failed", "check-failed");
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn a_coverage_threshold_is_not_held_against_a_batch() {
    let more = [
        ("pytest.ini", "[pytest]\naddopts = --cov=. --cov-fail-under=100\n"),
        ("tests/test_o.py", TEST),
    ];
    pairs(&[("m", TEST)], &more).checked().expect("m.py", "verified", PASSED);
}

#[test]
#[ignore = "needs pytest"]
fn a_broken_conftest_is_nobodys_pass() {
    let report = pairs(&[("m", TEST)], &[("tests/conftest.py", "import missing\n")]).checked();
    report.expect("m.py", "verification-failed", "failure-unattributed");
}

#[test]
#[ignore = "needs pytest"]
fn a_second_run_is_like_the_first_and_so_is_the_hundred_and_first_target() {
    let repo = pairs(&[("m", TEST), ("z", TEST)], &[]);
    repo.git(&["stash", "-uq"]);
    (0..99).for_each(|n| repo.write(&format!("tests/test_m{n}.py"), format!("import m\n{TEST}")));
    repo.commit();
    repo.git(&["stash", "pop", "-q"]);
    repo.commit();
    for _ in 0..2 {
        repo.report(&["--base", "HEAD~1", "--run-checks", "--html", "r.html"])
            .expect("z.py", "verified", PASSED);
    }
}

#[test]
#[ignore = "needs a Python without packages"]
fn absent_tools_are_reported_as_such() {
    let files = [
        ("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n"),
        ("m.py", ""),
        ("test_m.py", "import m\n"),
    ];
    let report = Repo::new(&files).without_tools().using("bare-python").touch(&["m.py"]).checked();
    report.expect("m.py", "unverified", "target-not-invoked");
    assert_eq!((report.notes().matches("is not installed").count(), report.code), (4, 0));
}

#[test]
#[ignore = "needs pytest"]
fn a_pass_that_names_no_changed_symbol_is_no_comfort() {
    let repo = pairs(&[("m", "def test_f(): m.f()")], &[]);
    repo.write("m.py", "def f(): pass\ndef g(): pass\n");
    repo.commit();
    repo.write("m.py", "def f(): pass\ndef g(): raise OSError\n");
    let report = repo.checked();
    report.expect("m.py", "verified", PASSED);
    assert_eq!(report.file("m.py")["risk"], "medium");
    assert_eq!(report.file("m.py")["reasons"][0], "No related test names a changed symbol (g).");
}

#[test]
#[ignore = "needs pytest"]
fn what_the_suite_leaves_out_is_not_run() {
    let tests = [("passing", TEST), ("live", "def test_a(): assert False")];
    for setting in [
        ("pytest.ini", "[pytest]\naddopts = --ignore-glob=*_live.py\n"),
        ("pytest.ini", "[pytest]\naddopts = tests/test_passing.py\n"),
        ("tests/conftest.py", "collect_ignore = ['test_live.py']\n"),
    ] {
        let report = pairs(&tests, &[setting]).checked();
        report.expect("passing.py", "verified", PASSED);
        assert_eq!((report.code, report.file("live.py")["status"] == "verified"), (0, false));
        assert_eq!(
            pairs(&tests[1..], &[setting, ("tests/test_passing.py", TEST)]).checked().code,
            0
        );
    }
}

#[test]
#[ignore = "needs pytest"]
fn an_imported_test_class_is_not_this_files_evidence() {
    let tests = [
        ("passing", "class TestA:\n    def test_a(self): pass"),
        ("borrowing", "from test_passing import TestA"),
    ];
    let report = pairs(&tests, &[("pytest.ini", "")]).checked();
    report.expect("passing.py", "verified", PASSED);
    report.expect("borrowing.py", "partially-verified", "zero-tests");
}

#[test]
#[ignore = "needs Python"]
fn a_script_named_like_a_test_is_not_run() {
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass";
    let script = ("scripts/testdata.py", "import passing\nraise SystemExit('it ran')");
    let report = pairs(&[("passing", test)], &[script]).checked();
    report.expect("passing.py", "verified", PASSED);
    assert_eq!(report.check("python:test:unittest")["status"], "passed");
}
