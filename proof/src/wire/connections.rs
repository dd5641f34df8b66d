//! One conversation with a server, over any number of connections, and cleaning up after it.

use std::collections::HashSet;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::join_all;
use tokio::time::timeout;

use super::hangs::{Hangs, Kind};
use super::inbox::MAX_RECORDED;
use super::waiter::Waiter;
use super::{Budget, Connection, Endpoint, Event, Footprint, Message, Side, WireError};
use crate::bencode::Value;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// The limit on each clean-up request, on a connection where something is already stuck.
const CLEANUP_LIMIT: Duration = Duration::from_millis(250);

/// How to talk to a server. Clones share the numbering of connections and the limit on memory.
#[derive(Clone)]
pub struct ConnectionOptions {
    /// The limit on each wait.
    pub timeout: Duration,
    pub timeout_is_explicit: bool,
    pub takes_several_connections: bool,
    /// Off for a server that hangs or dies on `close`, so that only the check of `close` fails.
    pub closes_sessions: bool,
    /// Only on a server that proof didn't start.
    pub(crate) footprint: Option<Arc<Footprint>>,
    pub(crate) hangs: Hangs,
    /// The CPU time that the server has used, where that is known and may extend a wait.
    pub(crate) cpu_time: Arc<dyn Fn() -> Option<Duration> + Send + Sync>,
    pub(super) connections_made: Arc<AtomicU32>,
    pub(super) recorded: Budget,
}

impl ConnectionOptions {
    /// `timeout` is the user's, if there is one.
    pub fn new(timeout: Option<Duration>) -> Self {
        Self {
            timeout: timeout.unwrap_or(DEFAULT_TIMEOUT),
            timeout_is_explicit: timeout.is_some(),
            takes_several_connections: true,
            closes_sessions: true,
            footprint: None,
            hangs: Hangs::default(),
            cpu_time: Arc::new(|| None),
            connections_made: Arc::default(),
            recorded: Budget::new(MAX_RECORDED),
        }
    }

    /// The namespace that proof works in on a server that it didn't start, if it has one there.
    pub(crate) fn own_namespace(&self) -> Option<&str> {
        Some(&self.footprint.as_ref()?.namespace.get()?.name)
    }
}

/// The connections of one check or script.
pub struct Connections {
    waiter: Arc<Waiter>,
    /// Each with whether rules may grade it.
    connections: Mutex<Vec<(Connection, bool)>>,
}

impl Connections {
    pub fn new(endpoint: Endpoint, options: ConnectionOptions) -> Self {
        Self { waiter: Waiter::new(endpoint, options), connections: Mutex::default() }
    }

    pub fn options(&self) -> &ConnectionOptions {
        &self.waiter.options
    }

    pub async fn connect(&self) -> Result<Connection, WireError> {
        Ok(self.keep(self.waiter.connect().await?, true))
    }

    /// A connection that wire rules ignore, for input that has no single right answer.
    pub async fn connect_ungraded(&self) -> Result<Connection, WireError> {
        Ok(self.keep(self.waiter.connect().await?, false))
    }

    /// An ungraded connection without the TLS that the server may want.
    pub async fn connect_bare(&self) -> Result<Connection, WireError> {
        self.connect_to(&self.waiter.endpoint.bare()).await
    }

    /// An ungraded connection to another server.
    pub async fn connect_to(&self, endpoint: &Endpoint) -> Result<Connection, WireError> {
        Ok(self.keep(self.waiter.connect_to(endpoint).await?, false))
    }

    pub(super) fn keep(&self, connection: Connection, graded: bool) -> Connection {
        self.connections.lock().expect("never poisoned").push((connection.clone(), graded));
        connection
    }

    /// Everything that has happened, in order of time.
    pub fn events(&self) -> Vec<Arc<Event>> {
        in_order_of_time(self.all())
    }

    /// The part of [`events`](Self::events) that rules may grade.
    pub fn graded_events(&self) -> Vec<Arc<Event>> {
        let connections = self.connections.lock().expect("never poisoned").clone();
        in_order_of_time(connections.into_iter().filter_map(|(it, graded)| graded.then_some(it)))
    }

