use proof::prelude::*;
use proof_checks::client::{framing, replies::done};

/// An image's caption is shown
#[situation(requires = [framing::plain], seen_in = "our server")]
fn captions(scene: &mut Scene) {
    let caption = scene.marker("the caption");
    scene.reply(done().with("content-type", "image/png").with("caption", caption));
}

/// A clone says which client it is for
#[client_rule(severity = Warn)]
fn named(audit: &Audit) {
    for clone in audit.requests().filter(|request| request.is_op("clone")) {
        audit.expect(&clone, clone.has("client-name"), || "`client-name` is missing".to_owned());
    }
}
