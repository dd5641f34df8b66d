//! One changed file, with all that static analysis knows of it.

use crate::git::FileId;
use crate::graph::{Dependents, Graph};
use crate::inputs::TestMap;
use crate::limits::Limit;
use crate::paths;
use crate::project::Project;
use crate::report::{ChangedFile, Link, Relationship, Step};
use crate::symbols::Outline;

pub struct Subject {
    pub file: ChangedFile,
    pub outline: Outline,
    pub prose: bool,
    /// The file under its new and old paths.
    ids: Vec<FileId>,
    /// Only their number is kept, since a large change times a large graph would fill the memory.
    pub dependent_count: usize,
    /// The related tests, in order.
    pub related: Vec<FileId>,
    /// Those of them that a map or a rule relates to it, in order.
    declared: Vec<FileId>,
    /// Some related test would not load the file.
    pub has_weak_test: bool,
    /// Whether it is a test, or imports lead to it from one.
    pub reached_by_test: bool,
    /// Whether a related test names a changed symbol, if there are both.
    pub named: Option<bool>,
    /// The files that still import the path that the change removed.
    pub stale_importers: Vec<String>,
}

impl Subject {
    pub fn new(
        file: ChangedFile,
        outline: Outline,
        project: &Project,
        graph: &Graph,
        map: &TestMap,
    ) -> Self {
        let gone = file.removed_path().and_then(|path| project.gone_id(path));
        let ids: Vec<_> = project.snapshot.id(&file.path).into_iter().chain(gone).collect();
        let dependents = graph.dependents(&ids);
        let paths = [&file.path].into_iter().chain(&file.previous_path);
        let declared = sorted(paths.flat_map(|path| map.tests_of(path)).copied());
        let tests = || dependents.iter().filter(|&(id, _)| graph.is_test(id));
        let reached_by_test = tests().next().is_some();
        let has_weak_test = tests().any(|(id, loads)| !loads && !has(&declared, id));
        let related = sorted(tests().map(|(id, _)| id).chain(declared.iter().copied()));
        let dependent_count = dependents.others().len();
        let is_written = |link| {
            use Link::{Fixture, Glob, ParentPackage, Setup, Snapshot};
            !matches!(link, ParentPackage | Fixture | Setup | Glob | Snapshot)
        };
        let stale =
            gone.iter().flat_map(|&id| graph.importers(id)).filter(|(_, link)| is_written(*link));
        let mut subject = Self {
            prose: paths::is_prose(&file.path)
                && file.previous_path.as_deref().is_none_or(paths::is_prose)
                && dependent_count == 0
                && related.is_empty(),
            stale_importers: stale.map(|&(id, _)| project.path(id).to_string()).collect(),
            named: None,
            file,
            outline,
            ids,
            dependent_count,
            related,
            declared,
            has_weak_test,
            reached_by_test,
        };
        // A test's own functions are run without being named.
        let is_test = subject.ids.iter().any(|&id| graph.is_test(id));
        if !is_test && !subject.related.is_empty() && !subject.outline.names.is_empty() {
            let names_any = |&id: &FileId| subject.names_in(id, graph).next().is_some();
            subject.named = Some(subject.related.iter().any(names_any));
        }
        subject
    }

    fn names_in(&self, test: FileId, graph: &Graph) -> impl Iterator<Item = &String> {
        let used =
            graph.facts(test).filter(|_| !self.ids.contains(&test)).map(|facts| &facts.names);
        self.outline
            .names
            .iter()
            .filter(move |name| used.is_some_and(|it| it.contains(name.as_str())))
    }

    pub fn is_related(&self, test: FileId) -> bool {
        has(&self.related, test)
    }

    pub fn dependents(&self, graph: &Graph) -> Dependents {
        graph.dependents(&self.ids)
    }

    /// The first `most`. Those that `failed` come first, then those that name a changed symbol,
    /// then those named like tests, and near before far.
    pub fn relationships(
        &self,
        dependents: &Dependents,
        failed: &[FileId],
        most: usize,
        project: &Project,
        graph: &Graph,
    ) -> Vec<Relationship> {
        // Each with its place among the dependents, unless a declaration says more than its imports.
        let imported = dependents.iter().enumerate().filter(|&(_, (id, loads))| {
            if has(&self.declared, id) { loads } else { graph.is_test(id) }
        });
        let imported: Vec<_> = imported.map(|(at, (id, _))| (id, Some(at))).collect();
        let both = sorted(imported.iter().map(|it| it.0).filter(|&id| has(&self.declared, id)));
        let declared = self.declared.iter().filter(|&&id| !has(&both, id));
        let mut tests: Vec<_> = declared.map(|&id| (id, None)).chain(imported).collect();
        tests.sort_by_cached_key(|&(id, _)| {
            let is_telling = self.ids.contains(&id) || self.names_in(id, graph).next().is_some();
            (!failed.contains(&id), !is_telling, !paths::is_test_name(project.path(id)))
        });
        project.notes.cap(&mut tests, most, Limit::Chains, &self.file.path);
        let step = |(id, link)| Step { path: project.path(id).clone(), link };
        let relationship = |(id, place)| Relationship {
            test: project.path(id).clone(),
            chain: match place {
                Some(at) => dependents.chain(at).map(step).collect(),
                None => vec![Step { path: self.file.path.as_str().into(), link: Link::Declared }],
            },
            named_symbols: self.names_in(id, graph).cloned().collect(),
        };
        tests.into_iter().map(relationship).collect()
    }
}

fn sorted(ids: impl Iterator<Item = FileId>) -> Vec<FileId> {
    let mut ids: Vec<_> = ids.collect();
    ids.sort_unstable();
    ids.dedup();
    ids.shrink_to_fit();
    ids
}

fn has(sorted: &[FileId], id: FileId) -> bool {
    sorted.binary_search(&id).is_ok()
}
