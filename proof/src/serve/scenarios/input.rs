use std::collections::HashSet;

use crate::bencode::Value;
use crate::serve::Layer;
use crate::serve::layer::{Shared, exception, lacking, requests};
use crate::wire::Message;

#[derive(Clone, Copy, PartialEq)]
enum Read {
    Ends,
    Throws,
    Waits,
}

pub fn no_stdin() -> Box<dyn Layer> {
    without_stdin(Read::Ends)
}

pub fn read_line_throws() -> Box<dyn Layer> {
    without_stdin(Read::Throws)
}

pub fn read_line_waits() -> Box<dyn Layer> {
    without_stdin(Read::Waits)
}

fn without_stdin(read: Read) -> Box<dyn Layer> {
    requests(move |request, next| {
        let Some(request) = lacking("stdin", request) else { return };
        let mut has_read = false;
        next.clone().run(request.intercept(move |request, reply| {
            if reply.has_status("need-input") {
                has_read = true;
                if read != Read::Waits {
                    let end_of_input = Message::request("stdin")
                        .with("stdin", "")
                        .with_some("session", reply.get("session"));
                    next.run(request.aside(end_of_input));
                }
            } else if read == Read::Throws && reply.has("value") && std::mem::take(&mut has_read) {
                let thrown =
                    exception(&reply, "clojure.lang.ExceptionInfo", "read-line is not supported");
                request.pass_back_all(thrown);
            } else {
                request.pass_back(reply);
            }
        }));
    })
}

pub fn eof_error() -> Box<dyn Layer> {
    let sessions_at_end = Shared::<HashSet<Option<Value>>>::default();
    requests(move |request, next| {
        let (at_end, session) = (sessions_at_end.clone(), request.session().cloned());
        if request.message.text("stdin").is_some_and(|text| text.is_empty()) {
            at_end.with(|sessions| sessions.insert(session.clone()));
        }
        next.run(request.intercept(move |request, reply| {
            if reply.get("value") == Some(&"nil".into())
                && at_end.with(|sessions| sessions.remove(&session))
            {
                let text = "Long cannot be cast to Character";
                request.pass_back_all(exception(&reply, "java.lang.ClassCastException", text));
            } else {
                request.pass_back(reply);
            }
        }));
    })
}
