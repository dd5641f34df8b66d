//! Python's checks, and which files pytest and unittest take for tests.

mod tools;

use std::collections::BTreeMap;

use super::{Check, Invocation, Launch, Role, Survey, Targets};
use crate::lang::Facts;
use crate::paths;
use crate::project::is_python_project;
use crate::report::{Basis, CheckKind, Qualification, Runner};

const PYTEST: &[&str] = &["python3", "-m", "pytest", "-q"];
const UNITTEST: &[&str] = &["python3", "-m", "unittest"];

/// A pytest configuration at the root says what the suite is, and a nested project's runner gets just
/// its related tests. Without one, each project has a suite of its own.
pub fn discover(survey: &Survey, checks: &mut Vec<Check>) -> Vec<Targets> {
    let mut projects: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (_, path) in survey.project.snapshot.files() {
        if is_for_unittest(survey, path) || survey.pytest.names_test(path) {
            projects.entry(project_of(survey, path)).or_default().push(path);
        }
    }
    let is_configured = survey.pytest.at("").is_some();
    if is_configured {
        projects.entry("").or_default();
    }
    let has_root = projects.contains_key("");
    let nested: Vec<_> =
        projects.keys().copied().filter(|dir| !dir.is_empty() && !is_configured).collect();
    let mut targets = BTreeMap::new();
    for (dir, tests) in projects {
        let Some(runner) = runner_for(survey, &tests) else { continue };
        let id = format!("python:test:{runner}");
        if dir.is_empty() || nested.contains(&dir) && (has_root || survey.changes_beneath(dir)) {
            let (mut launch, origin) =
                launch(survey, runner, dir, &paths::join(dir, "conftest.py"), &tests);
            if runner == Runner::Pytest && dir.is_empty() {
                // From here their imports would fail, and that would stop the whole run.
                launch.invocation.args.extend(nested.iter().map(|it| format!("--ignore={it}")));
            }
            let invocation = launch.invocation.clone();
            checks.push(Check::new(
                if dir.is_empty() { id.clone() } else { format!("{id}@{dir}") },
                CheckKind::Test,
                origin,
                invocation,
                Role::Suite(launch),
            ));
        }
        for &test in tests.iter().filter(|it| survey.related.binary_search(it).is_ok()) {
            let Some(qualification) = qualify(survey, runner, dir, test) else { continue };
            // Given files under two configurations, pytest would use neither.
            let config = survey.pytest.nearest(test).path.as_str();
            let group = targets.entry((dir, config)).or_insert_with(|| {
                let (launch, origin) = launch(survey, runner, dir, test, &[]);
                Targets::new(id.clone(), origin, launch, !dir.is_empty() || config.contains('/'))
            });
            group.qualified.push(qualification);
        }
    }
    tools::discover(survey, checks);
    targets.into_values().collect()
}

fn is_unittest_name(path: &str) -> bool {
    paths::name(path).starts_with("test") && path.ends_with(".py")
}

/// A name is not enough: `scripts/testdata.py` is a program, which importing would run.
fn is_for_unittest(survey: &Survey, path: &str) -> bool {
    let is_in_package = || survey.project.snapshot.has(paths::parent(path), "__init__.py");
    is_unittest_name(path)
        && (paths::is_test_like(path) || is_in_package() || imports(survey, path, "unittest"))
}

fn facts<'a>(survey: &'a Survey, path: &str) -> Option<&'a Facts> {
    survey.graph.facts(survey.project.snapshot.id(path)?)
}

fn imports(survey: &Survey, path: &str, module: &str) -> bool {
    facts(survey, path).is_some_and(|it| {
        it.imports.iter().any(|it| it.specifier.split('.').next() == Some(module))
    })
}

/// The directory that a test is run from. A configuration among the tests starts no project.
fn project_of<'a>(survey: &Survey, test: &'a str) -> &'a str {
    let is_project = |dir: &&str| {
        !paths::is_test_dir(dir)
            && (survey.pytest.at(dir).is_some() || is_python_project(survey.project.snapshot, dir))
    };
    paths::ancestors(test).find(is_project).unwrap_or_default()
}

/// pytest runs unittest's tests too, so unittest is chosen only if nothing calls for pytest.
fn runner_for(survey: &Survey, tests: &[&str]) -> Option<Runner> {
    let snapshot = survey.project.snapshot;
    let named: Vec<_> = tests.iter().filter(|it| survey.pytest.names_test(it)).collect();
    let calls_for_pytest = |test: &&&str| {
        !survey.pytest.nearest(test).path.is_empty()
            || paths::ancestors(test).any(|dir| snapshot.has(dir, "conftest.py"))
            || facts(survey, test).is_some_and(|it| it.needs_pytest)
            || imports(survey, test, "pytest")
            || !is_unittest_name(test)
    };
    if tests.is_empty() || named.iter().any(calls_for_pytest) {
        Some(Runner::Pytest)
    } else if tests.iter().any(|test| imports(survey, test, "unittest")) {
        Some(Runner::Unittest)
    } else {
        named.first().map(|_| Runner::Pytest)
    }
}

/// The runner under the configuration that `test` has, and where that comes from.
fn launch(
    survey: &Survey,
    runner: Runner,
    dir: &str,
    test: &str,
    suite: &[&str],
) -> (Launch, String) {
    let config = survey.pytest.nearest(test);
    let (words, suite, patterns) = match runner {
        Runner::Pytest => (PYTEST, Vec::new(), config.python_files.clone()),
        _ => {
            let suite = suite.iter().filter(|it| config.collects(it));
            let suite = suite.filter_map(|it| paths::below(dir, it));
            (UNITTEST, suite.map(str::to_owned).collect(), vec!["test*.py".into()])
        }
    };
    let origin = if config.path.is_empty() { "Python test files" } else { &config.path };
    (Launch { runner, invocation: Invocation::new(dir, words), suite, patterns }, origin.to_owned())
}

fn qualify(survey: &Survey, runner: Runner, dir: &str, test: &str) -> Option<Qualification> {
    let config = survey.pytest.nearest(test);
    // A nested project that the root's suite leaves out, such as an example, may need packages of
    // its own. It is run only for a change to itself.
    let is_left_out = survey.pytest.at("").is_some_and(|root| !root.collects(test));
    if !dir.is_empty() && is_left_out && !survey.changes_beneath(dir) || !config.collects(test) {
        return None;
    }
    let (basis, detail) = match runner {
        Runner::Unittest => (Basis::RunnerDefaultPattern, "Its name matches test*.py.".into()),
        _ if !survey.pytest.names_test(test) => return None,
        _ if config.names_files => {
            (Basis::RunnerConfigPattern, format!("It matches python_files in {}.", config.path))
        }
        _ => (Basis::RunnerDefaultPattern, "Its name matches test_*.py or *_test.py.".into()),
    };
    Some(Qualification::exact(test, basis, detail))
}
