//! node:test, mocha, Jest and Vitest themselves.

mod base;
mod lines;
mod results;
mod scripts;

use serde_json::json;

use crate::repo::{Repo, Report, text};

#[derive(Clone, Copy, Debug)]
struct Runner {
    node: &'static str,
    script: &'static str,
    /// Gives a test file `it`, `describe`, `afterAll` and `assert`.
    prelude: &'static str,
}

const NODE: Runner = Runner {
    node: "node22",
    script: "node --test",
    prelude: "const { it, describe, after: afterAll } = require('node:test'), assert = require('assert');",
};
const NODE_20: Runner = Runner { node: "node20", ..NODE };
const MOCHA: Runner = Runner {
    node: "node22",
    script: "mocha --check-leaks --recursive",
    prelude: "const afterAll = after, assert = require('assert');",
};
const JEST: Runner =
    Runner { node: "node22", script: "jest", prelude: "const assert = require('assert');" };
const VITEST: Runner = Runner {
    node: "node22",
    script: "vitest",
    prelude: "import { it, describe, afterAll } from 'vitest'; import assert from 'assert';",
};
const ALL: [Runner; 5] = [NODE, NODE_20, MOCHA, JEST, VITEST];

impl Runner {
    fn with(self, script: &'static str) -> Self {
        Self { script, ..self }
    }

    fn is_esm(self) -> bool {
        self.prelude.starts_with("import")
    }

    fn project(self, files: &[(&str, &str)]) -> Repo {
        let package = json!({"scripts": {"test": self.script}}).to_string();
        let usual = [("package.json", package.as_str()), (".gitignore", "coverage\ndist\n.nyc*\n")];
        Repo::new(&[&usual, files].concat()).using(self.node)
    }

    /// A module that exports `f`, which `code` defines.
    fn module(self, code: &str) -> String {
        let export = if self.is_esm() { "export { f }" } else { "exports.f = f" };
        format!("{code}\n{export}\n")
    }

    /// A test file that has the `f` of `module`.
    fn test(self, module: &str, body: &str) -> String {
        let import = if self.is_esm() {
            format!("import {{ f }} from '{module}';")
        } else {
            format!("const {{ f }} = require('{module}');")
        };
        format!("{}\n{import}\n{body}\n", self.prelude)
    }

    /// Writes `NAME.js`, whose `f` returns `value`, and a test that expects 1 of it.
    fn write_pair(self, repo: &Repo, name: &str, value: &str) {
        repo.write(
            &format!("{name}.js"),
            self.module(&format!("function f() {{\n  return {value}\n}}")),
        );
        let body = "it('is one', () => assert.strictEqual(f(), 1))";
        repo.write(&format!("test/{name}.test.js"), self.test(&format!("../{name}.js"), body));
    }
}

/// The failures of the check `js:test:test`, as `file: test`, with `(old)` after an old one.
fn failures(report: &Report) -> Vec<String> {
    let all = report.check("js:test:test")["failures"].as_array().into_iter().flatten();
    let old = |is_old| if is_old { " (old)" } else { "" };
    all.map(|it| format!("{}: {}{}", text(&it["file"]), text(&it["test"]), old(it["old"] == true)))
        .collect()
}
