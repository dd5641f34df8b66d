//! The user's own command under `proof proxy` and `proof serve`.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use super::{Fatal, output};
use crate::launch::Tree;
use crate::runner::client::command_for;

/// How long it has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

/// Unlike a server that proof launches, it shares proof's input and output. There may be none.
pub(super) struct Guest(Option<Tree>);

impl Guest {
    pub fn start(words: &[OsString], port: u16) -> Result<Self, Fatal> {
        let Some(program) = words.first() else { return Ok(Self(None)) };
        // In a group of its own it could not use the terminal. There, Ctrl-C reaches all of it.
        let has_group = !io::IsTerminal::is_terminal(&io::stdin());
        let mut command = command_for(words, port, None);
        if output::stdout_is_reserved() {
            command.stdout(io::stderr());
        }
        let tree = Tree::spawn(command, has_group, GRACE);
        let failed = |error| format!("could not run `{}`: {error}", program.display());
        Ok(Self(Some(tree.map_err(failed)?)))
    }

    /// With no command, never.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        let Some(tree) = &mut self.0 else { return std::future::pending().await };
        loop {
            if let Some(status) = tree.exit_status() {
                return Ok(status);
            }
            tokio::time::sleep(POLL).await;
        }
    }

    /// Ends it and whatever it started.
    pub async fn stop(self) {
        tokio::task::spawn_blocking(|| drop(self)).await.expect("stopping doesn't panic");
    }
}
