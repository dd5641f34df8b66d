//! Conversations with a server, written down as TOML: client profiles, recordings and findings.
//!
//! [`play`] runs steps in a [`Context`](crate::Context), and [`Script::into_checks`] makes checks of
//! them for the runner. `doc/scripts.md` describes every key.

pub(crate) mod client;
mod expect;
mod fields;
mod play;
mod step;
mod suite;
#[cfg(test)]
mod tests;
mod validate;
mod write;

use std::collections::BTreeMap;
use std::path::Path;

pub use expect::{Expect, Reads};
pub(crate) use fields::literal;
pub use nrepl_proof_profiles::CLIENTS as BUNDLED_CLIENTS;
pub use play::play;
pub(crate) use play::{StepError, play_within};
use serde::{Deserialize, Serialize};
pub use step::{Disconnect, Step, Wait};
pub use suite::{BundledClients, Role, suite};

use crate::check::{Feature, Severity};
use crate::profile::{parse_toml, read_text};
use crate::wire::Message;

/// One file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Script {
    /// For a client profile, the client's name.
    #[serde(default)]
    pub name: String,
    /// The URL that `refs` are appended to.
    #[serde(default)]
    pub code: String,
    /// Named sets of request fields, for steps to take `with`. Parsing merges them into the steps.
    #[serde(default, deserialize_with = "fields::sets", skip_serializing)]
    pub fields: BTreeMap<String, Message>,
    #[serde(default)]
    pub checks: Vec<Case>,
}

/// One check of a script.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Case {
    /// `area.name`, or a bare name whose area is the file's name.
    pub id: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub why: String,
    /// What a user notices if it fails, in a few words.
    #[serde(default)]
    pub symptom: String,
    /// What would make it pass, where its failure doesn't show that.
    #[serde(default)]
    pub remedy: String,
    /// What its failure harms. The default goes by its name.
    #[serde(default)]
    pub features: Vec<Feature>,
    /// Users meet its fault only rarely.
    #[serde(default)]
    pub rare: bool,
    #[serde(default)]
    pub severity: Severity,
    /// Capabilities that the server's profile must declare.
    #[serde(default)]
    pub needs: Vec<String>,
    /// Ops that must all be advertised.
    #[serde(default)]
    pub ops: Vec<String>,
    /// Ops of which one must be advertised.
    #[serde(default)]
    pub any_op: Vec<String>,
    /// The IDs of its prerequisites.
    #[serde(default)]
    pub requires: Vec<String>,
    #[serde(default)]
    pub alone: bool,
    /// It can harm the server even though no step disconnects.
    #[serde(default)]
    pub disruptive: bool,
    /// How many times the steps are played, for a fault that is a race.
    #[serde(default)]
    pub repeat: Option<u32>,
    #[serde(default)]
    pub steps: Vec<Step>,
}

#[derive(Debug, thiserror::Error)]
#[error("{file}: {problem}")]
pub struct ScriptError {
    file: String,
    problem: String,
}

impl ScriptError {
    fn new(file: &str, problem: impl ToString) -> Self {
        Self { file: file.to_owned(), problem: problem.to_string().trim_end().to_owned() }
    }
}

impl Script {
    pub fn load(path: &Path) -> Result<Self, ScriptError> {
        let file = path.display().to_string();
        let text = read_text(path)
            .map_err(|error| ScriptError::new(&file, format!("could not read it: {error}")))?;
        Self::parse(&file, &text)
    }

    /// `file` labels errors.
    pub fn parse(file: &str, text: &str) -> Result<Self, ScriptError> {
        let mut script: Self = parse_toml(text).map_err(|error| ScriptError::new(file, error))?;
        script
            .merge_fields()
            .and_then(|()| script.validate())
            .map_err(|problem| ScriptError::new(file, problem))?;
        Ok(script)
    }
}

impl Case {
    pub fn is_disruptive(&self) -> bool {
        self.disruptive || self.steps.iter().any(|step| step.disconnect.is_some())
    }
}
