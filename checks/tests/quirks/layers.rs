//! The layers that most quirks are made of.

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

/// Changes the string under `key` in every reply.
pub fn rewriting(key: &'static str, change: fn(&str) -> String) -> Box<dyn Layer> {
    replies(move |_, reply| [edit_text(reply, key, change)])
}

/// Changes the string under `key` in every request.
pub fn misreading(key: &'static str, change: fn(&str) -> String) -> Box<dyn Layer> {
    editing_requests(move |request| edit_text(request, key, change))
}

/// Whether the string under `key` holds `part`.
pub fn holds(message: &Message, key: &str, part: &str) -> bool {
    message.text(key).is_some_and(|text| text.contains(part))
}

/// Changes the replies to the requests that `is_hit` picks.
pub fn answering<I: IntoIterator<Item = Message>>(
    is_hit: fn(&Message) -> bool,
    change: impl Fn(Message) -> I + Clone + Send + Sync + 'static,
) -> Box<dyn Layer> {
    replies(
        move |request, reply| {
            if is_hit(&request.message) { Vec::from_iter(change(reply)) } else { vec![reply] }
        },
    )
}

/// Requests that `is_hit` picks throw.
pub fn throwing(is_hit: fn(&Message) -> bool) -> Box<dyn Layer> {
    when(is_hit, |request, _| {
        exception(&Message::new(), "java.lang.Exception", "a quirk")
            .into_iter()
            .for_each(|reply| request.reply(reply));
        request.reply(Message::status(["done"]));
    })
}

/// Once a reply that `is_cause` picks has been sent, this code is quietly run in its session.
pub fn then_running(
    is_cause: fn(&Request, &Message) -> bool,
    code: &'static str,
) -> Box<dyn Layer> {
    requests(move |request, next| {
        next.clone().run(request.intercept(move |request, reply| {
            if is_cause(request, &reply) {
                let session = reply.get("new-session").or(request.session());
                next.run(request.aside(Message::eval(code).with_some("session", session)));
            }
            request.pass_back(reply);
        }));
    })
}

pub fn find(bytes: &[u8], part: &[u8]) -> Option<usize> {
    bytes.windows(part.len()).position(|window| window == part)
}

pub fn ascii_only(text: &str) -> String {
    text.replace(|c: char| !c.is_ascii(), "?")
}

pub fn cut(text: &str, length: usize) -> String {
    text.chars().take(length).collect()
}
