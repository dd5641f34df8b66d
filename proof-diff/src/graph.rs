//! The import graph of the whole repository, and what depends on a file.

use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::git::{Content, FileId};
use crate::lang::{Facts, Wanted};
use crate::limits::{Limit, SOURCE_FILES};
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{Language, Link};
use crate::resolve::{Edge, Resolver, is_helper};
use crate::text::{count, some_of};

pub struct Graph {
    /// By file. `None` for what was not parsed.
    facts: Vec<Option<Box<Facts>>>,
    importers: Vec<Vec<Edge>>,
    is_test: Vec<bool>,
}

/// The files that depend on a change, each with its next step towards it.
pub struct Dependents {
    /// Nearest first, and those that load the change before those that may not.
    pub files: Vec<FileId>,
    /// For each of `files`: where in `files` its next step is, and the link to that.
    steps: Vec<Option<(usize, Link)>>,
    starts: usize,
    /// Where in `files` those start whose every chain has a link that loads no source.
    weak_from: usize,
}

impl Graph {
    /// Parses every source. Of the names that tests use, only those in `watched` are kept.
    /// `gone` has the facts of files that the change removed.
    pub fn build(
        project: &Project,
        pytest: &PytestConfigs,
        watched: &FxHashSet<&str>,
        gone: impl Iterator<Item = (FileId, Facts)>,
    ) -> Result<Self> {
        let mut is_test = vec![false; project.len()];
        let mut sources = Vec::new();
        for (id, path) in project.snapshot.files() {
            if paths::language(path) == Language::Unknown {
                continue;
            } else if sources.len() == SOURCE_FILES {
                project.notes.reached(Limit::SourceFiles, path);
                continue;
            }
            sources.push(id);
            is_test[id] = paths::is_test_like(path) || pytest.names_test(path);
        }
        let parse = |id: FileId, content: Content| {
            let path = project.path(id);
            let wanted = if is_test[id] { Wanted::Names } else { Wanted::Imports };
            let facts = content.text().and_then(|text| Facts::of(path, &text, wanted));
            let mut facts = facts.inspect_err(|&limit| project.notes.reached(limit, path)).ok()?;
            facts.names.retain(|name| watched.contains(&**name));
            facts.names.shrink_to_fit();
            Some((id, facts))
        };
        let mut facts: Vec<_> = (0..project.len()).map(|_| None).collect();
        for (id, parsed) in
            project.snapshot.read(&sources, parse)?.into_iter().flatten().chain(gone)
        {
            facts[id] = Some(Box::new(parsed));
        }

        let resolver = Resolver::new(project, pytest, &facts);
        let edges_of = |&id: &FileId| Some(resolver.edges(id, facts[id].as_ref()?));
        let edges: Vec<_> = sources.par_iter().map(edges_of).collect();
        let mut importers = vec![Vec::new(); project.len()];
        for (&id, edges) in sources.iter().zip(edges) {
            edges
                .into_iter()
                .flatten()
                .for_each(|(target, link)| importers[target].push((id, link)));
        }
        let setup_files: FxHashSet<_> = resolver.setup_files().collect();
        for &id in &sources {
            let path = project.path(id);
            let is_loaded = !importers[id].is_empty() || setup_files.contains(&id);
            if is_test[id] && is_helper(path, facts[id].as_deref(), is_loaded) {
                is_test[id] = pytest.names_test(path);
            }
        }
        for &test in sources.iter().filter(|&&id| is_test[id] && !setup_files.is_empty()) {
            for file in resolver.setup_of(project.path(test)).into_iter().filter(|&it| it != test) {
                importers[file].push((test, Link::Setup));
            }
        }
        for (id, path) in project.snapshot.files().chain(project.gone()) {
            let owner = paths::snapshot_owner(path).and_then(|it| project.snapshot.id(&it));
            importers[id].extend(owner.map(|test| (test, Link::Snapshot)));
        }
        drop(resolver);

        let is_broken = |id: &&FileId| facts[**id].as_ref().is_some_and(|it| it.abandoned);
        let broken: Vec<_> = sources.iter().filter(is_broken).map(|&id| project.path(id)).collect();
        if !broken.is_empty() {
            let (files, paths) = (count(broken.len(), "file"), some_of(&broken, 3));
            project.notes.add(format!("Syntax errors may hide imports in {files}: {paths}."));
        }
        Ok(Self { facts, importers, is_test })
    }

    pub fn facts(&self, id: FileId) -> Option<&Facts> {
        self.facts[id].as_deref()
    }

    /// Whether it holds tests. Helpers, fixtures and setup files don't, wherever they are.
    pub fn is_test(&self, id: FileId) -> bool {
        self.is_test[id]
    }

    pub fn importers(&self, id: FileId) -> &[Edge] {
        &self.importers[id]
    }

    pub fn files_parsed(&self) -> usize {
        self.facts.iter().flatten().count()
    }

    pub fn edge_count(&self) -> usize {
        self.importers.iter().map(Vec::len).sum()
    }

    /// `starts` and all that imports them, however indirectly.
    pub fn dependents(&self, starts: &[FileId]) -> Dependents {
        let (mut files, mut steps) = (starts.to_vec(), vec![None; starts.len()]);
        let mut is_seen = vec![false; self.importers.len()];
        starts.iter().for_each(|&id| is_seen[id] = true);
        let mut weak_from = 0;
        for any_link in [false, true] {
            weak_from = files.len();
            let mut at = 0;
            while let Some(&file) = files.get(at) {
                for &(importer, link) in &self.importers[file] {
                    if !is_seen[importer] && (any_link || link.loads_source()) {
                        is_seen[importer] = true;
                        files.push(importer);
                        steps.push(Some((at, link)));
                    }
                }
                at += 1;
            }
        }
        Dependents { files, steps, starts: starts.len(), weak_from }
    }
}

impl Dependents {
    /// Each file, and whether running it loads the changed source.
    pub fn iter(&self) -> impl Iterator<Item = (FileId, bool)> {
        self.files.iter().enumerate().map(|(at, &id)| (id, at < self.weak_from))
    }

    /// All but the change itself.
    pub fn others(&self) -> &[FileId] {
        &self.files[self.starts..]
    }

    /// The steps of a shortest chain to the change, from the file at this place in `files`.
    pub fn chain(&self, at: usize) -> impl Iterator<Item = (FileId, Link)> {
        let steps = std::iter::successors(self.steps[at], |&(at, _)| self.steps[at]);
        steps.map(|(at, link)| (self.files[at], link))
    }
}
