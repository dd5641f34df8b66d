//! proof's own checks, and the evidence for them.
//!
//! The check `a.b` is the function `a::b`, in `a.rs` or under `a/`. Reports list an area's checks by
//! file and line, so a folder's simplest checks are in `basics.rs`. The checks that are named after
//! an editor are scripts, in `profiles/clients`. [`expect`] and [`setup`] hold what checks share.
//!
//! A program that calls [`main`] is the whole `proof` command, with its own checks added:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     proof_checks::main()
//! }
//! ```

#[macro_use]
pub mod evidence;

pub mod client;
pub mod completion;
pub mod connection;
pub mod describe;
pub mod eval;
pub mod expect;
mod explore;
pub mod framing;
pub mod interrupt;
pub mod launch;
pub mod load_file;
pub mod lookup;
pub mod ns;
pub mod op;
pub mod output;
pub mod print;
pub mod robust;
pub mod session;
pub mod setup;
pub mod stdin;
pub mod text;
pub mod wire;

use std::process::ExitCode;

use proof::internal::{BUNDLED_CLIENTS, BundledClients};

// The editors' scripts require this crate's checks, so they run only where it is linked in.
proof::internal::inventory::submit!(BundledClients {
    scripts: BUNDLED_CLIENTS,
    clone_check: &session::clone::CHECK
});

// Wrappers, not re-exports: a program that names nothing of this crate would lose its checks.

/// The `proof` command.
pub fn main() -> ExitCode {
    proof::internal::main()
}

/// The `main` of a `harness = false` test, with libtest's flags and output.
pub fn test_main() -> ExitCode {
    proof::internal::test_main()
}

#[cfg(doctest)]
#[doc = include_str!("../../doc/writing-checks.md")]
struct ExamplesInTheManual;
