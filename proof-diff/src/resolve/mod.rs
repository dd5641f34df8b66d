//! From an import to a file of the repository. An import in doubt resolves to nothing.

mod alias;
mod clojure;
mod helpers;
mod javascript;
mod js_config;
mod js_value;
mod python;
mod virtual_fs;
mod workspace;

pub use helpers::is_helper;

use crate::git::FileId;
use crate::lang::Facts;
use crate::paths;
use crate::project::Project;
use crate::pytest_config::PytestConfigs;
use crate::report::{Language, Link};

pub type Edge = (FileId, Link);

pub struct Resolver<'a> {
    project: &'a Project<'a>,
    javascript: javascript::Resolver<'a>,
    python: python::Resolver<'a>,
    clojure: clojure::Resolver<'a>,
}

impl<'a> Resolver<'a> {
    pub fn new(
        project: &'a Project,
        pytest: &'a PytestConfigs,
        facts: &'a [Option<Box<Facts>>],
    ) -> Self {
        Self {
            project,
            javascript: javascript::Resolver::new(project),
            python: python::Resolver::new(project, pytest),
            clojure: clojure::Resolver::new(project, facts),
        }
    }

    /// The files that `id` depends on, each once and by its strongest link.
    pub fn edges(&self, id: FileId, facts: &Facts) -> Vec<Edge> {
        let path = self.project.path(id);
        let mut edges = match paths::language(path) {
            Language::Javascript | Language::Typescript => self.javascript.edges(path, facts),
            Language::Python => self.python.edges(path, facts),
            Language::Clojure => self.clojure.edges(path, facts),
            Language::Unknown => Vec::new(),
        };
        edges.retain(|&(target, _)| target != id);
        edges.sort_unstable();
        edges.dedup_by_key(|&mut (target, _)| target);
        edges
    }

    /// Every file that a JavaScript runner loads before tests.
    pub fn setup_files(&self) -> impl Iterator<Item = FileId> {
        self.javascript.setup_files()
    }

    /// Those that it loads before this test.
    pub fn setup_of(&self, test: &str) -> Vec<FileId> {
        match paths::language(test).family() {
            Language::Javascript => self.javascript.setup_of(test),
            _ => Vec::new(),
        }
    }
}

/// The item, if there is exactly one.
fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}
