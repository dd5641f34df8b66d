//! Faults that trip the `wire` checks.

use super::layers::*;

/// These bytes follow the last reply of one check, when nothing is waiting any more.
fn trailing(bytes: &'static [u8]) -> Box<dyn Layer> {
    writes(move |_, reply, writes| {
        writes.extend(reply.has_status("no-code").then(|| bytes.to_vec()))
    })
}

quirks! {
    "wire.bencode" => trailing(b"oops");
    "wire.dict" => trailing(b"le");
    "wire.utf8" => replies_to("describe", |reply| reply.with("motto", Value::Bytes(b"caf\xe9"[..].into())));
    "wire.status-type" => replies_to("describe", |reply| reply.with("status", "done"));
    "wire.field-types" => editing_replies(|reply| if reply.has("ex") { reply.with("ns", Value::NIL) } else { reply });
    "wire.one-payload" => editing_replies(|reply| if reply.has("value") { reply.with("out", "") } else { reply });
    "wire.fields-once" => replies(|_, reply| {
        reply.get("eldoc").map(|lists| envelope(&reply).with("eldoc", lists)).into_iter().chain([reply])
    });
    "wire.id" => replies(|_, reply| {
        reply.has("new-session").then(|| Message::new().with("notice", "hello")).into_iter().chain([reply])
    });
    "wire.session-echo" => editing_replies(|reply| if reply.has("out") { reply.without("session") } else { reply });
    "wire.one-done" => replies(|_, reply| {
        let again = reply.has_status("namespace-not-found").then(|| envelope(&reply).with("status", ["done"]));
        [reply].into_iter().chain(again)
    });
    "wire.error-terminal" => holding_back(|_, reply| reply.text("err").is_some_and(|err| err.contains("error")), false);
    "wire.need-input-alone" => editing_replies(|reply| {
        if reply.has_status("need-input") { reply.with("status", ["need-input", "waiting"]) } else { reply }
    });
    "wire.no-colour" => replies(|request, reply| {
        let is_saved = request.message.text("file-path").is_some_and(|path| std::fs::exists(&*path).is_ok_and(|it| it));
        [if is_saved { edit_text(reply, "err", |err| format!("\x1b[31m{err}\x1b[0m")) } else { reply }]
    });
}
