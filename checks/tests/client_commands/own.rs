//! A program that adds a situation and a client rule, as this one does.

use std::process::Command;

use libtest_mimic::Trial;

use super::process::client;
use crate::support::run;
use crate::trials;

/// When this is set, the test program is the `proof` command.
pub const AS_PROOF: &str = "CLIENTS_TEST_AS_PROOF";

// As the manual of 0.1.0 has them.
include!("../released/situation.rs");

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
