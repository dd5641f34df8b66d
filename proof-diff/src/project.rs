//! The repository as static analysis sees it: its files, and the text of its metadata.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use crate::error::Result;
use crate::git::{Content, FileId, Snapshot};
use crate::limits::Notes;
use crate::paths;

pub struct Project<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub notes: &'a Notes,
    /// Configuration files by path.
    pub metadata: Arc<FxHashMap<Arc<str>, String>>,
    /// Each `package.json` by directory.
    pub packages: FxHashMap<&'a str, Value>,
    /// The paths that the change deleted or renamed, numbered on from the snapshot's last file.
    gone: Vec<Arc<str>>,
    gone_ids: FxHashMap<Arc<str>, FileId>,
}

impl<'a> Project<'a> {
    pub fn load(snapshot: &'a Snapshot, gone: Vec<Arc<str>>, notes: &'a Notes) -> Result<Self> {
        let wanted: Vec<_> =
            snapshot.files().filter(|(_, path)| is_metadata(path)).map(|(id, _)| id).collect();
        let mut metadata = FxHashMap::default();
        let mut packages = FxHashMap::default();
        for (id, text) in snapshot.read(&wanted, |id, content| (id, content.text()))? {
            let path = snapshot.path(id);
            let Ok(text) = text.inspect_err(|&limit| notes.reached(limit, path)) else { continue };
            if paths::name(path) == "package.json" {
                match serde_json::from_str(&text) {
                    Ok(package) => packages.insert(paths::parent(path), package),
                    Err(error) => {
                        notes.add(format!("{path} was not used: {error}."));
                        continue;
                    }
                };
            }
            metadata.insert(path.clone(), text);
        }
        load_extended_configs(snapshot, &mut metadata)?;
        let gone_ids = gone.iter().cloned().zip(snapshot.len()..).collect();
        Ok(Self { snapshot, notes, metadata: Arc::new(metadata), packages, gone, gone_ids })
    }

    /// The number of files, with those that are gone.
    pub fn len(&self) -> usize {
        self.snapshot.len() + self.gone.len()
    }

    pub fn path(&self, id: FileId) -> &Arc<str> {
        match id.checked_sub(self.snapshot.len()) {
            Some(at) => &self.gone[at],
            None => self.snapshot.path(id),
        }
    }

    pub fn gone(&self) -> impl Iterator<Item = (FileId, &Arc<str>)> {
        (self.snapshot.len()..).zip(&self.gone)
    }

    pub fn gone_id(&self, path: &str) -> Option<FileId> {
        self.gone_ids.get(path).copied()
    }

    /// A file that is there, or else one that was.
    pub fn id(&self, path: &str) -> Option<FileId> {
        self.snapshot.id(path).or_else(|| self.gone_id(path))
    }

    pub fn config(&self, dir: &str, name: &str) -> Option<&str> {
        self.metadata.get(paths::join(dir, name).as_str()).map(String::as_str)
    }
}

pub fn is_python_project(snapshot: &Snapshot, dir: &str) -> bool {
    const MARKERS: &[&str] =
        &["pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "manage.py", "requirements.txt"];
    MARKERS.iter().any(|name| snapshot.has(dir, name)) && !snapshot.has(dir, "__init__.py")
}

fn is_metadata(path: &str) -> bool {
    let (name, extension) = (paths::name(path), paths::split_extension(path).1);
    ["package.json", "pnpm-workspace.yaml", ".npmrc", "deps.edn", "bb.edn"].contains(&name)
        || paths::PYTEST_CONFIGS.contains(&name)
        || paths::is_js_runner_config(path)
        // Those that a script names or a configuration imports would each cost a git process later.
        || ["vitest.", "jest.", "jest-e2e."].iter().any(|it| name.starts_with(it))
        || extension == "json" && (name.contains("tsconfig") || name.starts_with("jsconfig"))
}

/// A tsconfig can extend or refer to a JSON file of any name. Which one is the resolver's business,
/// so this loads every file with a name that one of them mentions.
fn load_extended_configs(
    snapshot: &Snapshot,
    metadata: &mut FxHashMap<Arc<str>, String>,
) -> Result<()> {
    let mut mentioned = FxHashSet::default();
    loop {
        for (path, text) in metadata.iter().filter(|(path, _)| path.ends_with(".json")) {
            if paths::name(path) == "package.json" {
                continue;
            }
            let mut text = text.clone();
            let stripped = json_strip_comments::strip(&mut text).ok();
            let config: Value =
                stripped.and_then(|()| serde_json::from_str(&text).ok()).unwrap_or_default();
            let list = |key| config[key].as_array().into_iter().flatten();
            let references = list("references").map(|reference| &reference["path"]);
            let named = list("extends").chain([&config["extends"]]).chain(references);
            let names = named.filter_map(Value::as_str).map(paths::name);
            mentioned.extend(names.map(|name| format!("{}.json", name.trim_end_matches(".json"))));
        }
        let is_wanted =
            |path: &str| mentioned.contains(paths::name(path)) && !metadata.contains_key(path);
        let wanted: Vec<_> =
            snapshot.files().filter(|(_, path)| is_wanted(path)).map(|(id, _)| id).collect();
        let read = |id, content: Content| Some((snapshot.path(id).clone(), content.text().ok()?));
        let before = metadata.len();
        metadata.extend(snapshot.read(&wanted, read)?.into_iter().flatten());
        if metadata.len() == before {
            return Ok(());
        }
    }
}
