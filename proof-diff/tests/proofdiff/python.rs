use crate::repo::{NONE, Repo, from_windows, strings};

#[test]
fn a_submodule_is_imported_through_its_package() {
    let repo = Repo::new(&[
        ("pkg/__init__.py", ""),
        ("pkg/m.py", ""),
        ("pkg/other.py", ""),
        ("tests/test_m.py", "from pkg import m\n"),
        ("tests/test_other.py", "from pkg import other\n"),
    ]);
    assert_eq!(repo.related("pkg/m.py"), ["tests/test_m.py"]);
}

#[test]
fn importing_a_module_runs_its_parent_packages() {
    let files =
        [("pkg/__init__.py", ""), ("pkg/deep/m.py", ""), ("test_m.py", "import pkg.deep.m\n")];
    let report = Repo::new(&files).touch(&["pkg/__init__.py"]).report(&[]);
    let chain = report.chain("pkg/__init__.py", "test_m.py");
    assert_eq!(chain, ["import pkg/deep/m.py", "parent-package pkg/__init__.py"]);
}

#[test]
fn other_roots_are_found() {
    let repo = Repo::new(&[
        ("backend/app/m.py", ""),
        ("backend/tests/test_near.py", "import app.m\n"),
        ("tests/test_far.py", "from app import m\n"),
    ]);
    assert_eq!(
        repo.related("backend/app/m.py"),
        ["backend/tests/test_near.py", "tests/test_far.py"]
    );
}

#[test]
fn an_import_in_doubt_makes_no_edge() {
    let repo = Repo::new(&[
        ("one/app/m.py", ""),
        ("two/app/m.py", ""),
        ("scripts/utils.py", ""),
        ("tools/json/__init__.py", ""),
        ("pkg/__init__.py", ""),
        ("pkg/yaml.py", ""),
        ("pkg/test_own.py", "import yaml\n"),
        ("tests/test_a.py", "import app.m, utils, json\nfrom .... import m\n"),
    ]);
    for path in ["one/app/m.py", "scripts/utils.py", "tools/json/__init__.py", "pkg/yaml.py"] {
        assert_eq!(repo.related(path), NONE, "{path}");
    }
}

#[test]
fn fixtures_link_the_tests_beneath_them() {
    let repo = Repo::new(&[
        ("m.py", ""),
        ("plugin.py", "import m\n"),
        ("tests/a/conftest.py", "pytest_plugins = ['plugin']\n"),
        ("tests/a/deep/test_a.py", ""),
        ("tests/b/test_b.py", ""),
    ]);
    let report = repo.touch(&["m.py"]).report(&[]);
    let chain = report.chain("m.py", "tests/a/deep/test_a.py");
    assert_eq!(chain, ["fixture tests/a/conftest.py", "fixture plugin.py", "import m.py"]);
    assert_eq!(report.targets(), ["tests/a/deep/test_a.py"]);
}

#[test]
fn a_rename_keeps_the_importers_that_it_broke() {
    let repo = Repo::new(&[("m.py", "def f(): pass\n"), ("test_m.py", "import m\n")]);
    repo.git(&["mv", "m.py", "n.py"]);
    let report = repo.report(&[]);
    assert_eq!(strings(&report.file("n.py")["relatedTests"]), ["test_m.py"]);
    assert_eq!(report.file("n.py")["reasons"][0], "Its old path is still imported by test_m.py.");
}

#[test]
fn a_move_that_keeps_the_name_breaks_nobody() {
    let repo = Repo::new(&[("app/m.py", "def f(): pass\n"), ("test_m.py", "import app.m\n")]);
    std::fs::create_dir(repo.root.join("src")).unwrap();
    repo.git(&["mv", "app", "src"]);
    assert_eq!(repo.report(&[]).chain("src/app/m.py", "test_m.py"), ["import src/app/m.py"]);
}

#[test]
fn each_way_of_importing_has_its_link() {
    let repo = Repo::new(&[
        ("src/p/__init__.py", ""),
        ("src/p/m.py", ""),
        ("src/p/sub/a.py", "def f():\n    from ..m import x\n"),
        ("test_a.py", "import importlib\nimportlib.import_module('p.sub.a')\n"),
        ("test_b.py", "if typing.TYPE_CHECKING:\n    import p.m\n"),
        ("test_c.py", "# import p.m\n'import p.m'\n"),
    ]);
    let report = repo.touch(&["src/p/m.py"]).report(&[]);
    assert_eq!(report.targets(), ["test_a.py", "test_b.py"]);
    assert_eq!(
        report.chain("src/p/m.py", "test_a.py"),
        ["dynamic-import src/p/sub/a.py", "import src/p/m.py"]
    );
    assert_eq!(report.chain("src/p/m.py", "test_b.py"), ["type-import src/p/m.py"]);
}

