use std::collections::HashMap;

use crate::bencode::Value;
use crate::serve::layer::{Shared, replies, replies_to, requests, without_status};
use crate::serve::{Layer, ReplState, Request};
use crate::wire::Message;

pub fn no_session_closed() -> Box<dyn Layer> {
    replies_to("close", |reply| without_status(reply, "session-closed"))
}

pub fn no_session_echo() -> Box<dyn Layer> {
    replies(|_, reply| [reply.without("session")])
}

pub fn any_session() -> Box<dyn Layer> {
    requests(|request, next| {
        next.clone().run(request.intercept(move |request, reply| {
            if reply.has_status("unknown-session") {
                let echoing = request.clone().intercept(|request, reply| request.reply(reply));
                next.run(echoing.edit(|message| message.without("session")));
            } else {
                request.pass_back(reply);
            }
        }));
    })
}

/// Which connection cloned each session.
#[derive(Clone, Default)]
struct Owners(Shared<HashMap<Value, u32>>);

impl Owners {
    fn of(&self, request: &Request) -> u32 {
        self.0.with(|owners| owners.get(request.session()?).copied()).unwrap_or(request.link.number)
    }

    fn watching(&self, request: Request) -> Request {
        let owners = self.0.clone();
        request.intercept(move |request, reply| {
            if let Some(session) = reply.get("new-session") {
                owners.with(|owners| owners.insert(session.clone(), request.link.number));
            }
            request.pass_back(reply);
        })
    }
}

pub fn shared_state() -> Box<dyn Layer> {
    let (owners, states) = (Owners::default(), Shared::<HashMap<u32, ReplState>>::default());
    requests(move |mut request, next| {
        request.state =
            Some(states.with(|states| states.entry(owners.of(&request)).or_default().clone()));
        next.run(owners.watching(request));
    })
}

pub fn socket_sessions() -> Box<dyn Layer> {
    let owners = Owners::default();
    requests(move |request, next| {
        if owners.of(&request) == request.link.number {
            next.run(owners.watching(request));
        } else {
            request.refuse("unknown-session", Message::new());
        }
    })
}

pub fn close_socket() -> Box<dyn Layer> {
    let open = Shared::<Vec<(u32, Value)>>::default();
    requests(move |request, next| {
        let open = open.clone();
        next.run(request.intercept(move |request, reply| {
            let link = request.link.number;
            let was_last = open.with(|open| {
                let used = reply.get("new-session").or(request.session());
                let used = used.filter(|_| !reply.has_status("unknown-session"));
                open.extend(used.map(|id| (link, id.clone())).filter(|it| !open.contains(it)));
                let closes = request.message.is_op("close") && used.is_some();
                open.retain(|(_, id)| !(closes && Some(id) == used));
                closes && open.iter().all(|(owner, _)| *owner != link)
            });
            request.pass_back(reply);
            if was_last {
                request.link.hang_up();
            }
        }));
    })
}
