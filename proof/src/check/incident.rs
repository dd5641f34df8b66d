//! Faults of a whole run, which no one check owns. The runner makes a result of each that happens.

use super::Check;

pub const ALL: [&Check; 2] = [&CRASH, &WRONG_VALUE];

pub const CRASH: Check = Check {
    area: "server",
    name: "crash",
    title: "The server stays up",
    why: "Every REPL loses its state. No check makes this happen each time, so look for a race.",
    symptom: "the server sometimes crashes",
    ..Check::DEFAULT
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
