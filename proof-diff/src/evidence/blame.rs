//! Which changed files a failure counts against. Imports narrow the blame, and never excuse.

use super::Subject;
use crate::checks::Ran;
use crate::graph::Graph;
use crate::paths;
use crate::project::Project;
use crate::report::CheckKind;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Blame {
    None,
    /// The check failed, and nothing ties that to one changed file rather than another.
    Shared,
    /// A test that reaches the file failed, or a tool named it.
    Own,
}

/// For each subject, in order.
pub fn of(ran: &Ran, subjects: &[Subject], project: &Project, graph: &Graph) -> Vec<Blame> {
    let (result, mut blames) = (&ran.result, vec![Blame::None; subjects.len()]);
    if !result.counts_against() {
        return blames;
    }
    let reaches = |subject: &Subject, test: &str| {
        let runs = ran.observed.sources.get(&subject.file.path).into_iter().flat_map(|it| &it.runs);
        // Tests that depend on it are all related, which spares a walk of the graph.
        let depends = |id| !graph.is_test(id) && subject.dependents(graph).files.contains(&id);
        project.id(test).is_some_and(|id| subject.is_related(id) || depends(id))
            || runs.into_iter().any(|run| run.test.as_deref() == Some(test))
    };
    let is_named = |subject: &Subject| {
        result.definition.kind != CheckKind::Test && result.output.contains(&subject.file.path)
    };
    let mut files: Vec<_> =
        result.failures.iter().filter(|it| !it.old).map(|it| &*it.file).collect();
    files.dedup();
    if files.is_empty() {
        files.push("");
    }
    let only_prose = subjects.iter().all(|it| it.prose);
    for file in files {
        let own: Vec<_> = subjects.iter().map(|it| reaches(it, file) || is_named(it)).collect();
        let has_owner = own.contains(&true);
        for ((blame, subject), &is_own) in blames.iter_mut().zip(subjects).zip(&own) {
            // Configuration reaches every file without being imported.
            let is_shared = !has_owner && (only_prose || !subject.prose)
                || paths::configures(&subject.file.path).is_some();
            if is_own {
                *blame = Blame::Own;
            } else if is_shared && *blame == Blame::None {
                *blame = Blame::Shared;
            }
        }
    }
    blames
}
