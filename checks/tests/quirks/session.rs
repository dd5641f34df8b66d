//! Faults that trip the `session` checks.

use super::layers::*;

fn is_clone_of_session(request: &Message) -> bool {
    request.is_op("clone") && request.has("session")
}

quirks! {
    "session.clone" => replies_to("clone", |reply| reply.without("new-session"));
    "session.clone/two-messages" => replies(|_, reply| match reply.has("new-session") {
        true => vec![reply.clone().without("status"), reply.without("new-session")],
        false => vec![reply],
    });
    "session.persistent" => editing_requests(|request| {
        edit_text(request, "code", |code| code.replace("(def proof-answer", "(def proof-forgotten"))
    });
    "session.ephemeral" => when(
        |request| request.is_op("eval") && !request.has("session"),
        |request, _| request.refuse("unknown-session", Message::new()),
    );
    "session.close/silent" => ignoring(|request| request.is_op("close"));
    "session.closed" => when(
        |request| request.is_op("close"),
        |request, _| request.reply(Message::status(["done", "session-closed"])),
    );
    "session.unknown/refused" => dropping_status("unknown-session");
    "session.list" => replies_to("ls-sessions", |reply| reply.with("sessions", Value::NIL));
    "session.list-closed" => {
        let ever = Shared::<Vec<Value>>::default();
        replies(move |_, reply| {
            ever.with(|ever| ever.extend(reply.get("new-session").cloned()));
            let listed = reply.has("sessions").then(|| Value::List(ever.with(|ever| ever.clone())));
            [reply.with_some("sessions", listed)]
        })
    };
    "session.clone-inherits" => then_running(|request, reply| is_clone_of_session(&request.message) && reply.has("new-session"), "(set! *print-length* nil)");
    "session.clone-apart" => answering(is_clone_of_session, |reply| {
        let same = reply.get("session").filter(|_| reply.has("new-session")).cloned();
        [reply.with_some("new-session", same)]
    });
    "session.clone-unknown" => replies_to("clone", |reply| without_status(reply, "unknown-session"));
    "session.close-one" => {
        let closed_on = Shared::<Vec<u32>>::default();
        requests(move |request, next| {
            let has_closed = closed_on.with(|links| {
                links.extend(request.message.is_op("close").then_some(request.link.number));
                links.contains(&request.link.number)
            });
            if has_closed && request.evaluates() { request.refuse("unknown-session", Message::new()) } else { next.run(request) }
        })
    };
    "session.close-twice" => answering(|request| request.is_op("close"), |reply| [without_status(reply, "unknown-session")]);
    "session.close-busy" => {
        let busy = Shared::<Vec<Value>>::default();
        ignoring(move |request| {
            let session = request.get("session");
            busy.with(|busy| {
                busy.extend(session.filter(|_| holds(request, "code", "(Thread/sleep 60000)")).cloned());
                busy.retain(|id| !(request.is_op("interrupt") && Some(id) == session));
                request.is_op("close") && session.is_some_and(|id| busy.contains(id))
            })
        })
    };
    "session.close-frees" => requests(|request, next| {
        if request.message.is_op("close") {
            request.link.server.spawn(std::future::pending());
        }
        next.run(request);
    });
    "session.history" => misreading("code", |code| code.replace("*3", "nil"));
    "session.last-error" => misreading("code", |code| code.replace("*e)", "nil)"));
    "session.settable-vars" => throwing(|request| holds(request, "code", "(set! "));
    "session.settable-vars/one" => then_running(|request, reply| reply.is_done() && holds(&request.message, "code", "*print-namespace-maps*"), "(set! *print-namespace-maps* false)");
}
