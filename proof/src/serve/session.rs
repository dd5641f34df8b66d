//! A session: a task that runs its evals in order, and can be interrupted.

use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture};
use tokio::sync::mpsc;

use super::clojure::{Bindings, World};
use super::eval::evaluate;
use super::input::Input;
use super::{ReplState, Request, Server};
use crate::bencode::Value;
use crate::wire::Message;

#[derive(Clone)]
pub(super) struct Session {
    pub id: String,
    pub state: ReplState,
    input: Input,
    requests: mpsc::UnboundedSender<Request>,
}

impl Session {
    /// It ends when it is closed, or when every handle is gone and its evals are done.
    pub fn start(server: &Server, world: &World, bindings: Bindings) -> Self {
        let (requests, inbox) = mpsc::unbounded_channel();
        let session = Self {
            id: uuid::Uuid::new_v4().to_string(),
            state: ReplState::default(),
            input: Input::default(),
            requests,
        };
        session.state.set(bindings);
        let (world, state, input) = (world.clone(), session.state.clone(), session.input.clone());
        server.spawn(work(inbox, move |request| {
            evaluate(world.clone(), state.clone(), input.clone(), request).boxed()
        }));
        session
    }

    /// Queues an `eval`, `load-file`, `interrupt` or `close` for the session's task.
    pub fn submit(&self, request: Request) {
        if let Err(mpsc::error::SendError(request)) = self.requests.send(request) {
            request.refuse("unknown-session", Message::new());
        }
    }

    pub fn feed(&self, request: &Request) {
        let memory = &request.link.server.memory;
        if self.input.push(&request.message.text("stdin").unwrap_or_default(), memory) {
            request.reply(Message::status(["done"]));
        } else {
            let why = format!("this input would take the server beyond {} MiB", memory.limit >> 20);
            request.refuse_because("stdin-error", why);
        }
    }
}

async fn work(
    mut requests: mpsc::UnboundedReceiver<Request>,
    start: impl Fn(Request) -> BoxFuture<'static, ()>,
) {
    let interrupted = |eval: &Request| eval.reply(Message::status(["done", "interrupted"]));
    // Only the first is polled; the others wait their turn.
    let mut evals: VecDeque<(Request, BoxFuture<'static, ()>)> = VecDeque::new();
    loop {
        let running = OptionFuture::from(evals.front_mut().map(|(_, progress)| progress));
        let request = tokio::select! {
            biased;
            Some(()) = running => {
                evals.pop_front();
                continue;
            }
            Some(request) = requests.recv() => request,
            else => return,
        };
        if request.evaluates() {
            evals.push_back((request.clone(), start(request)));
        } else if request.message.is_op("close") {
            for (eval, _) in evals.drain(..) {
                interrupted(&eval);
            }
            requests.close();
            request.reply(Message::status(["done", "session-closed"]));
        } else if let Some((eval, _)) = evals.front() {
            let named = request.message.get("interrupt-id").filter(|id| **id != Value::NIL);
            if named.is_some_and(|id| Some(id) != eval.message.get("id")) {
                request.refuse("interrupt-id-mismatch", Message::new());
            } else {
                interrupted(eval);
                evals.pop_front();
                request.reply(Message::status(["done"]));
            }
        } else {
            request.reply(Message::status(["done", "session-idle"]));
        }
    }
}
