//! Faults in `describe`, unknown ops, sessions and connections.

use super::shapes::*;

quirks! {
    "describe.reply" => ignoring(|request| request.is_op("describe"));
    "describe.ops-dict" => replies_to("describe", |reply| {
        let ops = reply.dict("ops").map(|ops| ops.keys().map(String::from).collect::<Value>());
        reply.with_some("ops", ops)
    });
    "describe.versions" => replies_to("describe", |reply| reply.without("versions"));
    "op.unknown" => dropping_status("unknown-op");
    "op.unknown/silent" => ignoring(|request| request.is_op("proof/no-such-op"));
    "session.clone" => replies_to("clone", |reply| reply.without("new-session"));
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
    "connection.concurrent" => Box::new(OneAtATime::default());
}

/// Serves a connection only once those before it have ended.
#[derive(Default)]
struct OneAtATime(Shared<Vec<Waiting>>);

struct Waiting {
    link: u32,
    requests: Vec<(Request, Next)>,
}

impl Layer for OneAtATime {
    fn request(&self, request: Request, next: Next) {
        let now = self.0.with(|line| {
            match line.iter_mut().skip(1).find(|waiting| waiting.link == request.link.number) {
                Some(waiting) => waiting.requests.push((request, next)),
                None => return Some((request, next)),
            }
            None
        });
        now.into_iter().for_each(|(request, next)| next.run(request));
    }

    fn notice(&self, link: &Link, notice: Notice) {
        let due = self.0.with(|line| {
            match notice {
                Notice::Opened => line.push(Waiting { link: link.number, requests: Vec::new() }),
                _ => line.retain(|waiting| waiting.link != link.number),
            }
            line.first_mut().map(|first| std::mem::take(&mut first.requests))
        });
        due.into_iter().flatten().for_each(|(request, next)| next.run(request));
    }
}
