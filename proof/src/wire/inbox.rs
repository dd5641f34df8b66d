//! Everything that one connection has carried, and the task that fills it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::sync::watch;
use tokio::time::Instant;

use super::tls::is_tls_error;
use super::{Event, EventKind, Reply, Seen, Share, Side, VALUE_OVERHEAD, WireError};
use crate::bencode::{DecodeError, Decoder, Value};

/// The most memory that replies may take up at one time, over all connections of a run.
pub(super) const MAX_RECORDED: usize = 96 << 20;
/// Roughly what a recorded event takes up beyond its values.
const EVENT_OVERHEAD: usize = 256;

pub(super) enum Ending {
    Closed(String),
    Tls(String),
    Undecodable(DecodeError),
}

pub(super) struct Inbox {
    connection: u32,
    epoch: Instant,
    /// The latest request with each id, and whether it has had its `done`.
    requests: HashMap<Value, (Seen, bool)>,
    pub events: Vec<Arc<Event>>,
    pub received: Vec<Seen>,
    pub replies: HashMap<Value, Reply>,
    pub ending: Option<Ending>,
    /// We have stopped writing, so a server that hangs up mid-frame does nothing wrong.
    pub leaving: bool,
    recorded: Share,
}

impl Inbox {
    pub fn new(connection: u32, epoch: Instant, recorded: Share) -> Self {
        Self {
            connection,
            epoch,
            requests: HashMap::new(),
            events: Vec::new(),
            received: Vec::new(),
            replies: HashMap::new(),
            ending: None,
            leaving: false,
            recorded,
        }
    }

    pub fn record(&mut self, from: Side, kind: EventKind) {
        let mut event = Event::new(self.connection, self.epoch.elapsed(), from, kind);
        let id = event.id();
        if from == Side::Server
            && let Some((request, done)) = id.as_ref().and_then(|id| self.requests.get_mut(id))
        {
            event.request = Some(request.clone());
            event.after_done = *done;
            *done |= event.message().is_some_and(|reply| reply.is_done());
        }
        let event = Arc::new(event);
        match (from, Seen::new(&event)) {
            (_, None) => {}
            (Side::Client, Some(request)) => {
                self.requests.extend(id.map(|id| (id, (request, false))))
            }
            (Side::Server, Some(message)) => {
                if let Some(reply) = id.and_then(|id| self.replies.get_mut(&id)) {
                    reply.push(message.clone());
                }
                self.received.push(message);
            }
        }
        self.events.push(event);
    }

    pub fn error(&self, awaited: &str) -> Option<WireError> {
        let awaited = awaited.to_owned();
        Some(match self.ending.as_ref()? {
            Ending::Closed(how) => WireError::Disconnected { awaited, how: how.clone() },
            Ending::Tls(error) => WireError::Tls(error.clone()),
            Ending::Undecodable(error) => WireError::Undecodable { awaited, error: error.clone() },
        })
    }

    pub fn close(&mut self, by: Side, how: String) {
        if self.ending.is_none() {
            self.record(by, EventKind::Left(how.clone()));
            self.ending = Some(Ending::Closed(how));
        }
    }

    fn reject(&mut self, error: DecodeError) {
        self.record(Side::Server, EventKind::Undecodable(error.clone()));
        self.ending = Some(Ending::Undecodable(error));
    }

    fn decode(&mut self, decoder: &mut Decoder, bytes: &[u8]) {
        let (values, events) = (decoder.values_decoded(), self.events.len());
        decoder.push(bytes);
        loop {
            match decoder.next_frame() {
                Ok(Some(frame)) => self.record(Side::Server, EventKind::Frame(frame)),
                Ok(None) => break,
                Err(error) => return self.reject(error),
            }
        }
        let size = bytes.len()
            + (decoder.values_decoded() - values) * VALUE_OVERHEAD
            + (self.events.len() - events) * EVENT_OVERHEAD;
        if !self.recorded.grow(size) {
            let how = format!(
                "the server flooded proof beyond its limit of {} MiB of replies",
                MAX_RECORDED >> 20
            );
            self.close(Side::Client, how);
        }
    }
}

/// Reads until the connection ends, so that replies are timed as they arrive.
pub(super) async fn read_into(inbox: watch::Sender<Inbox>, mut reader: impl AsyncRead + Unpin) {
    let mut decoder = Decoder::default();
    let mut buffer = Vec::with_capacity(32 << 10);
    while inbox.borrow().ending.is_none() {
        buffer.clear();
        let read = reader.read_buf(&mut buffer).await;
        inbox.send_modify(|inbox| match (read, decoder.finish()) {
            (Ok(0), Err(error)) if !inbox.leaving => inbox.reject(error),
            (Ok(0), _) => inbox.close(Side::Server, "the server closed the connection".to_owned()),
            (Ok(_), _) => inbox.decode(&mut decoder, &buffer),
            (Err(error), _) if is_tls_error(&error) => {
                inbox.close(Side::Server, format!("TLS failed: {error}"));
                inbox.ending = Some(Ending::Tls(error.to_string()));
            }
            (Err(error), _) => {
                inbox.close(Side::Server, format!("the connection broke ({})", error.kind()))
            }
        });
    }
}
