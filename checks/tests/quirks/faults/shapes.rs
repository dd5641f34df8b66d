//! The shapes that most quirks take.

pub use proof::bencode::{Dict, Value};
pub use proof::serve::layer::*;
pub use proof::serve::{Layer, Link, Next, Notice, Request};
pub use proof::wire::Message;

/// Requests that `is_hit` picks get `treatment` instead of going on to the server.
pub fn when(
    is_hit: impl Fn(&Message) -> bool + Send + Sync + 'static,
    treatment: impl Fn(Request, Next) + Send + Sync + 'static,
) -> Box<dyn Layer> {
    requests(
        move |request, next| {
            if is_hit(&request.message) { treatment(request, next) } else { next.run(request) }
        },
    )
}

pub fn ignoring(is_hit: impl Fn(&Message) -> bool + Send + Sync + 'static) -> Box<dyn Layer> {
    when(is_hit, |_, _| ())
}

pub fn editing_requests(
    change: impl Fn(Message) -> Message + Send + Sync + 'static,
) -> Box<dyn Layer> {
    requests(move |request, next| next.run(request.edit(&change)))
}

pub fn editing_replies(change: fn(Message) -> Message) -> Box<dyn Layer> {
    replies(move |_, reply| [change(reply)])
}

pub fn dropping_status(status: &'static str) -> Box<dyn Layer> {
    replies(move |_, reply| [without_status(reply, status)])
}

/// Changes the string under `key`, if there is one.
pub fn edit_text(message: Message, key: &str, change: impl FnOnce(&str) -> String) -> Message {
    let changed = message.text(key).map(|text| change(&text));
    message.with_some(key, changed)
}

/// Once a session has sent a reply that `is_fatal` picks, its later evals give only `done`.
pub fn session_dies_after(is_fatal: fn(&Request, &Message) -> bool) -> Box<dyn Layer> {
    let dead = Shared::<Vec<Value>>::default();
    requests(move |request, next| {
        let is_dead = request.session().is_some_and(|id| dead.with(|dead| dead.contains(id)));
        if is_dead && request.evaluates() {
            return request.reply(Message::status(["done"]));
        }
        let dead = dead.clone();
        next.run(request.intercept(move |request, reply| {
            if is_fatal(request, &reply) {
                dead.with(|dead| dead.extend(request.session().cloned()));
            }
            request.pass_back(reply);
        }));
    })
}

/// The server ends when this happens to any connection.
pub fn crashing_on(cause: Notice) -> Box<dyn Layer> {
    struct Crash(Notice);
    impl Layer for Crash {
        fn notice(&self, link: &Link, notice: Notice) {
            if notice == self.0 {
                link.server.stop();
            }
        }
    }
    Box::new(Crash(cause))
}

/// Holds back the replies that `is_held` picks until just before, or just after, `done`.
pub fn holding_back(
    is_held: fn(&Request, &Message) -> bool,
    until_after_done: bool,
) -> Box<dyn Layer> {
    let (mut held, mut is_over) = (Vec::new(), false);
    replies(move |request, reply| {
        if !reply.is_done() && !is_over && is_held(request, &reply) {
            held.push(reply);
            return Vec::new();
        }
        if !reply.is_done() {
            return vec![reply];
        }
        is_over = true;
        held.insert(if until_after_done { 0 } else { held.len() }, reply);
        std::mem::take(&mut held)
    })
}
