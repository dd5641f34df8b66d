//! Sessions: `clone`, `close`, `ls-sessions`, and the state that a session keeps.

mod basics;
mod lifecycle;
mod state;

pub use basics::*;
pub use lifecycle::*;
pub use state::*;

proof::area!();
