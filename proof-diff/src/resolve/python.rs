//! Python modules. `sys.path` is unknown, so roots are inferred from the layout.

use ruff_python_stdlib::sys::is_known_standard_library;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Edge;
use crate::git::FileId;
use crate::lang::{Facts, Import, Style};
use crate::paths;
use crate::project::{Project, is_python_project};
use crate::pytest_config::PytestConfigs;
use crate::report::{Language, Link};

/// Code under these is not what a distant file means by a bare name.
const ASIDE: &[&str] = &["doc", "docs", "example", "examples", "fixtures", "vendor", "_vendor"];

pub struct Resolver<'a> {
    project: &'a Project<'a>,
    pytest: &'a PytestConfigs,
    /// Directories with an `__init__.py`.
    packages: FxHashSet<&'a str>,
    /// For a module's path, the one root in the repository that has it, or `None` if several do.
    distant: FxHashMap<&'a str, Option<&'a str>>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project, pytest: &'a PytestConfigs) -> Self {
        let files = project.snapshot.files().chain(project.gone());
        let modules: Vec<&str> = files
            .filter(|(_, path)| paths::language(path) == Language::Python)
            .map(|(_, path)| paths::split_extension(path).0)
            .collect();
        let packages = modules.iter().filter_map(|path| path.strip_suffix("/__init__")).collect();
        let mut resolver = Self { project, pytest, packages, distant: FxHashMap::default() };
        for module in modules {
            let module = module.strip_suffix("/__init__").unwrap_or(module);
            for root in paths::ancestors(module) {
                let name = paths::below(root, module).unwrap_or(module);
                if resolver.offers(root, name) {
                    let known = resolver.distant.entry(name).or_insert(Some(root));
                    *known = known.filter(|&known| known == root);
                }
            }
        }
        resolver
    }

    fn in_package(&self, dir: &str) -> bool {
        self.packages.contains(dir) || paths::ancestors(dir).any(|it| self.packages.contains(it))
    }

    fn is_project_root(&self, dir: &str) -> bool {
        let dir = if paths::name(dir) == "src" { paths::parent(dir) } else { dir };
        dir.is_empty() || is_python_project(self.project.snapshot, dir)
    }

    /// Whether a file elsewhere could mean `root/name` by `name`. A lone `utils.py` in some
    /// directory is no ground to think so.
    fn offers(&self, root: &str, name: &str) -> bool {
        !self.in_package(root)
            && !paths::is_test_dir(root)
            && !paths::has_part(root, ASIDE)
            && (name.contains('/')
                || self.packages.contains(paths::join(root, name).as_str())
                || self.is_project_root(root))
    }

    /// Where `importer` finds absolute imports, most likely first.
    fn roots(&self, importer: &str) -> Vec<String> {
        let mut roots = Vec::new();
        for dir in paths::ancestors(importer) {
            let is_project = self.is_project_root(dir);
            // pytest puts a test's own directory on the path, unless that is a package.
            let is_own = dir == paths::parent(importer) && paths::is_test_like(importer);
            if !self.in_package(dir) || (is_own || is_project) && !self.packages.contains(dir) {
                roots.push(dir.to_owned());
            }
            roots.extend(self.pytest.python_path(dir).iter().cloned());
            if is_project {
                roots.push(paths::join(dir, "src"));
            }
        }
        roots
    }

    fn module(&self, path: &str) -> Option<FileId> {
        let package = paths::join(path, "__init__.py");
        let files = [package.clone(), format!("{path}.py"), package + "i", format!("{path}.pyi")];
        let present = files.iter().find_map(|file| self.project.snapshot.id(file));
        present.or_else(|| files.iter().find_map(|file| self.project.gone_id(file)))
    }

    /// The modules that `import` loads if its own name is the path `base`.
    fn load(&self, base: &str, import: &Import) -> Vec<FileId> {
        let submodules = from_names(import).iter().map(|name| paths::join(base, name));
        submodules.chain([base.to_owned()]).filter_map(|path| self.module(&path)).collect()
    }

    fn resolve(&self, importer: &str, roots: &[String], import: &Import) -> Option<Vec<FileId>> {
        let dotted = import.specifier.trim_start_matches('.');
        let name = dotted.replace('.', "/");
        if let Some(up) = (import.specifier.len() - dotted.len()).checked_sub(1) {
            let package = paths::ancestors(importer).nth(up)?;
            return Some(self.load(&paths::join(package, &name), import));
        }
        let top = dotted.split('.').next()?;
        let is_standard = is_known_standard_library(13, top);
        let under = |root: &str| {
            Some(self.load(&paths::join(root, &name), import)).filter(|found| !found.is_empty())
        };
        let mut near = roots.iter().filter(|root| !is_standard || self.is_project_root(root));
        let is_present =
            |found: &Vec<FileId>| found.iter().any(|&id| id < self.project.snapshot.len());
        // A module that moved from one root to another is not missing.
        let present = near.clone().filter_map(|root| under(root)).find(is_present);
        present.or_else(|| near.find_map(|root| under(root))).or_else(|| {
            let submodules = from_names(import).iter().map(|it| paths::join(&name, it));
            let mut known = submodules.chain([name.clone()]);
            let root = known.find_map(|name| self.distant.get(name.as_str()).copied())??;
            under(root).filter(|_| !is_standard)
        })
    }

    pub fn edges(&self, importer: &str, facts: &Facts) -> Vec<Edge> {
        let roots = self.roots(importer);
        let mut edges = Vec::new();
        for import in &facts.imports {
            let found = self.resolve(importer, &roots, import).unwrap_or_default();
            edges.extend(found.into_iter().map(|id| (id, import.link)));
        }
        let above = |name| {
            let files = paths::ancestors(importer).map(move |dir| paths::join(dir, name));
            files.filter(|file| file != importer).filter_map(|file| self.project.id(&file))
        };
        // Importing a module first runs its package, which in turn runs its own.
        edges.extend(above("__init__.py").next().map(|id| (id, Link::ParentPackage)));
        if self.pytest.names_test(importer) {
            edges.extend(above("conftest.py").map(|id| (id, Link::Fixture)));
        }
        edges
    }
}

fn from_names(import: &Import) -> &[String] {
    match &import.style {
        Style::From(names) => names,
        _ => &[],
    }
}
