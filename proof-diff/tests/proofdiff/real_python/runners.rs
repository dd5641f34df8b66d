//! Which tests are run, and what is said of each.

use super::{RAN, TEST, failures, pairs};

const KINDS: [(&str, &str, &str); 6] = [
    ("passing", "verified", RAN),
    ("failing", "verification-failed", "target-failed"),
    ("cleanup", "verification-failed", "target-failed"),
    ("skipped", "unverified", "all-skipped"),
    ("empty", "unverified", "zero-tests"),
    ("borrowing", "unverified", "all-skipped"),
];

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn pytest_is_observed_test_by_test() {
    let skipped = "import pytest\n@pytest.mark.xfail\ndef test_a(): assert False\n\
                   def test_b(): pytest.skip()";
    let tests = [
        ("passing", "class TestA:\n    def test_a(self): pass"),
        ("failing", "def test_a(): pass\ndef test_b(): assert 1 == 2"),
        ("cleanup", "def teardown_module(): raise OSError('full')\ndef test_a(): pass"),
        ("skipped", skipped),
        ("empty", ""),
        ("borrowing", "from test_passing import TestA"),
    ];
    for config in ["[pytest]\n", "[pytest]\naddopts = -n 2\n"] {
        let report = pairs(&tests, &[("pytest.ini", config)]).checked();
        for (name, status, reason) in KINDS {
            report.expect(&format!("{name}.py"), status, reason);
        }
        let expected = [
            "tests/test_cleanup.py test_a (teardown): OSError: full",
            "tests/test_failing.py test_b: assert 1 == 2",
        ];
        assert_eq!(failures(&report), expected, "{config}");
    }
}

#[test]
#[ignore = "needs Python"]
fn unittest_is_observed_test_by_test() {
    let case = |body| {
        format!("import unittest\nclass T(unittest.TestCase):\n    def test_a(self): {body}")
    };
    let (passing, failing, skipped) =
        (case("pass"), case("self.assertEqual(1, 2)"), case("self.skipTest('')"));
    let tests = [
        ("passing", passing.as_str()),
        ("failing", &failing),
        ("crashing", "import nowhere"),
        ("cleanup", &format!("{passing}\ndef tearDownModule(): raise OSError")),
        ("skipped", &skipped),
        ("empty", ""),
        ("borrowing", "from test_passing import T"),
    ];
    let namesake = ("other/test_passing.py", skipped.as_str());
    for more in [namesake, ("tests/__init__.py", "")] {
        let report = pairs(&tests, &[more]).checked();
        assert_eq!(report.check_ids(), ["python:test:unittest", "python:test:unittest:targeted"]);
        for (name, status, reason) in KINDS {
            report.expect(&format!("{name}.py"), status, reason);
        }
        report.expect("crashing.py", "verification-failed", "target-failed");
        assert_eq!(failures(&report)[2], "tests/test_failing.py T.test_a: AssertionError: 1 != 2");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_runner_that_a_test_starts_is_not_part_of_the_suite() {
    let test = "pytest_plugins = 'pytester'\ndef test_a(pytester):\n    \
                pytester.makepyfile('def test_inner(): assert False')\n    \
                pytester.runpytest_inprocess().assert_outcomes(failed=1)\n    \
                pytester.runpytest_subprocess().assert_outcomes(failed=1)";
    let report = pairs(&[("m", test)], &[]).checked();
    let tests = &report.check("python:test:pytest")["tests"];
    assert_eq!((report.code, tests["passed"].as_u64()), (0, Some(1)), "{tests}");
}

#[test]
#[ignore = "needs pytest"]
fn the_projects_own_sitecustomize_still_runs() {
    let more = [
        ("site/sitecustomize.py", "import sys\nsys.customized = True\n"),
        ("proofdiff.toml", "[env]\nPYTHONPATH = 'site'\n"),
    ];
    let repo = pairs(&[("m", "import sys\ndef test_a(): assert sys.customized")], &more);
    repo.checked().expect("m.py", "verified", RAN);
}

#[test]
#[ignore = "needs pytest"]
fn tests_outside_testpaths_abort_nothing() {
    let more = [
        ("pytest.ini", "[pytest]\ntestpaths = tests\n"),
        ("examples/conftest.py", "import missing\n"),
        ("examples/test_x.py", "import m, missing\n"),
    ];
    pairs(&[("m", TEST)], &more).checked().expect("m.py", "verified", RAN);
}

#[test]
#[ignore = "needs pytest"]
fn a_nested_rootdir_or_project_is_observed() {
    pairs(&[("m", TEST)], &[("tests/pytest.ini", "[pytest]\n")])
        .checked()
        .expect("m.py", "verified", RAN);
    let backend = [
        ("backend/pyproject.toml", ""),
        ("backend/app/m.py", "X = 1"),
        ("backend/tests/test_app.py", "import app.m\ndef test_a(): pass"),
    ];
    let repo = pairs(&[("m", TEST)], &backend);
    repo.touch(&["backend/app/m.py"]).checked().expect("backend/app/m.py", "verified", RAN);
}

#[test]
#[ignore = "needs pytest"]
fn a_function_that_imports_mock_is_run() {
    let repo = pairs(&[("m", "from unittest import mock\ndef test_a(): pass")], &[]);
    repo.checked().expect("m.py", "verified", RAN);
}

#[test]
#[ignore = "needs pytest"]
fn a_related_test_that_fails_only_in_the_suite_counts() {
    let spoiler = ("tests/test_a.py", "import os\nos.environ['SPOILT'] = '1'\n");
    let repo =
        pairs(&[("m", "import os\ndef test_a(): assert 'SPOILT' not in os.environ")], &[spoiler]);
    repo.checked().expect("m.py", "verification-failed", "target-failed");
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn a_coverage_threshold_is_not_held_against_a_batch() {
    let more = [
        ("pytest.ini", "[pytest]\naddopts = --cov=. --cov-fail-under=100\n"),
        ("tests/test_o.py", TEST),
    ];
    let repo = pairs(&[("m", TEST)], &more);
    repo.write("m.py", "def f():\n    pass\n");
    assert_eq!(repo.report(&["--run-checks", "--check", "targeted"]).code, 0);
    let whole = repo.checked();
    assert_eq!(whole.code, 1);
    assert!(failures(&whole)[0].contains("100% is required"), "{:?}", failures(&whole));
}

#[test]
#[ignore = "needs pytest"]
fn a_broken_conftest_is_nobodys_pass() {
    let report = pairs(&[("m", TEST)], &[("tests/conftest.py", "import missing\n")]).checked();
    report.expect("m.py", "verification-failed", "check-failed");
    assert_eq!(
        failures(&report),
        ["old tests/conftest.py : ModuleNotFoundError: No module named 'missing'"]
    );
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
            .expect("z.py", "verified", RAN);
    }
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
        report.expect("passing.py", "verified", RAN);
        assert_eq!((report.code, report.file("live.py")["status"] == "verified"), (0, false));
        let targeted = pairs(&tests, &[setting]).report(&["--run-checks", "--check", "targeted"]);
        assert_eq!((targeted.code, failures(&targeted)), (0, vec![]));
    }
}

#[test]
#[ignore = "needs Python"]
fn a_script_named_like_a_test_is_not_run() {
    let test = "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass";
    let script = ("scripts/testdata.py", "import passing\nraise SystemExit('it ran')");
    let report = pairs(&[("passing", test)], &[script]).checked();
    report.expect("passing.py", "verified", RAN);
    assert_eq!(report.check("python:test:unittest")["status"], "passed");
}
