//! Faults that trip the `ns` checks.

use proof::serve::ReplState;

use super::layers::*;

quirks! {
    "ns.name" => answering(|request| request.is_op("eval"), |reply| [edit_text(reply, "ns", |ns| format!("#object[{ns}]"))]);
    "ns.switch-lasts" => then_running(|request, reply| reply.is_done() && holds(&request.message, "code", "(ns proof."), "(ns user)");
    "ns.switch-reported" => answering(|request| holds(request, "code", "(ns proof."), |reply| [edit_text(reply, "ns", |_| "user".to_owned())]);
    "ns.request-honoured" => editing_requests(|request| if holds(&request, "ns", "proof.proof") { request.without("ns") } else { request });
    "ns.request-temporary" => when(
        |request| request.is_op("eval") && holds(request, "ns", "proof.proof"),
        |request, next| {
            let code = format!("(ns {})", request.message.text("ns").unwrap_or_default());
            next.run(request.aside(Message::eval(code).with_some("session", request.session())));
            next.run(request);
        },
    );
    "ns.survives-error" => requests(|request, next| {
        let reset = holds(&request.message, "code", "(throw").then(|| Message::eval("(ns user)").with_some("session", request.session()));
        let reset = reset.map(|reset| request.aside(reset));
        [Some(request), reset].into_iter().flatten().for_each(|request| next.run(request));
    });
    "ns.per-session" => {
        let shared = ReplState::default();
        when(
            |request| ["(ns proof.proof", "(ns user)", "(str (ns-name"].iter().any(|code| holds(request, "code", code)),
            move |mut request, next| {
                request.state = Some(shared.clone());
                next.run(request);
            },
        )
    };
    "ns.tooling" => editing_requests(|request| if request.has("sym") || request.has("prefix") { request.without("ns") } else { request });
}
