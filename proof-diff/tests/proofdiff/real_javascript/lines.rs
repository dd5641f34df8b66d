//! Which changed lines are said to have run.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{ALL, JEST, MOCHA, NODE, NODE_20, Runner, VITEST};
use crate::repo::{Repo, Report, strings, text};

const PLAIN: &str = "// Says which.
function f(x) {
  if (x === 1) {
    return `one
`
  }
  /* It is not
     one. */
  if (x === 2) {
    return /[/'`]/.source
  }
  throw new Error('neither')
}";
const TYPED: &str = "interface Given {
  x: number
}
export function f(x: Given['x']): string {
  if (x === 1) {
    return 'one'
  }
  throw new Error('not one')
}
";
const CALL: &str = "it('calls', () => { f(1) })";

fn changed<'a>(report: &'a Report, path: &str) -> &'a [Value] {
    let lines = report.file(path)["lines"]["changed"].as_array();
    lines.unwrap_or_else(|| panic!("no lines for {path}: {:#}", report.json["checks"]))
}

fn numbers(report: &Report, path: &str, ran: bool) -> Vec<u64> {
    let lines = changed(report, path).iter().filter(|it| it["ran"] == ran);
    lines.map(|it| it["number"].as_u64().unwrap()).collect()
}

/// A new `m.js`, in which one test file takes the first branch and another the second.
fn two_branches(runner: Runner) -> Repo {
    let repo = runner.project(&[
        ("test/one.test.js", &runner.test("../m.js", CALL)),
        ("test/two.test.js", &runner.test("../m.js", &CALL.replace('1', "2"))),
    ]);
    repo.write("m.js", runner.module(PLAIN));
    repo
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn each_line_is_given_with_the_test_files_that_ran_it() {
    let others = [
        MOCHA.with("mocha --parallel --jobs 2"),
        JEST.with("jest --maxWorkers 2 --no-cache"),
        JEST.with("NODE_OPTIONS=--no-warnings jest"),
        VITEST.with("vitest --pool threads --no-isolate --maxWorkers 1"),
    ];
    for runner in ALL.into_iter().chain(others) {
        let repo = two_branches(runner);
        repo.write("alone.js", "console.log(1)\n");
        let report = repo.checked();
        let tests = |number: u64| {
            let line = changed(&report, "m.js").iter().find(|it| it["number"] == number);
            line.map(|it| strings(&it["tests"]).join(" "))
        };
        let (one, two) = ("test/one.test.js", "test/two.test.js");
        let want = [None, Some(format!("{one} {two}")), Some(one.into()), None, Some(two.into())];
        assert_eq!([1, 3, 4, 8, 10].map(tests), want, "{runner:?}");
        assert_eq!(numbers(&report, "m.js", false), [12], "{runner:?}");
        assert_eq!(report.file("m.js")["status"], "partially-verified", "{runner:?}");
        assert_eq!(numbers(&report, "alone.js", false), [1], "{runner:?}");
    }
}

#[test]
#[ignore = "needs the JavaScript runners and c8"]
fn the_projects_own_coverage_is_unchanged_and_agrees() {
    for runner in [
        MOCHA.with("c8 -r lcovonly mocha"),
        NODE.with("c8 -r lcovonly node --test"),
        JEST.with("jest --coverage"),
        JEST.with("jest --coverage --coverageProvider v8"),
    ] {
        let repo = two_branches(runner);
        let hits = || -> BTreeSet<String> {
            let lcov = repo.read("coverage/lcov.info");
            std::fs::remove_dir_all(repo.root.join("coverage")).unwrap();
            lcov.lines().filter(|it| it.starts_with("DA:")).map(Into::into).collect()
        };
        assert!(repo.command("npm").arg("test").output().unwrap().status.success());
        let alone = hits();
        let report = repo.checked();
        assert_eq!(hits(), alone, "{runner:?}");
        assert!(alone.contains("DA:12,0") && alone.contains("DA:10,1"), "{runner:?}: {alone:?}");
        assert_eq!(numbers(&report, "m.js", false), [12], "{runner:?}");
    }
}

#[test]
#[ignore = "needs the JavaScript runners and tsx"]
fn typescript_is_given_in_its_own_lines() {
    let babel =
        (".babelrc", r#"{"presets": ["@babel/preset-typescript"], "plugins": ["./esm.js"]}"#);
    // As much of the CommonJS transform as this source needs.
    let plugin = "module.exports = ({ template }) => ({ visitor: { ExportNamedDeclaration(it) { \
        it.replaceWithMultiple([it.node.declaration, template.ast('exports.f = f')]) } } })";
    for runner in [
        NODE,
        NODE_20.with("node --import tsx --test test/a.test.js"),
        MOCHA.with("mocha --node-option import=tsx"),
        JEST,
        VITEST,
    ] {
        let test = runner.test("../m.ts", CALL);
        let repo = runner.project(&[babel, ("esm.js", plugin), ("test/a.test.js", &test)]);
        repo.write("m.ts", TYPED);
        let report = repo.checked();
        let lines = [true, false].map(|ran| numbers(&report, "m.ts", ran));
        assert_eq!(lines, [vec![4, 5, 6], vec![8]], "{runner:?}");
    }
}

#[test]
#[ignore = "needs mocha and esbuild"]
fn a_build_gives_lines_only_through_a_current_source_map() {
    let repo = MOCHA.project(&[("test/a.js", &MOCHA.test("../dist/all.js", CALL))]);
    let build = |flag: &str| {
        let flags = ["src/m.ts", "--format=cjs", "--outfile=dist/all.js", flag];
        let mut command =
            repo.command(repo.root.join("node_modules/.bin/esbuild").to_str().unwrap());
        assert!(command.args(flags).output().unwrap().status.success());
    };
    repo.write("src/m.ts", TYPED);
    build("--sourcemap");
    assert_eq!(numbers(&repo.checked(), "src/m.ts", false), [8]);

    repo.write("src/m.ts", TYPED.replace("=== 1", "=== 2"));
    assert_eq!(repo.checked().file("src/m.ts")["lines"], Value::Null, "the build is stale");
    build("--minify");
    assert_eq!(repo.checked().file("src/m.ts")["lines"], Value::Null, "the build has no map");
}

#[test]
#[ignore = "needs Jest"]
fn a_transform_without_a_source_map_gives_no_lines() {
    let repo = two_branches(JEST);
    repo.write("jest.config.js", "exports.transform = { 'm.js$': './squeeze.js' }");
    repo.write("squeeze.js", r"exports.process = (code) => ({ code: code.replace(/^ +/gm, '') })");
    let report = repo.checked();
    assert_eq!((report.code, &report.file("m.js")["lines"]), (0, &Value::Null));
    assert_ne!(text(&report.file("m.js")["status"]), "verified");
}

#[test]
#[ignore = "needs mocha"]
fn lines_count_in_a_child_process_and_not_for_their_indentation() {
    let test = "it('a', function () { this.timeout(0); require('child_process').execSync('node cli.js') })";
    let repo = MOCHA.project(&[("test/a.js", test)]);
    repo.write("cli.js", "if (process.argv[2])\n  throw new Error()\nconsole.log(1)\n");
    let report = repo.checked();
    assert_eq!([true, false].map(|ran| numbers(&report, "cli.js", ran)), [vec![1, 3], vec![2]]);
    assert_eq!(strings(&changed(&report, "cli.js")[0]["tests"]), ["test/a.js"]);
}

#[test]
#[ignore = "needs the JavaScript runners"]
fn jest_is_measured_without_the_debugger_which_would_slow_it_down() {
    let spy = "const { prototype } = require('inspector').Session, { post } = prototype
prototype.post = function (method, ...rest) {
  require('fs').appendFileSync(process.env.HOME + '/asked', method + '\\n')
  return post.call(this, method, ...rest)
}";
    let repo = two_branches(JEST.with("node -r ../spy.js node_modules/jest/bin/jest.js -i"));
    repo.write("../spy.js", spy);
    assert_eq!(numbers(&repo.checked(), "m.js", false), [12]);
    let asked = repo.read("../asked");
    assert!(asked.contains("takePreciseCoverage") && !asked.contains("Debugger"), "{asked}");
}
