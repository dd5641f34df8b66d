//! node:test, Jest and Vitest themselves.

use crate::real_python::{PASSED, expect_each_outcome};
use crate::repo::{Repo, strings};

const NODE: &str = "const { test, describe, after: afterAll } = require('node:test');";
const VITEST: &str = "import { test, describe, afterAll } from 'vitest';";
const TEST: &str = "test('a', () => {})";
const KINDS: [(&str, &str); 6] = [
    ("passing", "describe('d', () => { test('a', () => {}); test.skip('b', () => {}) })"),
    ("failing", "test('a', () => {}); test('b', () => { throw new Error('no') })"),
    ("crashing", "throw new Error('no')"),
    (
        "cleanup",
        "describe('d', () => { afterAll(() => { throw new Error('no') }); test('a', () => {}) })",
    ),
    ("skipped", "test.skip('a', () => {}); test.todo('b')"),
    ("empty", ""),
];

/// A changed `NAME.js` for each test, in a directory whose name is a trap for globs and patterns.
fn pairs(node: &str, script: &str, prelude: &str, tests: &[(&str, &str)]) -> Repo {
    let package = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    let repo = Repo::new(&[("package.json", &package)]).using(node);
    // Node itself takes a test whose path starts with a dash for an option.
    let dash = if prelude == NODE { "" } else { "-" };
    for (name, test) in tests {
        let import = if prelude == VITEST {
            format!("import '../{name}.js'")
        } else {
            format!("require('../{name}.js')")
        };
        repo.write(
            &format!("{dash}é [id] (x)/{name}.test.js"),
            format!("{prelude}{import};\n{test}\n"),
        );
    }
    repo.commit();
    tests.iter().for_each(|(name, _)| repo.write(&format!("{name}.js"), ""));
    repo
}

#[test]
#[ignore = "needs Node"]
fn node_is_observed_file_by_file() {
    for node in ["node20", "node22"] {
        expect_each_outcome(&pairs(node, "node --test", NODE, &KINDS).checked(), "js");
    }
}

#[test]
#[ignore = "needs Jest"]
fn jest_is_observed_file_by_file() {
    expect_each_outcome(&pairs("node22", "jest --bail --coverage", "", &KINDS).checked(), "js");
}

#[test]
#[ignore = "needs Vitest"]
fn vitest_is_observed_file_by_file() {
    expect_each_outcome(&pairs("node22", "vitest run --silent", VITEST, &KINDS).checked(), "js");
}

#[test]
#[ignore = "needs Node, Jest and Vitest"]
fn an_unrelated_failure_does_not_fail_the_change() {
    for (node, script, prelude) in [
        ("node22", "node --test", NODE),
        ("node20", "node --test *.test.js */*.test.js", NODE),
        ("node22", "jest", ""),
        ("node22", "vitest", VITEST),
    ] {
        let repo = pairs(node, script, prelude, &KINDS[..1]);
        repo.write("o.test.js", format!("{prelude}{}", KINDS[1].1));
        repo.write("__tests__/helper.js", "require('../passing.js')");
        repo.git(&["add", "o.test.js", "__tests__"]);
        repo.git(&["commit", "-qm", "Another test"]);
        let report = repo.checked();
        report.expect("passing.js", "verified", PASSED);
        assert_eq!(strings(&report.check("js:test:test")["failingFiles"]), ["o.test.js"]);
    }
}

#[test]
#[ignore = "needs Vitest"]
fn an_error_outside_of_any_test_is_not_excused_by_a_neighbour() {
    let stray = "test('a', async () => { Promise.reject(new Error('no')); await new Promise(r => setTimeout(r, 20)) })";
    let report = pairs("node22", "vitest", VITEST, &[("stray", stray), KINDS[1]]).checked();
    report.expect("stray.js", "verification-failed", "failure-unattributed");
}

#[test]
#[ignore = "needs Node"]
fn a_test_that_a_helper_defines_belongs_to_the_file_that_ran() {
    for (node, reason) in [("node22", "target-failed"), ("node20", "failure-unattributed")] {
        let repo = pairs(node, "node --test", NODE, &[("m", "require('../shared.js')")]);
        repo.write("shared.js", format!("{NODE}{}", KINDS[1].1));
        repo.checked().expect("m.js", "verification-failed", reason);
    }
}

#[test]
#[ignore = "needs Node and tsx"]
fn typescript_runs_where_node_can_run_it() {
    for (node, script, status, reason) in [
        ("node22", "node --test", "verified", PASSED),
        ("node20", "node --import tsx --test *.test.ts", "verified", PASSED),
        ("node20", "node --test", "partially-verified", "target-not-invoked"),
    ] {
        let repo = pairs(node, script, "", &[]);
        repo.write("m.ts", "export const n: number = 1");
        repo.write("m.test.ts", format!("import test from 'node:test'; import './m.ts'; {TEST}"));
        repo.checked().expect("m.ts", status, reason);
    }
}

#[test]
#[ignore = "needs Node"]
fn a_compiled_test_cannot_verify_its_source() {
    let repo = pairs("node22", "node --test dist/*.test.js", "", &[]);
    repo.write(".gitignore", "dist\n");
    repo.write("src/m.ts", "");
    repo.write("src/m.test.ts", "import './m'");
    repo.write("dist/m.test.js", format!("{NODE}{TEST}"));
    let report = repo.checked();
    assert_eq!(report.check("js:test:test:targeted")["targetObservations"][0]["outcome"], "passed");
    report.expect("src/m.ts", "partially-verified", PASSED);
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
    repo.using("node22").touch(&["web/m.ts"]).checked().expect("web/m.ts", "verified", PASSED);
}

#[test]
#[ignore = "needs Jest and Vitest"]
fn a_test_that_is_meant_to_fail_verifies_nothing() {
    for (script, prelude, modifier) in [("jest", "", "failing"), ("vitest", VITEST, "fails")] {
        let test = format!("test.{modifier}('a', () => {{ throw new Error('no') }})");
        let report = pairs("node22", script, prelude, &[("m", &test)]).checked();
        report.expect("m.js", "partially-verified", "all-skipped");
    }
}
