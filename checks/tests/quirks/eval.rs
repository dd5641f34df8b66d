//! Faults that trip the `eval` checks.

use super::layers::*;

quirks! {
    "eval.value" => replies_to("eval", |reply| reply.without("value"));
    "eval.stdout" => replies(|_, reply| (!reply.has("out")).then_some(reply));
    "eval.stdout/late" => holding_back(|_, reply| reply.has("out"), true);
    "eval.stdout-order" => holding_back(|request, reply| reply.has("out") && request.message.text("code").as_deref() == Some(r#"(print "proof")"#), false);
    "eval.error-finishes" => {
        let mut has_failed = false;
        replies(move |_, reply| {
            has_failed |= reply.has("ex");
            (!(has_failed && reply.is_done())).then_some(reply)
        })
    };
    "eval.error-report" => replies_to("eval", |reply| reply.without("ex"));
    "eval.error-report/empty-ex" => replies_to("eval", |reply| edit_text(reply, "ex", |_| String::new()));
    "eval.survives-error" => session_dies_after(|_, reply| reply.has("ex"));
    "eval.no-code" => dropping_status("no-code");
    "eval.no-code/silent" => ignoring(|request| request.is_op("eval") && !request.has("code"));
    "eval.ns" => replies_to("eval", |reply| reply.without("ns"));
    "eval.empty" => throwing(|request| request.get("code") == Some(&"".into()));
    "eval.only-comment" => throwing(|request| request.text("code").is_some_and(|code| code.starts_with(';') && !code.trim().contains('\n')));
    "eval.surroundings" => misreading("code", |code| if code.lines().last().is_some_and(|line| line.contains(") ;")) { format!("(do {code})") } else { code.to_owned() });
    "eval.empty-values" => replies(|_, reply| (reply.text("value").as_deref() != Some("false")).then_some(reply));
    "eval.compound" => misreading("code", |code| code.replace("(do 1 2)", "1 2"));
    "eval.large-value" => rewriting("value", |value| cut(value, 32 << 10));
    "eval.redefine" => {
        let compiled = Shared::<Vec<Value>>::default();
        editing_requests(move |request| {
            let definition = request.get("code").filter(|_| holds(&request, "code", "(def proof") && holds(&request, "code", " 1)")).cloned();
            let is_known = compiled.with(|all| definition.as_ref().is_some_and(|code| all.contains(code)));
            compiled.with(|all| all.extend(definition));
            if is_known { request.with("code", "nil") } else { request }
        })
    };
    "eval.side-effects" => misreading("code", |code| code.split_once(")\nnil\n").map_or(code.to_owned(), |(before, _)| format!("{before})")));
    "eval.every-value" => {
        let mut previous = None;
        replies(move |_, reply| {
            let is_repeat = reply.has("ns") && reply.has("value") && previous.replace(reply.get("value").cloned()) == Some(reply.get("value").cloned());
            (!is_repeat).then_some(reply)
        })
    };
    "eval.waits-its-turn" => when(
        |request| holds(request, "code", "(Thread/sleep 300)"),
        |request, next| {
            let session = request.session().cloned();
            let request = request.intercept(move |request, reply| request.pass_back(reply.with_some("session", session.as_ref())));
            next.run(request.edit(|message| message.without("session")));
        },
    );
    "eval.back-to-back" => {
        let in_burst = Shared::<Option<(Request, Next)>>::default();
        when(
            |request| request.has("code") && request.text("id").is_some_and(|id| id.ends_with("-450") || id.ends_with("-451")),
            move |request, next| match in_burst.with(Option::take) {
                Some((earlier, _)) => [request, earlier].into_iter().for_each(|request| next.run(request)),
                None if holds(&request.message, "id", "-450") && holds(&request.message, "code", "(+ 1 2)") => {
                    in_burst.with(|held| *held = Some((request, next)));
                }
                None => next.run(request),
            },
        )
    };
    "eval.reader-conditional" => throwing(|request| holds(request, "code", "#?("));
    "eval.error-message" => rewriting("err", |err| if err.contains("error") { "An error.\n".to_owned() } else { err.to_owned() });
    "eval.error-no-value" => answering(
        |request| request.is_op("eval"),
        |reply| reply.text("err").filter(|err| err.contains("error")).map(|_| envelope(&reply).with("value", "nil")).into_iter().chain([reply.clone()]).collect::<Vec<_>>(),
    );
    "eval.error-forgotten" => {
        let failed = Shared::<Vec<Value>>::default();
        replies(move |request, reply| {
            let has_failed = failed.with(|failed| {
                failed.extend(request.session().filter(|_| reply.has("ex")).cloned());
                request.session().is_some_and(|id| failed.contains(id))
            });
            [if has_failed && reply.has("value") { reply.with("ex", "stale") } else { reply }]
        })
    };
    "eval.error-amid-forms" => answering(
        |request| holds(request, "code", "{}))\n("),
        |reply| (!reply.has("ex") && !reply.has("err")).then_some(reply),
    );
    "eval.reader-error" => misreading("code", |code| code.replace("(list #<proof>", "(throw (Exception. \"unreadable\")) (do"));
    "eval.unclosed" => ignoring(|request| request.text("code").is_some_and(|code| code.matches('(').count() > code.matches(')').count()));
    "eval.hard-error" => ignoring(|request| holds(request, "code", "(assert false)"));
    "eval.closes-stream" => session_dies_after(|request, _| holds(&request.message, "code", "(.close *out*)"));
    "eval.location-file" => editing_requests(|request| if request.is_op("eval") { request.without("file") } else { request });
    "eval.location-line" => editing_requests(|request| if holds(&request, "code", "(defn") { request.without("line") } else { request });
    "eval.error-location" => editing_requests(|request| if holds(&request, "code", "undefined") { request.without("line") } else { request });
    "eval.no-overtaking" => when(|request| holds(request, "code", "(print "), |request, next| {
        request.link.server.clone().spawn(async move {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
            next.run(request);
        });
    });
    "eval.reader-syntax" => throwing(|request| holds(request, "code", "#_"));
    "eval.reader-state" => throwing(|request| holds(request, "code", ":as") && holds(request, "code", "::"));
    "eval.error-kind" => answering(|request| holds(request, "code", "(ex-info nil"), |reply| [edit_text(reply, "err", |_| "null\n".to_owned())]);
}
