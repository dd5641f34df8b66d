//! Finding the frames of a stream quickly, and decoding only the wanted ones, with large values cut.

use crate::bencode::token::{Token, string_length, token};
use crate::bencode::{DecodeError, Decoder, Frame, MAX_DEPTH, Value};

/// A longer string is replaced by its beginning and its length.
pub(super) const LONGEST_STRING: usize = 64 << 10;
const BEGINNING: usize = 120;
/// A list or dict in a message is emptied if it is larger.
const LARGEST_FIELD: usize = 256 << 10;
/// The limit on a frame after those cuts, not counting two strings of the longest kind.
const LARGEST_FRAME: usize = 1 << 20;
const MALFORMED: &str = "bytes that start no bencode value";

#[derive(Default)]
pub(super) struct Skimmer {
    /// If false, only frames that may have a `status` or a `new-session` are decoded.
    decodes_all: bool,
    longest_string: usize,
    decoder: Decoder,
    /// Between reads: the incomplete frame, abridged.
    buffer: Vec<u8>,
    scanned: usize,
    depth: usize,
    is_wanted: bool,
    /// What is still to come of a string that was cut.
    to_skip: usize,
    /// Where the contents of the open list or dict of a message begin.
    field_start: usize,
    field_is_emptied: bool,
    pub has_abridged: bool,
}

impl Skimmer {
    pub fn new(decodes_all: bool, longest_string: usize) -> Self {
        Self { decodes_all, longest_string, ..Self::default() }
    }

    /// Adds the frames that these bytes complete to `frames`. Don't call it again after an error.
    pub fn push(&mut self, bytes: &[u8], frames: &mut Vec<Frame>) -> Result<(), DecodeError> {
        let skipped = self.to_skip.min(bytes.len());
        self.to_skip -= skipped;
        self.buffer.extend_from_slice(&bytes[skipped..]);
        let mut start = 0;
        let problem = loop {
            match self.scan_frame() {
                Ok(true) => {}
                Ok(false) => break None,
                Err(problem) => break Some(problem),
            }
            if std::mem::take(&mut self.is_wanted) || self.decodes_all {
                self.decoder.push(&self.buffer[start..self.scanned]);
                frames.extend(self.decoder.next_frame()?);
            }
            start = self.scanned;
        };
        self.trim_field();
        self.buffer.drain(..start);
        self.scanned -= start;
        self.field_start = self.field_start.saturating_sub(start);
        let is_too_large = self.scanned > LARGEST_FRAME + 2 * self.longest_string + LARGEST_FIELD;
        let too_large = "a frame beyond the limit of 1 MiB, not counting long strings and lists";
        match problem.or(is_too_large.then_some(too_large)) {
            Some(problem) => Err(self.decode_error().unwrap_or_else(|| self.error(problem))),
            None => Ok(()),
        }
    }

