//! Situations in which the server has few ops, or hangs up.

use proof::prelude::*;
use proof::serve::layer::{edit_dict, exception, requests};

use super::evidence::*;
use super::framing::{joined_replies, plain, split_replies};
use super::replies::{done, value, value_then_done};
use crate::evidence::spec;

const MINIMAL_OPS: [&str; 4] = ["clone", "close", "describe", "eval"];

/// The client works with a server that is not Clojure
///
/// This one has only `clone`, `close`, `describe` and `eval`, names no version, sends no `ns`, and
/// fails any code but the user's. A client that depends on its own set-up code never gets to that.
#[situation(
    requires = [joined_replies],
    seen_in = "servers for Python, Hy, Erlang and Elixir",
    refs = [CIDER_3061, FIREPLACE_425, spec::DESCRIBE],
)]
pub fn minimal_server(scene: &mut Scene) {
    let users_code = scene.code();
    scene.layer(move || {
        let users_code = users_code.clone();
        requests(move |request, next| {
            let message = &request.message;
            if !MINIMAL_OPS.iter().any(|op| message.is_op(op)) {
                request.refuse("unknown-op", Message::new().with_some("op", message.get("op")));
            } else if message.text("code").is_some_and(|code| !code.contains(&users_code)) {
                let failure = exception(&Message::new(), "SyntaxError", "invalid syntax");
                failure.into_iter().chain([done()]).for_each(|reply| request.reply(reply));
            } else {
                let request = request.edit(|message| message.without("ns"));
                next.run(request.intercept(|request, reply| request.pass_back(bare(reply))));
            }
        })
    });
    value_then_done(scene);
}

fn bare(reply: Message) -> Message {
    let ops = |_| MINIMAL_OPS.into_iter().map(|op| (op, Dict::new())).collect();
    edit_dict(reply, "ops", ops).without("versions").without("aux").without("ns")
}

/// The client ends when the server hangs up
///
/// The code may have ended the server's process. A client that takes the end of the stream for
/// "nothing yet" waits, or spins, for ever. It may exit with any code.
#[situation(
    requires = [plain],
    seen_in = "any server that crashes",
    refs = [REBEL_220, CIDER_1482],
)]
pub fn hang_up(scene: &mut Scene) {
    scene.hang_up();
}

/// The client ends when the server hangs up inside a reply
///
/// A decoder that reads until a string is whole has to notice the end of the stream too.
#[situation(
    requires = [hang_up, split_replies],
    seen_in = "any server that crashes",
    refs = [REBEL_220, CIDER_1482],
)]
pub fn hang_up_in_reply(scene: &mut Scene) {
    scene.hang_up_within(value("a long value ".repeat(100)));
}
