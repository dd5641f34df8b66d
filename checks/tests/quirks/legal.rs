//! Choices that look like faults, but harm no client. None may make a check fail.

use super::layers::*;

quirks! {
    "legal/nil-fields" => replies(|_, reply| {
        let with_nils = |info: Dict| info.with("deprecated", Value::NIL).with("see-also", Value::NIL);
        [if reply.has("doc") { with_nils(reply) } else { edit_dict(reply, "info", with_nils) }]
    });
    "legal/state-after-done" => replies(|request, reply| {
        let state = envelope(&reply).with("status", ["state"]).with("changed-namespaces", Dict::new());
        let state = (request.evaluates() && reply.is_done()).then_some(state);
        [reply].into_iter().chain(state)
    });
    "legal/info-needs-ns" => when(
        |request| request.is_op("info") && !request.has("ns"),
        |request, _| request.reply(Message::status(["done", "no-info"])),
    );
    "legal/abridged-values" => rewriting("value", |value| if value.len() > 4096 { cut(value, 4096) + "\" <> ..." } else { value.to_owned() });
    "legal/abridged-and-wrapped-values" => rewriting("value", |value| match value.len() > 4096 {
        true => cut(value, 300).replacen(' ', "\n", 1) + "\"... (* truncated *)",
        false => value.to_owned(),
    });
    "legal/ex-of-any-shape" => editing_replies(|reply| if reply.has("ex") { reply.with("root-ex", Value::NIL) } else { reply });
}
