use std::fmt;

use bytes::{Buf, Bytes, BytesMut};

use super::token::{Token, string_length, token};
use super::{Dict, Value};

/// The deepest nesting of lists and dicts that is decoded.
pub const MAX_DEPTH: usize = 256;
/// The longest string that is decoded, in bytes.
pub const MAX_STRING: usize = 64 << 20;
/// The most values, keys included, that one frame may hold.
pub const MAX_VALUES: usize = 1 << 20;

/// Shorter strings are copied out, so that keeping an id doesn't keep a whole read alive.
const SHARED_FROM: usize = 4096;
/// Most of the strings in nREPL's messages. They need no allocation.
const COMMON: [&str; 9] = ["id", "session", "status", "done", "op", "eval", "code", "out", "value"];

/// One top-level value.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Frame {
    /// The decoded value.
    pub value: Value,
    /// How its encoding differed from the canonical one. Each kind appears once.
    pub irregularities: Vec<Irregularity>,
}

/// Something that decodes, but that a strict decoder may refuse.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Irregularity {
    /// A dict's keys were not in ascending order.
    UnsortedKeys,
    /// A dict had the same key twice.
    RepeatedKey,
    /// An integer or a length began with `0`, as in `i07e`.
    LeadingZero,
    /// The integer `i-0e`.
    NegativeZero,
}

impl fmt::Display for Irregularity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnsortedKeys => "dict keys out of order",
            Self::RepeatedKey => "a repeated dict key",
            Self::LeadingZero => "a number with a leading zero",
            Self::NegativeZero => "the integer -0",
        })
    }
}

/// Bytes that are not bencode. Nothing after them can be decoded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{problem}, at \"{}\"", near.escape_ascii())]
#[non_exhaustive]
pub struct DecodeError {
    /// What is wrong, such as "a malformed integer".
    pub problem: String,
    /// The first bytes from the offending token on.
    pub near: Vec<u8>,
}

enum Open {
    List(Vec<Value>),
    Dict { entries: Vec<(Bytes, Value)>, key: Option<Bytes> },
}

/// Decodes a stream that arrives in pieces, in time linear in its length.
#[derive(Default)]
pub struct Decoder {
    unread: BytesMut,
    open: Vec<Open>,
    irregularities: Vec<Irregularity>,
    values_in_frame: usize,
    values_in_stream: usize,
}

impl Decoder {
    /// Adds bytes to the end of the stream.
    pub fn push(&mut self, bytes: &[u8]) {
        self.unread.extend_from_slice(bytes);
    }

    /// The next whole frame, or `None` until more bytes are pushed.
    pub fn next_frame(&mut self) -> Result<Option<Frame>, DecodeError> {
        loop {
            let (rest, token) = match token(&self.unread) {
                Ok(parsed) => parsed,
                Err(nom::Err::Incomplete(_)) => return Ok(None),
                Err(_) => return Err(self.malformed_token()),
            };
            let token_length = self.unread.len() - rest.len();
            self.check_place(token)?;
            let irregularity = irregular_number(token);
            let finished = match token {
                Token::Length(digits) => {
                    let length = string_length(digits).ok_or_else(|| {
                        self.error(format!("a string beyond the limit of {} MiB", MAX_STRING >> 20))
                    })?;
                    if rest.len() < length {
                        return Ok(None);
                    }
                    self.unread.advance(token_length);
                    Some(Value::Bytes(self.take(length)))
                }
                Token::Int(digits) => {
                    let number = String::from_utf8_lossy(digits).parse();
                    let number = number.map_err(|_| self.error("an integer beyond 64 bits"))?;
                    self.unread.advance(token_length);
                    Some(Value::Int(number))
                }
                Token::List => self.begin(Open::List(Vec::new())),
                Token::Dict => self.begin(Open::Dict { entries: Vec::new(), key: None }),
                Token::End => self.end(),
            };
            self.note(irregularity);
            if let Some(value) = finished.and_then(|value| self.attach(value)) {
                self.values_in_frame = 0;
                let irregularities = std::mem::take(&mut self.irregularities);
                return Ok(Some(Frame { value, irregularities }));
            }
        }
    }

