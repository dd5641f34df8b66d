use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Expect, Reads, fields};
use crate::wire::Message;

/// One action, which is `send`, `await`, `disconnect` or `pause`, and what should come of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Step {
    /// A request. `$name` in `session` is a saved session; in `interrupt-id` and `ns`, it is the id
    /// of a named request and the namespace of its reply. See `literal`.
    #[serde(with = "fields::request")]
    pub send: Option<Message>,
    /// Waits for more of the reply to a named request.
    #[serde(rename = "await")]
    pub resume: Option<String>,
    /// Ends the connection. A later step that names it opens a new one.
    pub disconnect: Option<Disconnect>,
    #[serde(with = "fields::duration")]
    pub pause: Option<Duration>,

    /// Opened when it is first used. Steps that name none share one.
    pub connection: String,
    /// Names the request, for later steps.
    #[serde(rename = "as")]
    pub label: Option<String>,
    /// Runs only if one of these is advertised.
    pub if_op: Vec<String>,
    /// Runs only if none of these is.
    pub unless_op: Vec<String>,
    /// Runs only if the server's profile declares this.
    pub if_capability: Option<String>,
    /// Runs only if it doesn't.
    pub unless_capability: Option<String>,
    /// Sets of [`fields`](super::Script::fields) that the request has besides its own.
    #[serde(skip_serializing)]
    pub with: Vec<String>,
    /// A snippet of the server's profile: `NAME` for its `code`, `NAME.use` for its `use`.
    pub snippet: Option<String>,
    /// The field that takes the snippet, where it is not code to evaluate.
    pub into: Option<String>,
    /// Sends no id, and so waits for nothing.
    pub no_id: bool,
    /// Byte offsets at which the write is cut.
    pub split: Vec<usize>,
    /// Holds the request back, to go in one write with the next step's. It waits for nothing.
    pub join: bool,
    pub wait: Wait,

    /// The messages that expectations apply to.
    pub reads: Reads,
    /// Saves the reply's `new-session` under this name.
    pub new_session: Option<String>,
    /// The fewest results, where only a message with `ns` ends one.
    pub values: usize,
    /// Key paths that lead to a dict, an empty list or nothing.
    pub dicts: Vec<Vec<String>>,
    #[serde(serialize_with = "fields::expect")]
    pub expect: Expect,
    /// What happens to the client if this step goes wrong.
    pub why: String,
    pub refs: Vec<String>,
}

/// What a step waits for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wait {
    #[default]
    Done,
    Nothing,
    /// The first message.
    Reply,
    /// The eval is under way: it has printed something, or has had time to.
    Running,
    Status(String),
    /// `out` that contains this.
    Out(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Disconnect {
    /// Stops writing, reads what is left, then closes.
    Close,
    /// Drops the socket at once.
    Drop,
    /// Sends a TCP reset.
    Reset,
}

impl Step {
    /// Sends a request and waits for its `done`.
    pub fn send(request: Message) -> Self {
        Self { send: Some(request), ..Self::default() }
    }

    /// Waits for the `done` of the request that was sent `as` this.
    pub fn resume(label: &str) -> Self {
        Self { resume: Some(label.to_owned()), ..Self::default() }
    }

    pub(super) fn waits(&self) -> bool {
        let has_request = self.send.is_some() || self.resume.is_some();
        has_request && self.wait != Wait::Nothing && !self.join && !self.no_id
    }

    /// Whether it evaluates code that is not a snippet.
    pub(super) fn has_own_code(&self) -> bool {
        let evaluates = |request: &Message| request.is_op("eval") || request.is_op("load-file");
        self.snippet.is_none() && self.send.as_ref().is_some_and(evaluates)
    }

    /// The snippet's name, and whether its `use` is meant.
    pub(super) fn snippet_part(&self) -> Option<(&str, bool)> {
        let snippet = self.snippet.as_deref()?;
        Some(snippet.strip_suffix(".use").map_or((snippet, false), |name| (name, true)))
    }
}
