//! Writing a first profile, from what a server is seen to do.

mod fit;
mod launch;
mod write;

pub(crate) use fit::Fit;
pub(crate) use launch::LaunchTable;
pub(crate) use write::{profile_text, quoted};
