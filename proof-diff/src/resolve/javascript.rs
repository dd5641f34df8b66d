//! JavaScript and TypeScript imports, as Node and TypeScript resolve them, through oxc_resolver.

use std::path::Path;
use std::sync::Arc;

use oxc_resolver::{
    ResolveContext, ResolveError, ResolveOptions, ResolverGeneric, TsConfig, TsconfigDiscovery,
};

use rustc_hash::{FxHashMap, FxHashSet};

use super::js_config::{Config, Configs, glob, locate};
use super::virtual_fs::{ROOT, Tree, VirtualFs, package_name};
use super::{Edge, only, workspace};
use crate::git::FileId;
use crate::lang::{Facts, Import, Style};
use crate::paths;
use crate::project::Project;
use crate::report::{Language, Link};

const JS: &[&str] = &[".js", ".jsx", ".mjs", ".cjs"];
const TS: &[&str] = &[".ts", ".tsx", ".mts", ".cts"];

pub struct Resolver<'a> {
    project: &'a Project<'a>,
    /// The names under which a package of the repository can be imported.
    own_packages: FxHashSet<String>,
    configs: Configs,
    /// By a configuration's root and the name that it gives.
    setup_files: FxHashMap<(String, String), FileId>,
    now: View,
    /// With the files that the change removed, to find the imports that it broke.
    with_gone: Option<View>,
}

/// One set of files, and a resolver for each of: JavaScript or TypeScript, `import` or `require`.
struct View {
    tree: Arc<Tree>,
    resolvers: [[ResolverGeneric<VirtualFs>; 2]; 2],
}

fn options(typescript: bool, condition: &str) -> ResolveOptions {
    let strings = |words: &[&str]| words.iter().map(|&word| word.to_owned()).collect::<Vec<_>>();
    let (first, second) = if typescript { (TS, JS) } else { (JS, TS) };
    let aliases: [&[&str]; 4] = [
        &[".js", ".ts", ".tsx", ".d.ts"],
        &[".jsx", ".tsx"],
        &[".mjs", ".mts", ".d.mts"],
        &[".cjs", ".cts", ".d.cts"],
    ];
    ResolveOptions {
        cwd: Some(ROOT.into()),
        tsconfig: Some(TsconfigDiscovery::Auto),
        condition_names: strings(&["node", condition]),
        extensions: strings(&[first, second, &[".json", ".d.ts", ".vue"]].concat()),
        extension_alias: aliases.iter().map(|it| (it[0].to_owned(), strings(it))).collect(),
        main_fields: strings(&["main", "module"]),
        builtin_modules: true,
        node_path: false,
        ..ResolveOptions::default()
    }
}

impl View {
    fn new(tree: Tree) -> Self {
        let tree = Arc::new(tree);
        let shared = ResolverGeneric::new_with_file_system(
            VirtualFs(tree.clone()),
            options(false, "import"),
        );
        let resolvers = [false, true].map(|typescript| {
            ["import", "require"].map(|it| shared.clone_with_options(options(typescript, it)))
        });
        Self { tree, resolvers }
    }

    fn resolve(&self, importer: &str, config: Option<&TsConfig>, import: &Import) -> Option<Edge> {
        let typescript = paths::language(importer) == Language::Typescript;
        let resolver =
            &self.resolvers[usize::from(typescript)][usize::from(import.style == Style::Require)];
        let specifier = &*import.specifier;
        // The root of the virtual tree is nowhere on the user's disk.
        if specifier.starts_with('/')
            || specifier.starts_with("..")
                && paths::normalize(paths::parent(importer), specifier).is_none()
        {
            return None;
        }
        let dir = Path::new(ROOT).join(paths::parent(importer));
        let under = |config| {
            let context = &mut ResolveContext::default();
            let found = resolver.resolve_with_context(&dir, specifier, config, context).ok()?;
            self.tree.edge(found.path(), import.link)
        };
        let is_aliased = || config.is_some_and(|it| has_alias(it, specifier));
        let found = under(config).filter(|_| {
            specifier.starts_with('.')
                || !self.tree.is_from_registry(importer, specifier)
                || is_aliased()
        });
        found.or_else(|| {
            // A root config that only lists references has no aliases, but a test beside it uses theirs.
            let references =
                config?.references_resolved.iter().filter(|it| has_alias(it, specifier));
            let mut found: Vec<_> = references.filter_map(|it| under(Some(it))).collect();
            found.dedup();
            only(found)
        })
    }
}

