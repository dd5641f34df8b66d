//! The messages that situations are made of.

use proof::prelude::*;

pub fn value(text: impl Into<Value>) -> Message {
    Message::new().with("ns", "user").with("value", text)
}

pub fn out(text: &str) -> Message {
    Message::new().with("out", format!("{text}\n"))
}

pub fn err(text: &str) -> Message {
    Message::new().with("err", format!("{text}\n"))
}

/// Without a status.
pub fn ex() -> Message {
    let class = "class java.lang.ArithmeticException";
    Message::new().with("ex", class).with("root-ex", class)
}

pub fn eval_error() -> Message {
    ex().with("status", ["eval-error"])
}

pub fn done() -> Message {
    Message::status(["done"])
}

/// Ends the scene as most evals end.
pub fn value_then_done(scene: &mut Scene) {
    let marker = scene.marker("the value");
    scene.reply(value(marker));
    scene.reply(done());
}
