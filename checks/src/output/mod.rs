//! What code prints: all of it, in order, in time, and to the right place.

mod basics;
mod late;

pub use basics::*;
pub use late::*;

proof::area!();
