//! Faults that garble text, output and printed values.

use super::shapes::*;

fn is_late(request: &Message) -> bool {
    holds(request, "code", "(future")
}

fn option(name: &str) -> String {
    format!("nrepl.middleware.print/{name}")
}

fn ignoring_option(name: &'static str) -> Box<dyn Layer> {
    editing_requests(move |request| request.without(&option(name)))
}

quirks! {
    "text.value" => rewriting("value", ascii_only);
    "text.look-alikes" => rewriting("value", |value| value.replace("%s", "null"));
    "text.printed" => rewriting("out", ascii_only);
    "text.output-boundary" => replies(|_, reply| match reply.text("out").filter(|out| out.len() > 1024) {
        Some(out) => out.as_bytes().chunks(1024).map(|chunk| envelope(&reply).with("out", String::from_utf8_lossy(chunk).as_ref())).collect(),
        None => vec![reply.clone()],
    });
    "text.control-chars" => rewriting("out", |out| out.replace('\r', ""));
    "text.stderr" => rewriting("err", |err| if err.contains("error") { err.to_owned() } else { ascii_only(err) });
    "text.exception" => rewriting("err", |err| if err.contains("error") { ascii_only(err) } else { err.to_owned() });
    "text.input" => misreading("stdin", ascii_only);
    "text.name" => throwing(|request| holds(request, "code", "(def proof") && holds(request, "code", "é"));
    "text.file-path" => throwing(|request| request.is_op("eval") && holds(request, "file", "\\"));

    "output.lines" => rewriting("out", |out| out.replace("\nt", "\n"));
    "output.blank" => replies(|_, reply| (reply.text("out").as_deref() != Some(" ")).then_some(reply));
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

    "print.editors-printers" => throwing(|request| holds(request, &option("print"), "fipp"));
    "print.unknown-printer" => throwing(|request| holds(request, &option("print"), "no-such"));
    "print.pretty" => ignoring_option("print");
    "print.stream" => answering(|request| request.has(&option("stream?")), |reply| [edit_text(reply, "value", |chunk| chunk.trim().to_owned())]);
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
}
