//! Small transformations of requests, replies or bytes around the stand-in server.

use std::sync::{Arc, Mutex};

use super::{Link, Request, Server};
use crate::bencode::{Dict, Value};
use crate::wire::Message;

/// Something that happened to a connection.
#[derive(Clone, Copy, Debug, PartialEq)]
#[doc(hidden)]
pub enum Notice {
    /// A client connected.
    Opened,
    /// The client closed the connection.
    Closed,
    /// The client reset the connection.
    Reset,
    /// The client sent something that is not a request, so the server hangs up.
    BadFrame,
}

/// Middleware that changes how the stand-in server behaves. By default, each method changes nothing.
pub trait Layer: Send + Sync {
    /// Handles a request: answer it, or pass it on to `next`.
    fn request(&self, request: Request, next: Next) {
        next.run(request);
    }

    /// May change the bytes of one read, before they are decoded.
    fn incoming(&self, _link: &Link, _bytes: &mut Vec<u8>) {}

    /// May change the writes that carry a reply.
    fn outgoing(&self, _link: &Link, _message: &Message, _writes: &mut Vec<Vec<u8>>) {}

    /// Called when a connection opens or ends.
    fn notice(&self, _link: &Link, _notice: Notice) {}
}

/// The remaining layers, and then the server itself.
#[derive(Clone)]
pub struct Next {
    server: Arc<Server>,
    index: usize,
}

impl Next {
    pub(super) fn outermost(server: &Arc<Server>) -> Self {
        Self { server: Arc::clone(server), index: 0 }
    }

    /// Passes a request to the next layer.
    pub fn run(&self, request: Request) {
        match self.server.layers.get(self.index) {
            Some(layer) => layer.request(request, Self { index: self.index + 1, ..self.clone() }),
            None => self.server.ops.handle(request),
        }
    }
}

/// State that a layer's closures share.
#[derive(Default)]
#[doc(hidden)]
pub struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    /// Locks the state for the length of a call.
    pub fn with<R>(&self, use_it: impl FnOnce(&mut T) -> R) -> R {
        use_it(&mut self.0.lock().expect("never poisoned"))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// A layer that calls `handle` for each request, to answer it or pass it on.
pub fn requests(handle: impl Fn(Request, Next) + Send + Sync + 'static) -> Box<dyn Layer> {
    struct Requests<F>(F);
    impl<F: Fn(Request, Next) + Send + Sync> Layer for Requests<F> {
        fn request(&self, request: Request, next: Next) {
            self.0(request, next);
        }
    }
    Box::new(Requests(handle))
}

/// A layer that puts any number of messages in the place of each reply. `replace` is given the
/// request and the reply, and is cloned for each request, so what it captures is per request.
pub fn replies<I: IntoIterator<Item = Message>>(
    replace: impl FnMut(&Request, Message) -> I + Clone + Send + Sync + 'static,
) -> Box<dyn Layer> {
    requests(move |request, next| {
        let mut replace = replace.clone();
        next.run(request.intercept(move |request, reply| {
            request.pass_back_all(replace(request, reply));
        }));
    })
}

/// A layer that changes each reply to one op.
#[doc(hidden)]
pub fn replies_to(
    op: &'static str,
    change: impl Fn(Message) -> Message + Clone + Send + Sync + 'static,
) -> Box<dyn Layer> {
    replies(move |request, reply| [if request.message.is_op(op) { change(reply) } else { reply }])
}

/// Sees the bytes of each read, and may change them before they are decoded.
#[doc(hidden)]
pub fn reading(change: impl Fn(&Link, &mut Vec<u8>) + Send + Sync + 'static) -> Box<dyn Layer> {
    struct Reads<F>(F);
    impl<F: Fn(&Link, &mut Vec<u8>) + Send + Sync> Layer for Reads<F> {
        fn incoming(&self, link: &Link, bytes: &mut Vec<u8>) {
            self.0(link, bytes);
        }
    }
    Box::new(Reads(change))
}

/// A layer that changes the bytes of each reply.
#[doc(hidden)]
pub fn writes(
    change: impl Fn(&Link, &Message, &mut Vec<Vec<u8>>) + Send + Sync + 'static,
) -> Box<dyn Layer> {
    struct Writes<F>(F);
    impl<F: Fn(&Link, &Message, &mut Vec<Vec<u8>>) + Send + Sync> Layer for Writes<F> {
        fn outgoing(&self, link: &Link, message: &Message, writes: &mut Vec<Vec<u8>>) {
            self.0(link, message, writes);
        }
    }
    Box::new(Writes(change))
}

/// A reply with one status taken out, and without `status` if that leaves none.
#[doc(hidden)]
pub fn without_status(reply: Message, unwanted: &str) -> Message {
    let kept: Vec<String> =
        reply.statuses().filter(|status| status != unwanted).map(String::from).collect();
    reply.without("status").with_some("status", (!kept.is_empty()).then(|| Value::from_iter(kept)))
}

/// A reply with the dict under `key` changed, if it has one.
pub fn edit_dict(reply: Message, key: &str, change: impl FnOnce(Dict) -> Dict) -> Message {
    let changed = reply.dict(key).cloned().map(change);
    reply.with_some(key, changed)
}

/// A message with the id and session of `reply`, and nothing else.
#[doc(hidden)]
pub fn envelope(reply: &Message) -> Message {
    Message::new().with_some("id", reply.get("id")).with_some("session", reply.get("session"))
}

/// The messages that report an exception, addressed like `reply`.
pub fn exception(reply: &Message, class: &str, text: &str) -> [Message; 2] {
    let report = format!(
        "Execution error ({}) at user/eval (REPL:1).\n{text}\n",
        class.rsplit('.').next().unwrap_or(class)
    );
    super::eval::failure(envelope(reply), class, report)
}

/// Makes a server that doesn't have `op`. Returns the request if it is for another.
#[doc(hidden)]
pub fn lacking(op: &'static str, request: Request) -> Option<Request> {
    if request.message.is_op(op) {
        request.refuse("unknown-op", Message::request(op));
        return None;
    }
    Some(request.intercept(move |request, reply| {
        request.pass_back(edit_dict(reply, "ops", |ops| ops.without(op)))
    }))
}
