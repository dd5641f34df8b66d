//! pytest's configuration files, read as pytest reads them.

use configparser::ini::Ini;
use globset::{Glob, GlobMatcher};
use rustc_hash::FxHashMap;

use crate::project::Project;
use crate::report::Language;
use crate::{paths, text};

const PYTHON_FILES: &[&str] = &["test_*.py", "*_test.py"];
const NO_RECURSE_DIRS: &[&str] =
    &["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"];

/// The configuration of each directory that has one, and the defaults.
pub struct PytestConfigs {
    by_dir: FxHashMap<String, Config>,
    default: Config,
}

pub struct Config {
    /// Empty for the defaults.
    pub path: String,
    pub python_files: Vec<String>,
    pub names_files: bool,
    files: Vec<GlobMatcher>,
    skipped_dirs: Vec<GlobMatcher>,
    ignored: Vec<GlobMatcher>,
    /// Empty if the whole directory is collected.
    test_paths: Vec<GlobMatcher>,
    python_path: Vec<String>,
}

/// Each option as a list of words.
type Options = FxHashMap<String, Vec<String>>;

impl PytestConfigs {
    pub fn load(project: &Project) -> Self {
        let mut by_dir = FxHashMap::default();
        let candidates =
            project.metadata.keys().filter(|it| paths::PYTEST_CONFIGS.contains(&paths::name(it)));
        for dir in candidates.map(|path| paths::parent(path)) {
            let config = paths::PYTEST_CONFIGS.iter().find_map(|name| {
                let path = paths::join(dir, name);
                let options = options(name, project.config(dir, name)?).inspect_err(|cause| {
                    project.notes.add(format!("{path} was not used: {cause}."))
                });
                Some(Config::new(path, &options.ok()??, project))
            });
            by_dir.extend(config.map(|config| (dir.to_owned(), config)));
        }
        Self { by_dir, default: Config::new(String::new(), &Options::default(), project) }
    }

    pub fn at(&self, dir: &str) -> Option<&Config> {
        self.by_dir.get(dir)
    }

    /// What pytest would use if it were given this file.
    pub fn nearest(&self, path: &str) -> &Config {
        paths::ancestors(path).find_map(|dir| self.at(dir)).unwrap_or(&self.default)
    }

    pub fn python_path(&self, dir: &str) -> &[String] {
        self.at(dir).map_or(&[], |config| &config.python_path)
    }

    /// Whether `python_files` matches. A catch-all such as `*.py` counts only where tests are sought.
    pub fn names_test(&self, path: &str) -> bool {
        let matches = |config: &Config| {
            config.files.iter().any(|it| {
                it.is_match(paths::name(path))
                    || it.glob().glob().contains('/') && it.is_match(format!("/{path}"))
            }) && (paths::is_test_like(path) || config.collects(path))
        };
        paths::language(path) == Language::Python
            && !["conftest", "__init__"].contains(&paths::stem(path))
            && matches(self.nearest(path))
    }
}

