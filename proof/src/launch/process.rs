//! A server that is started by running a profile's command.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use regex::Regex;
use tokio::process::Command;
use tokio::sync::watch;

use super::cleanup::{Cleanup, Shared};
use super::command::Resolved;
use super::discovery::{Candidate, Discovery};
use super::output::{self, Output};
use super::ownership::ForeignListeners;
use super::startup::Startup;
use super::{Child, LaunchError, Launcher, Prepare, Program, Starting, command_line, listeners};
use crate::wire::{Endpoint, Tls};

const USUAL_BANNER: &str = "nREPL server started on port ([0-9]+)";

/// Starts a server by running a command.
pub(super) struct ProcessLauncher {
    launch: Arc<Resolved>,
    pattern: Regex,
    tls: Option<Tls>,
    shared: Arc<Shared>,
}

struct Process {
    child: Child,
    output: watch::Receiver<Output>,
    endpoint: Endpoint,
    port: Option<u16>,
    folder: PathBuf,
    launch: Arc<Resolved>,
}

impl ProcessLauncher {
    /// `launch` must have a command that is not empty.
    pub fn new(launch: Resolved, tls: Option<Tls>) -> Self {
        let usual = || Regex::new(USUAL_BANNER).expect("a valid pattern");
        let pattern = launch.written.port_pattern.clone().unwrap_or_else(usual);
        Self { shared: Arc::new(Shared::new(&launch)), launch: Arc::new(launch), pattern, tls }
    }

    async fn run(&self, prepare: Prepare, arguments: Vec<String>) -> Result<Process, String> {
        if let Some(left) = self.left_running().first() {
            return Err(format!("no more copies are started, since {left}"));
        }
        let launch = Arc::clone(&self.launch);
        let scratch = tempfile::Builder::new().prefix("proof-").tempdir();
        let scratch = scratch.and_then(|scratch| prepare(scratch.path()).map(|()| scratch));
        let scratch =
            scratch.map_err(|error| format!("could not make a scratch folder: {error}"))?;
        let folder = launch.cwd.as_ref().map_or(scratch.path(), |cwd| cwd.expose().as_ref());
        let folder = folder.to_owned();
        if let Some(cwd) = launch.written.cwd.as_ref().filter(|_| !folder.is_dir()) {
            let cwd = launch.written.folder.join(cwd);
            return Err(format!("its `cwd`, {}, is not a folder", cwd.display()));
        }
        let discovery = Discovery::new(&launch, &folder, scratch.path())?;

        let mut command = Command::new(launch.command[0].expose());
        for word in &launch.command[1..] {
            command.arg(discovery.fill(word).expose());
        }
        command.args(arguments);
        command.envs(launch.env.iter().map(|(name, value)| (name, value.expose())));
        command.current_dir(&folder);
        let foreign = ForeignListeners::now();
        let cleanup = Arc::new(Cleanup::new(Arc::clone(&self.shared), scratch));
        let (child, stdout, stderr) =
            Child::spawn(command, Some(cleanup.clone())).map_err(|error| error.to_string())?;
        let tell_watchdog = || {
            let script = cleanup.script();
            child.with_tree(|tree| tree.if_proof_is_killed(&script));
        };
        tell_watchdog();
        let (printed, mut output) = watch::channel(Output::default());
        tokio::spawn(output::collect(stdout, true, self.pattern.clone(), printed.clone()));
        tokio::spawn(output::collect(stderr, false, self.pattern.clone(), printed.clone()));

        let (pattern, tls) = (&self.pattern, self.tls.as_ref());
        let startup = Startup { launch: &launch, pattern, tls, child: &child, foreign };
        match startup.await_listener(&mut output, discovery).await {
            Ok((Candidate { endpoint, port, .. }, socket)) => {
                cleanup.started(socket, endpoint.to_string(), port);
                tell_watchdog();
                let endpoint = endpoint.secured_by(tls);
                Ok(Process { child, output, endpoint, port, folder, launch })
            }
            Err(problem) => {
                let tail = self.scrub(&output.borrow().tail());
                let _ = tokio::task::spawn_blocking(|| drop(child)).await;
                Err(if tail.is_empty() {
                    format!("{problem}\nit printed nothing")
                } else {
                    format!("{problem}\nits last output:\n{tail}")
                })
            }
        }
    }

    fn start_after(&self, prepare: Prepare, arguments: Vec<String>) -> Starting<'_> {
        let failure =
            |problem| LaunchError(format!("could not start `{}`: {problem}", self.describe()));
        self.run(prepare, arguments)
            .map(move |process| Ok(Arc::new(process.map_err(failure)?) as Arc<dyn Program>))
            .boxed()
    }
}

impl Launcher for ProcessLauncher {
    fn start(&self) -> Starting<'_> {
        self.start_after(|_| Ok(()), Vec::new())
    }

    fn start_another(&self, prepare: Prepare) -> Option<Starting<'_>> {
        self.launch.cwd.is_none().then(|| self.start_after(prepare, Vec::new()))
    }

    fn start_acking(&self, port: u16) -> Option<Starting<'_>> {
        let arguments = vec![self.launch.written.ack_flag.clone()?, port.to_string()];
        self.launch.cwd.is_none().then(|| self.start_after(|_| Ok(()), arguments))
    }

    fn describe(&self) -> String {
        command_line(&self.launch.written.command)
    }

    fn max_copies(&self) -> Option<NonZeroUsize> {
        self.launch.written.max_copies
    }

    fn scrub(&self, text: &str) -> String {
        self.launch.secrets.scrub(text)
    }

    fn left_running(&self) -> Vec<String> {
        self.shared.left_running()
    }
}

impl Program for Process {
    fn endpoint(&self) -> Endpoint {
        self.endpoint.clone()
    }

    fn exit(&self) -> Option<String> {
        self.child.exit_status().map(|status| status.to_string())
    }

    fn last_output(&self) -> String {
        self.launch.secrets.scrub(&self.output.borrow().tail())
    }

    fn stop(&self) {
        self.child.stop();
    }

    fn folder(&self) -> Option<&Path> {
        Some(&self.folder)
    }

    fn port(&self) -> Option<u16> {
        self.port
    }

    fn first_output(&self) -> String {
        String::from_utf8_lossy(&self.output.borrow().head).into_owned()
    }

    fn first_stdout(&self) -> String {
        String::from_utf8_lossy(&self.output.borrow().stdout_head).into_owned()
    }

    fn listens_on(&self) -> Vec<IpAddr> {
        self.port.map(listeners::on_port).unwrap_or_default()
    }

    fn cpu_time(&self) -> Option<Duration> {
        self.child.with_tree(|tree| tree.cpu_time())?
    }

    fn type_line(&self, line: &str) {
        self.child.type_line(line);
    }

    fn interrupt(&self) -> bool {
        self.child.with_tree(|tree| tree.interrupt()).unwrap_or(false)
    }
}
