//! The bytes of every connection, turned into events for rules and handlers.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Recent;
use super::rules::RuleThreads;
use super::skim::{LONGEST_STRING, Skimmer};
use crate::bencode::{DecodeError, Value};
use crate::check::{Check, Findings};
use crate::wire::{Event, EventKind, Seen, Side};

/// A client has stopped reading if writes block for longer than this. It is still sending if its
/// last request is newer than this.
const RECENT: Duration = Duration::from_millis(250);
/// It takes more requests than this to make a flood.
const FLOOD: usize = 100;

/// Called with each event as it happens.
pub type EventHandler = Box<dyn FnMut(&Arc<Event>) + Send>;

/// The most that clients may send, over all their connections.
#[derive(Clone, Copy)]
pub struct TrafficLimits {
    pub bytes: usize,
    pub requests: usize,
}

/// What to do with traffic.
#[derive(Default)]
pub struct TrafficOptions {
    pub rules: Vec<&'static Check>,
    /// The location that findings name, instead of a connection.
    pub source: Option<String>,
    pub handlers: Vec<EventHandler>,
    /// Also decode the replies that have neither a `status` nor a `new-session`.
    pub every_reply: bool,
    /// Keep strings in requests whole up to this length, instead of up to 64 KiB.
    pub longest_string: Option<usize>,
    pub limits: Option<TrafficLimits>,
}

/// The traffic of one run. Clones share it.
///
/// Only the side that ends a connection first gets a `Left` event. To bound memory, a request is
/// forgotten at its `done`, so later replies are not paired with it.
#[derive(Clone)]
pub struct Traffic(Arc<Mutex<Log>>);

/// What the rules found, and what else is known of the traffic.
pub struct TrafficReport {
    /// One for each rule.
    pub findings: Vec<Findings>,
    pub connections: u32,
    /// Why there was nothing to grade, if so.
    pub silence: Option<&'static str>,
    /// What clients were in the middle of, which may be why they didn't finish.
    pub loose_ends: Vec<String>,
    /// Some request was too large to be shown whole to rules and handlers.
    pub abridged: bool,
}

pub(super) struct Log {
    options: TrafficOptions,
    /// `None` once the run is over.
    rules: Option<RuleThreads>,
    epoch: Instant,
    open: BTreeMap<u32, Streams>,
    unanswered: Recent<(u32, Value)>,
    connections: u32,
    bytes: usize,
    requests: usize,
    last_request: Option<Instant>,
    first_error: Option<DecodeError>,
    abridged: bool,
}

/// The two directions of an open connection.
#[derive(Default)]
struct Streams {
    /// Each is `None` after bytes that are not bencode.
    requests: Option<Skimmer>,
    replies: Option<Skimmer>,
    ended_by: Option<Side>,
    was_reset: bool,
    blocked_since: Option<Instant>,
}

impl Traffic {
    pub fn new(options: TrafficOptions) -> Self {
        Self(Arc::new(Mutex::new(Log {
            rules: Some(RuleThreads::start(&options.rules, options.source.as_deref())),
            options,
            epoch: Instant::now(),
            open: BTreeMap::new(),
            unanswered: Recent::default(),
            connections: 0,
            bytes: 0,
            requests: 0,
            last_request: None,
            first_error: None,
            abridged: false,
        })))
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().expect("never poisoned")
    }

    pub(super) fn has_connections(&self) -> bool {
        !self.log().open.is_empty()
    }

    /// Which limit the clients have exceeded, if any.
    pub fn excess(&self) -> Option<String> {
        self.log().excess()
    }

    /// Whether a client has sent something that is not bencode.
    pub fn has_garbage(&self) -> bool {
        self.log().first_error.is_some()
    }

    /// Ends the run. Connections that close from now on are not blamed on their clients.
    pub(super) fn finish(&self) -> TrafficReport {
        let mut log = self.log();
        for number in Vec::from_iter(log.open.keys().copied()) {
            log.check_unfinished(number, false);
        }
        let silence = match (log.connections, log.bytes) {
            (0, _) => Some("no client connected"),
            (_, 0) => Some("a client connected, but sent nothing"),
            _ => None,
        };
        let loose_ends = log.loose_ends();
        log.options.handlers.clear();
        let findings = log.rules.take().map(RuleThreads::finish).unwrap_or_default();
        TrafficReport {
            findings,
            connections: log.connections,
            silence,
            loose_ends,
            abridged: log.abridged,
        }
    }
}

impl Log {
    pub fn open(&mut self) -> u32 {
        let TrafficOptions { every_reply, longest_string, .. } = self.options;
        let streams = Streams {
            requests: Some(Skimmer::new(true, longest_string.unwrap_or(LONGEST_STRING))),
            replies: Some(Skimmer::new(every_reply, LONGEST_STRING)),
            ..Streams::default()
        };
        self.connections += 1;
        self.open.insert(self.connections, streams);
        self.connections
    }

    fn streams(&mut self, number: u32) -> &mut Streams {
        self.open.get_mut(&number).expect("it is open as long as its tap lives")
    }

