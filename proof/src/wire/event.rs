//! The record of what happened on a connection.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::Message;
use crate::bencode::{DecodeError, Frame, Value};

/// One end of a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The end that sends requests.
    Client,
    /// The end that sends replies.
    Server,
}

/// What happened in an [`Event`].
#[derive(Debug)]
#[non_exhaustive]
pub enum EventKind {
    /// A bencode value was sent. Usually it is a message.
    Frame(Frame),
    /// Bytes sent on purpose that are not a request.
    Garbage(Value),
    /// Bytes were sent that are not bencode.
    Undecodable(DecodeError),
    /// This side ended the connection. The text says how.
    Left(String),
}

/// One thing that happened on a connection.
#[derive(Debug)]
#[non_exhaustive]
pub struct Event {
    /// The number of the connection, counted from 1.
    pub connection: u32,
    /// The time since the recording began.
    pub at: Duration,
    /// The side that caused it.
    pub from: Side,
    /// What happened.
    pub kind: EventKind,
    /// For a reply: the latest request on this connection that has its id.
    pub request: Option<Seen>,
    /// Whether that request had already got its `done`.
    pub after_done: bool,
}

impl Event {
    pub(crate) fn new(connection: u32, at: Duration, from: Side, kind: EventKind) -> Self {
        Self { connection, at, from, kind, request: None, after_done: false }
    }

    /// What pairs a reply with its request. It must match in type as well as in value.
    pub(crate) fn id(&self) -> Option<Value> {
        self.message()?.get("id").cloned()
    }

    /// The frame, if one was sent.
    pub fn frame(&self) -> Option<&Frame> {
        match &self.kind {
            EventKind::Frame(frame) => Some(frame),
            _ => None,
        }
    }

    /// The frame, if it is a dict.
    pub fn message(&self) -> Option<&Message> {
        self.frame()?.value.as_dict()
    }
}

impl fmt::Display for EventKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Frame(frame) => write!(f, "{}", frame.value),
            Self::Garbage(bytes) => write!(f, "the bytes {bytes}"),
            Self::Undecodable(error) => write!(f, "not bencode: {error}"),
            Self::Left(how) => write!(f, "({how})"),
        }
    }
}

/// A recorded message. It dereferences to the [`Message`].
#[derive(Clone)]
pub struct Seen(Arc<Event>);

impl Seen {
    /// `None` unless the event is a dict.
    pub fn new(event: &Arc<Event>) -> Option<Self> {
        event.message().map(|_| Self(Arc::clone(event)))
    }

    /// The event in which it was sent.
    pub fn event(&self) -> &Event {
        &self.0
    }
}

impl Deref for Seen {
    type Target = Message;

    fn deref(&self) -> &Message {
        self.0.message().expect("Seen::new admits only dicts")
    }
}

impl AsRef<Event> for Seen {
    fn as_ref(&self) -> &Event {
        &self.0
    }
}

impl fmt::Debug for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
