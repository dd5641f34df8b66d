//! What proof has opened and named on somebody else's server, so that it can be taken back.

use std::collections::{BTreeSet, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};
use std::time::Duration;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::time::{Instant, sleep};

use super::connection::Line;
use super::waiter::Waiter;
use super::{Connection, ConnectionOptions, Connections, Endpoint, Message, Reply, WireError};
use crate::bencode::Value;

/// Every name that proof defines begins with this.
const PREFIX: &str = "proof";
/// What is under way gets this long to end, since some servers die if a client leaves mid-eval.
const WINDING_DOWN: Duration = Duration::from_secs(2);
const QUIET: Duration = Duration::from_millis(150);

type Moving = BoxFuture<'static, Result<Reply, WireError>>;

#[derive(Default)]
pub(crate) struct Footprint {
    /// Once it is set, every new session is moved there.
    pub namespace: OnceLock<Namespace>,
    moved: Mutex<HashSet<Value>>,
    lines: Mutex<Vec<Weak<Line>>>,
    names: Mutex<BTreeSet<String>>,
    is_leaving: AtomicBool,
}

pub(crate) struct Namespace {
    pub name: String,
    /// The code that enters it.
    pub entry: String,
}

/// The words of `text` that may be names of proof's.
pub(crate) fn own_names(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
    words.filter(|word| word.starts_with(PREFIX))
}

impl Footprint {
    pub(super) fn add_line(&self, line: &Arc<Line>) {
        let mut lines = self.lines.lock().expect("never poisoned");
        lines.retain(|line| line.strong_count() > 0);
        lines.push(Arc::downgrade(line));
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
    pub(super) fn move_in(&self, on: &Connection, reply: &Reply) -> Option<Moving> {
        let (entry, session) = (self.namespace.get()?.entry.clone(), on.session_from(reply).ok()?);
        let is_new = self.moved.lock().expect("never poisoned").insert(session.id.clone());
        is_new.then(|| async move { session.eval(entry).await }.boxed())
    }

    /// Never ends once proof is leaving.
    pub(super) async fn admit(&self) {
        if self.is_leaving.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }

    /// Opens no more connections, and tidies up those that are open. `manners` must be without
    /// this footprint.
    pub async fn leave(&self, endpoint: &Endpoint, options: &ConnectionOptions) {
        self.is_leaving.store(true, Ordering::Relaxed);
        let waiter = Waiter::new(endpoint.clone(), options.clone());
        let open = || {
            let lines = self.lines.lock().expect("never poisoned").clone();
            let lines = lines.iter().filter_map(Weak::upgrade);
            let all = lines.map(|line| Connection { line, waiter: Arc::clone(&waiter) });
            all.filter(Connection::is_open).collect::<Vec<_>>()
        };
        let traffic = || open().iter().map(Connection::event_count).sum::<usize>();
        let deadline = Instant::now() + WINDING_DOWN;
        while !open().is_empty() && Instant::now() < deadline {
            let before = traffic();
            sleep(QUIET).await;
            if traffic() == before && open().iter().all(|it| it.unfinished().is_empty()) {
                break;
            }
        }
        let peer = Connections::new(endpoint.clone(), options.clone());
        for connection in open() {
            peer.keep(connection, false);
        }
        peer.close_all().await;
    }
}