    pub fn add_bytes(&mut self, number: u32, from: Side, bytes: &[u8]) {
        let streams = self.streams(number);
        let stream =
            if from == Side::Client { &mut streams.requests } else { &mut streams.replies };
        let mut frames = Vec::new();
        let error = stream.as_mut().and_then(|skimmer| skimmer.push(bytes, &mut frames).err());
        let abridged = stream.as_ref().is_some_and(|skimmer| skimmer.has_abridged);
        stream.take_if(|_| error.is_some());
        if from == Side::Client {
            self.abridged |= abridged;
            self.bytes += bytes.len();
            self.requests += frames.len();
            self.last_request = (!frames.is_empty()).then(Instant::now).or(self.last_request);
        }
        let at = self.epoch.elapsed();
        let frames = frames.into_iter().map(EventKind::Frame);
        for what in frames.chain(error.map(EventKind::Undecodable)) {
            self.record(number, at, from, what);
        }
    }

    pub fn set_blocked(&mut self, number: u32, is_blocked: bool) {
        let since = &mut self.streams(number).blocked_since;
        *since = is_blocked.then(|| since.unwrap_or_else(Instant::now));
    }

    /// The client has no more to send.
    pub fn client_closed(&mut self, number: u32) {
        let streams = self.streams(number);
        // A reset, or the server's leaving, can cut off a request that was written whole.
        let is_by_client = streams.ended_by.is_none() && !streams.was_reset;
        self.check_unfinished(number, is_by_client);
        self.left(number, Side::Client, "the client closed the connection");
    }

    pub fn was_reset(&mut self, number: u32) {
        self.streams(number).was_reset = true;
        self.left(number, Side::Client, "the client dropped the connection");
    }

    pub fn server_closed(&mut self, number: u32) {
        self.left(number, Side::Server, "the server closed the connection");
    }

    pub fn close(&mut self, number: u32) {
        self.check_unfinished(number, false);
        self.server_closed(number);
        self.open.remove(&number);
    }

    fn left(&mut self, number: u32, side: Side, how: &str) {
        if self.streams(number).ended_by.is_none() {
            self.streams(number).ended_by = Some(side);
            self.record(number, self.epoch.elapsed(), side, EventKind::Left(how.to_owned()));
        }
    }

    /// Records an error if the incomplete request on this connection is not valid.
    fn check_unfinished(&mut self, number: u32, must_be_whole: bool) {
        let requests = &mut self.streams(number).requests;
        let Some(skimmer) = requests.as_ref().filter(|skimmer| skimmer.unfinished().is_some())
        else {
            return;
        };
        let cut_short = || must_be_whole.then(|| skimmer.error("the stream ended inside a value"));
        if let Some(error) = skimmer.decode_error().or_else(cut_short) {
            *requests = None;
            self.record(number, self.epoch.elapsed(), Side::Client, EventKind::Undecodable(error));
        }
    }

    fn record(&mut self, connection: u32, at: Duration, from: Side, kind: EventKind) {
        let Some(rules) = &mut self.rules else { return };
        if let (Side::Client, EventKind::Undecodable(error)) = (from, &kind) {
            self.first_error.get_or_insert_with(|| error.clone());
        }
        let mut event = Event::new(connection, at, from, kind);
        let key = event.id().map(|id| (connection, id));
        if let (Side::Server, Some(key)) = (from, &key) {
            event.request = if event.message().is_some_and(|reply| reply.is_done()) {
                self.unanswered.remove(key)
            } else {
                self.unanswered.get(key).cloned()
            };
        }
        let event = Arc::new(event);
        if from == Side::Client
            && let Some((key, request)) = key.zip(Seen::new(&event))
        {
            self.unanswered.insert(key, request);
        }
        for handler in &mut self.options.handlers {
            handler(&event);
        }
        rules.push(event);
    }

    pub fn excess(&self) -> Option<String> {
        let TrafficLimits { bytes, requests } = self.options.limits?;
        if self.requests > requests {
            return Some(format!("more than {requests} requests"));
        }
        (self.bytes > bytes).then(|| format!("more than {} KiB", bytes >> 10))
    }

    fn loose_ends(&self) -> Vec<String> {
        let is_blocked =
            |streams: &Streams| streams.blocked_since.is_some_and(|at| at.elapsed() > RECENT);
        let error = self.first_error.as_ref();
        let garbage = error.map(|error| format!("the client sent what is not bencode: {error}"));
        let blocked =
            self.open.iter().find(|(_, streams)| is_blocked(streams)).map(|(number, _)| {
                format!("the client had stopped reading the replies on connection {number}")
            });
        let (requests, last) = (self.requests, self.last_request);
        let flooding = (requests > FLOOD && last.is_some_and(|at| at.elapsed() < RECENT))
            .then(|| format!("the client was still sending requests, {requests} of them by then"));
        let unfinished = self.open.iter().find_map(|(number, streams)| {
            let start = streams.requests.as_ref()?.unfinished()?.escape_ascii();
            Some(format!("connection {number} was in the middle of a request: \"{start}\""))
        });
        // An unfinished request is normal for a client that is blocked or flooding.
        garbage.into_iter().chain(blocked.or(flooding).or(unfinished)).collect()
    }
}
