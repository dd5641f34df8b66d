//! The layer that answers the client's eval as a scene has it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use crate::check::scene::Step;
use crate::serve::layer::{Shared, envelope, requests};
use crate::serve::{Layer, Request};
use crate::wire::Message;

/// What became of the client's eval.
#[derive(Default)]
pub(super) struct Eval {
    pub request: OnceLock<Message>,
    /// Set instead, if the server had to turn it down.
    pub refusal: OnceLock<Message>,
}

/// The steps are played once. The eval first goes through the server as one that does nothing,
/// so that it waits its turn, and an unknown session or namespace is refused as usual.
pub(super) fn layer(code: String, steps: Shared<Vec<Step>>, eval: Arc<Eval>) -> Box<dyn Layer> {
    requests(move |request, next| {
        let key = if request.message.is_op("load-file") { "file" } else { "code" };
        let has_code = request.message.text(key).is_some_and(|text| text.contains(&code));
        if !request.evaluates() || !has_code || eval.request.get().is_some() {
            return next.run(request);
        }
        let (steps, eval) = (steps.clone(), Arc::clone(&eval));
        let intercepted = request.intercept(move |request, reply| {
            if reply.has_status("error") {
                let _ = eval.refusal.set(reply.clone());
                request.pass_back(reply);
            } else if reply.is_done() && eval.request.set(request.message.clone()).is_ok() {
                let envelope = envelope(&reply);
                for step in steps.with(std::mem::take) {
                    play(step, request, &envelope);
                }
            } else if reply.is_done() {
                request.pass_back(reply);
            }
        });
        next.run(intercepted.edit(|message| message.with(key, "nil")));
    })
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
