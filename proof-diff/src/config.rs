//! `proofdiff.toml`: a project's own commands, its variables, and the tests of its data files.

use std::collections::BTreeMap;

use globset::GlobMatcher;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::git::Change;
use crate::paths;
use crate::project::Project;
use crate::report::CheckKind;

pub const FILE: &str = "proofdiff.toml";

#[derive(Default)]
pub struct Config {
    /// As the base has it. A change can't alter what it is held to.
    pub trusted: File,
    /// As the change has it, if it edits the file. This only adds checks and relationships.
    pub proposed: File,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct File {
    /// Variables that look like secrets, and are passed on all the same.
    pub pass_env: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub checks: Vec<Command>,
    pub files: Vec<Rule>,
}

#[derive(Deserialize, PartialEq)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub name: String,
    #[serde(default = "test")]
    pub kind: CheckKind,
    pub command: Vec<String>,
    #[serde(default)]
    pub directory: String,
    /// Where it writes JUnit XML, from its directory.
    pub junit: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub sources: Vec<Glob>,
    pub tests: Vec<Glob>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Glob(pub GlobMatcher);

fn test() -> CheckKind {
    CheckKind::Test
}

impl TryFrom<String> for Glob {
    type Error = String;

    fn try_from(pattern: String) -> Result<Self, String> {
        let glob = paths::glob(pattern.trim_start_matches("./"));
        glob.map(Self).ok_or_else(|| format!("{pattern:?} is not a glob, want one like \"sql/**\""))
    }
}

impl Config {
    /// `old_text` gives a blob's text.
    pub fn load(
        project: &Project,
        changes: &[Change],
        old_text: impl Fn(&str) -> Result<String>,
    ) -> Result<Self> {
        let current = match project.snapshot.text(FILE) {
            Some(text) => File::parse(&text)?,
            None if project.snapshot.has("", FILE) => {
                return Err(invalid("it is not readable text"));
            }
            None => File::default(),
        };
        let is_edit = |it: &&Change| it.file.path == FILE || it.file.removed_path() == Some(FILE);
        let Some(edit) = changes.iter().find(is_edit) else {
            return Ok(Self { trusted: current, proposed: File::default() });
        };
        project.notes.add(format!(
            "The change edits {FILE}, so the base's settings apply. The new ones only add checks and rules."
        ));
        let was_there = edit.file.previous_path.as_deref().is_none_or(|path| path == FILE);
        let old = edit.old_blob.as_deref().filter(|_| was_there).map(old_text).transpose()?;
        // A change must be able to mend a broken file.
        let trusted = old.and_then(|text| File::parse(&text).ok()).unwrap_or_default();
        Ok(Self { trusted, proposed: current })
    }

    pub fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.trusted.files.iter().chain(&self.proposed.files)
    }
}

impl File {
    fn parse(text: &str) -> Result<Self> {
        let mut file: Self =
            toml::from_str(text).map_err(|error| invalid(error.to_string().trim_end()))?;
        let mut names = Vec::new();
        for Command { name, command, directory, .. } in &mut file.checks {
            if command.first().is_none_or(String::is_empty) {
                return Err(invalid(&format!(
                    "the check {name:?} has no `command`, want a program and its arguments"
                )));
            }
            if names.contains(name) {
                return Err(invalid(&format!(
                    "two checks are named {name:?}, want a name for each"
                )));
            }
            names.push(name.clone());
            *directory = paths::normalize("", directory).ok_or_else(|| {
                invalid(&format!("the `directory` {directory:?} is not inside the repository"))
            })?;
        }
        Ok(file)
    }
}

fn invalid(cause: &str) -> Error {
    Error::Input { what: "the settings in", path: FILE.into(), cause: cause.to_owned() }
}
