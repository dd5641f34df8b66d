//! The checks, the runner and the explorer against a stand-in server in memory, on a paused clock.

mod support;
mod in_memory {
    mod accidental_passes;
    mod clients_table;
    mod conventions;
    mod explore;
    mod runner;
}

use proof_checks as _;
