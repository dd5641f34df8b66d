//! The source lines and public reports that justify each check.

pub mod calva;
pub mod cider;
pub mod cmdline;
pub mod conjure;
pub mod fireplace;
pub mod nrepl;
pub mod rebel;
pub mod reply;
pub mod reports;
pub mod spec;
