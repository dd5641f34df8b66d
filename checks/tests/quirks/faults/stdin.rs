//! Faults in reading input.

use super::shapes::*;

quirks! {
    "stdin.need-input" => replies(|_, reply| (!reply.has_status("need-input")).then_some(reply));
    "stdin.roundtrip" => editing_requests(|request| edit_text(request, "stdin", str::to_uppercase));
}
