//! Clojure namespaces. The class path is unknown, so a file is found by its path and its `ns` form.

use rustc_hash::FxHashMap;

use super::{Edge, only};
use crate::git::FileId;
use crate::lang::{Facts, Style};
use crate::paths;
use crate::project::Project;

const CLOJURE: &[&str] = &["clj", "cljc"];
/// The extensions that each dialect loads, in its order of preference.
const DIALECTS: &[&[&str]] = &[
    CLOJURE,
    &["cljs", "cljc"],
    &["bb", "clj", "cljc"],
    &["cljr", "cljc", "clj"],
    &["cljd", "cljc"],
    &["lpy", "cljc"],
    &["jank", "cljc"],
];

pub struct Resolver<'a> {
    project: &'a Project<'a>,
    /// By namespace, spelt as a path.
    files: FxHashMap<&'a str, Vec<FileId>>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project, facts: &'a [Option<Box<Facts>>]) -> Self {
        let mut files: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (id, facts) in facts.iter().enumerate() {
            let Some(namespace) = facts.as_ref().and_then(|it| it.namespace.as_ref()) else {
                continue;
            };
            let path = paths::split_extension(project.path(id)).0;
            if let Some(root) = source_root(path, namespace) {
                files.entry(&path[root.len()..]).or_default().push(id);
            }
        }
        Self { project, files }
    }

    pub fn edges(&self, importer: &str, facts: &Facts) -> Vec<Edge> {
        let extension = paths::split_extension(importer).1.to_ascii_lowercase();
        let mut edges = Vec::new();
        for dialect in DIALECTS.iter().filter(|it| extension == "cljc" || it[0] == extension) {
            for import in &facts.imports {
                let target = match import.style {
                    Style::Load => self.loaded(importer, facts, &import.specifier, dialect),
                    Style::Macros => self.namespace(importer, &import.specifier, CLOJURE),
                    _ => self.namespace(importer, &import.specifier, dialect),
                };
                edges.extend(target.map(|target| (target, import.link)));
            }
        }
        edges
    }

    /// Of several files for one namespace, the one nearest to the importer, if one is.
    fn namespace(&self, importer: &str, namespace: &str, dialect: &[&str]) -> Option<FileId> {
        let rank = |id: FileId| {
            let path = self.project.path(id);
            let extension = paths::split_extension(path).1;
            let preference = dialect.iter().position(|it| it.eq_ignore_ascii_case(extension))?;
            let distance =
                paths::ancestors(importer).position(|dir| paths::below(dir, path).is_some());
            Some((distance, id >= self.project.snapshot.len(), preference))
        };
        let candidates = self.files.get(as_path(namespace).as_str())?;
        let best = candidates.iter().filter_map(|&id| rank(id)).min()?;
        only(candidates.iter().copied().filter(|&id| rank(id) == Some(best)))
    }

    fn loaded(
        &self,
        importer: &str,
        facts: &Facts,
        path: &str,
        dialect: &[&str],
    ) -> Option<FileId> {
        let path = match path.strip_prefix('/') {
            Some(path) => {
                let importer = paths::split_extension(importer).0;
                paths::normalize(source_root(importer, facts.namespace.as_ref()?)?, path)?
            }
            None => paths::normalize(paths::parent(importer), path)?,
        };
        dialect.iter().find_map(|extension| self.project.id(&format!("{path}.{extension}")))
    }
}

fn as_path(namespace: &str) -> String {
    namespace.replace('-', "_").replace('.', "/")
}

/// What comes before the namespace in a path that has no extension.
fn source_root<'a>(path: &'a str, namespace: &str) -> Option<&'a str> {
    path.strip_suffix(&as_path(namespace)).filter(|root| root.is_empty() || root.ends_with('/'))
}
