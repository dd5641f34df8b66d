//! Expectations, and the wording of those that are not met.

use std::fmt::Debug;

use super::Outcome;

/// Ends the check with a violation unless the condition holds. The message says what happened and
/// what was wanted.
#[macro_export]
macro_rules! expect {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return ::core::result::Result::Err($crate::Stop::Violation(::std::format!($($message)+)));
        }
    };
}

/// Ends the check with a violation unless the two are equal. It reads "MESSAGE GOT, want WANTED".
#[macro_export]
macro_rules! expect_eq {
    ($got:expr, $wanted:expr, $($message:tt)+) => {
        match (&$got, &$wanted) {
            (got, wanted) => {
                $crate::expect!(
                    *got == *wanted,
                    "{} {}",
                    ::std::format_args!($($message)+),
                    $crate::internal::contrast(got, wanted),
                );
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __assert {
    ($condition:expr $(,)?) => { ::core::assert!($condition) };
    ($condition:expr, $($message:tt)+) => {
        ::core::assert!($condition, "assertion failed: {}", ::core::format_args!($($message)+))
    };
}

/// Lets a check return `()` as a test does.
#[diagnostic::on_unimplemented(message = "a check returns `Outcome` or nothing, not `{Self}`")]
#[doc(hidden)]
pub trait IntoOutcome {
    fn into_outcome(self) -> Outcome;
}

impl IntoOutcome for () {
    fn into_outcome(self) -> Outcome {
        Ok(())
    }
}

impl IntoOutcome for Outcome {
    fn into_outcome(self) -> Outcome {
        self
    }
}

const SHOWN: usize = 160;
const SHOWN_BEFORE_DIFFERENCE: usize = 30;

/// "GOT, want WANTED". Long values are shown from just before their first difference.
pub fn contrast(got: &dyn Debug, wanted: &dyn Debug) -> String {
    let (got, wanted) = (format!("{got:?}"), format!("{wanted:?}"));
    let alike = got.chars().zip(wanted.chars()).take_while(|(a, b)| a == b).count();
    let start =
        if alike < SHOWN - SHOWN_BEFORE_DIFFERENCE { 0 } else { alike - SHOWN_BEFORE_DIFFERENCE };
    let window = |text: &str| {
        let length = text.chars().count();
        if start == 0 && length <= SHOWN {
            return text.to_owned();
        }
        let shown: String = text.chars().skip(start).take(SHOWN).collect();
        let (before, after) =
            (if start > 0 { "…" } else { "" }, if start + SHOWN < length { "…" } else { "" });
        format!("{before}{shown}{after} ({length} characters as shown here)")
    };
    format!("{}, want {}", window(&got), window(&wanted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unmet_expectation_says_what_happened_and_what_was_wanted() {
        let check = || -> Outcome {
            expect_eq!(Vec::<String>::new(), ["3"], "evaluating {:?} gave", "(+ 1 2)");
            Ok(())
        };
        let Err(crate::check::Stop::Violation(message)) = check() else {
            panic!("it should be a violation")
        };
        assert_eq!(message, r#"evaluating "(+ 1 2)" gave [], want ["3"]"#);
    }

    #[test]
    fn long_values_are_shown_where_they_differ() {
        let same = "é".repeat(1000);
        let shown = contrast(&format!("{same}got{same}"), &format!("{same}wanted"));
        assert!(
            shown.contains("égoté") && shown.contains("éwanted\"") && shown.chars().count() < 400,
            "{shown}"
        );
    }
}
