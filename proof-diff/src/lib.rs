//! What evidence backs a git change?
//!
//! [`analyze`] finds the tests that are related to each changed file and, if allowed to, runs them.
//! The [`Report`] says what was seen, and where the evidence stops.

mod analyze;
mod checks;
pub mod cli;
mod config;
mod error;
mod evidence;
mod git;
mod graph;
mod inputs;
mod lang;
mod limits;
mod paths;
mod programs;
mod project;
mod pytest_config;
pub mod report;
mod resolve;
mod symbols;
mod text;

pub use analyze::{Options, analyze, list_tests};
pub use error::Error;
pub use git::Selection;
pub use limits::{Limit, LimitReached};
pub use report::Report;
