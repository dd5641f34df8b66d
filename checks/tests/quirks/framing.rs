//! Faults that trip the `framing` checks.

use super::layers::*;

/// Hangs up on a read that `is_hit` picks.
fn choking_on(is_hit: fn(&[u8]) -> bool) -> Box<dyn Layer> {
    reading(move |link, bytes| {
        if is_hit(bytes) {
            bytes.clear();
            link.hang_up();
        }
    })
}

quirks! {
    "framing.split-request" => choking_on(|bytes| bytes == b"d");
    "framing.split-character" => reading(|_, bytes| {
        if bytes.len() == 1 && !bytes.is_ascii() {
            bytes[0] = b'?';
        }
    });
    "framing.large-request" => choking_on(|bytes| bytes.len() > 1024 && bytes.iter().all(|byte| *byte == b'x'));
    "framing.joined-requests" => reading(|_, bytes| {
        bytes.truncate(find(&bytes[..bytes.len().min(100)], b"5:cloneed").map_or(bytes.len(), |start| start + 8));
    });
    "framing.unsorted-keys" => choking_on(|bytes| bytes.starts_with(b"d7:session"));
    "framing.unknown-keys" => throwing(|request| request.iter().any(|(_, value)| value.as_dict().is_some_and(Dict::is_empty)));
    "framing.integers" => throwing(|request| request.iter().any(|(_, value)| value.as_int().is_some_and(i64::is_negative)));
    "framing.nil-options" => ignoring(|request| request.get("ns") == Some(&Value::NIL));
    "framing.odd-ids" => editing_requests(|request| {
        let as_text = request.get("id").and_then(Value::as_int).map(|id| id.to_string());
        request.with_some("id", as_text)
    });
    "framing.no-id" => editing_replies(|reply| if reply.has("id") { reply } else { reply.with("id", Value::NIL) });
    "framing.whole-frames" => {
        let counting = Shared::<Vec<(u32, Value)>>::default();
        replies(move |request, reply| {
            let is_concurrent = holds(&request.message, "code", "(dotimes") && counting.with(|all| {
                let ours = (request.link.number, request.session().cloned().unwrap_or(Value::NIL));
                all.extend((!all.contains(&ours)).then_some(ours.clone()));
                all.iter().any(|other| other.0 == ours.0 && other.1 != ours.1)
            });
            (!(is_concurrent && holds(&reply, "out", "50"))).then_some(reply)
        })
    };
}
