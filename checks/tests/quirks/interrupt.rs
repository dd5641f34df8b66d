//! Faults that trip the `interrupt` checks.

use super::layers::*;

fn answer_only(request: Request, next: Next) {
    if holds(&request.message, "session", "no-such") {
        return next.run(request);
    }
    request.reply(Message::status(["done", "session-idle"]));
}

quirks! {
    "interrupt.running" => when(|request| request.is_op("interrupt"), answer_only);
    "interrupt.no-id" => when(|request| request.is_op("interrupt") && !request.has("interrupt-id"), answer_only);
    "interrupt.status" => dropping_status("interrupted");
    "interrupt.survives" => session_dies_after(|_, reply| reply.has_status("interrupted"));
    "interrupt.idle" => dropping_status("session-idle");
    "interrupt.id-mismatch" => editing_requests(|request| request.without("interrupt-id"));
    "interrupt.keeps-state" => then_running(|_, reply| reply.has_status("interrupted"), "(set! *print-length* nil)");
    "interrupt.too-late" => session_dies_after(|request, reply| reply.has_status("session-idle") && request.message.has("interrupt-id"));
    "interrupt.other-session" => {
        let sleeping = Shared::<Vec<Value>>::default();
        requests(move |request, next| {
            if holds(&request.message, "code", "(Thread/sleep 60000)") {
                sleeping.with(|all| all.extend(request.session().cloned()));
            } else if request.message.is_op("interrupt") {
                for other in sleeping.with(std::mem::take).into_iter().filter(|id| Some(id) != request.session()) {
                    next.run(request.aside(Message::request("interrupt").with("session", other)));
                }
            }
            next.run(request);
        })
    };
    "interrupt.unknown-session" => replies_to("interrupt", |reply| without_status(reply, "unknown-session"));
    "interrupt.loading" => answering(|request| request.is_op("load-file"), |reply| (!reply.has_status("interrupted")).then_some(reply));
    "interrupt.busy-loop" => answering(
        |request| holds(request, "code", "(while"),
        |reply| [Some(reply.clone()), reply.has_status("interrupted").then(|| envelope(&reply).with("value", "1"))].into_iter().flatten(),
    );
    "interrupt.stops-code" => when(
        |request| holds(request, "code", "(dotimes [i 100] (def"),
        |request, next| {
            // The eval that is interrupted is not the one that counts.
            next.run(request.aside(Message::request("eval").with_some("code", request.message.get("code"))));
            next.run(request.edit(|it| it.with("code", r#"(do (print "proof") (flush) (Thread/sleep 1000))"#)));
        },
    );
}
