use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedSemaphorePermit;

use super::Link;
use super::clojure::Bindings;
use crate::bencode::Value;
use crate::wire::{Message, Share};

/// A REPL's current namespace, its `*1` and the like. Clones share it.
#[derive(Clone, Default)]
#[doc(hidden)]
pub struct ReplState(Arc<Mutex<Bindings>>);

impl ReplState {
    pub(super) fn get(&self) -> Bindings {
        self.0.lock().expect("never poisoned").clone()
    }

    pub(super) fn set(&self, bindings: Bindings) {
        *self.0.lock().expect("never poisoned") = bindings;
    }
}

/// A request that is passing through the layers, and the means to reply to it.
#[derive(Clone)]
pub struct Request {
    /// What the client sent, as the outer layers have changed it.
    pub message: Message,
    /// The connection that it came on.
    pub link: Link,
    /// Evaluate with this instead of the session's own.
    pub state: Option<ReplState>,
    send_reply: Arc<dyn Fn(Message) + Send + Sync>,
    abandoned: Arc<AtomicBool>,
    /// Its share of the connection's and the server's memory limits, until the last clone is dropped.
    _memory: Option<Arc<(OwnedSemaphorePermit, Share)>>,
}

impl Request {
    pub(super) fn new(message: Message, link: Link) -> Self {
        let to = link.clone();
        Self {
            message,
            link,
            state: None,
            send_reply: Arc::new(move |reply| to.send(&reply)),
            abandoned: Arc::default(),
            _memory: None,
        }
    }

    pub(super) fn holding(self, permit: OwnedSemaphorePermit, memory: Share) -> Self {
        Self { _memory: Some(Arc::new((permit, memory))), ..self }
    }

    /// An extra request for a layer to send. Its replies are discarded.
    pub fn aside(&self, message: Message) -> Self {
        Self { send_reply: Arc::new(drop), ..Self::new(message, self.link.clone()) }
    }

    /// Its `session` field.
    pub fn session(&self) -> Option<&Value> {
        self.message.get("session")
    }

    /// Whether it is an `eval` or a `load-file`.
    pub fn evaluates(&self) -> bool {
        self.message.is_op("eval") || self.message.is_op("load-file")
    }

    /// Sends a reply, with this request's id and session.
    pub fn reply(&self, reply: Message) {
        let reply = reply.with_some("id", self.message.get("id"));
        self.pass_back(reply.with_some("session", self.session()));
    }

    /// Sends a reply just as it is.
    pub fn pass_back(&self, reply: Message) {
        (self.send_reply)(reply);
    }

    pub(super) fn pass_back_all(&self, replies: impl IntoIterator<Item = Message>) {
        for reply in replies {
            self.pass_back(reply);
        }
    }

    /// Answers with `error`, this status and `done`, and the fields of `details`.
    pub fn refuse(&self, status: &str, details: Message) {
        self.reply(details.with("status", ["error", status, "done"]));
    }

    /// Like [`refuse`](Self::refuse), with a `message` that says why.
    pub(super) fn refuse_because(&self, status: &str, why: String) {
        self.refuse(status, Message::new().with("message", why));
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
        let send_reply = move |reply| intercept.lock().expect("never poisoned")(&outer, reply);
        Self { send_reply: Arc::new(send_reply), ..self }
    }

    /// Leaves its remaining forms unevaluated. It still gets its `done`.
    pub fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_abandoned(&self) -> bool {
        self.abandoned.load(Ordering::Relaxed)
    }
}
