//! `proof list`

use std::fmt::Write;

use super::{Exit, Fatal, output};
use crate::check::{Verdict, in_order, registered};
use crate::profile::Profile;

pub(super) fn execute() -> Result<Exit, Fatal> {
    let checks = in_order(registered())?;
    let width = checks.iter().map(|check| check.id().len()).max().unwrap_or(0);
    let mut text = String::from("Checks:\n");
    for check in checks {
        writeln!(
            text,
            "  {:<width$}  {}  {}",
            check.id(),
            Verdict::from(check.severity),
            check.title
        )?;
    }
    writeln!(text, "\nBundled profiles:\n  {}", Profile::bundled().collect::<Vec<_>>().join(", "))?;
    output::print(&text)?;
    Ok(Exit::Fine)
}
