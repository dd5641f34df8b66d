//! `proof explore` and `proof replay`

use super::{Exit, Fatal};

#[derive(clap::Subcommand)]
pub(super) enum Command {}

impl Command {
    pub fn execute(self) -> Result<Exit, Fatal> {
        match self {}
    }
}
