//! Writing a first profile, from what a server is seen to do, and a workflow that runs it.

mod fit;
mod launch;
mod runtime;
mod tester;
mod workflow;
mod write;

pub(crate) use fit::Fit;
pub(crate) use launch::LaunchTable;
pub(crate) use tester::Tester;
pub(crate) use workflow::{Action, Workflow};
pub(crate) use write::{profile_text, quoted};
