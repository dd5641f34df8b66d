//! A session: a task that runs its evals in order, and can be interrupted.

use std::collections::VecDeque;

use futures::FutureExt;
use futures::future::BoxFuture;
use tokio::sync::mpsc;

use super::clojure::{Bindings, World};
use super::eval::evaluate;
use super::input::Input;
use super::{ReplState, Request, Server};
use crate::wire::Message;

#[derive(Clone)]
pub(super) struct Session {
    pub id: String,
    pub state: ReplState,
    input: Input,
    orders: mpsc::UnboundedSender<(Order, Request)>,
}

enum Order {
    Evaluate,
    Interrupt,
    Close,
}

impl Session {
    /// It ends when it is closed, or when every handle is gone and its evals are done.
    pub fn start(server: &Server, world: &World, bindings: Bindings) -> Self {
        let (orders, inbox) = mpsc::unbounded_channel();
        let session = Self {
            id: uuid::Uuid::new_v4().to_string(),
            state: ReplState::default(),
            input: Input::default(),
            orders,
        };
        session.state.set(bindings);
        let (world, state, input) = (world.clone(), session.state.clone(), session.input.clone());
        server.spawn(work(inbox, move |request| {
            evaluate(world.clone(), state.clone(), input.clone(), request).boxed()
        }));
        session
    }

    pub fn evaluate(&self, request: Request) {
        self.order(Order::Evaluate, request);
    }

    pub fn interrupt(&self, request: Request) {
        self.order(Order::Interrupt, request);
    }

    pub fn close(&self, request: Request) {
        self.order(Order::Close, request);
    }

    pub fn feed(&self, request: &Request) {
        let memory = &request.link.server.memory;
        if self.input.push(&request.message.text("stdin").unwrap_or_default(), memory) {
            request.reply(Message::status(["done"]));
        } else {
            let why = format!("this input would take the server beyond {} MiB", memory.limit >> 20);
            request.refuse("stdin-error", Message::new().with("message", why));
        }
    }

    fn order(&self, order: Order, request: Request) {
        if let Err(mpsc::error::SendError((_, request))) = self.orders.send((order, request)) {
            request.refuse("unknown-session", Message::new());
        }
    }
}

async fn work(
    mut orders: mpsc::UnboundedReceiver<(Order, Request)>,
    start: impl Fn(Request) -> BoxFuture<'static, ()>,
) {
    let interrupted = |eval: &Request| eval.reply(Message::status(["done", "interrupted"]));
    // Only the first is polled; the others wait their turn.
    let mut evals: VecDeque<(Request, BoxFuture<'static, ()>)> = VecDeque::new();
    loop {
        let running =
            futures::future::OptionFuture::from(evals.front_mut().map(|(_, progress)| progress));
        let (order, request) = tokio::select! {
            biased;
            Some(()) = running => {
                evals.pop_front();
                continue;
            }
            Some(order) = orders.recv() => order,
            else => return,
        };
        match (order, evals.front()) {
            (Order::Evaluate, _) => evals.push_back((request.clone(), start(request))),
            (Order::Interrupt, None) => request.reply(Message::status(["done", "session-idle"])),
            (Order::Interrupt, Some((eval, _))) => {
                let named = request
                    .message
                    .get("interrupt-id")
                    .filter(|id| **id != crate::bencode::Value::NIL);
                if named.is_some_and(|id| Some(id) != eval.message.get("id")) {
                    request.refuse("interrupt-id-mismatch", Message::new());
                } else {
                    interrupted(eval);
                    evals.pop_front();
                    request.reply(Message::status(["done"]));
                }
            }
            (Order::Close, _) => {
                evals.drain(..).for_each(|(eval, _)| interrupted(&eval));
                orders.close();
                request.reply(Message::status(["done", "session-closed"]));
            }
        }
    }
}
