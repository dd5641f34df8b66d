//! Which kinds of request this server never finishes, so that each is waited for in full only once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Reply;

/// An op, and whether `ex` and `eval-error` came before `done`. Many servers forget it only then.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Kind(String, [bool; 2]);

impl Kind {
    pub(super) fn of(reply: &Reply) -> Self {
        let before_done = || reply.messages.iter().take_while(|it| !it.is_done());
        let threw = [
            before_done().any(|it| it.has("ex")),
            before_done().any(|it| it.has_status("eval-error")),
        ];
        Self(reply.request.text("op").unwrap_or_default().into_owned(), threw)
    }
}

/// Clones share it.
#[derive(Clone, Default)]
pub(crate) struct Hangs {
    /// Whether each kind hangs. One that was ever finished doesn't.
    known: Arc<Mutex<HashMap<Kind, bool>>>,
    /// How long a request of a kind that hangs may be silent. `None` means the full timeout.
    pub patience: Option<Duration>,
}

impl Hangs {
    /// Only for requests that timed out on a server that nothing else used, and that is still up.
    pub fn add(&self, kinds: Vec<Kind>) {
        for kind in kinds {
            self.record(kind, true);
        }
    }

    pub(super) fn record(&self, kind: Kind, hangs: bool) {
        *self.known.lock().expect("never poisoned").entry(kind).or_insert(hangs) &= hangs;
    }

    pub(super) fn has(&self, kind: &Kind) -> bool {
        self.known.lock().expect("never poisoned").get(kind) == Some(&true)
    }
}
