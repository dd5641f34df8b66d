//! Faults in `interrupt`.

use super::shapes::*;

fn answer_only(request: Request, _: Next) {
    request.reply(Message::status(["done", "session-idle"]));
}

quirks! {
    "interrupt.running" => when(|request| request.is_op("interrupt"), answer_only);
    "interrupt.no-id" => when(|request| request.is_op("interrupt") && !request.has("interrupt-id"), answer_only);
    "interrupt.status" => dropping_status("interrupted");
    "interrupt.survives" => session_dies_after(|_, reply| reply.has_status("interrupted"));
    "interrupt.idle" => dropping_status("session-idle");
    "interrupt.id-mismatch" => editing_requests(|request| request.without("interrupt-id"));
}
