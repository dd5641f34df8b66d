//! Faults that trip the `print` checks.

use super::layers::*;

fn option(name: &str) -> String {
    format!("nrepl.middleware.print/{name}")
}

fn ignoring_option(name: &'static str) -> Box<dyn Layer> {
    editing_requests(move |request| request.without(&option(name)))
}

quirks! {
    "print.editors-printers" => throwing(|request| holds(request, &option("print"), "fipp"));
    "print.unknown-printer" => throwing(|request| holds(request, &option("print"), "no-such"));
    "print.pretty" => ignoring_option("print");
    "print.stream" => answering(|request| request.has(&option("stream?")), |reply| [edit_text(reply, "value", |chunk| chunk.trim().to_owned())]);
    "print.stream/ns-in-chunks" => answering(|request| request.has(&option("stream?")), |reply| [if reply.has("value") { reply.with("ns", "user") } else { reply }]);
    "print.stream/ignored" => ignoring_option("stream?");
    "print.stream-text" => answering(|request| request.has(&option("stream?")), |reply| [edit_text(reply, "value", ascii_only)]);
    "print.quota" => ignoring_option("quota");
    "print.options-temporary" => {
        let quotas = Shared::<Vec<(Option<Value>, Value)>>::default();
        editing_requests(move |request| {
            let session = request.get("session").cloned();
            let quota = quotas.with(|all| {
                all.extend(request.get(&option("quota")).map(|quota| (session.clone(), quota.clone())));
                all.iter().rev().find(|(owner, _)| *owner == session).map(|(_, quota)| quota.clone())
            });
            request.with_some(&option("quota"), quota)
        })
    };
    "print.keys" => answering(|request| request.has(&option("keys")), |reply| [reply.without("value")]);
    "print.caught" => answering(|request| request.has("nrepl.middleware.caught/caught"), |reply| [reply.without("ex")]);
}
