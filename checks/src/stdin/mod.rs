//! `stdin`: code that reads what the user types.

mod basics;
mod sessions;

pub use basics::*;
pub use sessions::*;

proof::area!();
