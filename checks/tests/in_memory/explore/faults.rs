//! Faults that show only after a certain history.

use std::collections::HashMap;

use proof::bencode::Value;
use proof::serve::layer::{Shared, requests};
use proof::serve::{Layer, Next, Request};
use proof::wire::Message;

pub struct Fault {
    pub name: &'static str,
    pub layer: fn() -> Box<dyn Layer>,
}

pub const FAULTS: [Fault; 5] = [
    Fault { name: "interrupting a read drops the queue", layer: queue_dropped },
    Fault { name: "closing during a read crashes", layer: close_crashes },
    Fault { name: "a load after an exception prints to the eval that threw", layer: stale_output },
    Fault { name: "a load overtakes a read", layer: load_overtakes },
    Fault { name: "tooling resets the namespace after a switch", layer: namespace_reset },
];

/// What a session has been through.
#[derive(Clone, Default)]
struct Past {
    unanswered: Vec<Value>,
    is_reading: bool,
    /// The last eval, if it threw.
    thrower: Option<Value>,
    dropped: Vec<Value>,
    has_switched_ns: bool,
}

/// `handle` is given each request in a session, and that session's past before it.
fn knowing(handle: impl Fn(&mut Past, &Request) -> Deed + Send + Sync + 'static) -> Box<dyn Layer> {
    let pasts = Shared::<HashMap<Value, Shared<Past>>>::default();
    requests(move |request, next| {
        let (Some(session), Some(id)) = (request.session(), request.message.get("id").cloned())
        else {
            return next.run(request);
        };
        let past = pasts.with(|pasts| pasts.entry(session.clone()).or_default().clone());
        let deed = past.with(|past| handle(past, &request));
        if !request.evaluates() {
            return deed(request, next);
        }
        past.with(|past| past.unanswered.push(id.clone()));
        past.with(|past| past.thrower = None);
        let watched = request.intercept(move |request, reply| {
            let is_dropped = past.with(|past| {
                past.is_reading = reply.has_status("need-input");
                past.unanswered.retain(|other| *other != id || !reply.is_done());
                if reply.has_status("eval-error") {
                    past.thrower = Some(id.clone());
                }
                past.dropped.contains(&id)
            });
            if !is_dropped {
                request.pass_back(reply);
            }
        });
        deed(watched, next);
    })
}

type Deed = Box<dyn FnOnce(Request, Next)>;

fn only_if(is_due: bool, deed: impl FnOnce(Request, Next) + 'static) -> Deed {
    if is_due { Box::new(deed) } else { Box::new(|request, next| next.run(request)) }
}

fn queue_dropped() -> Box<dyn Layer> {
    knowing(|past, request| {
        if request.message.is_op("interrupt") && past.is_reading {
            past.dropped = past.unanswered.iter().skip(1).cloned().collect();
        }
        Box::new(|request, next| next.run(request))
    })
}

fn close_crashes() -> Box<dyn Layer> {
    knowing(|past, request| {
        only_if(request.message.is_op("close") && past.is_reading, |request, _| {
            request.link.server.stop();
        })
    })
}

fn stale_output() -> Box<dyn Layer> {
    knowing(|past, request| {
        let thrower = past.thrower.clone();
        only_if(request.message.is_op("load-file") && thrower.is_some(), |request, next| {
            next.run(request.intercept(move |request, reply| {
                let stale = thrower.as_ref().filter(|_| reply.has("out"));
                request.pass_back(reply.with_some("id", stale));
            }));
        })
    })
}

fn load_overtakes() -> Box<dyn Layer> {
    knowing(|past, request| {
        let is_due = request.message.is_op("load-file") && past.is_reading;
        only_if(is_due, |request, next| {
            let session = request.session().cloned();
            let request = request.intercept(move |request, reply| {
                request.pass_back(reply.with_some("session", session.as_ref()));
            });
            next.run(request.edit(|message| message.without("session")));
        })
    })
}

fn namespace_reset() -> Box<dyn Layer> {
    knowing(|past, request| {
        let code = request.message.text("code").unwrap_or_default();
        past.has_switched_ns |= code.starts_with("(ns ");
        let asks = ["completions", "lookup", "ls-sessions"].map(|op| request.message.is_op(op));
        only_if(past.has_switched_ns && asks.contains(&true), |request, next| {
            let reset = Message::eval("(ns user)").with_some("session", request.session());
            next.run(request.aside(reset));
            next.run(request);
        })
    })
}

pub fn second_done_after_waiting() -> Box<dyn Layer> {
    knowing(|past, request| {
        only_if(request.evaluates() && past.is_reading, |request, next| {
            next.run(request.intercept(|request, reply| {
                let times = if reply.is_done() { 2 } else { 1 };
                (0..times).for_each(|_| request.pass_back(reply.clone()));
            }));
        })
    })
}

/// Every third eval that waits behind a read.
pub fn rarely_lost_value() -> Box<dyn Layer> {
    let count = Shared::<u32>::default();
    knowing(move |past, request| {
        let is_waiting = request.evaluates() && past.is_reading;
        let is_due = count.with(|count| {
            *count += u32::from(is_waiting);
            is_waiting && *count % 3 == 0
        });
        only_if(is_due, |request, next| {
            next.run(request.intercept(|request, reply| request.pass_back(reply.without("value"))));
        })
    })
}

/// Ignores the last of these ops, when they come one after the other on a connection.
pub fn silent_after(ops: &'static [&'static str]) -> Box<dyn Layer> {
    let sent = Shared::<HashMap<u32, Vec<String>>>::default();
    requests(move |request, next| {
        let is_due = sent.with(|sent| {
            let sent = sent.entry(request.link.number).or_default();
            sent.extend(request.message.text("op").map(String::from));
            sent[sent.len().saturating_sub(ops.len())..] == *ops
        });
        if !is_due {
            next.run(request);
        }
    })
}
