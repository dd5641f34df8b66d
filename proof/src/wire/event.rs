//! The record of what happened on a connection.

use std::collections::HashMap;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::Message;
use crate::bencode::{DecodeError, Frame, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Client,
    Server,
}

#[derive(Debug)]
pub enum EventKind {
    Frame(Frame),
    /// Bytes sent on purpose that are not a request.
    Garbage(Value),
    Undecodable(DecodeError),
    /// This side ended the connection; says how.
    Left(String),
}

#[derive(Debug)]
pub struct Event {
    pub connection: u32,
    /// Since the recording began.
    pub at: Duration,
    pub from: Side,
    pub kind: EventKind,
    /// For a reply: the latest request on this connection that has its id.
    pub request: Option<Seen>,
    /// Whether that request had already got its `done`.
    pub after_done: bool,
}

impl Event {
    pub fn frame(&self) -> Option<&Frame> {
        match &self.kind {
            EventKind::Frame(frame) => Some(frame),
            _ => None,
        }
    }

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

/// Turns one connection's happenings into events, pairing each reply with its request.
pub struct EventBuilder {
    connection: u32,
    epoch: Instant,
    /// By id, which is matched by type as well as by value.
    requests: HashMap<Value, (Seen, bool)>,
}

impl EventBuilder {
    pub fn new(connection: u32, epoch: Instant) -> Self {
        Self { connection, epoch, requests: HashMap::new() }
    }

    pub fn record(&mut self, from: Side, kind: EventKind) -> Arc<Event> {
        let at = self.epoch.elapsed();
        let mut event =
            Event { connection: self.connection, at, from, kind, request: None, after_done: false };
        let id = event.message().and_then(|message| message.get("id")).cloned();
        if from == Side::Server
            && let Some((request, done)) = id.as_ref().and_then(|id| self.requests.get_mut(id))
        {
            event.after_done = *done;
            event.request = Some(request.clone());
            *done |= event.message().is_some_and(Message::is_done);
        }
        let event = Arc::new(event);
        if let (Side::Client, Some(id)) = (from, id) {
            self.requests.insert(id, (Seen(Arc::clone(&event)), false));
        }
        event
    }
}
