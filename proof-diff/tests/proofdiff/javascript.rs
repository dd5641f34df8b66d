mod components;
mod runner_config;

use crate::repo::{NONE, Repo, from_windows, strings};

const ALIASES: &str = r#""compilerOptions": {"paths": {"@/*": ["./src/*"]}}"#;

#[test]
fn relative_imports_resolve_in_every_spelling() {
    let tests = [
        ("a.test.ts", "import { f } from './src/m.js'"),
        ("b.test.js", "const m = require(`./src/m`)"),
        ("c.test.mjs", "await import('./src/m.ts?raw')"),
        ("d.test.ts", "export * from './src/m'"),
        ("e.test.cts", "import m = require('./src/m')"),
        ("f.test.ts", "type M = import('./src/m').M"),
        ("g é.Test.JSX", "import './src/m'; <a/>"),
        ("h.test.js", "import {\n f } from './src/m'\nfunction broken( {"),
        ("i.test.js", "// @flow\nfunction f(a: string) {\n  require('./src/m')\n}"),
    ];
    let repo = Repo::new(
        &[&tests[..], &[("src/m.ts", ""), ("z.test.js", "// import './src/m'")]].concat(),
    );
    assert_eq!(repo.related("src/m.ts"), tests.map(|(path, _)| path));
}

#[test]
fn two_dots_reach_the_root_index() {
    let repo = Repo::new(&[("index.js", ""), ("test/a.test.js", "require('..')")]);
    assert_eq!(repo.related("index.js"), ["test/a.test.js"]);
}

#[test]
fn resolution_stays_inside_the_repository() {
    let test =
        "import '../repository/m.js'; import '/repository/m.js'; import './M.js'; import 'm.js'";
    assert_eq!(Repo::new(&[("m.js", ""), ("a.test.js", test)]).related("m.js"), NONE);
}

#[test]
fn aliases_hold_under_ordinary_configurations() {
    for rest in [
        r#""include": ["src"]"#,
        r#""include": ["."]"#,
        r#""extends": "@tsconfig/node22/tsconfig.json""#,
        r#""exclude": ["tests"], /* with a comment */"#,
    ] {
        let repo = Repo::new(&[
            ("tsconfig.json", &from_windows(&format!("{{\n{ALIASES},\n{rest}\n}}"))),
            ("src/usér a.service.ts", ""),
            ("tests/m.test.ts", &from_windows("import '@/usér a.service'\n")),
        ]);
        assert_eq!(repo.related("src/usér a.service.ts"), ["tests/m.test.ts"], "{rest}");
    }
}

