//! Watching what clients send, in front of a real server or the stand-in, and grading it.
//!
//! A [`Station`] listens. It taps each connection for a [`Traffic`], which hands what passes to
//! the client rules as it passes, so that memory doesn't grow with the length of a run.

mod background;
mod graders;
mod recent;
mod record;
mod relay;
mod skim;
mod station;
mod tap;
mod traffic;

pub use background::Background;
pub use recent::Recent;
pub(crate) use record::{MAX_RECORDING, Recording, write_privately};
pub use station::Backend;
pub(crate) use station::Station;
pub(crate) use traffic::{Allowance, Graded, Listener, Traffic, Watching};
