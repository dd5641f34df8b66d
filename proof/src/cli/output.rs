use std::io::{ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::AnsiColor;

use super::Fatal;
use crate::report::printable;

static STDOUT_IS_RESERVED: AtomicBool = AtomicBool::new(false);

/// Keeps standard output for a report that a program will read.
pub(super) fn reserve_stdout() {
    STDOUT_IS_RESERVED.store(true, Ordering::Relaxed);
}

pub(super) fn stdout_is_reserved() -> bool {
    STDOUT_IS_RESERVED.load(Ordering::Relaxed)
}

/// Prints to standard output, or to standard error if that is reserved. A closed pipe, as after
/// `| head`, is not an error.
pub(super) fn print(text: &str) -> Result<(), Fatal> {
    let (mut stream, name): (Box<dyn Write>, _) = if stdout_is_reserved() {
        (Box::new(anstream::stderr().lock()), "standard error")
    } else {
        (Box::new(anstream::stdout().lock()), "standard output")
    };
    match stream.write_all(text.as_bytes()).and_then(|()| stream.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("could not write to {name}: {error}").into())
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
