//! Faults that trip the `text` checks.

use super::layers::*;

quirks! {
    "text.value" => rewriting("value", ascii_only);
    "text.look-alikes" => rewriting("value", |value| value.replace("%s", "null"));
    "text.printed" => rewriting("out", ascii_only);
    "text.output-boundary" => replies(|_, reply| match reply.text("out").filter(|out| out.len() > 1024) {
        Some(out) => out.as_bytes().chunks(1024).map(|chunk| envelope(&reply).with("out", String::from_utf8_lossy(chunk).as_ref())).collect(),
        None => vec![reply.clone()],
    });
    "text.control-chars" => rewriting("out", |out| out.replace('\r', ""));
    "text.stderr" => rewriting("err", |err| if err.contains("error") { err.to_owned() } else { ascii_only(err) });
    "text.exception" => rewriting("err", |err| if err.contains("error") { ascii_only(err) } else { err.to_owned() });
    "text.input" => misreading("stdin", ascii_only);
    "text.name" => misreading("code", |code| if code.starts_with("(def ") { code.replace('é', "e") } else { code.to_owned() });
    "text.file-path" => throwing(|request| request.is_op("eval") && holds(request, "file", "\\"));
}
