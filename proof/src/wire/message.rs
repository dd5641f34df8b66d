use std::borrow::Cow;

use crate::bencode::{Dict, Value};

/// A request or a reply.
pub type Message = Dict;

impl Message {
    /// A request for `op`.
    pub fn request(op: &str) -> Self {
        Self::new().with("op", op)
    }

    /// A request to evaluate `code`.
    pub fn eval(code: impl Into<Value>) -> Self {
        Self::request("eval").with("code", code)
    }

    /// A reply that holds only these statuses.
    pub fn status<const N: usize>(statuses: [&str; N]) -> Self {
        Self::new().with("status", statuses)
    }

    /// Whether it is a request for `op`.
    pub fn is_op(&self, op: &str) -> bool {
        self.get("op").and_then(Value::as_bytes) == Some(op.as_bytes())
    }

    /// Whether this reply to `describe` lists `op`, in a dict or in a list.
    pub(crate) fn lists_op(&self, op: &str) -> bool {
        match self.get("ops") {
            Some(Value::List(ops)) => ops.contains(&op.into()),
            _ => self.dict("ops").is_some_and(|ops| ops.has(op)),
        }
    }

    /// Whether it reports a failure in any of the ways that servers do.
    pub fn is_error(&self) -> bool {
        self.has_status("eval-error") || self.has_status("error") || self.has("ex")
    }

    /// The strings in `status`. A bare string counts as one, so that a server which sends that
    /// breaks one rule instead of seeming never to finish anything.
    pub fn statuses(&self) -> impl Iterator<Item = Cow<'_, str>> {
        let status = self.get("status");
        let items = status.map(|status| status.as_list().unwrap_or(std::slice::from_ref(status)));
        items.unwrap_or_default().iter().filter_map(Value::as_text)
    }

    /// Whether `status` is among its statuses.
    pub fn has_status(&self, status: &str) -> bool {
        self.statuses().any(|other| other == status)
    }

    /// Whether it has the status `done`.
    pub fn is_done(&self) -> bool {
        self.has_status("done")
    }
}