impl Config {
    fn new(path: String, options: &Options, project: &Project) -> Self {
        let dir = paths::parent(&path);
        let words = |key: &str, default: &[&str]| {
            options.get(key).cloned().unwrap_or(default.iter().map(|&it| it.into()).collect())
        };
        let fnmatch = |patterns: &[String]| {
            let anchored =
                |it: &String| if it.contains('/') { format!("*/{it}") } else { it.clone() };
            patterns
                .iter()
                .filter_map(|it| Some(Glob::new(&anchored(it)).ok()?.compile_matcher()))
                .collect()
        };
        // A path stands for itself and all beneath it.
        let trees = |listed: Vec<String>| -> Vec<GlobMatcher> {
            let listed = listed.iter().filter_map(|it| paths::normalize("", it));
            let listed = listed.map(|it| paths::join(&globset::escape(dir), &it));
            listed
                .flat_map(|it| [paths::join(&it, "**"), it])
                .filter_map(|it| paths::glob(&it))
                .collect()
        };
        let addopts = words("addopts", &[]);
        let values_of = |flag: &str| -> Vec<String> {
            let joined = addopts.join("\0").replace(&format!("{flag}\0"), &format!("{flag}="));
            let value = |it: &str| Some(it.strip_prefix(flag)?.strip_prefix('=')?.to_owned());
            joined.split('\0').filter_map(value).collect()
        };
        // Here a star crosses directories.
        let ignored_globs = values_of("--ignore-glob").into_iter().flat_map(|it| {
            let glob = paths::join(&globset::escape(dir), it.trim_start_matches("./"));
            [format!("{glob}/*"), glob].map(|it| Some(Glob::new(&it).ok()?.compile_matcher()))
        });
        // A word after a flag may be its value. Paths that are given replace testpaths.
        let before = [""].into_iter().chain(addopts.iter().map(String::as_str));
        let given = before.zip(&addopts).filter(|(before, word)| {
            !word.starts_with('-') && (!before.starts_with('-') || before.contains('='))
        });
        let given: Vec<_> = given.map(|(_, word)| word.clone()).collect();
        let mut test_paths = trees(if given.is_empty() { words("testpaths", &[]) } else { given });
        // pytest falls back to the whole directory if testpaths matches nothing.
        if !test_paths.is_empty()
            && !project
                .snapshot
                .files()
                .any(|(_, path)| test_paths.iter().any(|it| it.is_match(&**path)))
        {
            test_paths.clear();
        }
        let python_files = words("python_files", PYTHON_FILES);
        Self {
            names_files: options.contains_key("python_files"),
            files: fnmatch(&python_files),
            python_files,
            skipped_dirs: fnmatch(&words("norecursedirs", NO_RECURSE_DIRS)),
            ignored: trees(values_of("--ignore"))
                .into_iter()
                .chain(ignored_globs.flatten())
                .collect(),
            test_paths,
            python_path: words("pythonpath", &[])
                .iter()
                .filter_map(|it| paths::normalize(dir, it))
                .collect(),
            path,
        }
    }

    /// Whether a bare `pytest` in this configuration's directory would look at the file.
    pub fn collects(&self, path: &str) -> bool {
        let any = |globs: &[GlobMatcher], path: &str| globs.iter().any(|it| it.is_match(path));
        // Directories that testpaths names outright are entered whatever they are called.
        let is_start =
            |dir: &str| any(&self.test_paths, dir) && !any(&self.test_paths, paths::parent(dir));
        let mut entered = paths::ancestors(path)
            .take_while(|&dir| dir != paths::parent(&self.path) && !is_start(dir));
        let is_skipped = |dir: &str| {
            self.skipped_dirs.iter().any(|it| match it.glob().glob().contains('/') {
                true => it.is_match(format!("/{dir}")),
                false => it.is_match(paths::name(dir)),
            })
        };
        (self.test_paths.is_empty() || any(&self.test_paths, path))
            && !any(&self.ignored, path)
            && !entered.any(is_skipped)
    }
}

/// `None` if the file has nothing for pytest.
fn options(name: &str, text: &str) -> Result<Option<Options>, String> {
    let split = |value: &str| shlex::split(value).unwrap_or_default();
    let is_own = name.trim_start_matches('.').starts_with("pytest.");
    let options: Option<Options> = if name.ends_with(".toml") {
        let document: toml::Table =
            text.parse().map_err(|error: toml::de::Error| error.message().to_owned())?;
        let table = if is_own {
            document.get("pytest")
        } else {
            document.get("tool").and_then(|it| it.get("pytest"))
        };
        let table = table.and_then(|it| it.get("ini_options").unwrap_or(it).as_table());
        let words = |value: &toml::Value| match value.as_array() {
            Some(items) => items.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect(),
            None => split(value.as_str().unwrap_or_default()),
        };
        table.map(|table| table.iter().map(|(key, value)| (key.clone(), words(value))).collect())
    } else {
        let mut ini = Ini::new_cs();
        ini.set_multiline(true);
        let text = text::lines(text).collect::<Vec<_>>().join("\n");
        let section =
            ini.read(text)?.remove(if name == "setup.cfg" { "tool:pytest" } else { "pytest" });
        section.map(|it| {
            it.into_iter().map(|(key, value)| (key, split(&value.unwrap_or_default()))).collect()
        })
    };
    Ok(options.or_else(|| is_own.then(Options::default)))
}
