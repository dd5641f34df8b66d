use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedSemaphorePermit;

use super::Link;
use super::clojure::Bindings;
use crate::bencode::Value;
use crate::wire::{Message, Share};

/// A REPL's current namespace, its `*1` and the like. Clones share it.
#[derive(Clone, Default)]
pub struct ReplState(Arc<Mutex<Bindings>>);

impl ReplState {
    pub(super) fn get(&self) -> Bindings {
        self.0.lock().expect("never poisoned").clone()
    }

    pub(super) fn set(&self, bindings: Bindings) {
        *self.0.lock().expect("never poisoned") = bindings;
    }
}

/// A request on its way in, and the way back for its replies.
#[derive(Clone)]
pub struct Request {
    pub message: Message,
    pub link: Link,
    /// Evaluate with this instead of the session's own.
    pub state: Option<ReplState>,
    way_back: Arc<dyn Fn(Message) + Send + Sync>,
    abandoned: Arc<AtomicBool>,
    /// Its shares of what a connection and the server may hold, returned when the last clone goes.
    _room: Option<Arc<(OwnedSemaphorePermit, Share)>>,
}

impl Request {
    pub(super) fn new(message: Message, link: Link) -> Self {
        let to = link.clone();
        Self {
            message,
            link,
            state: None,
            way_back: Arc::new(move |reply| to.send(&reply)),
            abandoned: Arc::default(),
            _room: None,
        }
    }

    pub(super) fn holding(self, room: OwnedSemaphorePermit, memory: Share) -> Self {
        Self { _room: Some(Arc::new((room, memory))), ..self }
    }

    /// A request of a layer's own, whose replies go nowhere.
    pub fn aside(&self, message: Message) -> Self {
        Self { way_back: Arc::new(drop), ..Self::new(message, self.link.clone()) }
    }

    pub fn session(&self) -> Option<&Value> {
        self.message.get("session")
    }

    /// Whether it is an `eval` or a `load-file`.
    pub fn evaluates(&self) -> bool {
        self.message.is_op("eval") || self.message.is_op("load-file")
    }

    /// Sends a reply, with this request's id and session.
    pub fn reply(&self, reply: Message) {
        self.pass_back(
            reply.with_some("id", self.message.get("id")).with_some("session", self.session()),
        );
    }

    /// Sends a reply just as it is.
    pub fn pass_back(&self, reply: Message) {
        (self.way_back)(reply);
    }

    /// Answers with `error`, this status and `done`, and the fields of `details`.
    pub fn refuse(&self, status: &str, details: Message) {
        self.reply(details.with("status", ["error", status, "done"]));
    }

    /// The same request with another message.
    #[must_use]
    pub fn edit(self, change: impl FnOnce(Message) -> Message) -> Self {
        Self { message: change(self.message), ..self }
    }

    /// The same request, but its replies go to `intercept`, along with the request as it is now.
    /// That may pass them back, change them, or drop them.
    #[must_use]
    pub fn intercept(self, intercept: impl FnMut(&Request, Message) + Send + 'static) -> Self {
        let (outer, intercept) = (self.clone(), Mutex::new(intercept));
        Self {
            way_back: Arc::new(move |reply| {
                intercept.lock().expect("never poisoned")(&outer, reply)
            }),
            ..self
        }
    }

    /// Leaves its remaining forms unevaluated. It still gets its `done`.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }
}
