use super::{Message, Seen};
use crate::bencode::Value;

/// The messages that have a request's id.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// The request as it was sent.
    pub request: Message,
    /// The messages up to and including the first `done`.
    pub messages: Vec<Seen>,
    /// The messages after the first `done`.
    pub late: Vec<Seen>,
}

impl Reply {
    pub(crate) fn to(request: Message) -> Self {
        Self { request, messages: Vec::new(), late: Vec::new() }
    }

    pub(crate) fn push(&mut self, message: Seen) {
        if self.is_done() { &mut self.late } else { &mut self.messages }.push(message);
    }

    /// Whether `done` has come.
    pub fn is_done(&self) -> bool {
        self.messages.last().is_some_and(|message| message.is_done())
    }

    /// The statuses of all its messages.
    pub fn statuses(&self) -> Vec<String> {
        self.messages.iter().flat_map(|message| message.statuses()).map(String::from).collect()
    }

    /// Whether any of its messages has `status`.
    pub fn has_status(&self, status: &str) -> bool {
        self.messages.iter().any(|message| message.has_status(status))
    }

    /// Whether it reports a failure in any of the ways that servers do.
    pub fn is_error(&self) -> bool {
        self.messages.iter().any(|message| message.is_error())
    }

    /// The first message that has `key`.
    pub fn message_with(&self, key: &str) -> Option<&Seen> {
        self.messages.iter().find(|message| message.has(key))
    }

    /// The value of `key` in the first message that has it.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.message_with(key)?.get(key)
    }

    /// Like [`get`](Self::get), for a string that is not empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key)?.as_text().filter(|text| !text.is_empty()).map(String::from)
    }

    /// Each `value`. One that is not a string is printed as text; `wire.field-types` reports it.
    pub fn values(&self) -> Vec<String> {
        let as_text =
            |value: &Value| value.as_text().map_or_else(|| value.to_string(), String::from);
        self.messages.iter().filter_map(|message| message.get("value")).map(as_text).collect()
    }

    /// All `out` up to `done`.
    pub fn out(&self) -> String {
        Seen::join(&self.messages, "out")
    }

    /// All `err` up to `done`.
    pub fn err(&self) -> String {
        Seen::join(&self.messages, "err")
    }
}

impl Seen {
    /// Concatenates the strings under `key`. Each is decoded separately, as clients do.
    pub fn join<'a>(messages: impl IntoIterator<Item = &'a Seen>, key: &str) -> String {
        messages.into_iter().filter_map(|message| message.text(key)).collect()
    }
}
