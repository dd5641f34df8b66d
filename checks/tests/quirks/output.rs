//! Faults that trip the `output` checks.

use super::layers::*;

fn is_late(request: &Message) -> bool {
    holds(request, "code", "(future")
}

quirks! {
    "output.lines" => rewriting("out", |out| out.replace("\nt", "\n"));
    "output.blank" => replies(|_, reply| (reply.text("out").is_none_or(|out| out.contains(|c| c != ' '))).then_some(reply));
    "output.printers" => misreading("code", |code| code.replace("(prn ", "(pr "));
    "output.large" => rewriting("out", |out| cut(out, 32 << 10));
    "output.many-lines" => {
        let mut sent = 0;
        replies(move |_, reply| {
            sent += 1;
            (sent <= 256 || !reply.has("out")).then_some(reply)
        })
    };
    "output.own-request" => {
        let printed = Shared::<Vec<Value>>::default();
        replies(move |request, reply| {
            let is_repeat = printed.with(|all| {
                let is_print = request.message.text("code").as_deref() == Some(r#"(print "proof")"#);
                all.extend(request.session().filter(|_| is_print).cloned());
                !is_print && reply.has("value") && request.session().is_some_and(|id| all.contains(id))
            });
            is_repeat.then(|| envelope(&reply).with("out", "proof")).into_iter().chain([reply])
        })
    };
    "output.before-error" => answering(|request| holds(request, "code", "(throw"), |reply| (!reply.has("out")).then_some(reply));
    "output.between-values" => holding_back(|request, reply| reply.has("value") && holds(&request.message, "code", "\n(print"), false);
    "output.streams" => holding_back(|request, _| holds(&request.message, "code", "(Thread/sleep 300)"), false);
    "output.after-done" => answering(is_late, |reply| [edit_text(reply, "out", |out| out.trim_end().to_owned())]);
    "output.after-done/no-id" => answering(is_late, |reply| [if reply.has("out") { reply.without("id") } else { reply }]);
    "output.late-id" => {
        let latest = Shared::<Vec<Message>>::default();
        replies(move |request, reply| {
            let id = latest.with(|all| {
                all.extend(reply.is_done().then(|| envelope(&reply)));
                let late = is_late(&request.message) && reply.has("out");
                all.iter().rev().find(|done| late && done.get("session") == request.session())?.get("id").cloned()
            });
            [reply.with_some("id", id)]
        })
    };
    "output.own-connection" => {
        let latest = Shared::<Option<Link>>::default();
        replies(move |request, reply| {
            if is_late(&request.message) && reply.has("out") {
                latest.with(|latest| latest.clone()).inspect(|link| link.send(&reply));
                return None;
            }
            latest.with(|latest| *latest = Some(request.link.clone()));
            Some(reply)
        })
    };
    "output.lazy-value" => answering(|request| holds(request, "code", "(map println"), |reply| (!reply.has("out")).then_some(reply));
    "output.test-runner" => answering(|request| holds(request, "code", "with-test-out"), |reply| (!reply.has("out")).then_some(reply));
    "output.host-stream" => throwing(|request| holds(request, "code", "System/err"));
    "output.forwarded" => answering(|request| holds(request, "code", "System/err"), |reply| (!reply.has("err")).then_some(reply));
}
