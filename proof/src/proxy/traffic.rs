//! The bytes of every connection, turned into events for rules and handlers.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::Recent;
use super::rules::RuleThreads;
use super::skim::{LONGEST_STRING, Skimmer, Wanted};
use crate::bencode::{DecodeError, Value};
use crate::check::{Check, Findings};
use crate::wire::{Event, EventKind, Seen, Side};

/// A client that has taken nothing for this long is said not to read, and one that has sent
/// something since is said to be sending.
const A_WHILE: Duration = Duration::from_millis(250);
/// Fewer requests than this are no flood.
const MANY: usize = 100;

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
    /// What findings name as their place, instead of a connection.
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
/// Of a connection's two sides, only the one that ends it first gives an event for leaving. A reply
/// is paired with its request up to and including `done`.
#[derive(Clone)]
pub struct Traffic(Arc<Mutex<Log>>);

/// What came of a run.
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
    /// Gone once the run is over.
    rules: Option<RuleThreads>,
    epoch: Instant,
    lines: BTreeMap<u32, Line>,
    unanswered: Recent<(u32, Value)>,
    connections: u32,
    bytes: usize,
    requests: usize,
    last_request: Option<Instant>,
    first_flaw: Option<DecodeError>,
    abridged: bool,
}

/// An open connection.
struct Line {
    /// Each is gone once its stream can't be followed.
    requests: Option<Skimmer>,
    replies: Option<Skimmer>,
    ended_by: Option<Side>,
    was_reset: bool,
    unread_since: Option<Instant>,
}

impl Traffic {
    pub fn new(options: TrafficOptions) -> Self {
        Self(Arc::new(Mutex::new(Log {
            rules: Some(RuleThreads::start(&options.rules, options.source.as_deref())),
            options,
            epoch: Instant::now(),
            lines: BTreeMap::new(),
            unanswered: Recent::default(),
            connections: 0,
            bytes: 0,
            requests: 0,
            last_request: None,
            first_flaw: None,
            abridged: false,
        })))
    }

