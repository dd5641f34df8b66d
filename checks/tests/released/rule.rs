use proof::prelude::*;

/// Output comes in pieces of at most 64 KiB
#[rule(area = "mine", severity = Warn)]
fn small_pieces(audit: &Audit) {
    for reply in audit.replies() {
        if let Some(out) = reply.text("out") {
            audit.expect(&reply, out.len() <= 1 << 16, || "`out` is beyond 64 KiB".to_owned());
        }
    }
}

fn main() {}