#[test]
fn every_form_of_pytest_configuration_is_read() {
    let ini = "# A comment\ntestpaths =\n    \"mes tésts\"\n    more\npython_files = check_*.py\npythonpath = lib\n";
    let toml = "testpaths = ['mes tésts']\npython_files = ['check_*.py']\npythonpath = ['lib']\n";
    for (name, section, options) in [
        ("pytest.ini", "[pytest]", ini),
        ("pytest.ini", "[pytest]", &ini.replace('\n', "\r")),
        ("tox.ini", "[tox]\nenvlist = a,\n  b\n[pytest]", ini),
        ("setup.cfg", "[tool:pytest]", ini),
        ("pytest.toml", "[pytest]", toml),
        ("pyproject.toml", "[tool.pytest]", toml),
        ("pyproject.toml", "[tool.pytest.ini_options]", toml),
    ] {
        let repo = Repo::new(&[
            (name, &from_windows(&format!("{section}\n{options}"))),
            ("lib/m.py", ""),
            ("mes tésts/check_m.py", &from_windows("import m\n")),
            ("mes tésts/test_unnamed.py", "import m\n"),
            ("mes tésts/build/check_built.py", "import m\n"),
            ("examples/check_x.py", "import m\n"),
        ]);
        assert_eq!(
            repo.touch(&["lib/m.py"]).report(&[]).targets(),
            ["mes tésts/check_m.py"],
            "{name}"
        );
    }
}

#[test]
fn a_broken_configuration_is_named() {
    let repo = Repo::new(&[("pyproject.toml", "[tool"), ("m.py", "")]);
    assert!(repo.touch(&["m.py"]).report(&[]).notes().starts_with("pyproject.toml was not used"));
}

#[test]
fn unittest_is_chosen_only_when_nothing_needs_pytest() {
    let case = "import unittest\nclass TestA(unittest.TestCase):\n    def test_a(self): pass\n";
    for (test, want) in [
        ("from unittest import mock\ndef test_a(): pass\n", "python:test:pytest"),
        ("import unittest\nclass TestA:\n    pass\n", "python:test:pytest"),
        (case, "python:test:unittest"),
    ] {
        assert_eq!(Repo::new(&[("test_a.py", test)]).report(&[]).check_ids(), [want]);
    }
}

#[test]
fn a_project_that_the_suite_leaves_out_runs_only_for_its_own_changes() {
    let repo = Repo::new(&[
        ("pytest.ini", "[pytest]\ntestpaths = tests\n"),
        ("m.py", ""),
        ("tests/test_m.py", "import m\n"),
        ("demo/pyproject.toml", "[tool.pytest]\n"),
        ("demo/app.py", "import m\n"),
        ("demo/tests/test_app.py", "import app\n"),
    ]);
    assert_eq!(repo.touch(&["m.py"]).report(&[]).targets(), ["tests/test_m.py"]);
    let report = repo.touch(&["demo/app.py"]).report(&[]);
    assert_eq!(report.check("python:test:pytest:targeted@demo")["directory"], "demo");
}

#[test]
fn many_tests_of_one_file_starve_no_other() {
    let repo = Repo::new(&[("m.py", ""), ("z.py", ""), ("test_z.py", "import z\n")]);
    (0..100).for_each(|n| repo.write(&format!("test_m{n}.py"), "import m\n"));
    repo.commit();
    let report = repo.touch(&["m.py", "z.py"]).report(&[]);
    assert_eq!(report.targets().len(), 101);
    assert_eq!(
        strings(&report.check("python:test:pytest:targeted:2")["targetFiles"]),
        ["test_z.py"]
    );
}

#[test]
fn helpers_carry_edges_and_are_not_related_tests() {
    let repo = Repo::new(&[
        ("m.py", ""),
        ("tests/conftest.py", "import factories\n"),
        ("tests/factories.py", "import m\n"),
        ("tests/apps/demo.py", "import m\n"),
        ("tests/test_a.py", ""),
    ]);
    assert_eq!(repo.related("m.py"), ["tests/test_a.py"]);
    assert_eq!(repo.related("tests/conftest.py"), ["tests/test_a.py"]);
}

#[test]
fn a_syrupy_snapshot_belongs_to_its_test() {
    let snapshot = "t/__snapshots__/test_a.ambr";
    let repo = Repo::new(&[("t/test_a.py", ""), ("t/test_b.py", ""), (snapshot, "")]);
    repo.write("t/__snapshots__/test_a/page.json", "");
    assert_eq!(repo.related(snapshot), ["t/test_a.py"]);
    assert_eq!(repo.related("t/__snapshots__/test_a/page.json"), ["t/test_a.py"]);
}
