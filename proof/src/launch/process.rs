//! Running a profile's command until the server listens.

use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures::FutureExt;
use regex::Regex;
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::discovery::Discovery;
use super::output::{self, Output};
use super::{Child, Instance, LaunchError, Launcher, Program, Starting, command_line, listeners};
use crate::profile::Launch;
use crate::wire::{Endpoint, Manners, Peer, Tls, Trouble};

const USUAL_BANNER: &str = "nREPL server started on port ([0-9]+)";
const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);
/// The last words of a process that has ended may still be in the pipes for this long.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// Starts a server by running a command.
pub(super) struct ProcessLauncher {
    launch: Launch,
    label: String,
    pattern: Regex,
    tls: Option<Tls>,
}

struct Process {
    child: Child,
    output: watch::Receiver<Output>,
    endpoint: Endpoint,
    port: Option<u16>,
    folder: PathBuf,
}

impl ProcessLauncher {
    /// `launch` must have its variables expanded and a command that is not empty.
    pub fn new(launch: Launch, label: String, tls: Option<Tls>) -> Self {
        let usual = || Regex::new(USUAL_BANNER).expect("a valid pattern");
        Self { pattern: launch.port_pattern.clone().unwrap_or_else(usual), launch, label, tls }
    }

    async fn run(&self, prepare: fn(&Path) -> std::io::Result<()>) -> Result<Process, String> {
        let launch = &self.launch;
        let scratch = tempfile::Builder::new().prefix("proof-").tempdir();
        let scratch = scratch.and_then(|scratch| prepare(scratch.path()).map(|()| scratch));
        let scratch =
            scratch.map_err(|error| format!("could not make a scratch folder: {error}"))?;
        let folder = launch.cwd.clone().unwrap_or_else(|| scratch.path().to_owned());
        if !folder.is_dir() {
            return Err(format!("its `cwd`, {}, is not a folder", folder.display()));
        }
        let mut discovery = Discovery::new(launch, &folder, scratch.path())?;

        let mut command = Command::new(&launch.command[0]);
        command.args(launch.command[1..].iter().map(|word| discovery.fill(word)));
        command.envs(&launch.env).current_dir(&folder);
        let (child, stdout, stderr) =
            Child::spawn(command, Some(scratch)).map_err(|error| error.to_string())?;
        let (printed, mut output) = watch::channel(Output::default());
        tokio::spawn(output::collect(stdout, self.pattern.clone(), printed.clone()));
        tokio::spawn(output::collect(stderr, self.pattern.clone(), printed.clone()));

        let limit = launch.startup_timeout.unwrap_or(STARTUP_TIMEOUT);
        let deadline = Instant::now() + limit;
        let problem = loop {
            let announced = output.borrow_and_update().port;
            let guess = discovery.guess(announced);
            if let Some((endpoint, port)) = guess.clone() {
                let endpoint = endpoint.secured_by(self.tls.as_ref());
                match knock(&endpoint).await {
                    Ok(()) => return Ok(Process { child, output, endpoint, port, folder }),
                    Err(refusal @ Trouble::Tls(_)) => break refusal.to_string(),
                    Err(_) => {}
                }
            }
            if let Some(status) = child.exit_status() {
                let _ =
                    timeout(LAST_WORDS, output.wait_for(|output| output.streams_ended == 2)).await;
                break format!("it ended ({status}) before it listened");
            }
            if Instant::now() >= deadline {
                let unmet = self.unmet(guess.map(|(endpoint, _)| endpoint));
                break format!("{unmet} within {}", humantime::format_duration(limit));
            }
            let _ = timeout(POLL, output.wait_for(|output| output.port != announced)).await;
        };
        let tail = output.borrow().tail();
        Err(if tail.is_empty() {
            format!("{problem}\nit printed nothing")
        } else {
            format!("{problem}\nits last output:\n{tail}")
        })
    }

    fn unmet(&self, endpoint: Option<Endpoint>) -> String {
        match (endpoint, &self.launch.port_file) {
            (Some(endpoint), _) => format!("it accepted no connection on {endpoint}"),
            (None, Some(file)) => format!("it wrote no port to {}", file.display()),
            (None, None) => format!("it printed no line that matches `{}`", self.pattern),
        }
    }

    fn start_after(&self, prepare: fn(&Path) -> std::io::Result<()>) -> Starting<'_> {
        let command = command_line(&self.launch.command);
        let failure = move |problem| LaunchError(format!("could not start `{command}`: {problem}"));
        self.run(prepare)
            .map(|process| Ok(Box::new(process.map_err(failure)?) as Box<dyn Instance>))
            .boxed()
    }
}

async fn knock(endpoint: &Endpoint) -> Result<(), Trouble> {
    let peer = Peer::new(endpoint.clone(), Manners::new(None));
    peer.connect().await?;
    peer.tidy_up().await;
    Ok(())
}

impl Launcher for ProcessLauncher {
    fn start(&self) -> Starting<'_> {
        self.start_after(|_| Ok(()))
    }

    fn start_another(&self, prepare: fn(&Path) -> std::io::Result<()>) -> Option<Starting<'_>> {
        self.launch.cwd.is_none().then(|| self.start_after(prepare))
    }

    fn describe(&self) -> String {
        self.label.clone()
    }

    fn max_copies(&self) -> Option<NonZeroUsize> {
        self.launch.max_copies
    }
}

impl Instance for Process {
    fn endpoint(&self) -> Endpoint {
        self.endpoint.clone()
    }

    fn exit(&self) -> Option<String> {
        self.child.exit_status().map(|status| status.to_string())
    }

    fn last_output(&self) -> String {
        self.output.borrow().tail()
    }

    fn program(&self) -> Option<&dyn Program> {
        Some(self)
    }
}

impl Program for Process {
    fn folder(&self) -> &Path {
        &self.folder
    }

    fn port(&self) -> Option<u16> {
        self.port
    }

    fn first_output(&self) -> String {
        String::from_utf8_lossy(&self.output.borrow().head).into_owned()
    }

    fn listens_on(&self) -> Vec<IpAddr> {
        self.port.map(listeners::on_port).unwrap_or_default()
    }

    fn type_line(&self, line: &str) {
        self.child.type_line(line);
    }

    fn interrupt(&self) -> bool {
        self.child.interrupt()
    }
}
