//! Starting a server, and making sure that nothing of it outlives the run.

mod child;
mod command;
mod output;
mod process;

use std::sync::Arc;

pub use child::{Child, exit_on_signal, stop_all_and_exit};
pub use command::command_line;
use futures::future::BoxFuture;
use process::ProcessLauncher;

use crate::profile::Profile;
use crate::wire::Endpoint;

/// A server that could not be started, in words for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LaunchError(pub String);

/// Something that can start a server, as often as is needed.
pub trait Launcher: Send + Sync {
    fn start(&self) -> BoxFuture<'_, Result<Box<dyn Instance>, LaunchError>>;

    /// What it starts, for the report.
    fn describe(&self) -> String;
}

/// A running server. Dropping it stops the server.
pub trait Instance: Send + Sync {
    fn endpoint(&self) -> Endpoint;

    /// How it ended ("exit status: 1"), if it has.
    fn exit(&self) -> Option<String> {
        None
    }

    /// The last lines that it printed.
    fn last_output(&self) -> String {
        String::new()
    }
}

/// The server that a command talks to.
#[derive(Clone)]
pub enum Target {
    /// Somebody else's, perhaps a live REPL.
    Running(Endpoint),
    Launched(Arc<dyn Launcher>),
}

impl Target {
    /// The profile's address, or else the first of its launch alternatives that is installed.
    pub fn of(profile: &Profile, builtin: Arc<dyn Launcher>) -> Result<Self, LaunchError> {
        if let Some(address) = &profile.address {
            return Ok(Self::Running(address.clone()));
        }
        let (launch, label) = command::choose(profile)?;
        Ok(Self::Launched(if launch.builtin {
            builtin
        } else {
            Arc::new(ProcessLauncher::new(launch, label))
        }))
    }
}
