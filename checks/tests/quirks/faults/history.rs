//! Faults that `proof explore` found in real servers.

use std::time::Duration;

use super::shapes::*;

quirks! {
    "eval.no-overtaking" => when(|request| holds(request, "code", "\"proof-first\""), |request, next| {
        request.link.server.clone().spawn(async move {
            tokio::time::sleep(Duration::from_millis(10)).await;
            next.run(request);
        });
    });
    "robust.unwritable-reply" => Box::new(DiesOfUnwritableValue::default());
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