#[test]
fn aliases_come_through_references_and_workspace_packages() {
    let shared = r#"{"compilerOptions": {"paths": {"@/*": ["../src/*"]}}}"#;
    for config in [
        r#"{"extends": "settings/base"}"#,
        r#"{"files": [], "references": [{"path": "./app.json"}]}"#,
    ] {
        let repo = Repo::new(&[
            ("package.json", r#"{"workspaces": ["shared"]}"#),
            ("shared/package.json", r#"{"name": "settings"}"#),
            ("shared/base.json", shared),
            ("app.json", &format!(r#"{{{ALIASES}, "include": ["src"]}}"#)),
            ("tsconfig.json", config),
            ("src/m.ts", ""),
            ("tests/m.test.ts", "import '@/m'"),
        ]);
        assert_eq!(repo.related("src/m.ts"), ["tests/m.test.ts"], "{config}");
    }
}

#[test]
fn broken_metadata_is_named_and_costs_no_relative_import() {
    let repo = Repo::new(&[
        ("tsconfig.json", "{oops"),
        ("package.json", "[[["),
        ("m.ts", ""),
        ("m.test.ts", "import './m'"),
    ]);
    assert_eq!(repo.related("m.ts"), ["m.test.ts"]);
    let notes = repo.report(&[]).notes();
    assert!(
        notes.contains("tsconfig.json was not used") && notes.contains("package.json was not used"),
        "{notes}"
    );
}

fn workspace(root: (&str, &str), entry: &str, wanted: &str) -> Repo {
    Repo::new(&[
        (root.0, &from_windows(root.1)),
        (
            "packages/a/package.json",
            &from_windows(&format!(r#"{{"name": "@s/a", "version": "2.1.0", {entry}}}"#)),
        ),
        ("packages/a/src/index.ts", ""),
        ("packages/b/package.json", &format!(r#"{{"dependencies": {{"@s/a": "{wanted}"}}}}"#)),
        ("packages/b/x.test.ts", "import '@s/a'"),
    ])
}

const NPM: (&str, &str) = ("package.json", r#"{"workspaces": ["packages/*"]}"#);
const PNPM: (&str, &str) = ("pnpm-workspace.yaml", "packages:\n  - 'packages/*' # all\n");
const MAIN: &str = r#""main": "src/index.ts""#;

#[test]
fn workspace_packages_are_imported_by_name() {
    let built = r#""exports": {".": {"import": {"types": "./dist/esm/index.d.ts", "default": "./dist/esm/index.js"}}}"#;
    for (root, entry, wanted, link) in [
        (NPM, MAIN, "^2.0.0", "import"),
        (PNPM, built, "workspace:*", "build-output"),
        (NPM, r#""main": "dist/index.js""#, ">=1 <3", "build-output"),
        (("README.md", ""), MAIN, "file:../a", "import"),
    ] {
        let report = workspace(root, entry, wanted).touch(&["packages/a/src/index.ts"]).report(&[]);
        let chain = report.chain("packages/a/src/index.ts", "packages/b/x.test.ts");
        assert_eq!(chain, [format!("{link} packages/a/src/index.ts")], "{wanted}");
    }
}

#[test]
fn a_package_that_would_come_from_the_registry_makes_no_edge() {
    for (root, wanted) in [
        (NPM, "^1.0.0"),
        (NPM, "2.0.0"),
        (NPM, "npm:other@2"),
        (PNPM, "^2.0.0"),
        (("README.md", ""), "*"),
    ] {
        assert_eq!(
            workspace(root, MAIN, wanted).related("packages/a/src/index.ts"),
            NONE,
            "{wanted}"
        );
    }
}

#[test]
fn a_package_imports_itself_and_its_data() {
    let repo = Repo::new(&[
        (
            "package.json",
            r##"{"name": "me", "exports": {"./*": "./src/*.js"}, "imports": {"#data": "./data.json"}}"##,
        ),
        ("data.json", "{}"),
        ("src/m.js", "import '#data'"),
        ("m.test.js", "import 'me/m'"),
    ]);
    assert_eq!(repo.related("data.json"), ["m.test.js"]);
}

#[test]
fn a_deleted_file_keeps_its_importers() {
    let repo =
        Repo::new(&[("lib/m.ts", "export function f() {}"), ("m.test.ts", "import './lib/m'")]);
    repo.git(&["rm", "-q", "lib/m.ts"]);
    let report = repo.report(&[]);
    assert_eq!(strings(&report.file("lib/m.ts")["relatedTests"]), ["m.test.ts"]);
    assert_eq!(strings(&report.file("lib/m.ts")["file"]["deletedSymbolHints"]), ["f"]);
}

#[test]
fn ordinary_scripts_get_targets() {
    let (one, both) = (&["m.test.ts"][..], &["e2e/m.spec.ts", "m.test.ts"][..]);
    for (script, want) in [
        ("vitest run --silent", both),
        ("yarn test:app", both),
        ("vitest run m.test", one),
        ("jest e2e/.*spec", &both[..1]),
        ("node --test", one),
        ("mocha", &[]),
    ] {
        let package = format!(r#"{{"scripts": {{"test": "{script}", "test:app": "vitest"}}}}"#);
        let repo = Repo::new(&[
            ("package.json", &package),
            ("m.ts", ""),
            ("m.test.ts", "import './m'"),
            ("e2e/m.spec.ts", "import '../m'"),
        ]);
        assert_eq!(repo.touch(&["m.ts"]).report(&[]).targets(), want, "{script}");
    }
}

#[test]
fn under_a_task_runner_each_package_runs_its_own_tests() {
    let repo = Repo::new(&[
        (
            "package.json",
            r#"{"packageManager": "pnpm@11.0.0", "scripts": {"test": "nx run-many"}}"#,
        ),
        ("packages/a/package.json", r#"{"scripts": {"test:unit": "vitest"}}"#),
        ("packages/a/m.test.ts", ""),
    ]);
    let report = repo.touch(&["packages/a/m.test.ts"]).report(&[]);
    assert_eq!(report.check("js:test:test")["command"], "pnpm");
    let batch = report.check("js:test:test:unit:targeted:vitest@packages/a");
    assert_eq!(strings(&batch["args"]), ["run", "m.test.ts"]);
}

#[test]
fn helpers_are_targets_only_where_no_file_is_named_a_test() {
    let package = ("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    let repo = Repo::new(&[package, ("tests/a.ts", "")]);
    assert_eq!(repo.touch(&["tests/a.ts"]).report(&[]).targets(), ["tests/a.ts"]);
    repo.write("tests/b.test.ts", "import './a'");
    assert_eq!(repo.report(&[]).targets(), ["tests/b.test.ts"]);
}

#[test]
fn a_base_url_makes_bare_names_local() {
    let config = ("jsconfig.json", r#"{"compilerOptions": {"baseUrl": "src"}}"#);
    let repo = Repo::new(&[
        config,
        ("src/util/m.js", ""),
        ("m.test.js", "import 'util/m'; import 'lib/m'"),
    ]);
    repo.write("src/lib/m.js", "");
    assert_eq!(repo.related("src/lib/m.js"), ["m.test.js"]);
    assert_eq!(repo.related("src/util/m.js"), ["m.test.js"]);
}
