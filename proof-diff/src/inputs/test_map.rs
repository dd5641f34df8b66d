//! Relationships between sources and tests that no import shows.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;

use crate::config::{self, Config, Glob};
use crate::error::{Error, Result};
use crate::git::{FileId, Target};
use crate::graph::Graph;
use crate::limits::TEST_MAP_BYTES;
use crate::project::Project;
use crate::{paths, text};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    version: u32,
    relationships: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    source: String,
    tests: Vec<String>,
}

#[derive(Default)]
pub struct TestMap(BTreeMap<String, Vec<FileId>>);

impl TestMap {
    pub fn load(
        path: &Path,
        project: &Project,
        graph: &Graph,
        target: &Target,
        changed: &[&str],
    ) -> Result<Self> {
        let load = || {
            let absolute = project.snapshot.root().join(path);
            let bytes =
                text::read_bounded(&absolute, TEST_MAP_BYTES).map_err(|it| it.to_string())?;
            let text = text::decode(&bytes);
            let real = absolute.canonicalize().unwrap_or(absolute);
            if let Some(own) = paths::within(project.snapshot.root(), &real)
                && *target != Target::WorkTree
            {
                // A change may not vouch for itself.
                if changed.contains(&own.as_str()) {
                    return Err(
                        "the selected change edits it; use a copy from outside the repository"
                            .into(),
                    );
                }
                if !project.snapshot.text(&own).is_some_and(|it| it.lines().eq(text.lines())) {
                    return Err("it is not the same in the selected commit or index".into());
                }
            }
            Self::parse(&text, project, graph)
        };
        load().map_err(|cause| Error::Input { what: "test map", path: path.to_owned(), cause })
    }

    fn parse(text: &str, project: &Project, graph: &Graph) -> Result<Self, String> {
        let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if file.version != 1 {
            return Err(format!("version is {}, want 1", file.version));
        }
        let mut map = BTreeMap::new();
        for Entry { source, tests } in file.relationships {
            let test = |test: &String| match find(project, test)? {
                (path, Some(id))
                    if graph.is_test(id)
                        || paths::is_test_like(&path) && id < project.snapshot.len() =>
                {
                    Ok(id)
                }
                (_, Some(id)) if id < project.snapshot.len() => {
                    Err(format!("{test:?} is not named or placed like a test"))
                }
                _ => Err(format!("the test {test:?} is not a file that git sees")),
            };
            let tests = tests.iter().map(test).collect::<Result<Vec<_>, _>>()?;
            let (source, id) = find(project, &source)?;
            if id.is_none() {
                project
                    .notes
                    .add(format!("The test map names {source}, which is not in the repository."));
            }
            if tests.is_empty() || map.insert(source.clone(), tests).is_some() {
                return Err(format!("{source:?} must be listed once, with at least one test"));
            }
        }
        Ok(Self(map))
    }

    /// Adds what the rules of `proofdiff.toml` say of the changed files.
    pub fn add_rules(&mut self, config: &Config, project: &Project, changed: &[&str]) {
        let matches = |globs: &[Glob], path: &str| globs.iter().any(|glob| glob.0.is_match(path));
        for rule in config.rules() {
            let tests = project.snapshot.files().filter(|(_, path)| matches(&rule.tests, path));
            let tests: Vec<_> = tests.map(|(id, _)| id).collect();
            if tests.is_empty() {
                let globs: Vec<_> = rule.tests.iter().map(|glob| glob.0.glob().glob()).collect();
                let globs = text::some_of(&globs, 3);
                project.notes.add(format!(
                    "No file matches {globs}, the tests of a rule in {}.",
                    config::FILE
                ));
            }
            for &path in changed.iter().filter(|path| matches(&rule.sources, path)) {
                self.0.entry(path.to_owned()).or_default().extend(&tests);
            }
        }
    }

    pub fn tests_of(&self, source: &str) -> &[FileId] {
        self.0.get(source).map_or(&[], Vec::as_slice)
    }
}

fn find(project: &Project, written: &str) -> Result<(String, Option<FileId>), String> {
    let path = paths::normalize("", &written.replace('\\', "/")).filter(|path| !path.is_empty());
    let path =
        path.ok_or_else(|| format!("{written:?} is not a path from the repository's root"))?;
    let id = project.id(&path);
    if id.is_none() {
        let folded = path.to_lowercase();
        if let Some((_, meant)) =
            project.snapshot.files().find(|(_, it)| it.to_lowercase() == folded)
        {
            return Err(format!("{written:?} is spelt {meant:?} in git"));
        }
    }
    Ok((path, id))
}
