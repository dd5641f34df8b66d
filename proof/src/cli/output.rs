use std::io::{ErrorKind, Write};

use anstyle::AnsiColor;

use super::Fatal;
use crate::report::printable;

/// Prints to standard output. A reader that has left, as `head` does, is no error.
pub(super) fn print(text: &str) -> Result<(), Fatal> {
    let mut stdout = anstream::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("could not write to standard output: {error}").into())
        }
        _ => Ok(()),
    }
}

/// Prints a line to standard error.
pub(super) fn remark(message: &str) {
    // A remark that can't be shown is no reason to stop.
    let _ = writeln!(anstream::stderr(), "{}", printable(message));
}

/// Prints "error: …" or "warning: …" to standard error.
pub(super) fn complain(kind: &str, message: &str) {
    let style =
        if kind == "error" { AnsiColor::Red } else { AnsiColor::Yellow }.on_default().bold();
    // There is nowhere left to report a failure to.
    let _ = writeln!(anstream::stderr(), "{style}{kind}{style:#}: {}", printable(message));
}
