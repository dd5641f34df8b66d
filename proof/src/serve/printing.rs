//! Sending a value the way the request's print options ask.

use super::Request;
use super::clojure::{self, Bindings};
use crate::bencode::Value;
use crate::wire::Message;

const DEFAULT_MARGIN: usize = 72;
const DEFAULT_CHUNK: usize = 1024;

/// `rest` holds the other fields of the message that ends the value.
pub(super) fn send(
    request: &Request,
    value: &clojure::Value,
    bindings: &Bindings,
    mut rest: Message,
) {
    let option = |name: &str| {
        let value = request.message.get(&format!("nrepl.middleware.print/{name}"));
        value.filter(|value| **value != Value::NIL)
    };
    let size =
        |value: Option<&Value>| usize::try_from(value?.as_int()?).ok().filter(|size| *size > 0);

    let printer = option("print").and_then(Value::as_text);
    let mut text = if printer.is_some_and(|printer| printer.ends_with("pprint")) {
        let margin =
            option("options").and_then(|options| size(options.as_dict()?.get("right-margin")));
        value.pretty(bindings, margin.unwrap_or(DEFAULT_MARGIN))
    } else {
        value.print(bindings)
    };
    if let Some(quota) = size(option("quota")).filter(|quota| text.len() > *quota) {
        text.truncate(text.floor_char_boundary(quota));
        rest.set("status", ["nrepl.middleware.print/truncated"]);
        rest.set("nrepl.middleware.print/truncated-keys", ["value"]);
    }
    if option("stream?").is_none() {
        return request.reply(rest.with("value", text));
    }
    let chunk_size = size(option("buffer-size")).unwrap_or(DEFAULT_CHUNK);
    let mut unsent = text.as_str();
    while !unsent.is_empty() {
        let (chunk, after) = unsent.split_at(unsent.ceil_char_boundary(chunk_size));
        request.reply(Message::new().with("value", chunk));
        unsent = after;
    }
    if !rest.is_empty() {
        request.reply(rest);
    }
}
