//! Which changed files a failure counts against. Imports narrow the blame, and never excuse.

use std::cell::LazyCell;

use rustc_hash::FxHashSet;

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
    let result = &ran.result;
    if !result.counts_against() {
        return vec![Blame::None; subjects.len()];
    }
    let mut files: Vec<_> =
        result.failures.iter().filter(|it| !it.old).map(|it| &*it.file).collect();
    files.dedup();
    if files.is_empty() {
        files.push("");
    }
    let mut has_owner = vec![false; files.len()];
    let is_owner = |subject: &Subject| {
        let path = &subject.file.path;
        let is_named = result.definition.kind != CheckKind::Test && result.output.contains(path);
        let runs = ran.observed.sources.get(path).map_or(&[][..], |it| &it.runs);
        let dependents = LazyCell::new(|| FxHashSet::from_iter(subject.dependents(graph).files));
        // Tests that depend on it are all related, which spares a walk of the graph.
        let reaches = |id| subject.is_related(id) || !graph.is_test(id) && dependents.contains(&id);
        let mut owns_any = false;
        for (&file, has_owner) in files.iter().zip(&mut has_owner) {
            if is_named
                || project.id(file).is_some_and(reaches)
                || runs.iter().any(|run| run.test.as_deref() == Some(file))
            {
                (owns_any, *has_owner) = (true, true);
            }
        }
        owns_any
    };
    let owners: Vec<_> = subjects.iter().map(is_owner).collect();

    let (is_unowned, only_prose) = (has_owner.contains(&false), subjects.iter().all(|it| it.prose));
    let blame = |(subject, is_owner): (&Subject, bool)| {
        // Configuration reaches every file without being imported.
        let is_shared = is_unowned && (only_prose || !subject.prose)
            || paths::configures(&subject.file.path).is_some();
        match (is_owner, is_shared) {
            (true, _) => Blame::Own,
            (false, true) => Blame::Shared,
            (false, false) => Blame::None,
        }
    };
    subjects.iter().zip(owners).map(blame).collect()
}
