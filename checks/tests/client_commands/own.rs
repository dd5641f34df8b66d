//! A program that adds a situation and a client rule, as this one does.

use std::process::Command;

use libtest_mimic::Trial;
use proof::prelude::*;
use proof_checks::client::framing;
use proof_checks::client::replies::done;

use super::process::client;
use crate::support::run;
use crate::trials;

/// When this is set, the test program is the `proof` command.
pub const AS_PROOF: &str = "CLIENTS_TEST_AS_PROOF";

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

pub fn trials() -> Vec<Trial> {
    trials![they_apply_to_clients_and_not_to_servers]
}

fn they_apply_to_clients_and_not_to_servers() {
    let printed = |flags: &[&str], command: Vec<String>| {
        let mut program = Command::new(std::env::current_exe().unwrap());
        run(program.env(AS_PROOF, "1").args(flags).args(command)).stdout
    };
    let ran = printed(&["client", "own.", "--"], client("mistaken", "none", "{code}"));
    for line in
        ["PASS  client.plain", "FAIL  own.captions", "Seen in: our server.", "WARN  own.named"]
    {
        assert!(ran.contains(line), "{line:?} is not in:\n{ran}");
    }
    let served = printed(&["serve", "--"], client("mistaken", "none", "1"));
    assert!(served.contains("WARN  own.named") && !served.contains("own.captions"), "{served}");
    let for_servers = printed(&["--list"], Vec::new());
    assert!(for_servers.contains("wire.id") && !for_servers.contains("\nown."), "{for_servers}");
    assert!(!for_servers.contains("\nclient."), "{for_servers}");
}
