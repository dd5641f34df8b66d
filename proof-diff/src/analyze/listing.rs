//! `--list-tests`

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Options;
use super::study::{Study, study};
use crate::checks::Survey;
use crate::error::Result;
use crate::evidence::Subject;
use crate::paths;

/// The test files worth running for the change, as absolute paths. If any changed file can't be
/// traced to its tests, that is all of them. It runs none of the repository's code.
pub fn list_tests(options: &Options) -> Result<Vec<PathBuf>> {
    study(options, |_, Study { project, graph, subjects, survey, .. }| {
        let is_traced = |it: &Subject| {
            it.prose || !it.related.is_empty() && paths::configures(&it.file.path).is_none()
        };
        let all = project.snapshot.files().filter(|&(id, _)| graph.is_test(id));
        let mut all: Vec<_> = all.map(|(_, path)| &**path).collect();
        all.sort_unstable();
        let batches = Survey { related: &all, ..*survey }.discover()?;
        let targets = batches.iter().flat_map(|it| &it.definition.target_qualifications);
        let runnable: BTreeMap<_, _> = targets.map(|it| (&*it.path, &*it.runner_path)).collect();
        let family = |path: &str| paths::language(path).family();
        let with_a_runner: BTreeSet<_> = runnable.keys().map(|path| family(path)).collect();
        // Where no runner is known, a test is known by its name.
        let by_name = |test| {
            (paths::is_test_name(test) && !with_a_runner.contains(&family(test))).then_some(test)
        };
        let tests = if subjects.iter().all(is_traced) { survey.related } else { &all };
        let tests = tests.iter().filter_map(|&test| runnable.get(test).copied().or(by_name(test)));
        Ok(tests.map(|test| project.snapshot.root().join(test)).collect())
    })
}
