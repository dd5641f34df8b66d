use serde::{Deserialize, Serialize};

use crate::profile::Profile;
use crate::wire::WireError;

/// What a check returns. `?` carries timeouts, disconnects and skips.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a check ended early.
#[derive(Clone, Debug)]
pub enum Stop {
    /// An expectation was not met: the check's severity decides the verdict.
    Violation(String),
    /// A request hung or the connection dropped: `fail`, whatever the severity.
    Wire(WireError),
    /// The same, in a step that is not the check's subject: `error`.
    SetUp(WireError),
    Skip(Skip),
    /// A fault in the check itself, or proof's own lack of resources: `error`.
    Error(String),
}

impl From<WireError> for Stop {
    fn from(error: WireError) -> Self {
        match error {
            WireError::NoSession => Skip::new(SkipReason::Prerequisite, error.to_string()).into(),
            WireError::Unreachable { .. } => Self::SetUp(error),
            WireError::OutOfResources(_) => Self::Error(error.to_string()),
            _ => Self::Wire(error),
        }
    }
}

impl From<Skip> for Stop {
    fn from(skip: Skip) -> Self {
        Self::Skip(skip)
    }
}

/// Marks a step as set-up, so that its hanging is not taken for the check's subject failing.
pub trait SetUp<T> {
    fn set_up(self) -> Outcome<T>;
}

impl<T, E: Into<Stop>> SetUp<T> for Result<T, E> {
    fn set_up(self) -> Outcome<T> {
        self.map_err(|error| match error.into() {
            Stop::Wire(error) => Stop::SetUp(error),
            other => other,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// The server doesn't offer what is checked.
    NotOffered,
    MissingSnippet,
    MissingCapability,
    /// Something that the check builds on doesn't work.
    Prerequisite,
    /// `--skip` left out a check that it builds on.
    LeftOut,
    /// It could harm a server that proof didn't start.
    Disruptive,
    /// A rule saw nothing that it applies to.
    NoTraffic,
}

#[derive(Clone, Debug)]
pub struct Skip {
    pub reason: SkipReason,
    pub explanation: String,
}

impl Skip {
    pub fn new(reason: SkipReason, explanation: impl Into<String>) -> Self {
        Self { reason, explanation: explanation.into() }
    }

    pub fn not_offered(explanation: impl Into<String>) -> Self {
        Self::new(SkipReason::NotOffered, explanation)
    }

    pub fn prerequisite(explanation: impl Into<String>) -> Self {
        Self::new(SkipReason::Prerequisite, explanation)
    }

    pub fn missing_op(op: &str) -> Self {
        Self::not_offered(format!("the server doesn't advertise the `{op}` op"))
    }

    /// Shows the bundled Clojure snippet of that name as an example.
    pub fn missing_snippet(name: &str) -> Self {
        static CLOJURE: std::sync::LazyLock<Profile> =
            std::sync::LazyLock::new(|| Profile::load("builtin").expect("it is bundled"));
        let example = match CLOJURE.snippets.get(name) {
            Some(snippet) => format!("in Clojure it is {}", snippet.to_toml(name)),
            None => format!("add {name} = {{ code = \"…\" }} under [snippets]"),
        };
        Self::new(
            SkipReason::MissingSnippet,
            format!("the profile has no `{name}` snippet; {example}"),
        )
    }
}
