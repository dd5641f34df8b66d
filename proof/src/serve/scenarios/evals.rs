use crate::serve::Layer;
use crate::serve::layer::{envelope, exception, replies, requests, without_status};
use crate::wire::Message;

pub fn empty_messages() -> Box<dyn Layer> {
    let mut is_first = true;
    replies(move |request, reply| {
        let opening =
            (std::mem::take(&mut is_first) && request.evaluates()).then(|| envelope(&reply));
        opening.into_iter().chain([reply])
    })
}

pub fn no_eval_error() -> Box<dyn Layer> {
    replies(|_, reply| [without_status(reply, "eval-error")])
}

pub fn error_with_done() -> Box<dyn Layer> {
    let mut has_failed = false;
    replies(move |request, reply| {
        if has_failed {
            return (!reply.is_done() && (reply.has("out") || reply.has("err"))).then_some(reply);
        }
        has_failed = reply.has("ex");
        if has_failed {
            request.abandon();
        }
        Some(reply.with_some("status", has_failed.then_some(["eval-error", "done"])))
    })
}

pub fn split_output() -> Box<dyn Layer> {
    replies(|_, reply| {
        match ["out", "err"].into_iter().find_map(|key| Some((key, reply.text(key)?.into_owned())))
        {
            Some((key, text)) if !reply.has("ex") => {
                text.chars().map(|c| envelope(&reply).with(key, c.to_string())).collect()
            }
            _ => vec![reply],
        }
    })
}

/// The stand-in server's reports of exceptions all begin with one of these.
pub(super) fn is_exception_report(reply: &Message) -> bool {
    reply.text("err").is_some_and(|text| {
        ["Execution error", "Syntax error"].iter().any(|start| text.starts_with(start))
    })
}

pub fn ansi_errors() -> Box<dyn Layer> {
    replies(|_, reply| {
        let coloured = reply
            .text("err")
            .filter(|_| is_exception_report(&reply))
            .map(|text| format!("\x1b[1;31merror:\x1b[0m {text}"));
        [reply.with_some("err", coloured)]
    })
}

pub fn no_err() -> Box<dyn Layer> {
    replies(|_, reply| (!reply.has("err") || is_exception_report(&reply)).then_some(reply))
}

pub fn no_out() -> Box<dyn Layer> {
    replies(|_, reply| (!reply.has("out")).then_some(reply))
}

pub fn last_value() -> Box<dyn Layer> {
    // A streamed value is several messages; the one with `ns` ends it.
    let mut held: Vec<Message> = Vec::new();
    replies(move |request, reply| {
        if reply.has("ex") {
            request.abandon();
            held.clear();
        } else if reply.is_done() {
            return held.drain(..).chain([reply]).collect();
        } else if request.evaluates() && (reply.has("value") || reply.has("ns")) {
            if held.last().is_some_and(|last| last.has("ns")) {
                held.clear();
            }
            held.push(reply);
            return Vec::new();
        }
        vec![reply]
    })
}

pub fn ns_fallback() -> Box<dyn Layer> {
    requests(|request, next| {
        next.clone().run(request.intercept(move |request, reply| {
            if reply.has_status("namespace-not-found") {
                next.run(request.clone().edit(|message| message.without("ns")));
            } else {
                request.pass_back(reply);
            }
        }));
    })
}

pub fn ns_error() -> Box<dyn Layer> {
    replies(|_, reply| {
        if !reply.has_status("namespace-not-found") {
            return vec![reply];
        }
        let text = format!("No namespace: {} found", reply.text("ns").unwrap_or_default());
        let [report, error] = exception(&reply, "java.lang.Exception", &text);
        vec![report, error, envelope(&reply).with("status", ["done"])]
    })
}

pub fn no_late_output() -> Box<dyn Layer> {
    let mut is_done = false;
    replies(move |_, reply| {
        let is_lost = is_done && (reply.has("out") || reply.has("err"));
        is_done |= reply.is_done();
        (!is_lost).then_some(reply)
    })
}
