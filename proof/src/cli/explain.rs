//! `proof explain`

use clap::Args;

use super::{Exit, Fatal, output};
use crate::check::registered;

#[derive(Args)]
pub(super) struct Explain {
    /// The check's ID
    id: String,
}

impl Explain {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let check = registered().find(|check| check.id() == self.id);
        let check = check.ok_or_else(|| format!("no check has the ID {:?}", self.id))?;
        output::print(&format!("{}: {}\n\n{}\n", self.id, check.title, check.why))?;
        Ok(Exit::Fine)
    }
}
