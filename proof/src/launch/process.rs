//! Running a profile's command, and finding out where the server listens.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use futures::FutureExt;
use futures::future::BoxFuture;
use regex::Regex;
use tokio::process::Command;
use tokio::sync::watch;
use tokio::time::{Instant, timeout};

use super::output::{self, Output};
use super::{Child, Instance, LaunchError, Launcher, command_line};
use crate::profile::Launch;
use crate::wire::{Endpoint, Manners, Peer};

const USUAL_BANNER: &str = "nREPL server started on port ([0-9]+)";
const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);

/// Starts a server by running a command.
pub(super) struct ProcessLauncher {
    launch: Launch,
    label: String,
    pattern: Regex,
}

struct Process {
    child: Child,
    output: watch::Receiver<Output>,
    endpoint: Endpoint,
}

/// A file in which the server announces its port.
struct PortFile {
    path: PathBuf,
    /// When a file left by an earlier run was written.
    stale: Option<SystemTime>,
}

impl PortFile {
    fn before_launch(path: PathBuf) -> Self {
        Self { stale: modified(&path), path }
    }

    fn port(&self) -> Option<u16> {
        modified(&self.path).filter(|time| Some(*time) != self.stale)?;
        std::fs::read_to_string(&self.path).ok()?.trim().parse().ok()
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

impl ProcessLauncher {
    /// `launch` must have its variables expanded and a command that is not empty.
    pub fn new(launch: Launch, label: String) -> Self {
        let pattern = launch
            .port_pattern
            .clone()
            .unwrap_or_else(|| Regex::new(USUAL_BANNER).expect("a valid pattern"));
        Self { launch, label, pattern }
    }

    async fn run(&self) -> Result<Process, String> {
        let launch = &self.launch;
        let scratch = tempfile::Builder::new().prefix("proof-").tempdir();
        let scratch =
            scratch.map_err(|error| format!("could not make a scratch folder: {error}"))?;
        let folder = launch.cwd.clone().unwrap_or_else(|| scratch.path().to_owned());
        if !folder.is_dir() {
            return Err(format!("its `cwd`, {}, is not a folder", folder.display()));
        }
        let port_file =
            launch.port_file.as_ref().map(|name| PortFile::before_launch(folder.join(name)));
        let given_port = launch
            .command
            .iter()
            .any(|word| word.contains("{port}"))
            .then(free_port)
            .transpose()?;
        let port_text = given_port.unwrap_or_default().to_string();

        let mut command = Command::new(&launch.command[0]);
        command.args(launch.command[1..].iter().map(|word| word.replace("{port}", &port_text)));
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
            let port = given_port.or_else(|| port_file.as_ref()?.port()).or(announced);
            let endpoint =
                port.map(|port| Endpoint::tcp(launch.host.as_deref().unwrap_or("localhost"), port));
            if let Some(endpoint) = endpoint.clone()
                && accepts(&endpoint).await
            {
                return Ok(Process { child, output, endpoint });
            }
            if let Some(status) = child.exit_status() {
                // Its last words may still be in the pipes.
                let _ = timeout(
                    Duration::from_millis(200),
                    output.wait_for(|output| output.streams_ended == 2),
                )
                .await;
                break format!("it ended ({status}) before it listened");
            }
            if Instant::now() >= deadline {
                break format!(
                    "{} within {}",
                    self.unmet(endpoint),
                    humantime::format_duration(limit)
                );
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
}

fn free_port() -> Result<u16, String> {
    let address =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
    address
        .map(|address| address.port())
        .map_err(|error| format!("could not find a free port: {error}"))
}

async fn accepts(endpoint: &Endpoint) -> bool {
    let peer = Peer::new(endpoint.clone(), Manners::new(None));
    let accepted = peer.connect().await.is_ok();
    peer.tidy_up().await;
    accepted
}

impl Launcher for ProcessLauncher {
    fn start(&self) -> BoxFuture<'_, Result<Box<dyn Instance>, LaunchError>> {
        async {
            match self.run().await {
                Ok(process) => Ok(Box::new(process) as Box<dyn Instance>),
                Err(problem) => Err(LaunchError(format!(
                    "could not start `{}`: {problem}",
                    command_line(&self.launch.command)
                ))),
            }
        }
        .boxed()
    }

    fn describe(&self) -> String {
        self.label.clone()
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
}
