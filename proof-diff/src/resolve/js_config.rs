//! What the configurations of Vite, Vitest, Jest and mocha add to a project's imports.

use std::collections::BTreeSet;

use globset::GlobMatcher;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::alias::Alias;
use super::js_value::{ROOTED, Reader, items, merge, rooted};
use crate::paths;
use crate::project::Project;

const EXTENSIONS: [&str; 10] =
    ["ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yaml", "yml"];

/// One runner's settings for one set of tests.
#[derive(Default)]
pub struct Config {
    /// Where its relative paths start.
    pub root: String,
    pub aliases: Vec<Alias>,
    /// What it loads before each test, as written.
    pub setup: Vec<String>,
    /// Empty for all tests.
    include: Vec<GlobMatcher>,
    exclude: Vec<GlobMatcher>,
    /// It only builds, so a runner further up still applies.
    only_builds: bool,
}

/// By the directory that they apply to.
pub struct Configs(FxHashMap<String, Vec<Config>>);

impl Configs {
    pub fn load(project: &Project) -> Self {
        let files = project.metadata.keys().filter(|it| paths::is_js_runner_config(it));
        let dirs: BTreeSet<_> =
            files.map(|it| paths::parent(it)).chain(project.packages.keys().copied()).collect();
        let reader = Reader::new(project);
        let mut by_dir: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for dir in dirs {
            let mut loader = Loader { project, reader: &reader, dir, configs: Vec::new() };
            loader.load();
            for config in loader.configs {
                // A package's configuration may take the repository's root for its own.
                let scope = paths::below(dir, &config.root).map_or(dir, |_| &config.root);
                by_dir.entry(scope.to_owned()).or_default().push(config);
            }
        }
        Self(by_dir)
    }

    /// Those above `path`, up to the nearest that runs tests.
    pub fn of(&self, path: &str) -> Vec<&Config> {
        let mut found = Vec::new();
        for configs in paths::ancestors(path).filter_map(|dir| self.0.get(dir)) {
            found.extend(configs);
            if configs.iter().any(|it| !it.only_builds) {
                break;
            }
        }
        found
    }

    pub fn all(&self) -> impl Iterator<Item = &Config> {
        self.0.values().flatten()
    }
}

impl Config {
    pub fn runs(&self, test: &str) -> bool {
        let any = |globs: &[GlobMatcher]| globs.iter().any(|it| it.is_match(test));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }

    /// What the first alias that matches makes of an import.
    pub fn rewrite(&self, specifier: &str) -> Option<Vec<String>> {
        self.aliases.iter().find_map(|alias| alias.apply(specifier))
    }
}

/// Reads the configurations of the tools that are started in one directory.
struct Loader<'a> {
    project: &'a Project<'a>,
    reader: &'a Reader<'a>,
    dir: &'a str,
    configs: Vec<Config>,
}

