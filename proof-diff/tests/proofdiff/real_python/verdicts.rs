//! A red suite fails the gate, whatever the imports say.

use super::{RAN, TEST, failures, project};
use crate::repo::{Repo, stdout, strings};

#[test]
#[ignore = "needs pytest"]
fn a_module_that_is_loaded_lazily_is_blamed() {
    let lazy = "import importlib\n\
                def __getattr__(name): return importlib.import_module('.' + name, __name__)\n";
    let repo = project(&[
        ("units/__init__.py", lazy),
        ("units/time.py", "def hour():\n    return 60\n"),
        ("test_import.py", "import units.time\ndef test_a(): pass"),
        ("test_hour.py", "import units\ndef test_hour(): assert 60 == units.time.hour()"),
    ]);
    repo.write("units/time.py", "def hour():\n    return 61\n");
    let report = repo.checked();
    report.expect("units/time.py", "verification-failed", "target-failed");
    assert_eq!(failures(&report), ["test_hour.py test_hour: AssertionError: assert 60 == 61"]);
    assert_eq!(report.code, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_data_file_can_fail() {
    let test = "def test_a():\n    with open('limit.txt') as file: assert file.read() == 'ten'";
    for dir in ["", "nested/"] {
        let [data, tests, marker] =
            ["limit.txt", "test_limit.py", "setup.py"].map(|name| format!("{dir}{name}"));
        let repo = project(&[(&data, "ten"), (&tests, test), (&marker, "")]);
        repo.write(&data, "two");
        let report = repo.checked();
        assert_eq!(failures(&report).len(), 1, "{dir}");
        assert_eq!(report.file(&data)["status"], "verification-failed");
        assert_eq!(report.code, 1);
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_doctest_in_documentation_can_fail() {
    let repo = project(&[
        ("pytest.ini", "[pytest]\naddopts = --doctest-glob=*.md\n"),
        ("README.md", ">>> 2 * 3\n6\n"),
        ("test_a.py", TEST),
    ]);
    repo.write("README.md", ">>> 2 * 3\n5\n");
    let output = repo.run(&["--run-checks"]);
    let shown = stdout(&output);
    assert!(shown.contains(">>> 2 * 3\n  Expected: 5\n  Got: 6"), "{shown}");
    assert_eq!(output.status.code(), Some(1));
}

#[test]
#[ignore = "needs pytest"]
fn a_test_gets_the_variable_that_enables_it() {
    let test = "import os, pytest, m\ndef test_a(): pass\n\
                @pytest.mark.skipif('SLOW_TESTS' not in os.environ, reason='slow')\n\
                def test_slow(): assert m.X == 1";
    let repo = project(&[("m.py", "X = 1\n"), ("test_m.py", test)]);
    repo.write("m.py", "X = 2\n");
    assert_eq!(repo.checked().code, 0);
    let mut command = repo.command(crate::repo::PROOFDIFF);
    let output = command.arg("--run-checks").env("SLOW_TESTS", "1").output().unwrap();
    assert!(stdout(&output).contains("test_slow"), "{}", stdout(&output));
    assert_eq!(output.status.code(), Some(1));
}

#[test]
#[ignore = "needs a Python without packages"]
fn code_does_not_pass_without_its_runner() {
    let files = [
        ("pyproject.toml", "[tool.ruff]\n[tool.mypy]\n"),
        ("m.py", ""),
        ("test_m.py", "import m\n"),
    ];
    let report = Repo::new(&files).without_tools().using("bare-python").touch(&["m.py"]).checked();
    report.expect("m.py", "unverified", "target-not-invoked");
    assert_eq!((report.json["verdict"].as_str(), report.code), (Some("no-test-ran"), 1));
    for tool in ["pytest", "mypy", "ruff"] {
        assert!(report.notes().contains(&format!("{tool} is not installed")), "{}", report.notes());
    }
}

#[test]
#[ignore = "needs pytest"]
fn each_test_runs_once() {
    let test = "import m\ndef test_a():\n    with open('../runs', 'a') as file: file.write('x')";
    let repo = project(&[("m.py", "X = 1\n"), ("test_m.py", test)]);
    let report = repo.touch(&["m.py"]).checked();
    report.expect("m.py", "verified", RAN);
    assert_eq!(strings(&report.file("m.py")["executedTests"]), ["test_m.py"]);
    assert_eq!(repo.read("../runs"), "x");
}
