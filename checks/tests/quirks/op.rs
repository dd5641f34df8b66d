//! Faults that trip the `op` checks.

use super::layers::*;

quirks! {
    "op.unknown" => dropping_status("unknown-op");
    "op.unknown/silent" => ignoring(|request| request.is_op("proof/no-such-op"));
    "op.advertised" => replies_to("describe", |reply| edit_dict(reply, "ops", |ops| ops.with("ns-list", Dict::new())));
    "op.always-done" => ignoring(|request| request.is_op("load-file") && !request.has("file"));
    "op.missing-op" => ignoring(|request| !request.has("op"));
}
