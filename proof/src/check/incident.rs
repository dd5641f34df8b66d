//! Faults of a whole run, which no one check owns. Each is a result only if it happened.

use super::{Body, Check, Code, Severity};

pub const ALL: [&Check; 2] = [&CRASH, &WRONG_VALUE];

pub const CRASH: Check = Check {
    area: "server",
    name: "crash",
    title: "The server stays up",
    why: "Every REPL loses its state. No check makes this happen each time, so look for a race.",
    symptom: "the server sometimes crashes",
    severity: Severity::Fail,
    requires: &[],
    ops: &[],
    snippets: &[],
    optional_snippets: &[],
    capabilities: &[],
    refs: &[],
    alone: false,
    disruptive: false,
    isolation: false,
    code: Code::Snippets,
    file: file!(),
    line: line!(),
    // The harness makes the result.
    body: Body::Rule(|_| ()),
};

pub const WRONG_VALUE: Check = Check {
    name: "wrong-value",
    title: "The `value` snippet gives its value every time",
    why: "A user can't trust a result that is right only most of the time.",
    symptom: "results are sometimes wrong",
    ..CRASH
};

pub fn named(id: &str) -> Option<&'static Check> {
    ALL.into_iter().find(|incident| incident.id() == id)
}