    fn all(&self) -> Vec<Connection> {
        self.connections.lock().expect("never poisoned").iter().map(|(it, _)| it.clone()).collect()
    }

    /// How many [`events`](Self::events) there are.
    pub(crate) fn event_count(&self) -> usize {
        self.all().iter().map(Connection::event_count).sum()
    }

    /// Whether any wait has run out.
    pub(crate) fn has_timed_out(&self) -> bool {
        self.all().iter().any(|it| it.state.has_timed_out.load(Ordering::Relaxed))
    }

    /// The latest request that has had no `done`.
    pub(crate) fn awaited(&self) -> Option<Message> {
        self.all().iter().filter(|it| it.is_open()).flat_map(Connection::unfinished).last()
    }

    /// The requests whose `done` got the full timeout.
    pub(crate) fn timed_out(&self) -> Vec<Kind> {
        self.waiter.timed_out.lock().expect("never poisoned").clone()
    }

    /// Stops what is still running, closes every session, and closes every connection.
    pub async fn close_all(&self) {
        self.waiter.forget_control();
        let all = self.all();
        let (open, gone): (Vec<_>, Vec<_>) = all.iter().partition(|it| it.is_open());
        let closed: HashSet<_> = all.iter().flat_map(Connection::sessions_closed).collect();
        let still_open = |connection: &Connection| {
            connection.sessions_cloned().into_iter().filter(|id| !closed.contains(id))
        };
        // The newest open connection also closes the sessions of connections that have ended.
        let mut orphans: Vec<_> = gone.iter().flat_map(|it| still_open(it)).collect();
        let closing = open.iter().rev().map(|connection| {
            connection.clean_up(still_open(connection).chain(orphans.drain(..)).collect())
        });
        join_all(closing.collect::<Vec<_>>()).await;
        join_all(gone.iter().map(|connection| connection.close())).await;
    }
}

fn in_order_of_time(connections: impl IntoIterator<Item = Connection>) -> Vec<Arc<Event>> {
    let mut events: Vec<_> = connections.into_iter().flat_map(|it| it.events()).collect();
    events.sort_by_key(|event| event.at);
    events
}

impl Connection {
    fn sessions_cloned(&self) -> Vec<Value> {
        self.received().iter().filter_map(|reply| reply.get("new-session").cloned()).collect()
    }

    fn sessions_closed(&self) -> Vec<Value> {
        let events = self.events();
        let sent = events.iter().filter(|event| event.from == Side::Client);
        let closes = sent.filter_map(|event| event.message()).filter(|it| it.is_op("close"));
        closes.filter_map(|request| request.get("session").cloned()).collect()
    }

    pub(super) async fn close_session(&self, id: &Value) -> bool {
        self.waiter.options.closes_sessions
            && self.request(Message::request("close").with("session", id)).await.is_ok()
    }

    pub(crate) fn is_evaluating(&self) -> bool {
        self.unfinished().iter().any(|request| request.is_op("eval"))
    }

    pub(crate) async fn interrupt_unfinished(&self) {
        for request in self.unfinished().iter().filter(|it| it.is_op("eval") && it.has("session")) {
            let interrupt = Message::request("interrupt")
                .with_some("session", request.get("session"))
                .with_some("interrupt-id", request.get("id"));
            if timeout(CLEANUP_LIMIT, self.request(interrupt)).await.is_err() {
                break;
            }
        }
    }

    async fn clean_up(&self, sessions: Vec<Value>) {
        let unfinished = self.unfinished();
        self.interrupt_unfinished().await;
        // An interrupted eval dies on another thread, so no round trip proves that it is over.
        if self.received().iter().any(|reply| reply.has_status("interrupted")) {
            self.linger().await;
        }
        let limit = if unfinished.is_empty() { self.waiter.options.timeout } else { CLEANUP_LIMIT };
        for session in &sessions {
            if timeout(limit, self.close_session(session)).await != Ok(true) {
                break;
            }
        }
        self.close().await;
    }
}
