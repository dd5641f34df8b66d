//! Clojure's test commands, and `proof` for an nREPL server in any language.

use super::{Check, Invocation, Role, Survey};
use crate::lang::clojure::edn_has;
use crate::paths;
use crate::report::CheckKind;

pub fn discover(survey: &Survey, checks: &mut Vec<Check>) {
    let project = survey.project;
    let has = |file, keys: &[&str]| project.config("", file).is_some_and(|it| edn_has(it, keys));
    let mut add = |origin: &str, words: &[&str]| {
        let (id, invocation) = (format!("clojure:test:{}", words[0]), Invocation::new("", words));
        checks.push(Check::new(id, CheckKind::Test, origin.into(), invocation, Role::Opaque));
    };
    // An alias with neither key only adds paths, and would start a REPL.
    if has("deps.edn", &[":aliases", ":test", ":exec-fn"]) {
        add("deps.edn", &["clojure", "-X:test"]);
    } else if has("deps.edn", &[":aliases", ":test", ":main-opts"]) {
        add("deps.edn", &["clojure", "-M:test"]);
    }
    if project.snapshot.has("", "project.clj") {
        add("project.clj", &["lein", "test"]);
    }
    if has("bb.edn", &[":tasks", "test"]) {
        add("bb.edn", &["bb", "test"]);
    }

    for (_, path) in project.snapshot.files().filter(|(_, path)| paths::name(path) == "proof.toml")
    {
        let dir = paths::parent(path);
        let id = match dir {
            "" => "proof:test".to_owned(),
            _ if survey.changes_beneath(dir) && !paths::is_test_dir(dir) => {
                format!("proof:test@{dir}")
            }
            _ => continue,
        };
        let invocation = Invocation::new(dir, &["proof", "run", "proof.toml"]);
        checks.push(Check::new(id, CheckKind::Test, path.to_string(), invocation, Role::Proof));
    }
}
