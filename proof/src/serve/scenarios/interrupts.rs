use std::collections::HashMap;

use crate::bencode::Value;
use crate::serve::layer::{Shared, exception, lacking, replies, requests};
use crate::serve::{Layer, Request};

pub fn no_interrupt() -> Box<dyn Layer> {
    requests(|request, next| {
        if let Some(request) = lacking("interrupt", request) {
            next.run(request);
        }
    })
}

pub fn late_exception() -> Box<dyn Layer> {
    replies(|_, reply| {
        let late = reply
            .has_status("interrupted")
            .then(|| exception(&reply, "java.lang.InterruptedException", "sleep interrupted"));
        [reply].into_iter().chain(late.into_iter().flatten())
    })
}

pub fn drop_queued() -> Box<dyn Layer> {
    // By session, each with whether it has been dropped.
    let unfinished = Shared::<HashMap<Value, Vec<(Request, Shared<bool>)>>>::default();
    requests(move |request, next| {
        let Some(session) = request.session().filter(|_| request.evaluates()).cloned() else {
            return next.run(request);
        };
        let (unfinished, is_dropped) = (unfinished.clone(), Shared::<bool>::default());
        unfinished.with(|all| {
            all.entry(session.clone()).or_default().push((request.clone(), is_dropped.clone()))
        });
        next.run(request.intercept(move |request, reply| {
            if is_dropped.with(|dropped| *dropped) {
                return;
            }
            if reply.is_done() {
                let evals = unfinished.with(|all| all.remove(&session)).unwrap_or_default();
                for (eval, is_dropped) in evals.into_iter().skip(1) {
                    if reply.has_status("interrupted") {
                        eval.abandon();
                        is_dropped.with(|dropped| *dropped = true);
                    } else {
                        unfinished.with(|all| {
                            all.entry(session.clone()).or_default().push((eval, is_dropped))
                        });
                    }
                }
            }
            request.pass_back(reply);
        }));
    })
}

pub fn interrupt_elsewhere() -> Box<dyn Layer> {
    // By session, the interrupt that is being carried out.
    let interrupts = Shared::<HashMap<Option<Value>, Request>>::default();
    requests(move |request, next| {
        let (interrupts, session) = (interrupts.clone(), request.session().cloned());
        if request.message.is_op("interrupt") {
            interrupts.with(|all| all.insert(session.clone(), request.clone()));
        }
        next.run(request.intercept(move |request, reply| {
            let is_over = reply.has_status("interrupted") || request.message.is_op("interrupt");
            let interrupt = is_over.then(|| interrupts.with(|all| all.remove(&session))).flatten();
            match interrupt.filter(|interrupt| interrupt.link.number != request.link.number) {
                Some(elsewhere) if request.evaluates() => elsewhere.link.send(&reply),
                _ => request.pass_back(reply),
            }
        }));
    })
}
