//! Documentation and definitions, through nREPL's `lookup` and cider-nrepl's `info` and `eldoc`.

mod basics;
mod own;
mod symbols;

pub use basics::*;
pub use own::*;
pub use symbols::*;

proof::area!();
