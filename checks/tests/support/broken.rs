//! Stand-in servers on which many checks hang.

use proof::serve::StandIn;
use proof::serve::layer::{replies, requests};

/// Each has a description, and a check that must fail on it.
pub fn broken() -> [(&'static str, &'static str, StandIn); 3] {
    let without_done = || {
        let mut has_failed = false;
        replies(move |_, reply| {
            has_failed |= reply.has("ex");
            (!(has_failed && reply.is_done())).then_some(reply)
        })
    };
    [
        (
            "never answers completion and lookup ops",
            "lookup.info",
            ignoring(&["complete", "completions", "lookup", "info", "eldoc"]),
        ),
        (
            "never answers `close`, `stdin`, `interrupt` and `load-file`",
            "load-file.value",
            ignoring(&["close", "stdin", "interrupt", "load-file"]),
        ),
        (
            "sends no `done` after an error",
            "eval.error-finishes",
            StandIn::default().with(without_done),
        ),
    ]
}

fn ignoring(ops: &'static [&str]) -> StandIn {
    StandIn::default().with(move || {
        requests(move |request, next| {
            if !ops.iter().any(|op| request.message.is_op(op)) {
                next.run(request);
            }
        })
    })
}
