//! One token at a time, so that a partial read never makes the decoder start over.

use nom::bytes::streaming::take_while_m_n;
use nom::character::streaming::char;
use nom::combinator::{opt, recognize};
use nom::sequence::terminated;
use nom::{IResult, Parser};

use super::MAX_STRING;

/// Room for any 64-bit number and some leading zeros. Without a cap, endless digits would be
/// scanned again after every read.
const MAX_DIGITS: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum Token<'a> {
    /// The sign and digits, unchecked.
    Int(&'a [u8]),
    /// The digits of a string's length; its bytes follow.
    Length(&'a [u8]),
    List,
    Dict,
    End,
}

#[inline]
fn digits(input: &[u8]) -> IResult<&[u8], &[u8]> {
    take_while_m_n(1, MAX_DIGITS, |byte: u8| byte.is_ascii_digit()).parse(input)
}

/// The proxy runs this on every token that it relays, so the first byte picks the parser.
#[inline]
pub(crate) fn token(input: &[u8]) -> IResult<&[u8], Token<'_>> {
    match input {
        [b'e', rest @ ..] => Ok((rest, Token::End)),
        [b'd', rest @ ..] => Ok((rest, Token::Dict)),
        [b'l', rest @ ..] => Ok((rest, Token::List)),
        [b'i', rest @ ..] => {
            terminated(recognize((opt(char('-')), digits)), char('e')).map(Token::Int).parse(rest)
        }
        // Most strings are short.
        [b'0'..=b'9', b':', rest @ ..] => Ok((rest, Token::Length(&input[..1]))),
        [b'0'..=b'9', b'0'..=b'9', b':', rest @ ..] => Ok((rest, Token::Length(&input[..2]))),
        _ => terminated(digits, char(':')).map(Token::Length).parse(input),
    }
}

/// The number in a [`Token::Length`], or `None` if it is over [`MAX_STRING`].
#[inline]
pub(crate) fn string_length(digits: &[u8]) -> Option<usize> {
    digits.iter().try_fold(0, |length, digit| {
        Some(length * 10 + usize::from(digit - b'0')).filter(|length| *length <= MAX_STRING)
    })
}
