//! Server profiles: how to start a server, and snippets of its language.

mod baseline;
mod derive;
mod expected;
mod file;
mod launch;
mod load;
mod snippet;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

pub use baseline::{Baseline, Change, State};
pub use expected::{ExpectedFailure, ExpectedFailures};
pub use launch::Launch;
pub(crate) use load::nearest;
pub(crate) use snippet::Origin;
pub use snippet::Snippet;
pub(crate) use text::{parse_toml, read_text, without_defaults};

use crate::wire::{Endpoint, Tls};

/// A profile, with everything that it extends merged in.
#[doc(hidden)]
#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub name: String,
    pub homepage: Option<String>,
    /// A running server to use instead of launching one.
    pub address: Option<Endpoint>,
    pub tls: Option<Tls>,
    pub timeout: Option<Duration>,
    /// Alternatives, of which the first that is installed is used.
    pub launch: Vec<Launch>,
    /// What to tell a user who has none of them.
    pub install: Option<String>,
    pub capabilities: BTreeMap<String, bool>,
    /// The bundled language that its snippets began with.
    pub language: Option<String>,
    /// What goes between two statements.
    pub separator: Option<String>,
    /// A request gives one value, however many statements it has.
    pub one_value: bool,
    pub snippets: BTreeMap<String, Snippet>,
    /// By the name of the snippet.
    pub origins: BTreeMap<String, Origin>,
    /// The snippets that are set to `false`, and so are not derived either.
    pub dropped: BTreeSet<String>,
    pub expected_failures: ExpectedFailures,
    /// Only `proof run` loads it.
    pub baseline: Option<Baseline>,
    pub client_profiles: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    /// The files that it was loaded from: its own, those that it extends, and their keys files.
    pub sources: Vec<PathBuf>,
}

#[doc(hidden)]
impl Profile {
    /// The stand-in's profile, which has every snippet in Clojure.
    pub(crate) fn builtin() -> &'static Arc<Self> {
        static BUILTIN: LazyLock<Arc<Profile>> =
            LazyLock::new(|| Arc::new(Profile::load("builtin").expect("it is bundled")));
        &BUILTIN
    }

    /// Every file that is read for it.
    pub(crate) fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.sources.iter().chain(&self.client_profiles).chain(&self.scripts)
    }

    /// The statements as the code of one request.
    pub(crate) fn join(&self, statements: &[&str]) -> String {
        statements.join(self.separator.as_deref().unwrap_or("\n"))
    }

    pub fn has_capability(&self, name: &str) -> bool {
        self.capabilities.get(name) == Some(&true)
    }
}

/// Parses a duration such as `500ms` or `1m30s`, of at most a day.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(duration) if duration <= Duration::from_secs(24 * 60 * 60) => Ok(duration),
        Ok(_) => Err(format!("{text:?} is too long, want at most 24h")),
        Err(_) => {
            Err(format!("{text:?} is not a duration, want something like \"500ms\" or \"1m30s\""))
        }
    }
}
