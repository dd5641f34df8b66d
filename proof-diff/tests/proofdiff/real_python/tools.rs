//! mypy and Ruff check what the project has them check.

use super::project;
use crate::repo::{Repo, strings};

#[test]
#[ignore = "needs mypy"]
fn mypy_keeps_to_the_files_of_its_configuration() {
    let config = ("pyproject.toml", "[tool.mypy]\nfiles = ['lib']\nstrict = true\n");
    let repo = project(&[config, ("lib/m.py", ""), ("untyped.py", "def f(): pass\n")]);
    let status = || {
        let report = repo.report(&["--run-checks", "--check", "typecheck"]);
        (report.check("python:typecheck:mypy")["status"] == "passed", report.code)
    };
    repo.write("lib/m.py", "n: int = 1\n");
    assert_eq!(status(), (true, 0));
    repo.write("lib/m.py", "n: int = ''\n");
    assert_eq!(status(), (false, 1));
}

#[test]
#[ignore = "needs Ruff"]
fn ruff_edits_nothing_whatever_its_configuration_says() {
    for setting in ["fix", "fix-only"] {
        let config = format!("{setting} = true\nlint.select = ['F401']\n");
        let repo = project(&[("ruff.toml", &config)]);
        repo.write("m.py", "import os\n");
        assert_eq!(repo.report(&["--run-checks", "--check", "lint"]).code, 1, "{setting}");
        assert_eq!(repo.read("m.py"), "import os\n");
    }
}

#[test]
#[ignore = "needs mypy and Ruff"]
fn an_old_finding_stays_old_when_the_code_around_it_changes() {
    let config = "[tool.mypy]\npretty = true\n[tool.ruff]\nlint.select = ['F821']\n";
    let repo = project(&[("pyproject.toml", config), ("m.py", "a = missing\nb = absent\n")]);
    let code = |kind| repo.report(&["--run-checks", "--check", kind]).code;
    repo.write("m.py", "renamed = missing\nb = 1\n");
    assert_eq!([code("lint"), code("typecheck")], [0, 0]);
    repo.write("m.py", "a = missing\nb = another\n");
    assert_eq!([code("lint"), code("typecheck")], [1, 1]);
}

#[test]
fn the_arguments_are_the_projects_own() {
    let (mypy, ruff) = ("python:typecheck:mypy", "python:lint:ruff");
    let workflow = ".github/workflows/ci.yml";
    for (id, file, expected) in [
        (mypy, ("mypy.ini", "[mypy]\npackages =\n  lib\n"), ""),
        (mypy, ("mypy.ini", "[mypy]\n[mypy-x]\nfiles = lib\n"), "."),
        (mypy, ("src/m.py", ""), "src"),
        (mypy, ("tox.ini", "deps =\n  mypy >= 1\ncommands =\n  mypy {posargs:lib}\n"), "lib"),
        (mypy, ("Makefile", "types:\n\t@python -m mypy --strict -p lib\n"), "--strict -p lib"),
        (mypy, ("Makefile", "types:\n\tmypy $(FLAGS) lib\n"), "."),
        (mypy, (workflow, "  - run: uv run mypy --install-types --non-interactive lib\n"), "lib"),
        (ruff, ("Makefile", "lint:\n\truff check lib --fix\n"), "check lib"),
    ] {
        let config = ("pyproject.toml", "[tool.mypy]\n[tool.ruff]\n");
        let report = Repo::new(&[config, ("lib/m.py", ""), file]).touch(&["lib/m.py"]).report(&[]);
        let args = strings(&report.check(id)["args"]);
        let added = |it: &str| it.starts_with("--no-pretty") || it.starts_with("--output-format");
        let own: Vec<_> = args.into_iter().skip(2).take_while(|it| !added(it)).collect();
        assert_eq!(own.join(" "), expected, "{file:?}");
    }
}
