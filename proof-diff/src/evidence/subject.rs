//! One changed file, with all that static analysis knows of it.

use std::collections::BTreeMap;

use crate::git::FileId;
use crate::graph::Graph;
use crate::inputs::TestMap;
use crate::limits::{LISTED_CHAINS, Limit};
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
    /// Its dependents, nearest first.
    pub impacted: Vec<FileId>,
    /// Each related test, and whether running it would load the file.
    pub related: BTreeMap<FileId, bool>,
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
        let mut related: BTreeMap<_, _> =
            dependents.iter().filter(|&(id, _)| graph.is_test(id)).collect();
        let reached_by_test = !related.is_empty();
        for path in [&file.path].into_iter().chain(&file.previous_path) {
            related.extend(map.tests_of(path).iter().map(|&id| (id, true)));
        }
        let impacted = dependents.files[ids.len()..].to_vec();
        let is_written = |link| {
            use Link::{Fixture, Glob, ParentPackage, Setup, Snapshot};
            !matches!(link, ParentPackage | Fixture | Setup | Glob | Snapshot)
        };
        let stale =
            gone.iter().flat_map(|&id| graph.importers(id)).filter(|(_, link)| is_written(*link));
        let mut subject = Self {
            prose: paths::is_prose(&file.path)
                && file.previous_path.as_deref().is_none_or(paths::is_prose)
                && impacted.is_empty()
                && related.is_empty(),
            stale_importers: stale.map(|&(id, _)| project.path(id).to_string()).collect(),
            named: None,
            file,
            outline,
            ids,
            impacted,
            related,
            reached_by_test,
        };
        // A test's own functions are run without being named.
        let is_test = subject.ids.iter().any(|&id| graph.is_test(id));
        if !is_test && !subject.related.is_empty() && !subject.outline.names.is_empty() {
            let names_any = |&id: &FileId| subject.names_in(id, graph).next().is_some();
            subject.named = Some(subject.related.keys().any(names_any));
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

    pub fn is_or_impacts(&self, id: FileId) -> bool {
        self.related.contains_key(&id) || self.ids.contains(&id) || self.impacted.contains(&id)
    }

    /// Those that name a changed symbol come first, then those named like tests, and near before far.
    pub fn relationships(&self, project: &Project, graph: &Graph) -> Vec<Relationship> {
        let dependents = graph.dependents(&self.ids);
        let mut declared = self.related.clone();
        let mut tests = Vec::new();
        for (id, _) in dependents.iter().filter(|(id, loads)| self.related.get(id) == Some(loads)) {
            declared.remove(&id);
            tests.push((id, false));
        }
        tests.splice(..0, declared.into_keys().map(|id| (id, true)));
        tests.sort_by_cached_key(|&(id, _)| {
            let is_telling = self.ids.contains(&id) || self.names_in(id, graph).next().is_some();
            (!is_telling, !paths::is_test_name(project.path(id)))
        });
        project.notes.cap(&mut tests, LISTED_CHAINS, Limit::Chains, &self.file.path);
        let step = |(id, link)| Step { path: project.path(id).clone(), link };
        let relationship = |(id, declared)| Relationship {
            test: project.path(id).clone(),
            chain: match declared {
                true => vec![Step { path: self.file.path.as_str().into(), link: Link::Declared }],
                false => dependents.chain(id).map(step).collect(),
            },
            named_symbols: self.names_in(id, graph).cloned().collect(),
        };
        tests.into_iter().map(relationship).collect()
    }
}
