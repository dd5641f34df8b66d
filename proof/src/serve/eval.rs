//! `eval` and `load-file`.

use std::sync::{Arc, Mutex};

use futures::FutureExt;
use futures::future::BoxFuture;

use super::clojure::{Evaluation, Host, Source, Stream, World};
use super::input::Input;
use super::{ReplState, Request, printing};
use crate::bencode::Value;
use crate::wire::Message;

struct EvalHost {
    request: Request,
    input: Input,
    /// The bodies of futures, which start after `done`. `None` from then on.
    deferred: Mutex<Option<Vec<BoxFuture<'static, ()>>>>,
}

impl Host for EvalHost {
    fn write(&self, stream: Stream, text: &str) {
        self.request
            .reply(Message::new().with(if stream == Stream::Out { "out" } else { "err" }, text));
    }

    fn read_line(&self) -> BoxFuture<'_, Option<String>> {
        self.input.read_line(|| self.request.reply(Message::status(["need-input"]))).boxed()
    }

    fn threads(&self) -> usize {
        self.request.link.server.tasks.len()
    }

    fn defer(&self, work: BoxFuture<'static, ()>) {
        match self.deferred.lock().expect("never poisoned").as_mut() {
            Some(deferred) => deferred.push(work),
            None => self.request.link.server.spawn(work),
        }
    }
}

/// Starts the futures however the eval ends. They refer to their host, so keeping them would leak.
struct StartsFutures(Arc<EvalHost>);

impl Drop for StartsFutures {
    fn drop(&mut self) {
        let deferred = self.0.deferred.lock().expect("never poisoned").take();
        for work in deferred.unwrap_or_default() {
            self.0.defer(work);
        }
    }
}

pub(super) async fn evaluate(world: World, state: ReplState, input: Input, request: Request) {
    let message = &request.message;
    let is_load = message.is_op("load-file");
    let Some(code) = message.get(if is_load { "file" } else { "code" }) else {
        return request.refuse("no-code", Message::new());
    };
    let Some(code) = code.as_text() else {
        return request.refuse("unknown-code-type", Message::new());
    };
    let state = request.state.clone().unwrap_or(state);
    let mut bindings = state.get();
    let named_ns = message.text("ns");
    let ns_to_keep = (is_load || named_ns.is_some()).then(|| bindings.ns.clone());
    if let Some(ns) = named_ns {
        if !world.has_namespace(&ns) {
            return request.refuse("namespace-not-found", Message::new().with("ns", ns.as_ref()));
        }
        bindings.ns = ns.into_owned();
    }

    let file = if is_load {
        message.text("file-path").or(message.text("file-name"))
    } else {
        message.text("file")
    };
    let position = |key| message.get(key).and_then(Value::as_int).unwrap_or(1);
    let source = Source {
        code: &code,
        file: file.as_deref(),
        line: position("line"),
        column: position("column"),
    };
    let host = StartsFutures(Arc::new(EvalHost {
        request: request.clone(),
        input,
        deferred: Mutex::new(Some(Vec::new())),
    }));
    let mut evaluation = Evaluation::new(world, host.0.clone(), source);
    let mut last_value = None;
    while !request.is_abandoned()
        && let Some(result) = evaluation.next(&mut bindings).await
    {
        let mut kept = bindings.clone();
        kept.ns = ns_to_keep.clone().unwrap_or(kept.ns);
        state.set(kept);
        match result {
            Ok(value) if is_load => last_value = Some(value),
            Ok(value) => {
                printing::send(&request, &value, &bindings, Message::new().with("ns", &bindings.ns))
            }
            Err(exception) => {
                let wants_it = message
                    .get("nrepl.middleware.caught/print?")
                    .is_some_and(|it| *it != Value::NIL);
                let printed = wants_it.then(|| exception.value.print(&bindings));
                let [report, status] = failure(Message::new(), &exception.class, exception.report);
                request.reply(report);
                request.reply(status.with_some("nrepl.middleware.caught/throwable", printed));
                if is_load || exception.unreadable {
                    last_value = None;
                    break;
                }
            }
        }
    }
    if let Some(value) = last_value {
        printing::send(&request, &value, &bindings, Message::new());
    }
    request.reply(Message::status(["done"]));
}

pub(super) fn failure(envelope: Message, class: &str, report: String) -> [Message; 2] {
    let class = format!("class {class}");
    [
        envelope.clone().with("err", report),
        envelope.with("ex", &class).with("root-ex", class).with("status", ["eval-error"]),
    ]
}
