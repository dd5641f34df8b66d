//! Running checks against a server, so that each gets a verdict of its own.
//!
//! What a server ought to answer is known only to the checks.

mod attempt;
mod check_launcher;
pub mod client;
mod copies;
mod crashes;
mod expected;
mod health;
mod life;
mod plan;
mod pool;
mod prerequisites;
mod probe;
mod retry;
mod run;
mod server;
mod settle;
mod spares;
mod trials;
mod values;
mod workspace;

pub(crate) use expected::{apply_expected, unknown_expected};
pub use plan::{Filter, Plan};
pub(crate) use probe::SNIPPETS as PROBE_SNIPPETS;
pub use run::{Run, Settings};
pub use server::{Identity, Server};
pub(crate) use trials::{Printing, drive, list};
pub(crate) use workspace::{SNIPPETS as WORKSPACE_SNIPPETS, Workspace};
