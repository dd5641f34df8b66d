//! The user's own command under `proof proxy` and `proof serve`.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};

use super::Fatal;
use crate::harness::client::command_for;

/// How long it has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(2);

/// Unlike a server that proof launches, it shares proof's input and output. There may be none.
pub(super) struct Guest(Option<Box<dyn ChildWrapper>>);

impl Guest {
    pub fn start(words: &[OsString], port: u16) -> Result<Self, Fatal> {
        let Some(program) = words.first() else { return Ok(Self(None)) };
        let mut command = CommandWrap::from(command_for(words, port, None));
        // In a group of its own it could not use the terminal. There, Ctrl-C reaches all of it.
        #[cfg(unix)]
        if !io::IsTerminal::is_terminal(&io::stdin()) {
            command.wrap(process_wrap::tokio::ProcessGroup::leader());
        }
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let failed = |error| format!("could not run `{}`: {error}", program.display());
        Ok(Self(Some(command.spawn().map_err(failed)?)))
    }

    /// With no command, never.
    pub async fn exit(&mut self) -> io::Result<ExitStatus> {
        match &mut self.0 {
            // The wrapper would wait for the whole group.
            Some(child) => child.inner_mut().wait().await,
            None => std::future::pending().await,
        }
    }

    /// Ends it and whatever it started. Signalling fails only when they are gone already.
    pub async fn stop(mut self) {
        #[cfg(unix)]
        if let Some(child) = &self.0 {
            const SIGTERM: i32 = 15;
            let _ = child.signal(SIGTERM);
            let _ = tokio::time::timeout(GRACE, self.exit()).await;
        }
    }
}

impl Drop for Guest {
    fn drop(&mut self) {
        let _ = self.0.as_mut().map(|child| child.start_kill());
    }
}
