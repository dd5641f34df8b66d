//! Faults that trip the `robust` checks.

use std::collections::VecDeque;

use super::layers::*;

quirks! {
    "robust.unknown-ns" => replies(|request, reply| {
        if reply.has_status("namespace-not-found") {
            request.link.server.stop();
            return None;
        }
        Some(reply)
    });
    "robust.unwritable-reply" => Box::new(DiesOfUnwritableValue::default());
    "robust.wrong-types" => ignoring(|request| request.get("line").is_some_and(Value::is_string));
    "robust.sessions-at-once" => one_eval_at_a_time();
    "robust.disconnect" => Box::new(DiesWithItsClient::default());
    "robust.bad-frames" => crashing_on(Notice::BadFrame);
    "robust.reset" => crashing_on(Notice::Reset);
    "robust.leaves-early" => Box::new(DiesOfBrokenPipe(Shared::default()));
    "robust.other-protocol" => reading(|link, bytes| {
        if bytes.starts_with(b"GET ") {
            link.server.stop();
        }
    });
    "robust.background-error" => replies(|request, reply| {
        let (server, is_fatal) = (request.link.server.clone(), holds(&request.message, "code", "(future (throw"));
        if is_fatal && reply.is_done() {
            request.link.server.spawn(async move {
                tokio::time::sleep(std::time::Duration::from_millis(10)).await;
                server.stop();
            });
        }
        [reply]
    });
}

/// A session gives no more values once it has had one for a client that has left.
#[derive(Default)]
struct DiesOfUnwritableValue {
    gone: Shared<Vec<u32>>,
    dead: Shared<Vec<Value>>,
}

impl Layer for DiesOfUnwritableValue {
    fn outgoing(&self, link: &Link, message: &Message, writes: &mut Vec<Vec<u8>>) {
        let Some(session) = message.get("session").filter(|_| message.has("value")) else { return };
        if self.gone.with(|gone| gone.contains(&link.number)) {
            self.dead.with(|dead| dead.push(session.clone()));
        } else if self.dead.with(|dead| dead.contains(session)) {
            writes.clear();
        }
    }

    fn notice(&self, link: &Link, notice: Notice) {
        self.gone.with(|gone| gone.extend((notice != Notice::Opened).then_some(link.number)));
    }
}

/// An eval waits while one of another session is running.
fn one_eval_at_a_time() -> Box<dyn Layer> {
    let line = Shared::<VecDeque<(Request, Next)>>::default();
    when(
        |request| request.is_op("eval"),
        move |request, next| {
            let after = line.clone();
            let request = request.intercept(move |request, reply| {
                let is_done = reply.is_done();
                request.pass_back(reply);
                let due =
                    after.with(|line| is_done.then(|| line.pop_front().and(line.front().cloned())));
                if let Some((request, next)) = due.flatten() {
                    next.run(request);
                }
            });
            let is_first = line.with(|line| {
                line.push_back((request.clone(), next.clone()));
                line.len() == 1
            });
            if is_first {
                next.run(request);
            }
        },
    )
}

/// A session evaluates nothing more once it has had to reply to a client that has left.
#[derive(Default)]
struct DiesWithItsClient {
    gone: Shared<Vec<u32>>,
    dead: Shared<Vec<Value>>,
}

impl Layer for DiesWithItsClient {
    fn request(&self, request: Request, next: Next) {
        let is_dead = request.session().is_some_and(|id| self.dead.with(|dead| dead.contains(id)));
        if !(is_dead && request.evaluates()) {
            next.run(request);
        }
    }

    fn outgoing(&self, link: &Link, message: &Message, _: &mut Vec<Vec<u8>>) {
        if self.gone.with(|gone| gone.contains(&link.number)) {
            self.dead.with(|dead| dead.extend(message.get("session").cloned()));
        }
    }

    fn notice(&self, link: &Link, notice: Notice) {
        if notice != Notice::Opened {
            self.gone.with(|gone| gone.push(link.number));
        }
    }
}

/// The server ends when it has a value for a client that has left.
struct DiesOfBrokenPipe(Shared<Vec<u32>>);

impl Layer for DiesOfBrokenPipe {
    fn outgoing(&self, link: &Link, message: &Message, _: &mut Vec<Vec<u8>>) {
        if message.has("value") && self.0.with(|gone| gone.contains(&link.number)) {
            link.server.stop();
        }
    }

    fn notice(&self, link: &Link, notice: Notice) {
        self.0.with(|gone| gone.extend((notice != Notice::Opened).then_some(link.number)));
    }
}