    /// Moves on to the end of a frame, if that has come.
    fn scan_frame(&mut self) -> Result<bool, &'static str> {
        loop {
            let unread = &self.buffer[self.scanned..];
            let (rest, token) = match token(unread) {
                Ok(parsed) => parsed,
                Err(nom::Err::Incomplete(_)) => return Ok(false),
                Err(_) => return Err(MALFORMED),
            };
            let size = unread.len() - rest.len();
            match token {
                Token::Length(digits) => match string_length(digits).ok_or(MALFORMED)? {
                    length if length <= self.longest_string => {
                        let Some(string) = rest.get(..length) else { return Ok(false) };
                        self.is_wanted |= string == b"status" || string == b"new-session";
                        self.scanned += size + length;
                    }
                    _ if rest.len() < BEGINNING => return Ok(false),
                    length => self.cut_string(size, length),
                },
                Token::Int(_) => self.scanned += size,
                Token::List | Token::Dict if self.depth == MAX_DEPTH => {
                    return Err("nesting beyond the limit");
                }
                Token::List | Token::Dict => {
                    self.depth += 1;
                    self.scanned += 1;
                    if self.depth == 2 {
                        (self.field_start, self.field_is_emptied) = (self.scanned, false);
                    }
                }
                Token::End if self.depth > 0 => {
                    if self.depth == 2 {
                        self.trim_field();
                    }
                    self.depth -= 1;
                    self.scanned += 1;
                }
                Token::End => return Err(MALFORMED),
            }
            if self.depth == 0 {
                return Ok(true);
            }
        }
    }

    #[cold]
    fn cut_string(&mut self, header: usize, length: usize) {
        let text = self.scanned + header;
        let beginning = String::from_utf8_lossy(&self.buffer[text..text + BEGINNING]);
        let replacement = Value::from(format!("{beginning}… ({length} bytes)")).encode();
        let end = self.buffer.len().min(text + length);
        self.to_skip = text + length - end;
        self.buffer.splice(self.scanned..end, replacement.iter().copied());
        self.scanned += replacement.len();
        self.has_abridged = true;
    }

    fn trim_field(&mut self) {
        if self.depth >= 2
            && (self.field_is_emptied || self.scanned - self.field_start > LARGEST_FIELD)
        {
            self.buffer.drain(self.field_start..self.scanned);
            (self.scanned, self.field_is_emptied) = (self.field_start, true);
            self.has_abridged = true;
        }
    }

    /// The first bytes of the incomplete frame, if there is one.
    pub fn unfinished(&self) -> Option<&[u8]> {
        Some(&self.buffer[..self.buffer.len().min(40)]).filter(|start| !start.is_empty())
    }

    /// An error in that frame that no further bytes could fix.
    pub fn decode_error(&self) -> Option<DecodeError> {
        let is_intact = self.depth < 2 || !self.field_is_emptied;
        let mut decoder = Decoder::default();
        decoder.push(&self.buffer);
        decoder.next_frame().err().filter(|_| is_intact)
    }

    pub fn error(&self, problem: &str) -> DecodeError {
        DecodeError {
            problem: problem.to_owned(),
            near: self.unfinished().unwrap_or_default().to_vec(),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::wire::Message;

    fn skim(decodes_all: bool, bytes: &[u8], read_size: usize) -> (Vec<Value>, Option<String>) {
        let (mut skimmer, mut frames) = (Skimmer::new(decodes_all, LONGEST_STRING), Vec::new());
        let error = bytes.chunks(read_size).find_map(|read| skimmer.push(read, &mut frames).err());
        let problem = error.or_else(|| skimmer.decode_error()).map(|error| error.problem);
        (frames.into_iter().map(|frame| frame.value).collect(), problem)
    }

    #[test]
    fn output_is_not_decoded_unless_it_is_wanted() {
        let wanted = [Message::status(["done"]), Message::new().with("new-session", "s")];
        let output = Message::new().with("out", "6:status").encode();
        let bytes = [&output, &wanted[0].encode(), &output, &wanted[1].encode()];
        for read_size in [1, 7, 1000] {
            let skimmed = skim(false, &bytes.map(Vec::as_slice).concat(), read_size);
            assert_eq!(skimmed, (wanted.clone().map(Value::from).to_vec(), None));
        }
    }

    #[test]
    fn a_large_message_keeps_its_small_fields() {
        let candidates: Value = (0..100_000).map(|n| Message::new().with("n", n)).collect();
        let small = Message::status(["done"]).with("id", "7");
        let large = small.clone().with("completions", candidates).with("out", "x".repeat(200_000));
        let abridged = small
            .clone()
            .with("completions", Value::NIL)
            .with("out", format!("{}… (200000 bytes)", "x".repeat(BEGINNING)));
        for read_size in [333, 64 << 10, 8 << 20] {
            let skimmed = skim(true, &[large.encode(), small.encode()].concat(), read_size);
            assert_eq!(skimmed, (vec![abridged.clone().into(), small.clone().into()], None));
        }
    }

    #[test]
    fn a_frame_without_end_is_given_up() {
        let endless = [b"l".as_slice(), &b"i1e".repeat(1 << 20)].concat();
        let problem = skim(true, &endless, 4096).1.unwrap();
        assert!(problem.starts_with("a frame beyond the limit of 1 MiB"), "{problem}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), cases: 2000, ..Default::default() })]

        #[test]
        fn it_agrees_with_the_decoder(
            text in "(d|l|e|e|i-?[0-9]{0,2}e|0:|1:a|02:ab|99999999999:|:|x){0,14}",
            read_size in 1..9_usize,
        ) {
            let (mut decoder, mut values) = (Decoder::default(), Vec::new());
            decoder.push(text.as_bytes());
            let is_flawed = loop {
                match decoder.next_frame() {
                    Ok(Some(frame)) => values.push(frame.value),
                    other => break other.is_err(),
                }
            };
            let (skimmed, problem) = skim(true, text.as_bytes(), read_size);
            prop_assert_eq!((skimmed, problem.is_some()), (values, is_flawed));
        }
    }
}
