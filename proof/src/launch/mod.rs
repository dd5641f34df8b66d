//! Starting a server, and making sure that nothing of it outlives the run.

mod child;
mod cleanup;
mod command;
mod discovery;
mod interrupt;
mod listeners;
mod output;
mod ownership;
mod port_file;
mod process;
mod secrets;
mod signals;
mod startup;
mod tree;

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

pub(crate) use child::Child;
pub(crate) use command::{command_line, startable};
use futures::future::BoxFuture;
pub(crate) use interrupt::{InterruptGuard, exit_on_signal, is_interrupted, on_interrupt};
use process::ProcessLauncher;
pub(crate) use signals::Signals;
pub(crate) use tree::{Tree, blocking};

use crate::profile::Profile;
use crate::wire::Endpoint;

/// Where editors look for the port of a running server.
pub const USUAL_PORT_FILE: &str = ".nrepl-port";

/// Sets up the folder that a server is about to start in.
pub type Prepare = fn(&Path) -> std::io::Result<()>;

/// A server on its way up.
pub type Starting<'a> = BoxFuture<'a, Result<Arc<dyn Program>, LaunchError>>;

/// A server that could not be started, in words for the user.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LaunchError(pub String);

/// Something that can start a server, as often as is needed.
#[doc(hidden)]
pub trait Launcher: Send + Sync {
    fn start(&self) -> Starting<'_>;

    /// Starts one more, in a new folder that `prepare` sets up. `None` if the server is no process,
    /// or has to run in a folder of the user's.
    fn start_another(&self, _prepare: Prepare) -> Option<Starting<'_>> {
        None
    }

    /// Starts one more, and tells it to report its port to `port`. `None` if it has no flag for that.
    fn start_acking(&self, _port: u16) -> Option<Starting<'_>> {
        None
    }

    /// What it starts, for the report.
    fn describe(&self) -> String;

    /// How many copies of the server may run at once, if there is a limit.
    fn max_copies(&self) -> Option<NonZeroUsize> {
        None
    }

    /// `text` with `$NAME` in place of the value of each variable that the server was given.
    fn scrub(&self, text: &str) -> String {
        text.to_owned()
    }

    /// A message for each server that was stopped, but still listens.
    fn left_running(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A server that proof started, as an editor that started it would see it. Dropping it stops it.
pub trait Program: Send + Sync {
    #[doc(hidden)]
    fn endpoint(&self) -> Endpoint;

    /// Blocks until it has ended.
    #[doc(hidden)]
    fn stop(&self);

    /// How it ended ("exit status: 1"), if it has.
    fn exit(&self) -> Option<String>;

    /// Its working directory. `None` for a server inside proof, which has nothing but an `exit`.
    fn folder(&self) -> Option<&Path> {
        None
    }

    /// `None` on a Unix socket.
    fn port(&self) -> Option<u16> {
        None
    }

    /// The beginning of what it has printed, to either stream.
    fn first_output(&self) -> String {
        String::new()
    }

    /// The beginning of what it has printed to standard output.
    fn first_stdout(&self) -> String {
        String::new()
    }

    /// The last lines that it printed, with secrets taken out.
    fn last_output(&self) -> String {
        String::new()
    }

    /// Empty where the system doesn't say.
    fn listens_on(&self) -> Vec<IpAddr> {
        Vec::new()
    }

    /// What it and its descendants have used, where the system says.
    #[doc(hidden)]
    fn cpu_time(&self) -> Option<Duration> {
        None
    }

    /// Writes a short line to its own standard input.
    fn type_line(&self, _line: &str) {}

    /// Does what Ctrl-C does. False where the system can't.
    fn interrupt(&self) -> bool {
        false
    }
}

/// The server that a command talks to.
#[doc(hidden)]
#[derive(Clone)]
pub enum Target {
    /// Somebody else's, perhaps a live REPL.
    Running(Endpoint),
    Launched(Arc<dyn Launcher>),
}

impl Target {
    /// `text` without the values of the variables that the server is started with.
    pub(crate) fn scrub(&self, text: &str) -> String {
        match self {
            Self::Running(_) => text.to_owned(),
            Self::Launched(launcher) => launcher.scrub(text),
        }
    }

    /// The profile's address, or else the first of its launch alternatives that is installed.
    pub fn of(profile: &Profile, builtin: Arc<dyn Launcher>) -> Result<Self, LaunchError> {
        if let Some(address) = &profile.address {
            return Ok(Self::Running(address.clone().secured_by(profile.tls.as_ref())));
        }
        let launch = command::choose(profile)?;
        Ok(Self::Launched(if launch.written.builtin {
            builtin
        } else {
            Arc::new(ProcessLauncher::new(launch, profile.tls.clone()))
        }))
    }
}

/// Stopping must work even after a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
