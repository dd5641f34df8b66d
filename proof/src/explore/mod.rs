//! Generated conversations, for the bugs that need a history.
//!
//! A [`Model`] turns any list of [`Move`]s into a valid script that says what must come of it.
//! This module draws the moves, plays the scripts, and shrinks and confirms those that go wrong.
//! What a server ought to answer is known only to the model.

mod executor;
mod exploration;
mod finding;
mod model;
mod moves;
mod search;
mod shrink;
mod sweep;

pub use exploration::Exploration;
pub use finding::{Finding, Symptom};
pub use model::{Conversation, Model, Survey};
pub use moves::{Framing, Move};
pub use search::{DEFAULT_BUDGET, Options, explore};
