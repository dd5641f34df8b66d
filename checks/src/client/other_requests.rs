//! Ways to bring a situation to every request: `clone`, `describe`, `close` and set-up code too.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use proof::prelude::*;
use proof::serve::layer::{Shared, envelope, replies, requests, writes};
use proof::serve::{Layer, Link, Notice, Request};

use super::replies::{done, out};

/// Long enough for requests that were sent together to be answered together.
const BATCH_WINDOW: Duration = Duration::from_millis(20);
/// Few enough that a long reply doesn't run into a client's own time limit.
const PIECES: usize = 12;
const BETWEEN_PIECES: Duration = Duration::from_millis(3);
const BEFORE_THE_REST: Duration = Duration::from_millis(20);
const LATENCY: Duration = Duration::from_millis(300);
/// The most ops that are answered late.
const LATE_OPS: u32 = 5;

/// Replaces each reply, except those to the eval that the scene answers.
pub fn change_replies(scene: &mut Scene, change: fn(&Request, Message) -> Vec<Message>) {
    let code = scene.code();
    scene.layer(move || {
        let code = code.clone();
        replies(move |request, reply| {
            let has_code = |key| request.message.text(key).is_some_and(|it| it.contains(&code));
            if has_code("code") || has_code("file") { vec![reply] } else { change(request, reply) }
        })
    });
}

/// `extra` in the same request and session as `reply`.
pub fn beside(reply: &Message, extra: &Message) -> Message {
    envelope(reply).iter().chain(extra.iter()).collect()
}

/// Cuts every reply into pieces.
pub fn in_pieces() -> Box<dyn Layer> {
    writes(|link, _, writes| {
        let bytes = std::mem::take(writes).concat();
        let piece = bytes.len().div_ceil(PIECES);
        link.write_in_pieces(bytes, piece, BETWEEN_PIECES);
    })
}

/// Holds replies back for a moment, and sends all that have gathered in one write.
pub fn in_batches() -> Box<dyn Layer> {
    Box::new(Batches::default())
}

/// By the number of the connection.
#[derive(Clone, Default)]
struct Batches(Shared<HashMap<u32, Vec<u8>>>);

impl Batches {
    fn flush(&self, link: &Link) {
        self.0.with(|batches| {
            if let Some(batch) = batches.remove(&link.number) {
                link.write(batch);
            }
        });
    }
}

impl Layer for Batches {
    fn outgoing(&self, link: &Link, _: &Message, writes: &mut Vec<Vec<u8>>) {
        self.0.with(|batches| {
            let batch = batches.entry(link.number).or_insert_with(|| {
                let (later, same_link) = (self.clone(), link.clone());
                link.server.spawn(async move {
                    tokio::time::sleep(BATCH_WINDOW).await;
                    later.flush(&same_link);
                });
                Vec::new()
            });
            batch.extend(writes.drain(..).flatten());
        });
    }

    /// A client that has closed only its own half is still reading.
    fn notice(&self, link: &Link, _: Notice) {
        self.flush(link);
    }
}

/// Answers the first request for each op late.
pub fn answer_late(scene: &mut Scene) {
    scene.allow_more_time(LATENCY * LATE_OPS);
    scene.layer(|| {
        let ops = Shared::<HashSet<_>>::default();
        requests(move |request, next| {
            let op = request.message.get("op").cloned();
            if ops.with(|ops| ops.len() < LATE_OPS as usize && ops.insert(op)) {
                request.link.delay(LATENCY);
            }
            next.run(request);
        })
    });
}

/// Writes every `done` together with messages for other ids and sessions, and for none. The write
/// ends inside the last of them, which a client has to keep for its next request.
pub fn among_strays() -> Box<dyn Layer> {
    writes(|link, reply, writes| {
        if !reply.is_done() {
            return;
        }
        let here = |stray: Message| beside(reply, &stray.with("id", "proof-another-request"));
        let elsewhere = |stray: Message| {
            stray.with("id", "proof-a-third-request").with("session", "proof-another-session")
        };
        let before = [
            here(done()),
            elsewhere(Message::new()),
            elsewhere(out("printed in another session")),
            elsewhere(done()),
            out("printed by the server"),
        ];
        let mut bytes: Vec<_> = before.iter().flat_map(Message::encode).collect();
        bytes.extend(std::mem::take(writes).concat());
        let after = here(out("printed by another request")).encode();
        let piece = bytes.len() + after.len() / 2;
        link.write_in_pieces([bytes, after].concat(), piece, BEFORE_THE_REST);
    })
}
