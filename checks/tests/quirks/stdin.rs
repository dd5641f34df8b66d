//! Faults that trip the `stdin` checks.

use std::collections::HashMap;

use super::layers::*;

quirks! {
    "stdin.need-input" => replies(|_, reply| (!reply.has_status("need-input")).then_some(reply));
    "stdin.answered" => answering(|request| request.is_op("stdin"), |_| None);
    "stdin.roundtrip" => editing_requests(|request| edit_text(request, "stdin", str::to_uppercase));
    "stdin.repeated" => session_dies_after(|request, reply| reply.has("value") && holds(&request.message, "code", "(read-line)"));
    "stdin.in-pieces" => misreading("stdin", |text| if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") });
    "stdin.several-lines" => misreading("stdin", |text| text.split_inclusive('\n').next().unwrap_or_default().to_owned());
    "stdin.early" => {
        let asked = Shared::<Vec<Value>>::default();
        requests(move |request, next| {
            let (session, asked) = (request.session().cloned(), asked.clone());
            if request.message.is_op("stdin") && !asked.with(|asked| asked.iter().any(|id| Some(id) == session.as_ref())) {
                return request.reply(Message::status(["done"]));
            }
            next.run(request.intercept(move |request, reply| {
                asked.with(|asked| asked.extend(session.clone().filter(|_| reply.has_status("need-input"))));
                request.pass_back(reply);
            }));
        })
    };
    "stdin.blank-line" => misreading("stdin", |text| text.trim_start_matches(' ').to_owned());
    "stdin.long-line" => misreading("stdin", |text| if text.len() > 4096 { cut(text, 4096) + "\n" } else { text.to_owned() });
    "stdin.eof-after-text" => {
        // It passes on whole lines, and forgets the rest at the end of input.
        let unfinished = Shared::<HashMap<Option<Value>, String>>::default();
        when(|request| request.is_op("stdin"), move |request, next| {
            let text = request.message.text("stdin").unwrap_or_default().into_owned();
            let line = unfinished.with(|all| all.remove(&request.session().cloned())).unwrap_or_default() + &text;
            if text.is_empty() {
                next.run(request);
            } else if text.ends_with('\n') {
                next.run(request.edit(|message| message.with("stdin", &line)));
            } else {
                unfinished.with(|all| all.insert(request.session().cloned(), line));
                request.reply(Message::status(["done"]));
            }
        })
    };
    "stdin.after-eof" => session_dies_after(|request, reply| holds(&request.message, "code", "(read-line)") && holds(reply, "value", "nil"));
    "stdin.no-id" => ignoring(|request| request.is_op("stdin") && !request.has("id"));
    "stdin.per-session" => {
        let cloned = Shared::<Vec<(u32, Value)>>::default();
        requests(move |request, next| {
            let (link, cloned) = (request.link.number, cloned.clone());
            let latest = cloned.with(|all| all.iter().rev().find(|(owner, _)| *owner == link).map(|(_, id)| id.clone()));
            if request.message.is_op("stdin") && latest.as_ref() != request.session() {
                next.run(request.aside(request.message.clone().with_some("session", latest)));
            }
            next.run(request.intercept(move |request, reply| {
                cloned.with(|all| all.extend(reply.get("new-session").map(|id| (link, id.clone()))));
                request.pass_back(reply);
            }));
        })
    };
    "stdin.reconnect" => {
        let homes = Shared::<Vec<(Value, Link)>>::default();
        replies(move |request, reply| {
            let home = homes.with(|homes| {
                homes.extend(reply.get("new-session").map(|id| (id.clone(), request.link.clone())));
                homes.iter().find(|(id, _)| Some(id) == request.session()).map(|(_, link)| link.clone())
            });
            let Some(home) = home.filter(|_| reply.has_status("need-input")) else { return Some(reply) };
            home.send(&reply);
            None
        })
    };
    "stdin.interrupted" => session_dies_after(|request, reply| reply.has_status("interrupted") && holds(&request.message, "code", "(read-line)"));
}
