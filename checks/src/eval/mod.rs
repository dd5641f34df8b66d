//! `eval`: values, output and errors.

mod basics;
mod code;
mod errors;
mod location;
mod order;

pub use basics::*;
pub use code::*;
pub use errors::*;
pub use location::*;
pub use order::*;

proof::area!();
