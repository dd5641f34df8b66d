//! Which changed lines ran. Python 3.12 changed how that is seen, so each test runs on both sides.

use serde_json::{Value, json};

use super::{RAN, project};
use crate::repo::{Repo, Report, stderr};

const PYTHONS: [&str; 3] = ["python39", "python", "python313"];

/// One of each kind of statement that is counted or reached in a way of its own.
const SOURCE: &str = r#""""A docstring
of two lines."""
from __future__ import annotations
import enum, functools, threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import nowhere

class Colour(enum.Enum):
    "Its members are all that is in its namespace."
    RED = 1

@functools.lru_cache(
    maxsize=None,
)
@functools.wraps(len)
def decorated(n):
    global unused
    if n > 1:
        return (
            n
            + 1
        )
    elif n:
        return 0
    else:
        return -1

def stub(): ...

def handlers():
    try:
        raise KeyError
    except OSError:
        return 1
    except:
        pass
    finally:
        done = True
    if not done:  # pragma: no cover
        raise AssertionError

def generator():
    yield 1
    yield 2

def in_thread():
    return [it for it in Colour]

def run():
    decorated(2), decorated(1), handlers(), next(generator())
    thread = threading.Thread(target=in_thread)
    thread.start()
    thread.join()
    assert decorated.__doc__ == len.__doc__ and len(Colour) == 1 and Colour.__doc__[0] == "I"
"#;

/// The changed lines that are executable, and those of them that ran.
fn lines(report: &Report, path: &str) -> (Vec<u64>, Vec<u64>) {
    let file = report.file(path);
    let changed = file["lines"]["changed"].as_array();
    let changed = changed.unwrap_or_else(|| panic!("no lines, after {:#}", report.json["checks"]));
    let number = |it: &Value| it["number"].as_u64().unwrap();
    let ran = changed.iter().filter(|it| it["ran"] == true);
    (changed.iter().map(number).collect(), ran.map(number).collect())
}

#[test]
#[ignore = "needs pytest and coverage.py"]
fn the_lines_are_those_of_coverage_py_which_keeps_working() {
    let matches = "def pick(n):\n    match n:\n        case 1:\n            return 1\n        \
                   case 2:\n            return 2\n        case _:\n            return 3\npick(2)\n";
    for python in PYTHONS {
        let config = "[pytest]\naddopts = --cov --cov-report=json:../coverage.json\n";
        let test = "import m\ndef test_a(): m.run()";
        let repo = Repo::new(&[("pytest.ini", config), ("test_m.py", test)]).using(python);
        repo.write("m.py", [SOURCE, if python == "python39" { "" } else { matches }].concat());
        let coverage = || {
            let all: Value = serde_json::from_str(&repo.read("../coverage.json")).unwrap();
            all["files"].clone()
        };
        let plain = repo.command("python3").args(["-B", "-m", "pytest"]).output().unwrap();
        assert!(plain.status.success(), "{}", stderr(&plain));
        let expected = coverage();
        repo.write("../coverage.json", "");

        let (executable, ran) = lines(&repo.checked(), "m.py");
        let missing: Vec<_> = executable.iter().filter(|it| !ran.contains(it)).collect();
        let file = &expected["m.py"];
        assert_eq!(json!(missing), file["missing_lines"], "{python}");
        assert_eq!(json!(ran.len()), file["summary"]["covered_lines"], "{python}");
        assert_eq!(coverage(), expected, "{python}");
    }
}

#[test]
#[ignore = "needs pytest and pytest-xdist"]
fn each_line_names_the_files_whose_passing_tests_ran_it() {
    let source = "def used():\n    return 1\ndef expected_to_fail():\n    return 2\n\
                  def skipped():\n    return 3\n";
    let second = "import m, pytest\ndef test_a(): m.used()\n\
                  @pytest.mark.xfail\ndef test_b(): assert not m.expected_to_fail()\n\
                  def test_c(): m.skipped(), pytest.skip()";
    for (python, options) in [("python", ""), ("python313", ""), ("python", "-n 2")] {
        let repo = Repo::new(&[
            ("pytest.ini", &format!("[pytest]\naddopts = {options}\n")),
            ("test_0.py", "import m, pytest\ndef test_a(): pytest.skip()"),
            ("test_1.py", "import m\ndef test_a(): m.used()"),
            ("test_2.py", second),
        ]);
        repo.write("m.py", source);
        let report = repo.using(python).checked();
        assert_eq!(lines(&report, "m.py").1, [1, 2, 3, 5], "{python} {options}");
        let tests = &report.file("m.py")["lines"]["changed"][1]["tests"];
        assert_eq!(tests, &json!(["test_1.py", "test_2.py"]), "{python} {options}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn a_changed_continuation_line_counts_as_its_statement() {
    let source = "def f():\n    return [\n        1,\n    ]\n";
    let repo = project(&[("m.py", source), ("test_m.py", "import m\ndef test_a(): pass")]);
    repo.write("m.py", source.replace('1', "2"));
    assert_eq!(lines(&repo.checked(), "m.py"), (vec![2], vec![]));
}

#[test]
#[ignore = "needs pytest"]
fn a_changed_test_keeps_its_assertion_messages() {
    for python in PYTHONS {
        let repo = Repo::new(&[]).using(python);
        let tests = "def test_a():\n    pass\ndef test_b():\n    n = 1\n    assert n == 2\n";
        repo.write("test_m.py", tests);
        let report = repo.checked();
        assert_eq!(super::failures(&report), ["test_m.py test_b: assert 1 == 2"], "{python}");
        assert_eq!(lines(&report, "test_m.py").1, [1, 2, 3], "{python}");
    }
}

#[test]
#[ignore = "needs pytest"]
fn lines_count_in_child_processes_even_if_they_are_killed() {
    let test = "import multiprocessing, subprocess, sys, m\n\
                def test_script(): subprocess.run([sys.executable, 'script.py'])\n\
                def test_fork():\n    \
                with multiprocessing.get_context('fork').Pool(1) as pool: pool.apply(m.f)";
    for python in PYTHONS {
        let repo = Repo::new(&[("test_m.py", test)]).using(python);
        repo.write("m.py", "def f():\n    return 1\n");
        repo.write("script.py", "import os\nos.kill(os.getpid(), 9)\nprint('unreached')\n");
        let report = repo.checked();
        report.expect("m.py", "verified", RAN);
        assert_eq!(lines(&report, "script.py"), (vec![1, 2, 3], vec![1, 2]), "{python}");
    }
}

#[test]
#[ignore = "needs pytest and pytest-cov"]
fn what_could_not_be_watched_has_no_line_evidence() {
    let test = "import runpy\ndef test_a(): runpy.run_path('script.py')";
    let repo = project(&[("pytest.ini", "[pytest]\naddopts = --cov\n"), ("test_m.py", test)]);
    repo.write("script.py", "X = 1\n");
    let report = repo.checked();
    assert_eq!((report.code, &report.file("script.py")["lines"]), (0, &Value::Null));
}

#[test]
#[ignore = "needs pytest"]
fn a_module_that_its_package_never_loads_is_unverified() {
    let repo = project(&[
        ("pkg/__init__.py", "def on_demand():\n    from . import rare\n"),
        ("pkg/rare.py", ""),
        ("test_pkg.py", "import pkg\ndef test_a(): pass"),
    ]);
    repo.write("pkg/rare.py", "raise ImportError\n");
    repo.checked().expect("pkg/rare.py", "unverified", "not-loaded");
    assert_eq!(repo.report(&["--run-checks", "--fail-on", "partial"]).code, 1);
}

#[test]
#[ignore = "needs pytest"]
fn a_function_that_no_test_calls_is_not_verified_in_a_nested_project() {
    let repo = project(&[
        ("api/pyproject.toml", "[tool.pytest.ini_options]\n"),
        ("api/m.py", ""),
        ("api/tests/test_m.py", "import m\ndef test_a(): pass"),
    ]);
    repo.write("api/m.py", "def uncalled():\n    return 1 / 0\n");
    let report = repo.checked();
    report.expect("api/m.py", "partially-verified", "changed-lines-not-run");
    assert_eq!(lines(&report, "api/m.py"), (vec![1, 2], vec![1]));
    assert_eq!(repo.report(&["--run-checks", "--fail-under", "51"]).code, 1);
}
