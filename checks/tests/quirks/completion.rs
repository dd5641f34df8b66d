//! Faults that trip the `completion` checks.

use super::layers::*;

quirks! {
    "completion.completions" => answering(
        |request| request.is_op("completions") && holds(request, "prefix", "printl"),
        |reply| [reply.with("completions", ["println"])],
    );
    "completion.complete" => editing_requests(|request| {
        if request.is_op("complete") && request.has("prefix") { request.with("prefix", "proof-other") } else { request }
    });
    "completion.complete-symbol" => editing_requests(|request| {
        if request.is_op("complete") { request.without("symbol") } else { request }
    });
    "completion.missing-arguments" => ignoring(|request| request.is_op("completions") && !request.has("prefix"));
    "completion.unknown-ns" => ignoring(|request| request.has("prefix") && holds(request, "ns", "no-such"));
    "completion.odd-prefix" => ignoring(|request| holds(request, "prefix", "["));
    "completion.no-match" => editing_replies(|reply| if reply.get("completions") == Some(&Value::NIL) { reply.with("completions", "") } else { reply });
    "completion.own-definition" => misreading("prefix", |prefix| prefix.replace("proof", "other"));
}
