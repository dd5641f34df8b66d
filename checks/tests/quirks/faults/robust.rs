//! Faults under clients that misbehave or vanish.

use std::collections::VecDeque;

use super::shapes::*;

quirks! {
    "robust.wrong-types" => ignoring(|request| request.get("line").is_some_and(Value::is_string));
    "robust.sessions-at-once" => one_eval_at_a_time();
    "robust.disconnect" => {
        let gone = Shared::<Vec<u32>>::default();
        Box::new(DiesWithItsClient { gone, dead: Shared::default() })
    };
    "robust.bad-frames" => crashing_on(Notice::BadFrame);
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
                due.into_iter().flatten().for_each(|(request, next)| next.run(request));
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
