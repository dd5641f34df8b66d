//! proof's own checks, one module an area, and the evidence for them.
//!
//! A program that calls [`main`] is the whole `proof` command, with its own checks added:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     proof_checks::main()
//! }
//! ```

pub mod client;
pub mod completion;
pub mod connection;
pub mod describe;
pub mod editors;
pub mod eval;
pub mod evidence;
mod forms;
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
pub mod stdin;
mod steps;
pub mod text;
pub mod variations;
pub mod wire;

use std::process::ExitCode;

// Wrappers, not re-exports: a program that names nothing of this crate would lose its checks.

/// The `proof` command.
pub fn main() -> ExitCode {
    proof::cli::main()
}

/// The `main` of a `harness = false` test, with libtest's flags and output.
pub fn test_main() -> ExitCode {
    proof::cli::test_main()
}

#[cfg(doctest)]
#[doc = include_str!("../../doc/writing-checks.md")]
struct ExamplesInTheManual;
