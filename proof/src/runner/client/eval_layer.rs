//! The layer that answers the client's eval as a scene has it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::bencode::Value;
use crate::check::scene::{Condition, Step};
use crate::serve::layer::{Shared, envelope, requests};
use crate::serve::{Layer, Request};
use crate::wire::Message;

/// The part of a scene that the layer plays.
#[derive(Clone)]
pub(super) struct Answer {
    pub code: String,
    pub condition: Option<Condition>,
    pub lines_to_read: usize,
    pub steps: Shared<Vec<Step>>,
}

/// What became of the client's eval.
#[derive(Default)]
pub(super) struct Eval {
    pub request: OnceLock<Message>,
    /// Set instead, if the server had to turn it down.
    pub refusal: OnceLock<Message>,
    pub input: Shared<Input>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Input {
    /// How often `need-input` was sent.
    pub asks: usize,
    pub is_awaited: bool,
    /// The client ended the eval while it waited.
    pub is_declined: bool,
}

/// The steps are played once. The eval first goes through the server as one that at most reads,
/// so that it waits its turn, and an unknown session or namespace is refused as usual.
pub(super) fn layer(answer: Answer, eval: Arc<Eval>) -> Box<dyn Layer> {
    requests(move |request, next| {
        let message = &request.message;
        if let Some(running) = eval.request.get() {
            // Noted here, since the client need not stay for the reply.
            eval.input.with(|it| it.is_declined |= it.is_awaited && ends(message, running));
            return next.run(request);
        }
        let key = if message.is_op("load-file") { "file" } else { "code" };
        let has_code = message.text(key).is_some_and(|text| text.contains(&answer.code));
        if !request.evaluates() || !has_code {
            return next.run(request);
        }
        let applies = answer.condition.is_none_or(|condition| (condition.holds)(message));
        let code = "(read-line) ".repeat(if applies { answer.lines_to_read } else { 0 }) + "nil";
        let (steps, eval, mut is_first) = (answer.steps.clone(), Arc::clone(&eval), false);
        let intercepted = request.intercept(move |request, reply| {
            if reply.has_status("error") {
                let _ = eval.refusal.set(reply.clone());
                return request.pass_back(reply);
            } else if !reply.is_done() && !reply.has_status("need-input") {
                return;
            }
            is_first |= eval.request.set(request.message.clone()).is_ok();
            if !is_first {
                return request.pass_back(reply);
            }
            let input = eval.input.with(|input| {
                input.is_awaited = !reply.is_done();
                input.asks += usize::from(input.is_awaited);
                *input
            });
            if input.is_awaited || input.is_declined {
                return request.pass_back(reply);
            }
            let envelope = envelope(&reply);
            for step in steps.with(std::mem::take) {
                play(step, request, &envelope);
            }
        });
        next.run(intercepted.edit(|message| message.with(key, code)));
    })
}

fn ends(request: &Message, eval: &Message) -> bool {
    let named = request.get("interrupt-id").filter(|id| **id != Value::NIL);
    let interrupts = request.is_op("interrupt") && (named.is_none() || named == eval.get("id"));
    request.get("session") == eval.get("session") && (interrupts || request.is_op("close"))
}

fn play(step: Step, request: &Request, envelope: &Message) {
    let addressed = |reply: Message| envelope.iter().chain(reply.iter()).collect::<Message>();
    let link = &request.link;
    match step {
        Step::Reply(reply) => request.pass_back(addressed(reply)),
        Step::Write { replies, piece, pause } => {
            let frames: Vec<_> =
                replies.into_iter().map(|reply| addressed(reply).encode()).collect();
            link.write_in_pieces(frames.concat(), piece, pause);
        }
        Step::Pause(pause) => link.pause(pause),
        Step::HangUp(reply) => {
            let mut bytes = reply.map(|reply| addressed(reply).encode()).unwrap_or_default();
            bytes.truncate(bytes.len() / 2);
            link.write_in_pieces(bytes, usize::MAX, Duration::ZERO);
            link.hang_up();
        }
    }
}
