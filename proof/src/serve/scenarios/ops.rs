use crate::bencode::{Dict, Value};
use crate::serve::Layer;
use crate::serve::layer::{edit_dict, envelope, replies, replies_to};

pub fn no_op_echo() -> Box<dyn Layer> {
    replies(|_, reply| [if reply.has_status("unknown-op") { reply.without("op") } else { reply }])
}

pub fn no_unknown_op() -> Box<dyn Layer> {
    replies(|_, reply| {
        let is_unknown = reply.has_status("unknown-op");
        [if is_unknown { envelope(&reply).with("status", ["done"]) } else { reply }]
    })
}

pub fn list_ops() -> Box<dyn Layer> {
    replies_to("describe", |reply| {
        let names = reply.dict("ops").map(|ops| ops.keys().map(String::from).collect::<Value>());
        reply.with_some("ops", names)
    })
}

pub fn no_close_op() -> Box<dyn Layer> {
    replies_to("describe", |reply| edit_dict(reply, "ops", |ops| ops.without("close")))
}

pub fn string_versions() -> Box<dyn Layer> {
    replies_to("describe", |reply| {
        edit_dict(reply, "versions", |versions| versions.with("proof", env!("CARGO_PKG_VERSION")))
    })
}

pub fn no_version_string() -> Box<dyn Layer> {
    let parts = || {
        Dict::new()
            .with("major", env!("CARGO_PKG_VERSION_MAJOR"))
            .with("minor", env!("CARGO_PKG_VERSION_MINOR"))
    };
    replies_to("describe", move |reply| {
        edit_dict(reply, "versions", |versions| {
            versions.with("proof", parts()).with("nrepl", parts())
        })
    })
}