impl Loader<'_> {
    fn load(&mut self) {
        let dir = self.dir;
        let package = self.project.packages.get(dir).unwrap_or(&Value::Null);
        if let Some(config) = self.file("vitest.config") {
            self.vite(merge(json!({"test": {}}), config));
        } else if let Some(config) = self.file("vite.config") {
            self.vite(config);
        }
        if let Some(projects) = self.file("vitest.workspace") {
            self.vite(json!({"test": {"projects": projects}}));
        }
        if let Some(config) = self.file("jest.config").or_else(|| package.get("jest").cloned()) {
            self.jest(&config, dir);
        }
        for config in self.file(".mocharc").iter().chain(package.get("mocha")) {
            self.mocha(strings(&[&config["require"], &config["file"]]));
        }
        let scripts = package["scripts"].as_object().into_iter().flatten();
        for (_, script) in scripts.filter(|(name, _)| name.split(':').any(|it| it == "test")) {
            let words = script.as_str().and_then(shlex::split).unwrap_or_default();
            for command in words.split(|it| ["&&", "||", ";", "|"].contains(&it.as_str())) {
                self.command(command);
            }
        }
    }

    fn file(&self, stem: &str) -> Option<Value> {
        let mut candidates =
            EXTENSIONS.iter().map(|it| paths::join(self.dir, &format!("{stem}.{it}")));
        let path = candidates.find(|it| self.project.metadata.contains_key(it.as_str()))?;
        Some(self.reader.read(&path, self.dir))
    }

    /// A script may name another configuration, or give mocha its setup files.
    fn command(&mut self, words: &[String]) {
        let is_runner = |it: &String| ["vitest", "jest", "mocha"].contains(&paths::stem(it));
        let Some(at) = words.iter().position(is_runner) else { return };
        let flags: Vec<_> = words[at..].iter().flat_map(|it| it.splitn(2, '=')).collect();
        let values = |names: &[&str]| -> Vec<String> {
            flags.windows(2).filter(|it| names.contains(&it[0])).map(|it| it[1].into()).collect()
        };
        let path = values(&["--config", "-c"]).pop().and_then(|it| paths::normalize(self.dir, &it));
        let named =
            path.as_ref().map(|path| (self.reader.read(path, self.dir), paths::parent(path)));
        match (paths::stem(&words[at]), named) {
            ("mocha", named) => {
                let (config, _) = named.unwrap_or_default();
                let listed = strings(&[&config["require"], &config["file"]]);
                self.mocha([listed, values(&["--require", "-r", "--file"])].concat());
            }
            ("jest", Some((config, dir))) => self.jest(&config, dir),
            (_, Some((config, _))) => self.vite(config),
            (_, None) => {}
        }
    }

    fn vite(&mut self, mut config: Value) {
        let test = config.get_mut("test").and_then(Value::as_object_mut);
        let projects = test.and_then(|it| it.remove("projects").or_else(|| it.remove("workspace")));
        for project in projects.iter().flat_map(items).filter(|it| it.is_object()) {
            let base = match &project["extends"] {
                Value::Bool(true) => Some(config.clone()),
                Value::String(path) => {
                    locate(self.dir, path).map(|it| self.reader.read(&it, self.dir))
                }
                _ => None,
            };
            self.vite_project(&merge(base.unwrap_or_default(), project.clone()), true);
        }
        self.vite_project(&config, projects.is_none());
    }

    /// A configuration that lists projects has no tests of its own, but its global setup runs.
    fn vite_project(&mut self, config: &Value, has_tests: bool) {
        let test = &config["test"];
        let root = test["root"].as_str().or(config["root"].as_str());
        let Some(root) = locate(self.dir, root.unwrap_or(".")) else { return };
        let is_kit = self.project.snapshot.has(self.dir, "svelte.config.js");
        let of_kit = is_kit.then(|| json!({"$lib": rooted(&paths::join(self.dir, "src/lib"))}));
        let aliases = json!([test["alias"], config["resolve"]["alias"], of_kit]);
        let setup_files = if has_tests { &test["setupFiles"] } else { &Value::Null };
        let dir = test["dir"].as_str().and_then(|it| locate(&root, it)).unwrap_or(root.clone());
        let setup = strings(&[setup_files, &test["globalSetup"]]);
        // Compiling them is slow, and only setup files need them.
        let globs = |key: &str| {
            strings(&[&test[key]])
                .into_iter()
                .filter(|_| !setup.is_empty())
                .map(|it| glob(&dir, &it))
        };
        self.configs.push(Config {
            aliases: Alias::of_vite(&aliases),
            include: globs("include").collect::<Option<_>>().unwrap_or_default(),
            exclude: globs("exclude").flatten().collect(),
            only_builds: config.get("test").is_none(),
            setup,
            root,
        });
    }

    fn jest(&mut self, config: &Value, dir: &str) {
        let root = config["rootDir"].as_str().unwrap_or(".").replace("<rootDir>", ".");
        let Some(root) = locate(dir, &root) else { return };
        for project in items(&config["projects"]).into_iter().filter(|it| it.is_object()) {
            self.jest(project, &root);
        }
        let listed = |keys: &[&str]| {
            let values: Vec<_> = keys.iter().map(|&key| &config[key]).collect();
            strings(&values).into_iter().map(|it| it.replace("<rootDir>", "./"))
        };
        let include: Option<_> = listed(&["testMatch"]).map(|it| glob(&root, &it)).collect();
        let setup = listed(&["setupFiles", "setupFilesAfterEnv", "globalSetup", "globalTeardown"]);
        self.configs.push(Config {
            aliases: Alias::of_jest(&config["moduleNameMapper"], &rooted(&root)),
            setup: setup.collect(),
            include: include.unwrap_or_default(),
            root,
            ..Config::default()
        });
    }

    fn mocha(&mut self, setup: Vec<String>) {
        if !setup.is_empty() {
            self.configs.push(Config { root: self.dir.to_owned(), setup, ..Config::default() });
        }
    }
}

fn strings(values: &[&Value]) -> Vec<String> {
    values.iter().flat_map(|it| items(it)).filter_map(|it| Some(it.as_str()?.to_owned())).collect()
}

/// The repository's path for one that a configuration in `dir` gives.
pub fn locate(dir: &str, written: &str) -> Option<String> {
    match written.strip_prefix(ROOTED) {
        Some(path) => paths::normalize(path, ""),
        None => paths::normalize(dir, written),
    }
}

/// `None` for patterns such as `?(a|b)` and `!a`, which globset would misread.
pub fn glob(dir: &str, pattern: &str) -> Option<GlobMatcher> {
    let is_extended = pattern.starts_with('!')
        || ["?(", "*(", "+(", "@(", "!("].iter().any(|it| pattern.contains(it));
    paths::glob(&locate(&globset::escape(dir), pattern).filter(|_| !is_extended)?)
}
