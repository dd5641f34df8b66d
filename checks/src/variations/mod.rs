//! The edges of each op, in the areas of the basic checks that they build on.

pub mod completion;
pub mod connection;
pub mod describe;
pub mod errors;
pub mod eval;
pub mod history;
pub mod interrupt;
pub mod load_file;
pub mod location;
pub mod lookup;
pub mod op;
pub mod robust;
pub mod session;
pub mod stdin;
