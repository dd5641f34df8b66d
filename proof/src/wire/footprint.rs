//! The connections and names that proof makes on a user's live server, so that it can remove them.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep};

use super::connection::ConnectionState;
use super::waiter::Waiter;
use super::{Connection, ConnectionOptions, Connections, Endpoint, Message, Reply, WireError};
use crate::bencode::Value;

/// Every name that proof defines begins with this.
const PREFIX: &str = "proof";
/// Running requests get this long to finish, since some servers die if a client leaves mid-eval.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_millis(150);

type PendingReply = BoxFuture<'static, Result<Reply, WireError>>;

#[derive(Default)]
pub(crate) struct Footprint {
    /// Once it is set, every new session is moved there.
    pub namespace: OnceLock<Namespace>,
    moved: Mutex<HashSet<Value>>,
    connections: Mutex<Vec<Weak<ConnectionState>>>,
    names: Mutex<BTreeSet<String>>,
    is_leaving: AtomicBool,
}

pub(crate) struct Namespace {
    pub name: String,
    /// The code that enters it.
    pub entry: String,
}

/// The words of `text` that may be names that proof defined.
pub(crate) fn own_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    words.filter(|word| word.starts_with(PREFIX))
}

impl Footprint {
    pub(super) fn add_connection(&self, state: &Arc<ConnectionState>) {
        let mut connections = self.connections.lock().expect("never poisoned");
        connections.retain(|state| state.strong_count() > 0);
        connections.push(Arc::downgrade(state));
    }

    pub(super) fn add_names_in(&self, request: &Message) {
        let mut names = self.names.lock().expect("never poisoned");
        for code in ["code", "file"].into_iter().filter_map(|key| request.text(key)) {
            names.extend(own_names(&code).map(|name| name.replace('-', "_")));
        }
    }

    /// Whether proof has sent code with this name, or with one below it. Compilers turn `-` to `_`.
    pub fn has_sent(&self, name: &str) -> bool {
        let name = name.replace('-', "_");
        let names = self.names.lock().expect("never poisoned");
        names.contains(&name) || names.iter().any(|sent| sent.starts_with(&format!("{name}.")))
    }

    /// If `reply` announces a session, moves that to proof's namespace.
    pub(super) fn enter_namespace(&self, on: &Connection, reply: &Reply) -> Option<PendingReply> {
        let (entry, session) = (self.namespace.get()?.entry.clone(), on.session_from(reply).ok()?);
        let is_new = self.moved.lock().expect("never poisoned").insert(session.id.clone());
        is_new.then(|| async move { session.eval(entry).await }.boxed())
    }

    /// Never returns once [`leave`](Self::leave) has been called.
    pub(super) async fn pause_if_leaving(&self) {
        if self.is_leaving.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }

    /// Opens no more connections, and closes those that are open. `options` must not hold
    /// this footprint.
    pub async fn leave(&self, endpoint: &Endpoint, options: &ConnectionOptions) {
        self.is_leaving.store(true, Ordering::Relaxed);
        let waiter = Waiter::new(endpoint.clone(), options.clone());
        let open = || {
            let connections = self.connections.lock().expect("never poisoned").clone();
            let connections = connections.iter().filter_map(Weak::upgrade);
            let all = connections.map(|state| Connection { state, waiter: Arc::clone(&waiter) });
            all.filter(Connection::is_open).collect::<Vec<_>>()
        };
        let traffic = || open().iter().map(Connection::event_count).sum::<usize>();
        let deadline = Instant::now() + TIME_TO_FINISH;
        while !open().is_empty() && Instant::now() < deadline {
            let before = traffic();
            sleep(QUIET).await;
            if traffic() == before && open().iter().all(|it| it.unfinished().is_empty()) {
                break;
            }
        }
        let connections = Connections::new(endpoint.clone(), options.clone());
        for connection in open() {
            connections.keep(connection, false);
        }
        connections.close_all().await;
    }
}
