//! Watching what clients send, in front of a real server or the stand-in, and grading it.
//!
//! A [`Proxy`] listens. It taps each connection for a [`Traffic`], which hands what passes to
//! the client rules as it passes, so that memory doesn't grow with the length of a run.

mod background;
mod listen;
mod recent;
mod record;
mod rules;
mod skim;
mod tap;
mod traffic;

pub use background::Background;
pub use listen::Backend;
pub(crate) use listen::Proxy;
pub use recent::Recent;
pub(crate) use record::{MAX_RECORDING, Recording, write_privately};
pub(crate) use traffic::{EventHandler, Traffic, TrafficLimits, TrafficOptions, TrafficReport};
