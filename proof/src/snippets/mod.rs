//! What each snippet must do, trying one by itself, and which are worth writing.

mod contract;
mod coverage;
mod mistake;
mod trial;

pub(crate) use contract::{CONTRACTS, Contract, ESSENTIAL, Kind};
pub(crate) use coverage::Coverage;
pub use mistake::unknown_name;
pub(crate) use mistake::{SNIPPET_MISTAKE, lack, mistake_in};
pub(crate) use trial::{Tried, is_per_session, trial};
