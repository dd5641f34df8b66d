//! Faults that trip the `connection` checks.

use super::layers::*;

quirks! {
    "connection.concurrent" => Box::new(OneAtATime::default());
    "connection.reconnect" => Box::new(IgnoringSome::new(|connections, _| connections.left_a_session));
    "connection.same-ids" => {
        let taken = Shared::<bool>::default();
        ignoring(move |request| request.get("id") == Some(&"1".into()) && request.has("code") && taken.with(|taken| std::mem::replace(taken, true)))
    };
    "connection.own-values" => one_result_for_all();
    "connection.stalled-neighbour" => Box::new(Stalls::default());
    "connection.many" => Box::new(IgnoringSome::new(|connections, link| connections.open.iter().filter(|open| **open < link.number).count() > 10));
}

/// An eval that begins while another connection's is under way gives the server's latest value.
fn one_result_for_all() -> Box<dyn Layer> {
    let (under_way, latest) = (Shared::<Vec<u32>>::default(), Shared::<Option<Value>>::default());
    when(
        |request| request.is_op("eval"),
        move |request, next| {
            let (under_way, latest, link) =
                (under_way.clone(), latest.clone(), request.link.number);
            let overlaps = under_way.with(|links| links.iter().any(|other| *other != link));
            under_way.with(|links| links.push(link));
            next.run(request.intercept(move |request, mut reply| {
                if let Some(own) = reply.get("value").cloned() {
                    let latest = latest.with(|latest| latest.replace(own));
                    reply = reply.with_some("value", latest.filter(|_| overlaps));
                }
                if reply.is_done() {
                    under_way.with(|links| links.retain(|other| *other != link));
                }
                request.pass_back(reply);
            }));
        },
    )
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
        if let Some((request, next)) = now {
            next.run(request);
        }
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

/// Ignores the evals of a connection for which `is_unserved` holds.
struct IgnoringSome {
    connections: Shared<OpenConnections>,
    is_unserved: fn(&OpenConnections, &Link) -> bool,
}

#[derive(Default)]
struct OpenConnections {
    open: Vec<u32>,
    /// A connection for each session that it has cloned and not closed.
    owners: Vec<u32>,
    left_a_session: bool,
}

impl IgnoringSome {
    fn new(is_unserved: fn(&OpenConnections, &Link) -> bool) -> Self {
        Self { connections: Shared::default(), is_unserved }
    }
}

impl Layer for IgnoringSome {
    fn request(&self, request: Request, next: Next) {
        let is_unserved = self.connections.with(|connections| {
            if request.message.is_op("clone") {
                connections.owners.push(request.link.number);
            } else if request.message.is_op("close") {
                connections.owners.retain(|owner| *owner != request.link.number);
            }
            (self.is_unserved)(connections, &request.link)
        });
        if !(is_unserved && request.evaluates()) {
            next.run(request);
        }
    }

    fn notice(&self, link: &Link, notice: Notice) {
        self.connections.with(|connections| match notice {
            Notice::Opened => connections.open.push(link.number),
            _ => {
                connections.open.retain(|open| *open != link.number);
                connections.left_a_session |= connections.owners.contains(&link.number);
            }
        });
    }
}

/// Evaluates nothing while half a `describe` is waiting for its rest.
#[derive(Default)]
struct Stalls(Shared<Option<u32>>);

impl Layer for Stalls {
    fn incoming(&self, link: &Link, bytes: &mut Vec<u8>) {
        let is_half = bytes.starts_with(b"d2:id") && !bytes.ends_with(b"e");
        self.0.with(|stalled| {
            *stalled =
                is_half.then_some(link.number).or(stalled.filter(|number| *number != link.number))
        });
    }

    fn request(&self, request: Request, next: Next) {
        if !(request.evaluates() && self.0.with(|stalled| stalled.is_some())) {
            next.run(request);
        }
    }

    fn notice(&self, link: &Link, _: Notice) {
        self.0.with(|stalled| stalled.take_if(|number| *number == link.number));
    }
}
