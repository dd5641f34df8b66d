//! Bencode, the encoding that nREPL messages travel in.
//!
//! ```
//! use proof::bencode::{Decoder, Value};
//!
//! let mut decoder = Decoder::default();
//! decoder.push(b"l5:pro");
//! assert!(decoder.next_frame()?.is_none());
//! decoder.push(b"ofe");
//! assert_eq!(decoder.next_frame()?.unwrap().value, Value::from(["proof"]));
//! # Ok::<(), proof::bencode::DecodeError>(())
//! ```

mod decode;
mod display;
mod encode;
#[cfg(test)]
mod tests;
pub(crate) mod token;
mod value;

pub use decode::{DecodeError, Decoder, Frame, Irregularity};
pub(crate) use decode::{MAX_DEPTH, MAX_STRING};
pub use encode::encode_entries;
pub use value::{Dict, Value};
