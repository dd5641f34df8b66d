//! What a client's user does, as the clients table tells it apart.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that a user does with a client. A check's `features` are those that its fault harms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Feature {
    Connect,
    Evaluate,
    Errors,
    Output,
    LoadFile,
    Completion,
    Documentation,
    Definition,
    Interrupt,
    Input,
}

impl Feature {
    pub(crate) const ALL: [Self; 10] = [
        Self::Connect,
        Self::Evaluate,
        Self::Errors,
        Self::Output,
        Self::LoadFile,
        Self::Completion,
        Self::Documentation,
        Self::Definition,
        Self::Interrupt,
        Self::Input,
    ];

    /// Whether a client can be said to work only once this has been tested.
    pub(crate) fn is_basic(self) -> bool {
        self <= Self::Output
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Connect => "connect",
            Self::Evaluate => "evaluate",
            Self::Errors => "errors",
            Self::Output => "output",
            Self::LoadFile => "load a file",
            Self::Completion => "completion",
            Self::Documentation => "documentation",
            Self::Definition => "go to definition",
            Self::Interrupt => "interrupt",
            Self::Input => "input",
        })
    }
}
