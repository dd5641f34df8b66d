//! Runs in a temporary checkout: old failures, and `--probe`.

use super::{RAN, failures, project};
use crate::repo::{Repo, Report, pluck, stderr, stdout, text};

const SOURCES: [(&str, &str); 4] = [
    ("src/pkg/__init__.py", ""),
    ("src/pkg/a.py", "def a():\n    return 1\n"),
    ("tests/test_a.py", "from pkg.a import a\ndef test_a(): assert 1 == a()"),
    ("tests/test_old.py", "def test_old(): assert False"),
];
const OLD: &str = "old tests/test_old.py test_old: assert False";

/// What setuptools installs when a folder on the path would expose too much.
const FINDER: &str = "
import importlib.util, sys
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == 'pkg':
            return importlib.util.spec_from_file_location(name, 'ROOT/src/pkg/__init__.py')
sys.meta_path.append(Finder)
";

#[derive(Clone, Copy, Debug)]
enum Install {
    Path,
    Finder,
    Copy,
}

/// Gives the project a `.venv` that has pytest, and `pkg` as it is now.
fn install(repo: &Repo, how: Install) {
    let python = |program: &str, args: &[&str]| {
        let output = repo.command(program).args(args).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        stdout(&output).trim().to_owned()
    };
    let packages = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'))"];
    repo.write(".git/info/exclude", ".venv\nbuilt.py\n");
    python("python3", &["-m", "venv", "--without-pip", ".venv"]);
    let root = repo.root.to_str().unwrap();
    let own = python(&format!("{root}/.venv/bin/python"), &packages);
    let write = |name: &str, text: String| repo.write(&format!("{own}/{name}"), text);
    write("pytest.pth", python("python3", &packages));
    match how {
        // As code, since the path has an accent and a `.pth` file is read in the locale's encoding.
        Install::Path => {
            write("editable.py", format!("import sys\nsys.path.append('{root}/src')"));
        }
        Install::Finder => write("editable.py", FINDER.replace("ROOT", root)),
        Install::Copy => {
            write("editable.py", String::new());
            for name in ["pkg/__init__.py", "pkg/a.py"] {
                write(name, repo.read(&format!("src/{name}")));
            }
        }
    }
    write("editable.pth", "import editable\n".into());
}

fn explanation(report: &Report) -> &str {
    text(&report.check("python:test:pytest")["explanation"])
}

#[test]
#[ignore = "needs pytest"]
fn an_editable_install_does_not_make_a_new_failure_old() {
    for how in [Install::Path, Install::Finder] {
        let repo = project(&SOURCES);
        install(&repo, how);
        let status =
            repo.touch(&["src/pkg/a.py"]).git(&["status", "--short", "--ignored", "-uall"]);
        let report = repo.checked();
        report.expect("src/pkg/a.py", "verified", RAN);
        assert_eq!((report.code, failures(&report)), (0, vec![OLD.into()]), "{how:?}");
        let after = repo.git(&["status", "--short", "--ignored", "-uall"]);
        let after: Vec<_> = after.lines().filter(|it| !it.contains(".pytest_cache")).collect();
        assert_eq!(after.join("\n"), status);

        repo.write("src/pkg/a.py", "def a():\n    return 2\n");
        let report = repo.checked();
        assert_eq!(failures(&report), ["tests/test_a.py test_a: assert 1 == 2", OLD], "{how:?}");
        assert_eq!(report.code, 1);
    }
}

#[test]
#[ignore = "needs pytest"]
fn nothing_is_old_if_the_base_loads_the_real_trees_code() {
    let repo = project(&SOURCES);
    repo.write("src/pkg/a.py", "def a():\n    return 2\n");
    install(&repo, Install::Copy);
    let report = repo.checked();
    assert!(explanation(&report).contains("an installed copy of"), "{}", explanation(&report));
    assert_eq!(report.code, 1);

    let repo = project(&[&SOURCES[1..], &[("src/pkg/__init__.py", "import pkg.built")]].concat());
    install(&repo, Install::Finder);
    repo.write("src/pkg/built.py", "");
    let report = repo.touch(&["src/pkg/a.py"]).checked();
    let said = explanation(&report);
    assert!(report.code == 1 && said.contains("loaded src/pkg/built.py from your tree"), "{said}");
}

#[test]
#[ignore = "needs pytest"]
fn an_old_failure_hides_no_other() {
    let subtests = "import unittest, m\nclass T(unittest.TestCase):\n    def test_a(self):\n        \
                    for n in 1, 2:\n            \
                    with self.subTest(n=n): self.assertIn(n, m.GOOD, 'bad')";
    for config in ["pytest.ini", "unused.ini"] {
        let repo = project(&[("m.py", "GOOD = [1]\n"), ("test_m.py", subtests), (config, "")]);
        assert_eq!(repo.touch(&["m.py"]).checked().code, 0, "{config}");
        repo.write("m.py", "GOOD = [2]\n");
        assert_eq!(repo.checked().code, 1, "{config}");
    }

    let stops = [("pytest.ini", "[pytest]\naddopts = -x\n"), ("tests/test_0.py", SOURCES[3].1)];
    let repo = project(&[&SOURCES[..3], &stops].concat());
    install(&repo, Install::Path);
    repo.write("src/pkg/a.py", "def a():\n    return 2\n");
    assert_eq!(repo.checked().code, 1);
}

#[test]
#[ignore = "needs pytest"]
fn the_probe_takes_back_each_change_in_spite_of_an_editable_install() {
    for how in [Install::Path, Install::Finder] {
        let repo = project(&[&SOURCES[..3], &[("src/pkg/b.py", "B = 1\n")]].concat());
        install(&repo, how);
        repo.write("src/pkg/a.py", "def a():\n    return 2\n");
        repo.write("src/pkg/b.py", "B = 2\n");
        repo.write("src/pkg/new.py", "");
        let test = "import pkg.b, pkg.new\nfrom pkg.a import a\ndef test_a(): assert a() == 2";
        repo.write("tests/test_a.py", test);
        let report = repo.report(&["--run-checks", "--probe"]);
        let probe = |name| &report.file(&format!("src/pkg/{name}.py"))["probe"];
        let outcomes = ["a", "b", "new"].map(|name| text(&probe(name)["outcome"]));
        assert_eq!(outcomes, ["noticed", "unnoticed", "noticed"], "{how:?}");
        assert_eq!(pluck(&probe("a")["failures"], "test"), ["test_a"]);
    }
}