    pub(super) fn log(&self) -> MutexGuard<'_, Log> {
        self.0.lock().expect("never poisoned")
    }

    pub(super) fn has_connections(&self) -> bool {
        !self.log().lines.is_empty()
    }

    /// How clients overdrew their limits, if they have.
    pub fn excess(&self) -> Option<String> {
        self.log().excess()
    }

    /// Whether a client has sent something that is not bencode.
    pub fn has_garbage(&self) -> bool {
        self.log().first_flaw.is_some()
    }

    /// Ends the run. Connections that close from now on were not left by their clients.
    pub(super) fn finish(&self) -> TrafficReport {
        let mut log = self.log();
        let open: Vec<_> = log.lines.keys().copied().collect();
        open.into_iter().for_each(|number| log.report_flaw(number, false));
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
        let replies = if every_reply { Wanted::All } else { Wanted::Milestones };
        let line = Line {
            requests: Some(Skimmer::new(Wanted::All, longest_string.unwrap_or(LONGEST_STRING))),
            replies: Some(Skimmer::new(replies, LONGEST_STRING)),
            ended_by: None,
            was_reset: false,
            unread_since: None,
        };
        self.connections += 1;
        self.lines.insert(self.connections, line);
        self.connections
    }

    fn line(&mut self, number: u32) -> &mut Line {
        self.lines.get_mut(&number).expect("a line lasts as long as its tap")
    }

    pub fn carried(&mut self, number: u32, from: Side, bytes: &[u8]) {
        let line = self.line(number);
        let stream = if from == Side::Client { &mut line.requests } else { &mut line.replies };
        let mut frames = Vec::new();
        let flaw = stream.as_mut().and_then(|skimmer| skimmer.push(bytes, &mut frames).err());
        let abridged = stream.as_ref().is_some_and(|skimmer| skimmer.has_abridged);
        stream.take_if(|_| flaw.is_some());
        if from == Side::Client {
            self.abridged |= abridged;
            self.bytes += bytes.len();
            self.requests += frames.len();
            self.last_request = (!frames.is_empty()).then(Instant::now).or(self.last_request);
        }
        let at = self.epoch.elapsed();
        let frames = frames.into_iter().map(EventKind::Frame);
        for what in frames.chain(flaw.map(EventKind::Undecodable)) {
            self.record(number, at, from, what);
        }
    }

    pub fn set_blocked(&mut self, number: u32, is_blocked: bool) {
        let since = &mut self.line(number).unread_since;
        *since = is_blocked.then(|| since.unwrap_or_else(Instant::now));
    }

    /// The client has no more to send.
    pub fn drained(&mut self, number: u32) {
        let line = self.line(number);
        // A reset, or the server's leaving, can cut off a request that was written whole.
        let is_clients_doing = line.ended_by.is_none() && !line.was_reset;
        self.report_flaw(number, is_clients_doing);
        self.left(number, Side::Client, "the client closed the connection");
    }

    pub fn was_reset(&mut self, number: u32) {
        self.line(number).was_reset = true;
        self.left(number, Side::Client, "the client dropped the connection");
    }

    pub fn hung_up(&mut self, number: u32) {
        self.left(number, Side::Server, "the server closed the connection");
    }

    pub fn close(&mut self, number: u32) {
        self.report_flaw(number, false);
        self.hung_up(number);
        self.lines.remove(&number);
    }

    fn left(&mut self, number: u32, side: Side, how: &str) {
        if self.line(number).ended_by.is_none() {
            self.line(number).ended_by = Some(side);
            self.record(number, self.epoch.elapsed(), side, EventKind::Left(how.to_owned()));
        }
    }

    /// Grades the part of a request that has come.
    fn report_flaw(&mut self, number: u32, must_be_whole: bool) {
        let requests = &mut self.line(number).requests;
        let Some(skimmer) = requests.as_ref().filter(|skimmer| skimmer.unfinished().is_some())
        else {
            return;
        };
        let cut_short = || must_be_whole.then(|| skimmer.error("the stream ended inside a value"));
        if let Some(flaw) = skimmer.flaw().or_else(cut_short) {
            *requests = None;
            self.record(number, self.epoch.elapsed(), Side::Client, EventKind::Undecodable(flaw));
        }
    }

    fn record(&mut self, connection: u32, at: Duration, from: Side, kind: EventKind) {
        let Some(rules) = &mut self.rules else { return };
        if let (Side::Client, EventKind::Undecodable(flaw)) = (from, &kind) {
            self.first_flaw.get_or_insert_with(|| flaw.clone());
        }
        let mut event = Event { connection, at, from, kind, request: None, after_done: false };
        let id = event.message().and_then(|message| message.get("id"));
        let key = id.map(|id| (connection, id.clone()));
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
        self.options.handlers.iter_mut().for_each(|listener| listener(&event));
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
        let is_deaf = |line: &Line| line.unread_since.is_some_and(|at| at.elapsed() > A_WHILE);
        let flaw = self.first_flaw.as_ref();
        let garbage = flaw.map(|flaw| format!("the client sent what is not bencode: {flaw}"));
        let deaf = self.lines.iter().find(|(_, line)| is_deaf(line)).map(|(number, _)| {
            format!("the client had stopped reading the replies on connection {number}")
        });
        let flooding = self
            .last_request
            .filter(|at| at.elapsed() < A_WHILE && self.requests > MANY)
            .map(|_| {
                format!("the client was still sending requests, {} of them by then", self.requests)
            });
        let unfinished = self.lines.iter().find_map(|(number, line)| {
            let start = line.requests.as_ref()?.unfinished()?.escape_ascii();
            Some(format!("connection {number} was in the middle of a request: \"{start}\""))
        });
        // Either of the two cuts a request in half as a matter of course.
        garbage.into_iter().chain(deaf.or(flooding).or(unfinished)).collect()
    }
}