    /// Call at the end of the stream: it must not end inside a value.
    pub fn finish(&self) -> Result<(), DecodeError> {
        if self.unread.is_empty() && self.open.is_empty() {
            return Ok(());
        }
        Err(self.error("the stream ended inside a value"))
    }

    /// How many values have been decoded so far, nested ones included: a measure of memory.
    pub(crate) fn values_decoded(&self) -> usize {
        self.values_in_stream
    }

    fn check_place(&self, token: Token<'_>) -> Result<(), DecodeError> {
        let problem = match (token, self.open.last()) {
            (Token::End, None) => "an `e` that closes nothing".to_owned(),
            (Token::End, Some(Open::Dict { key: Some(_), .. })) => {
                "a dict key with no value".to_owned()
            }
            (Token::End, _) => return Ok(()),
            (Token::Int(_) | Token::List | Token::Dict, Some(Open::Dict { key: None, .. })) => {
                "a dict key that is not a string".to_owned()
            }
            (Token::List | Token::Dict, _) if self.open.len() == MAX_DEPTH => {
                format!("nesting beyond the limit of {MAX_DEPTH}")
            }
            _ if self.values_in_frame >= MAX_VALUES => {
                format!("a frame beyond the limit of {MAX_VALUES} values")
            }
            _ => return Ok(()),
        };
        Err(self.error(problem))
    }

    fn take(&mut self, length: usize) -> Bytes {
        if length >= SHARED_FROM {
            return self.unread.split_to(length).freeze();
        }
        let string = &self.unread[..length];
        let common = COMMON.iter().find(|it| it.len() == length && it.as_bytes() == string);
        let string = common.map_or_else(|| Bytes::copy_from_slice(string), |it| Bytes::from(*it));
        self.unread.advance(length);
        string
    }

    fn begin(&mut self, container: Open) -> Option<Value> {
        self.unread.advance(1);
        self.open.push(container);
        None
    }

    fn end(&mut self) -> Option<Value> {
        self.unread.advance(1);
        Some(match self.open.pop()? {
            Open::List(items) => Value::List(items),
            Open::Dict { entries, .. } => {
                let sorted = entries.is_sorted_by(|a, b| a.0 <= b.0);
                let received = entries.len();
                let dict = Dict::from_entries(entries);
                self.note((!sorted).then_some(Irregularity::UnsortedKeys));
                self.note((dict.iter().len() < received).then_some(Irregularity::RepeatedKey));
                Value::Dict(dict)
            }
        })
    }

    /// Puts a finished value in its container, or hands it back if it is the whole frame.
    fn attach(&mut self, value: Value) -> Option<Value> {
        self.values_in_frame += 1;
        self.values_in_stream += 1;
        match self.open.last_mut() {
            None => return Some(value),
            Some(Open::List(items)) => items.push(value),
            Some(Open::Dict { entries, key }) => match (key.take(), value) {
                (Some(key), value) => entries.push((key, value)),
                (None, Value::Bytes(name)) => *key = Some(name),
                (None, _) => unreachable!("check_place lets only strings be keys"),
            },
        }
        None
    }

    fn note(&mut self, irregularity: Option<Irregularity>) {
        let new = irregularity.filter(|kind| !self.irregularities.contains(kind));
        self.irregularities.extend(new);
    }

    fn malformed_token(&self) -> DecodeError {
        self.error(match self.unread.first() {
            Some(b'i') => "a malformed integer",
            Some(b'0'..=b'9') => "a malformed string length",
            _ => "a byte that starts no bencode value",
        })
    }

    fn error(&self, problem: impl Into<String>) -> DecodeError {
        let near = self.unread.iter().take(40).copied().collect();
        DecodeError { problem: problem.into(), near }
    }
}

fn irregular_number(token: Token<'_>) -> Option<Irregularity> {
    match token {
        Token::Int(b"-0") => Some(Irregularity::NegativeZero),
        Token::Int([b'0', _, ..] | [b'-', b'0', ..]) | Token::Length([b'0', _, ..]) => {
            Some(Irregularity::LeadingZero)
        }
        _ => None,
    }
}
