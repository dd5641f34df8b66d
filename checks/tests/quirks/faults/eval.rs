//! Faults in `eval` and `load-file`.

use super::shapes::*;

quirks! {
    "eval.value" => replies_to("eval", |reply| reply.without("value"));
    "eval.stdout" => replies(|_, reply| (!reply.has("out")).then_some(reply));
    "eval.stdout-order" => {
        let mut held = Vec::new();
        replies(move |request, reply| {
            if reply.has("out") && request.message.text("code").as_deref() == Some(r#"(print "proof")"#) {
                held.push(reply);
                return Vec::new();
            }
            [vec![reply], std::mem::take(&mut held)].concat()
        })
    };
    "eval.error-finishes" => {
        let mut has_failed = false;
        replies(move |_, reply| {
            has_failed |= reply.has("ex");
            (!(has_failed && reply.is_done())).then_some(reply)
        })
    };
    "eval.error-report" => replies_to("eval", |reply| reply.without("ex"));
    "eval.survives-error" => session_dies_after(|_, reply| reply.has("ex"));
    "eval.no-code" => dropping_status("no-code");
    "eval.no-code/silent" => ignoring(|request| request.is_op("eval") && !request.has("code"));
    "eval.ns" => replies_to("eval", |reply| reply.without("ns"));
    "eval.unknown-ns/crash" => replies(|request, reply| {
        if reply.has_status("namespace-not-found") {
            request.link.server.stop();
            return None;
        }
        Some(reply)
    });
    "load-file.value" => replies_to("load-file", |reply| reply.without("value"));
    "load-file.error" => replies_to("load-file", |reply| reply.without("ex"));
}
