//! Checks from `package.json`, and which files node:test, mocha, Jest and Vitest take for tests.

mod mocha;
mod root;

use std::collections::BTreeMap;

use globset::GlobMatcher;
use regex::Regex;

use super::script::Script;
use super::{Check, Launch, Survey, Targets};
use crate::paths;
use crate::report::{Basis, Confidence, Language, Qualification, Runner};

const TEST_SCRIPTS: &[&str] = &["test", "test:unit", "test:ci", "test:all", "check:test"];
const NODE_DEFAULTS: &[&str] = &[
    "**/{*.test,*-test,*_test,test-*,test}.{js,cjs,mjs,ts,cts,mts}",
    "**/test/**/*.{js,cjs,mjs,ts,cts,mts}",
];

/// Only the root's scripts are run whole. A nested package's runner gets just its related tests.
pub fn discover(survey: &Survey, checks: &mut Vec<Check>) -> Vec<Targets> {
    if let Some(package) = survey.project.packages.get("") {
        root::add_checks(survey, package, checks);
    }
    let mut runners: BTreeMap<&str, Vec<Selector>> = BTreeMap::new();
    for &test in
        survey.related.iter().filter(|it| paths::language(it).family() == Language::Javascript)
    {
        for dir in paths::ancestors(test) {
            let selectors = runners.entry(dir).or_insert_with(|| selectors(survey, dir));
            if selectors.iter_mut().any(|selector| selector.take(survey, test)) {
                break;
            }
        }
    }
    runners.into_values().flatten().map(|selector| selector.targets).collect()
}

/// One script's runner and its choice of files.
struct Selector {
    targets: Targets,
    filters: Vec<Filter>,
    /// The package names its tests as such, so other files beside them are helpers and fixtures.
    names_its_tests: bool,
}

enum Filter {
    Glob(GlobMatcher),
    Regex(Regex),
    Substring(String),
    Mocha(mocha::Files),
}

fn selectors(survey: &Survey, dir: &str) -> Vec<Selector> {
    let launches = |name: &'static &str| {
        let script = survey.project.packages.get(dir).and_then(|it| Script::read(it, name));
        script.map(|it| it.launches(dir)).unwrap_or_default().into_iter().map(move |it| (name, it))
    };
    let selector = |(name, mut launch): (&&str, Launch)| {
        let node = |pattern: &str| {
            let globs = [pattern.to_owned(), format!("{}/**", pattern.trim_end_matches('/'))];
            globs.into_iter().filter_map(|it| paths::glob(&it)).map(Filter::Glob)
        };
        let given = launch.suite.iter().map(|it| it.trim_start_matches("./"));
        let filters = match launch.runner {
            Runner::Mocha => {
                let files = mocha::Files::of(survey.project, &launch);
                launch.invocation.args.extend(files.setup(survey.project, dir));
                vec![Filter::Mocha(files)]
            }
            Runner::Jest => given
                .map(|it| Regex::new(&format!("(?i){it}")).ok().map(Filter::Regex))
                .collect::<Option<_>>()?,
            Runner::Vitest => given
                .map(|it| match paths::glob(it).filter(|_| it.contains('*')) {
                    Some(expanded_by_the_shell) => Filter::Glob(expanded_by_the_shell),
                    None => Filter::Substring(it.to_lowercase()),
                })
                .collect(),
            _ if launch.suite.is_empty() => {
                NODE_DEFAULTS.iter().filter_map(|it| paths::glob(it)).map(Filter::Glob).collect()
            }
            _ => given.flat_map(node).collect(),
        };
        let origin = format!("{} script {name}", paths::join(dir, "package.json"));
        let targets = Targets::new(format!("js:test:{name}"), origin, launch, !dir.is_empty());
        let is_own_test = |path: &str| {
            paths::below(dir, path).is_some()
                && paths::is_test_name(path)
                && paths::language(path).family() == Language::Javascript
        };
        let names_its_tests = survey.project.snapshot.files().any(|(_, path)| is_own_test(path));
        Some(Selector { targets, filters, names_its_tests })
    };
    let mut selectors: Vec<_> =
        TEST_SCRIPTS.iter().flat_map(launches).filter_map(selector).collect();
    // A test goes to the first script that takes it, so those that were asked for come first.
    selectors.sort_by_key(|it| {
        !survey.selected.iter().any(|name| name.split(":targeted").next() == Some(&it.targets.base))
    });
    selectors
}

impl Selector {
    fn admits(&self, relative: &str) -> bool {
        self.filters.is_empty()
            || self.filters.iter().any(|filter| match filter {
                Filter::Glob(glob) => glob.is_match(relative),
                Filter::Regex(regex) => {
                    regex.is_match(relative) || regex.is_match(&format!("/{relative}"))
                }
                Filter::Mocha(files) => files.has(relative),
                Filter::Substring(part) => relative.to_lowercase().contains(part),
            })
    }

    fn take(&mut self, survey: &Survey, test: &str) -> bool {
        let launch = &self.targets.launch;
        let relative = paths::below(&launch.invocation.dir, test).unwrap_or(test);
        let runner = launch.runner;
        let takes_any_name = matches!(runner, Runner::NodeTest | Runner::Mocha)
            || runner == Runner::Jest && paths::has_part(relative, &["__tests__"]);
        let qualification = if self.names_its_tests && !takes_any_name && !paths::is_test_name(test)
        {
            None
        } else if !self.admits(relative) {
            self.compiled(survey, test, relative)
        } else if launch.suite.is_empty() {
            let detail = format!("It is named or placed like a {runner} test.");
            Some(Qualification::exact(test, Basis::RunnerDefaultPattern, detail))
        } else {
            let detail = format!("The script gives {runner} a path or pattern that matches it.");
            Some(Qualification::exact(test, Basis::RunnerExplicitPath, detail))
        };
        let is_of_types = [".test-d", ".spec-d"].iter().any(|it| paths::stem(test).ends_with(it));
        let qualification = qualification.map(|mut it| {
            if is_of_types {
                it.confidence = Confidence::Medium;
                it.limitation = "A type test is compiled, and never run.";
            }
            it
        });
        qualification.map(|it| self.targets.qualified.push(it)).is_some()
    }

    /// For a TypeScript test that the script runs from a build directory, the file that is there.
    fn compiled(&self, survey: &Survey, test: &str, relative: &str) -> Option<Qualification> {
        let launch = &self.targets.launch;
        let (stem, extension) = paths::split_extension(relative);
        if launch.runner != Runner::NodeTest || !["ts", "mts", "cts"].contains(&extension) {
            return None;
        }
        let compiled = format!("{stem}.{}", extension.replace('t', "j"));
        let outputs =
            launch.suite.iter().filter_map(|it| it.trim_start_matches("./").split('/').next());
        let mut candidates = outputs.flat_map(|output| {
            let without_root = compiled.split_once('/').map(|(_, rest)| rest);
            [compiled.as_str()]
                .into_iter()
                .chain(without_root)
                .map(|rest| paths::join(output, rest))
        });
        let dir = survey.project.snapshot.root().join(&launch.invocation.dir);
        let found = candidates.find(|it| self.admits(it) && dir.join(it).is_file())?;
        Some(Qualification {
            runner_path: paths::normalize(&launch.invocation.dir, &found)?,
            confidence: Confidence::Medium,
            limitation: "The compiled file is matched by name, and may be older than the change.",
            ..Qualification::exact(
                test,
                Basis::CompiledSourceMap,
                format!("The script runs {found}."),
            )
        })
    }
}
