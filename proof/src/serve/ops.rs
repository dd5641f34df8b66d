//! What the server does with a request that has come through the layers.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard};

use super::clojure::World;
use super::session::Session;
use super::{Request, tooling};
use crate::bencode::Dict;
use crate::wire::Message;

/// Far beyond real use: nREPL has a thread for each.
const MAX_SESSIONS: usize = 10_000;

type Handler = fn(&Ops, &Session, Request);

const HANDLERS: &[(&str, Handler)] = &[
    ("clone", Ops::clone_session),
    ("close", Ops::close),
    ("complete", |ops, session, request| tooling::complete(&ops.world, session, &request)),
    ("completions", |ops, session, request| tooling::complete(&ops.world, session, &request)),
    ("describe", |_, session, request| request.reply(description(session))),
    ("eldoc", |ops, session, request| tooling::eldoc(&ops.world, session, &request)),
    ("eval", |_, session, request| session.submit(request)),
    // `System/out` and `System/err` always reach the client here.
    ("forward-system-output", |_, _, request| request.reply(Message::status(["done"]))),
    ("info", |ops, session, request| tooling::info(&ops.world, session, &request)),
    ("interrupt", Ops::interrupt),
    ("load-file", |_, session, request| session.submit(request)),
    ("lookup", |ops, session, request| tooling::lookup(&ops.world, session, &request)),
    ("ls-sessions", Ops::list_sessions),
    ("stdin", |_, session, request| session.feed(&request)),
];

#[derive(Default)]
pub(super) struct Ops {
    world: World,
    sessions: Mutex<BTreeMap<String, Session>>,
}

impl Ops {
    pub fn handle(&self, mut request: Request) {
        let session = match request.session() {
            Some(id) => id.as_text().and_then(|id| self.sessions().get(id.as_ref()).cloned()),
            None => Some(Session::start(&request.link.server, &self.world, Default::default())),
        };
        let Some(session) = session else {
            return request.refuse("unknown-session", Message::new());
        };
        request.message.set("session", &session.id);
        match HANDLERS.iter().find(|(op, _)| request.message.is_op(op)) {
            Some((_, handler)) => handler(self, &session, request),
            None => request
                .refuse("unknown-op", Message::new().with_some("op", request.message.get("op"))),
        }
    }

    fn sessions(&self) -> MutexGuard<'_, BTreeMap<String, Session>> {
        self.sessions.lock().expect("never poisoned")
    }

    fn clone_session(&self, parent: &Session, request: Request) {
        if self.sessions().len() >= MAX_SESSIONS {
            let why = format!("{MAX_SESSIONS} sessions are open, which is the limit");
            return request.refuse_because("clone-error", why);
        }
        let session = Session::start(&request.link.server, &self.world, parent.state.get());
        let reply = Message::status(["done"]).with("new-session", &session.id);
        self.sessions().insert(session.id.clone(), session);
        request.reply(reply);
    }

    fn close(&self, session: &Session, request: Request) {
        self.sessions().remove(&session.id);
        session.submit(request);
    }

    fn interrupt(&self, session: &Session, request: Request) {
        let is_cloned = self.sessions().contains_key(&session.id);
        if is_cloned {
            session.submit(request)
        } else {
            request.refuse("session-ephemeral", Message::new())
        }
    }

    fn list_sessions(&self, _: &Session, request: Request) {
        let ids: crate::bencode::Value = self.sessions().keys().collect();
        request.reply(Message::status(["done"]).with("sessions", ids));
    }
}

fn description(session: &Session) -> Message {
    let number = |digits: &str| digits.parse::<i64>().unwrap_or_default();
    let version = Dict::new()
        .with("major", number(env!("CARGO_PKG_VERSION_MAJOR")))
        .with("minor", number(env!("CARGO_PKG_VERSION_MINOR")))
        .with("incremental", number(env!("CARGO_PKG_VERSION_PATCH")))
        .with("version-string", env!("CARGO_PKG_VERSION"));
    Message::status(["done"])
        .with("ops", HANDLERS.iter().map(|(op, _)| (op, Dict::new())).collect::<Dict>())
        .with("versions", Dict::new().with("proof", version))
        .with("aux", Dict::new().with("current-ns", session.state.get().ns))
}
