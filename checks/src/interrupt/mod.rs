//! `interrupt`: stopping an eval.

mod basics;
mod reach;
mod sleeper;

pub use basics::*;
pub use reach::*;
pub(crate) use sleeper::*;

proof::area!();
