//! One token at a time, so that a partial read never makes the decoder start over.

use nom::branch::alt;
use nom::bytes::streaming::take_while_m_n;
use nom::character::streaming::char;
use nom::combinator::{opt, recognize, value};
use nom::sequence::{delimited, terminated};
use nom::{IResult, Parser};

/// Room for any 64-bit number and some leading zeros. Without a cap, endless digits would be
/// scanned again after every read.
const MAX_DIGITS: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Token<'a> {
    /// The sign and digits, unchecked.
    Int(&'a [u8]),
    /// The digits of a string's length; its bytes follow.
    Length(&'a [u8]),
    List,
    Dict,
    End,
}

fn digits(input: &[u8]) -> IResult<&[u8], &[u8]> {
    take_while_m_n(1, MAX_DIGITS, |byte: u8| byte.is_ascii_digit()).parse(input)
}

pub(super) fn token(input: &[u8]) -> IResult<&[u8], Token<'_>> {
    alt((
        terminated(digits, char(':')).map(Token::Length),
        value(Token::End, char('e')),
        value(Token::Dict, char('d')),
        value(Token::List, char('l')),
        delimited(char('i'), recognize((opt(char('-')), digits)), char('e')).map(Token::Int),
    ))
    .parse(input)
}
