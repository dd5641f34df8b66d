//! Faults that trip the `describe` checks.

use super::layers::*;

quirks! {
    "describe.reply" => ignoring(|request| request.is_op("describe"));
    "describe.ops-dict" => replies_to("describe", |reply| {
        let ops = reply.dict("ops").map(|ops| ops.keys().map(String::from).collect::<Value>());
        reply.with_some("ops", ops)
    });
    "describe.ops-dict/nil" => replies_to("describe", |reply| edit_dict(reply, "ops", |ops| ops.with("stdin", Value::NIL)));
    "describe.versions" => replies_to("describe", |reply| reply.without("versions"));
    "describe.consistent" => answering(|request| request.has("verbose?"), |reply| [edit_dict(reply, "ops", |ops| ops.without("stdin"))]);
    "describe.version-parts" => replies_to("describe", |reply| {
        edit_dict(reply, "versions", |all| edit_dict(all, "proof", |version| version.with("major", 99)))
    });
    "describe.unlisted-ops" => replies_to("describe", |reply| edit_dict(reply, "ops", |ops| ops.without("ls-sessions")));
}