fn has_alias(config: &TsConfig, specifier: &str) -> bool {
    let mut keys = config.compiler_options.paths.iter().flat_map(|paths| paths.keys());
    keys.any(|key| {
        key.split_once('*').map_or(key == specifier, |(start, _)| specifier.starts_with(start))
    })
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project) -> Self {
        let links = Arc::new(workspace::links(project));
        let linked = links.keys().filter_map(|path| path.rsplit("node_modules/").next());
        let named = project.packages.values().filter_map(|package| package["name"].as_str());
        let own_packages = linked.chain(named).map(str::to_owned).collect();
        let view = |gone| {
            let files = project.snapshot.files().chain(project.gone().take(gone));
            View::new(Tree::new(files, links.clone(), project.metadata.clone()))
        };
        let mut resolver = Self {
            project,
            own_packages,
            configs: Configs::load(project),
            setup_files: FxHashMap::default(),
            now: view(0),
            with_gone: project.gone().next().map(|_| view(usize::MAX)),
        };
        let listed =
            resolver.configs.all().flat_map(|it| it.setup.iter().map(|name| (&it.root, name)));
        let found = listed.filter_map(|(root, name)| {
            let import =
                Import { specifier: name.as_str().into(), style: Style::Plain, link: Link::Setup };
            let as_file = locate(root, name).and_then(|path| resolver.file(&path, &import));
            let as_package = || resolver.resolve(&paths::join(root, "package.json"), None, &import);
            Some(((root.clone(), name.clone()), as_file.or_else(as_package)?.0))
        });
        resolver.setup_files = found.collect();
        resolver
    }

    pub fn setup_files(&self) -> impl Iterator<Item = FileId> {
        self.setup_files.values().copied()
    }

    pub fn setup_of(&self, test: &str) -> Vec<FileId> {
        let configs = self.configs.of(test).into_iter().filter(|it| it.runs(test));
        let names =
            configs.flat_map(|it| it.setup.iter().map(|name| (it.root.clone(), name.clone())));
        let mut files: Vec<_> = names.filter_map(|it| self.setup_files.get(&it).copied()).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    fn resolve(&self, importer: &str, config: Option<&TsConfig>, import: &Import) -> Option<Edge> {
        let mut views = [&self.now].into_iter().chain(&self.with_gone);
        views.find_map(|view| view.resolve(importer, config, import))
    }

    /// `import`, as if it gave this path from the repository's root.
    fn file(&self, path: &str, import: &Import) -> Option<Edge> {
        self.resolve("package.json", None, &import.of(&format!("./{path}")))
    }

    /// `None` unless an alias leads the import to a file of the repository.
    fn aliased(&self, importer: &str, config: &Config, import: &Import) -> Option<Edge> {
        config.rewrite(&import.specifier)?.iter().find_map(|target| {
            // Vite takes `/src` from the project's root, and Vitest `./src` too.
            let from_root =
                || self.file(&locate(&config.root, target.trim_start_matches('/'))?, import);
            let from_importer = || self.resolve(importer, None, &import.of(target));
            match target.chars().next()? {
                '/' | '\0' => from_root(),
                '.' if !import.specifier.starts_with('.') => from_importer().or_else(from_root),
                _ => from_importer(),
            }
        })
    }

    /// The files that `import.meta.glob` matches.
    fn matches(
        &self,
        importer: &str,
        configs: &[&Config],
        pattern: &str,
        excluded: &[String],
    ) -> Vec<Edge> {
        let dir = paths::parent(importer);
        let matcher = |pattern: &str| match pattern.chars().next()? {
            '.' => glob(dir, pattern),
            '*' => glob("", pattern),
            '/' => {
                let package =
                    paths::ancestors(importer).find(|it| self.project.packages.contains_key(it));
                glob(configs.first().map(|it| &*it.root).or(package)?, &pattern[1..])
            }
            _ => configs.iter().find_map(|config| {
                let target = config.rewrite(pattern)?.pop()?;
                glob(&config.root, target.trim_start_matches('/'))
            }),
        };
        let excluded: Option<Vec<_>> = excluded.iter().map(|it| matcher(it)).collect();
        let (Some(included), Some(excluded)) = (matcher(pattern), excluded) else {
            return Vec::new();
        };
        let start = included.glob().glob().split(['*', '?', '[', '{']).next().unwrap_or_default();
        let is_match = |path: &str| {
            // Wildcards skip hidden files.
            path.strip_prefix(start)
                .is_some_and(|rest| !rest.starts_with('.') && !rest.contains("/."))
                && included.is_match(path)
                && !excluded.iter().any(|it| it.is_match(path))
        };
        let files = self.project.snapshot.files().chain(self.project.gone());
        files.filter(|(_, path)| is_match(path)).map(|(id, _)| (id, Link::Glob)).collect()
    }

    pub fn edges(&self, importer: &str, facts: &Facts) -> Vec<Edge> {
        let config = self.now.resolvers[0][0].find_tsconfig(Path::new(ROOT).join(importer));
        let config = config.inspect_err(|error| self.complain(error)).ok().flatten();
        for diagnostic in config.iter().flat_map(|config| config.diagnostics()) {
            // Packages from a registry and generated configs are never there.
            if let ResolveError::TsconfigLoadFailed { path, .. } = &diagnostic.error
                && paths::within(Path::new(ROOT), path)
                    .is_some_and(|it| self.project.id(&it).is_some())
            {
                self.complain(&diagnostic.error);
            }
        }
        // Most imports are of other people's packages, and searching for those is the slowest part.
        let may_be_ours = |import: &Import| {
            let specifier = &*import.specifier;
            specifier.starts_with(['.', '#'])
                || self.own_packages.contains(package_name(specifier))
                || config.as_ref().is_some_and(|it| {
                    it.compiler_options.base_url.is_some()
                        || !it.references_resolved.is_empty()
                        || has_alias(it, specifier)
                })
        };
        let configs = self.configs.of(importer);
        let mut edges = Vec::new();
        for import in &facts.imports {
            if let Style::Glob(excluded) = &import.style {
                edges.extend(self.matches(importer, &configs, &import.specifier, excluded));
                continue;
            }
            let before = edges.len();
            edges.extend(configs.iter().filter_map(|it| self.aliased(importer, it, import)));
            // A runner without the alias, and the compiler, still take the import as it is written.
            let is_replaced = !configs.is_empty()
                && edges.len() - before == configs.len()
                && import.link != Link::TypeImport;
            if !is_replaced && may_be_ours(import) {
                edges.extend(self.resolve(importer, config.as_deref(), import));
            }
        }
        edges
    }

    fn complain(&self, error: &ResolveError) {
        let (path, cause) = match error {
            ResolveError::TsconfigLoadFailed { path, source } => match &**source {
                ResolveError::Json(json) => (path, json.message.clone()),
                other => (path, other.to_string()),
            },
            _ => return self.project.notes.add(format!("A tsconfig was not used: {error}.")),
        };
        let path = paths::within(Path::new(ROOT), path).unwrap_or_default();
        self.project
            .notes
            .add(format!("{path} was not used, so its aliases make no edges: {cause}."));
    }
}
