//! The snippets that the bundled checks and the runner use.

use Kind::{Blocks, Comment, EachLine, Harms, Name, Runs, Throws, Untried};

/// This many of the [`CONTRACTS`], the first, are enough for most checks.
pub const ESSENTIAL: usize = 8;

/// How a snippet is tried by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Runs,
    /// Each line is an eval of its own.
    EachLine,
    /// Before the `value` snippet, since code that is only a comment is a check's subject.
    Comment,
    Throws,
    /// It is not code, but may evaluate.
    Name,
    /// It waits until this op ends it.
    Blocks(&'static str),
    /// It may spoil the server for whatever follows.
    Harms,
    /// Any error will do, or it needs a state that only its user can set up.
    Untried,
}

pub struct Contract {
    pub name: &'static str,
    pub kind: Kind,
    /// What it must do, as doc/snippets.md says.
    pub duty: &'static str,
}

impl Contract {
    /// `None` for a snippet that only a user's check knows.
    pub fn of(name: &str) -> Option<&'static Self> {
        CONTRACTS.iter().find(|contract| contract.name == name)
    }

    /// Whether it needs more than the language: something that the server sets up, such as `*1`.
    pub fn needs_the_server(&self) -> bool {
        const NAMES: [&str; 8] = [
            "session-state",
            "history",
            "last-error",
            "set-var",
            "switch-ns",
            "reader-conditional",
            "syntax",
            "reader-state",
        ];
        NAMES.contains(&self.name)
    }

    /// Whether trying it could disturb somebody's live REPL.
    pub fn disrupts(&self) -> bool {
        matches!(self.kind, Blocks(_) | Harms) || self.name == "set-var"
    }
}

macro_rules! contracts {
    ($($name:literal $kind:expr, $duty:literal;)*) => {
        &[$(Contract { name: $name, kind: $kind, duty: $duty }),*]
    };
}

pub const CONTRACTS: &[Contract] = contracts! {
    "value" Runs, "Give one value, quickly and with no side effect.";
    "print" Runs, "Print `{text}`. Give `out` if it prints more, such as a newline.";
    "string" Runs, "Give a value that prints `{text}` as it is.";
    "raise" Throws, "Throw an exception with the message `{text}`.";
    "assign" Runs, "Bind `{name}` to `{number}`, even if it is bound already.";
    "read-line" Blocks("stdin"), "Read a line. `value` is for the input `proof`.";
    "sleep" Blocks("interrupt"), "Print, flush, and wait a minute in a way that can be interrupted.";
    "lookup" Name, "Be the name of a documented function.";

    "setup" Runs, "Load or define what other snippets need. It is evaluated before each check.";
    "version" Runs, "Give the server's version, for the report and for expected failures.";
    "multiple" Runs, "Be several forms, each with a value.";
    "empty-values" EachLine, "Have a line each for nil, false, zero and empty collections, nil first.";
    "compound" EachLine, "Have a line each for blocks, nested data and quoted forms.";
    "wide-value" Runs, "Give a value that prints as 100 characters or more.";
    "comment" Comment, "Be a comment that runs to the end of its line.";
    "reader-conditional" Runs, "Take the default branch of a reader conditional.";
    "syntax" EachLine, "Have a line each for the reader's special syntax.";
    "reader-state" Runs, "Leave something that `use` needs in order to be read, such as the alias `{name}`.";
    "define" Runs, "Define a name.";
    "constant" Harms, "Declare the constant `{name}`, as a file would.";
    "function" Runs, "Define the function `{name}` of `x`, documented as \"proof doc\" if the language can. `use` may give its file and line.";
    "odd-parameters" Runs, "Define the function `{name}` with destructuring or defaults.";
    "odd-metadata" Runs, "Define the function `{name}` with booleans, floats and nil in its metadata.";
    "name-marks" Untried, "Be the punctuation that a name may hold, with spaces between.";
    "odd-file" Runs, "Define the function `{name}`, whose file is given as an object and not as text.";

    "stdout" Runs, "Print a word, without a newline if the language can.";
    "stderr" Runs, "Print a word to standard error.";
    "print-err" Runs, "Print `{text}` to standard error. Give `err` if it prints more.";
    "printers" Runs, "Use each of the language's ways of printing.";
    "count" Runs, "Print the numbers below `{number}`, from 0, a line each.";
    "print-later" Runs, "Return at once, and print `{text}` and a newline 100 ms later.";
    "print-then-wait" Runs, "Print a line, flush, and wait 300 ms.";
    "lazy-print" Runs, "Give a lazy value that prints when it is realised.";
    "test-output" Runs, "Print through the test framework's stream.";
    "host-stderr" Runs, "Write to the process's own standard error.";

    "throw" Throws, "Throw an ordinary exception.";
    "raise-bare" Throws, "Throw an exception that has no message. `err` is a word that its report must hold.";
    "undefined" Throws, "Call a function that doesn't exist.";
    "unreadable" Untried, "Have a syntax error, and after it a form that would print `proof`.";
    "unclosed" Untried, "Have a line each for an open bracket and an open string.";
    "hard-errors" Untried, "Have a line each for failures that a careless handler misses, such as an assertion or a stack overflow. Leave out what nothing can catch.";
    "throw-later" Harms, "Have a line each for failures that come just after the eval has returned, as in a timer or a thread.";

    "session-state" Runs, "Leave state that belongs to one session.";
    "history" EachLine, "Have an eval on each line. `use` gives the latest three results.";
    "last-error" Runs, "Give the message of the exception from `throw`.";
    "set-var" Runs, "Change a setting of the REPL, harmlessly.";
    "toggles" Untried, "Have a line for each setting of the REPL, which switches it on or off and gives its new value.";
    "thread-count" Runs, "Give the number of threads.";
    "spin" Runs, "Print what `sleep` does, then loop for 300 ms without sleeping.";
    "count-up" Harms, "Print what `sleep` does, then raise the variable `{name}` every 10 ms for a second. `use` gives it.";
    "completion" Name, "Be a prefix. `value` is a name that completes it.";
    "switch-ns" Harms, "Create and enter the namespace `{name}`. `use` gives the current one.";
    "close-out" Harms, "Close the standard output.";

    "own-ns" Untried, "Create and enter the namespace `{name}`. `use` goes back to the existing namespace `{name}` without changing it.";
    "list-names" Runs, "Give the names of all namespaces, or else of all globals.";
    "remove-name" Untried, "Remove `{name}`, which is one of those.";
};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::Profile;

    #[test]
    fn every_bundled_snippet_has_a_contract_and_the_manual_has_each() {
        let servers = Profile::bundled().map(|name| Profile::load(name).unwrap());
        for profile in servers.chain(Profile::languages().map(Profile::of_language)) {
            let unknown = profile.snippets.keys().find(|name| Contract::of(name).is_none());
            assert_eq!(unknown, None);
        }
        let manual = include_str!("../../../doc/snippets.md");
        for Contract { name, duty, .. } in CONTRACTS {
            let row = manual.lines().rfind(|line| line.starts_with(&format!("| `{name}` |")));
            assert!(row.is_some_and(|row| row.contains(duty)), "{name}: {row:?}");
        }
    }
}
