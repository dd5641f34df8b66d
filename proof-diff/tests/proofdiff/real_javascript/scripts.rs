//! Which scripts are run, by what, and which files their runners take.

use serde_json::{Value, json};

use super::{MOCHA, NODE, NODE_20, VITEST, failures};
use crate::repo::{Repo, strings, text};

fn with_scripts(scripts: Value, files: &[(&str, &str)]) -> Repo {
    let package = json!({"scripts": scripts}).to_string();
    let repo = Repo::new(&[&[("package.json", package.as_str()), ("m.js", "")], files].concat());
    repo.touch(&["m.js"]);
    repo
}

#[test]
fn mocha_takes_the_files_that_its_arguments_and_configuration_name() {
    let tests = ["spec/c.test.ts", "test/a.js", "test/deep/b.js"];
    for (script, config, want) in [
        ("mocha", ("x", ""), &tests[1..2]),
        ("nyc mocha --recursive test/", ("x", ""), &tests[1..]),
        ("mocha 'test/**/*.js' --ignore test/a.js", ("x", ""), &tests[2..]),
        ("mocha --extension ts spec", ("x", ""), &tests[..1]),
        ("mocha", (".mocharc.yml", "recursive: true"), &tests[1..]),
        ("mocha test", (".mocharc.json", r#"{"spec": "spec/*.@(js|ts)"}"#), &tests[..2]),
        (
            "mocha --config m.cjs",
            ("m.cjs", "module.exports = { spec: ['test/deep'] }"),
            &tests[2..],
        ),
    ] {
        let files = [
            (tests[0], "import '../m.js'"),
            (tests[1], "require('../m')"),
            (tests[2], "require('../../m')"),
            config,
        ];
        let repo = with_scripts(json!({"test": script}), &files);
        assert_eq!(repo.report(&[]).targets(), want, "{script}");
    }
}

#[test]
fn a_script_that_another_runs_is_left_out_unless_it_is_named() {
    let scripts = json!({
        "test": "npm run lint && npm run test:unit", "test:unit": "jest", "test:ci": "jest --ci",
        "lint": "eslint .", "typecheck": "tsc",
    });
    let repo = with_scripts(scripts, &[]);
    repo.stand_in("npm", "");
    let ids = |args: &[&str]| repo.report(&[args, &["--run-checks"]].concat()).check_ids();
    assert_eq!(ids(&[]), ["js:test:test", "js:typecheck:typecheck"]);
    assert_eq!(ids(&["--check", "test"]), ["js:test:test", "js:typecheck:typecheck"]);
    for (name, id) in [("lint", "js:lint:lint"), ("js:test:test:ci", "js:test:test:ci")] {
        assert!(ids(&["--check", "test", "--check", name]).contains(&id.into()), "{name}");
    }
}

#[test]
fn a_script_that_rewrites_files_is_not_run() {
    let scripts = json!({"test": "npm run lint && mocha spec", "lint": "eslint --fix ."});
    let report = with_scripts(scripts, &[]).report(&[]);
    assert_eq!(report.check_ids(), ["js:test:test"]);
    assert_eq!(report.check("js:test:test")["label"], "mocha spec");
    assert!(report.notes().contains("The script lint would rewrite files"), "{}", report.notes());
}

#[test]
fn the_lock_file_chooses_the_package_manager_if_that_is_installed() {
    let repo = with_scripts(json!({"test": "jest"}), &[("yarn.lock", "")]).without_tools();
    assert_eq!(repo.report(&[]).check("js:test:test")["command"], "npm");
    repo.stand_in("yarn", "");
    assert_eq!(repo.report(&[]).check("js:test:test")["command"], "yarn");
}

#[test]
#[ignore = "needs mocha"]
fn related_mocha_tests_run_alone_with_the_suites_setup() {
    let repo = MOCHA.with("mocha test/").project(&[
        ("m.js", "exports.n = 1"),
        ("test/_setup.js", "before(() => { global.want = 1 })"),
        ("test/m.js", "it('n', () => require('assert').equal(require('../m').n, want))"),
        ("test/other.js", "throw new Error('unrelated')"),
    ]);
    for (value, code) in [("2 - 1", 0), ("2", 1)] {
        repo.write("m.js", format!("exports.n = {value}"));
        let report = repo.report(&["--run-checks", "--check", "targeted"]);
        let batch = report.check("js:test:test:targeted");
        assert_eq!((report.code, &batch["exitCode"]), (code, &json!(code)), "{batch:#}");
    }
}

#[test]
#[ignore = "needs pnpm and Vitest"]
fn a_pnpm_pattern_is_followed_to_its_runner() {
    let scripts =
        json!({"test": "pnpm run \"/^test:.*/\"", "test:spec": "vitest run", "test:other": "true"});
    let repo = with_scripts(scripts, &[("pnpm-lock.yaml", "")]).using("node22");
    VITEST.write_pair(&repo, "m", "1");
    repo.commit();
    VITEST.write_pair(&repo, "m", "2");
    let report = repo.checked();
    assert_eq!(report.check("js:test:test")["command"], "pnpm");
    assert_eq!(failures(&report), ["test/m.test.js: is one"]);
    let report = repo.report(&["--run-checks", "--check", "targeted"]);
    let batch = report.check("js:test:test:targeted:vitest");
    assert_eq!(strings(&batch["failingFiles"]), ["test/m.test.js"]);
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm_leaves_the_installed_packages_alone() {
    let package = r#"{"scripts": {"test": "node --test"}, "dependencies": {"dep": "file:dep"}}"#;
    let repo = Repo::new(&[
        ("package.json", package),
        ("pnpm-workspace.yaml", "updateNotifier: false\noffline: true\n"),
        ("dep/package.json", r#"{"name": "dep", "version": "1.0.0"}"#),
        ("dep/index.js", "exports.f = () => 1"),
        ("a.test.js", &NODE.test("dep", "it('a', () => assert.equal(f(), 1))")),
    ])
    .using("node22");
    let modules = repo.root.join("node_modules");
    let pnpm = modules.join(".bin/pnpm").canonicalize().unwrap();
    std::fs::remove_file(&modules).unwrap();
    repo.stand_in("pnpm", &format!("exec '{}' \"$@\"", pnpm.display()));
    let installed = repo.command("pnpm").arg("install").output().unwrap();
    assert!(installed.status.success(), "{installed:?}");
    repo.commit();
    // Were it asked to, pnpm would now install again, and remove the package.
    repo.write("package.json", package.replace("dependencies", "formerly"));
    let report = repo.checked();
    assert_eq!((report.code, text(&report.check("js:test:test")["command"])), (0, "pnpm"));
    assert!(modules.join("dep/index.js").exists());
}

#[test]
#[ignore = "needs Node and tsx"]
fn related_typescript_runs_where_node_can_run_it() {
    for (runner, want) in [
        (NODE, "passed"),
        (NODE_20.with("node --import tsx --test *.test.ts"), "passed"),
        (NODE_20, "not-run"),
    ] {
        let test = "import test from 'node:test'; import './m.ts'; test('a', () => {})";
        let repo = runner.project(&[("m.test.ts", test)]);
        repo.write("m.ts", "export const n: number = 1");
        let report = repo.report(&["--run-checks", "--check", "targeted"]);
        assert_eq!(report.check("js:test:test:targeted")["status"], want, "{runner:?}");
    }
}

#[test]
#[ignore = "needs Node"]
fn a_compiled_test_cannot_verify_its_source() {
    let repo =
        NODE.with("node --test dist/*.test.js").project(&[("src/m.test.ts", "import './m'")]);
    repo.write("src/m.ts", "export const n = 1");
    repo.write("dist/m.test.js", format!("{} it('a', () => {{}})", NODE.prelude));
    let report = repo.checked();
    assert_eq!(report.check("js:test:test:targeted")["targetObservations"][0]["outcome"], "passed");
    assert_ne!(report.file("src/m.ts")["status"], "verified");
}

#[test]
#[ignore = "needs Vitest"]
fn a_package_is_tested_under_its_own_configuration() {
    let repo = Repo::new(&[
        ("web/package.json", r#"{"scripts": {"test:unit": "MODE_OF_TEST=x vitest"}}"#),
        ("web/vitest.config.mjs", "export default { test: { globals: true } }"),
        ("web/m.ts", ""),
        (
            "web/m.test.ts",
            "import './m'; test('a', () => expect(process.env.MODE_OF_TEST).toBe('x'))",
        ),
    ]);
    repo.write("web/m.ts", "export const n = 1");
    repo.using("node22").checked().expect("web/m.ts", "verified", "changed-lines-ran");
}
