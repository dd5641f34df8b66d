//! Arithmetic: exact until a decimal takes part.

use std::cmp::Ordering;
use std::fmt;

use num_rational::Ratio;

use super::error::{Outcome, Unwind};

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Exact(Ratio<i64>),
    Decimal(f64),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self::Exact(integer.into())
    }
}

impl Number {
    pub fn parse(token: &str) -> Option<Self> {
        if let Some((numerator, denominator)) = token.split_once('/') {
            let integer = |digits: &str| digits.parse::<i64>().ok().map(Self::from);
            let ratio = integer(numerator)?.apply(Operator::Divide, integer(denominator)?);
            ratio.ok()
        } else if token.contains(['.', 'e', 'E']) {
            token.parse().ok().map(Self::Decimal)
        } else {
            token.parse::<i64>().ok().map(Self::from)
        }
    }

    /// Rounds towards zero, as Clojure's `long` does.
    pub fn truncate(self) -> i64 {
        match self {
            Self::Exact(ratio) => ratio.to_integer(),
            Self::Decimal(decimal) => decimal as i64,
        }
    }

    pub fn apply(self, operator: Operator, other: Self) -> Outcome<Self> {
        let error = |message| Unwind::new("java.lang.ArithmeticException", message);
        let (Self::Exact(left), Self::Exact(right)) = (self, other) else {
            return Ok(Self::Decimal(operator.on(self.decimal(), other.decimal())));
        };
        if operator == Operator::Divide && *right.numer() == 0 {
            return Err(error("Divide by zero"));
        }
        // No one operation on 64-bit ratios overflows 128 bits.
        let widen = |it: Ratio<i64>| Ratio::new_raw(i128::from(*it.numer()), (*it.denom()).into());
        let wide = operator.on(widen(left), widen(right));
        let narrow = |part: &i128| i64::try_from(*part).map_err(|_| error("long overflow"));
        let (numerator, denominator) = (narrow(wide.numer())?, narrow(wide.denom())?);
        Ok(Self::Exact(Ratio::new_raw(numerator, denominator)))
    }

    pub fn compare(self, other: Self) -> Option<Ordering> {
        match (self, other) {
            (Self::Exact(left), Self::Exact(right)) => Some(left.cmp(&right)),
            _ => self.decimal().partial_cmp(&other.decimal()),
        }
    }

    fn decimal(self) -> f64 {
        match self {
            Self::Exact(ratio) => *ratio.numer() as f64 / *ratio.denom() as f64,
            Self::Decimal(decimal) => decimal,
        }
    }
}

impl Operator {
    fn on<T>(self, left: T, right: T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Sub<Output = T>,
        T: std::ops::Mul<Output = T> + std::ops::Div<Output = T>,
    {
        match self {
            Self::Add => left + right,
            Self::Subtract => left - right,
            Self::Multiply => left * right,
            Self::Divide => left / right,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Exact(ratio) => write!(f, "{ratio}"),
            Self::Decimal(f64::INFINITY) => f.write_str("##Inf"),
            Self::Decimal(f64::NEG_INFINITY) => f.write_str("##-Inf"),
            Self::Decimal(decimal) if decimal.is_nan() => f.write_str("##NaN"),
            Self::Decimal(decimal) => f.write_str(&format!("{decimal:?}").to_uppercase()),
        }
    }
}
