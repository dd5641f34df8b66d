//! How a check ends.

use serde::{Deserialize, Serialize};

use crate::wire::WireError;

/// What a check returns. `?` carries timeouts, disconnects and skips.
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a check ended early.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Stop {
    /// An expectation was not met: the check's severity decides the verdict.
    Violation(String),
    /// A request hung or the connection dropped: `fail`, whatever the severity.
    Wire(WireError),
    /// The same, in a step that is not the check's subject: `error`.
    SetUp(WireError),
    /// The check doesn't apply.
    Skip(Skip),
    /// A fault in the check itself, or proof's own lack of resources: `error`.
    Error(String),
}

impl From<WireError> for Stop {
    fn from(error: WireError) -> Self {
        match error {
            WireError::NoSession => Skip::prerequisite(error.to_string()).into(),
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

/// Marks a step that is not the check's subject.
pub trait SetUp<T> {
    /// If the step hangs, the check is an `error`. If it gets a wrong reply, the check skips.
    fn set_up(self) -> Outcome<T>;
}

impl<T, E: Into<Stop>> SetUp<T> for Result<T, E> {
    fn set_up(self) -> Outcome<T> {
        self.map_err(|error| match error.into() {
            Stop::Wire(error) => Stop::SetUp(error),
            Stop::Violation(violation) => Skip::prerequisite(violation).into(),
            other => other,
        })
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    /// The server doesn't offer what is checked.
    NotOffered,
    MissingSnippet,
    MissingCapability,
    /// Something that the check builds on doesn't work.
    Prerequisite,
    /// `--skip` left out a check that it builds on, or it is slow and was not asked for.
    LeftOut,
    /// It could harm a server that proof didn't start.
    Disruptive,
    /// It needs a server that proof started as a process.
    NotLaunched,
    /// A rule saw nothing that it applies to.
    NoTraffic,
}

/// Why a check doesn't apply.
#[derive(Clone, Debug)]
pub struct Skip {
    pub(crate) reason: SkipReason,
    pub(crate) explanation: String,
    pub(crate) blocked_by: Vec<String>,
    pub(crate) missing: Option<String>,
}

impl Skip {
    pub(crate) fn new(reason: SkipReason, explanation: impl Into<String>) -> Self {
        Self { reason, explanation: explanation.into(), blocked_by: Vec::new(), missing: None }
    }

    /// The server doesn't offer what is checked.
    pub fn not_offered(explanation: impl Into<String>) -> Self {
        Self::new(SkipReason::NotOffered, explanation)
    }

    /// Something that the check builds on doesn't work.
    pub fn prerequisite(explanation: impl Into<String>) -> Self {
        Self::new(SkipReason::Prerequisite, explanation)
    }

    /// The profile has no snippet that suits the check.
    pub fn missing_snippet(explanation: impl Into<String>) -> Self {
        Self::new(SkipReason::MissingSnippet, explanation)
    }

    /// The server doesn't advertise this op.
    pub fn missing_op(op: &str) -> Self {
        Self::not_offered(format!("the server doesn't advertise the `{op}` op")).lacking(op)
    }

    /// Names the op or the snippet that is missing.
    pub(crate) fn lacking(self, name: &str) -> Self {
        Self { missing: Some(name.to_owned()), ..self }
    }
}
