//! Waiting until a server that was just started listens.

use std::path::Path;
use std::time::Duration;

use regex::Regex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::Child;
use super::command::Resolved;
use super::discovery::{Candidate, Discovery};
use super::output::Output;
use super::ownership::{ForeignListeners, Owner, Socket, listeners_at};
use crate::wire::{ConnectionOptions, Connections, Endpoint, Tls, WireError};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);
/// How long to wait for the remaining output of a process that has ended.
const TIME_TO_DRAIN: Duration = Duration::from_millis(200);
/// A command that finds its port in use exits within this time.
const TIME_TO_FAIL: Duration = Duration::from_millis(500);

pub(super) struct Startup<'a> {
    pub launch: &'a Resolved,
    pub pattern: &'a Regex,
    pub tls: Option<&'a Tls>,
    pub child: &'a Child,
    pub foreign: ForeignListeners,
}

impl Startup<'_> {
    /// Waits until a listener that this launch created accepts a connection.
    pub async fn await_listener(
        mut self,
        output: &mut watch::Receiver<Output>,
        mut discovery: Discovery,
    ) -> Result<(Candidate, Socket), String> {
        let limit = self.launch.written.startup_timeout.unwrap_or(STARTUP_TIMEOUT);
        let deadline = Instant::now() + limit;
        let (mut problem, mut taken, mut taken_since) = (self.no_port_message(), None, None);
        loop {
            // Read first, so that a port printed just before the exit is still tried.
            let status = self.child.exit_status();
            if status.is_some() {
                let _ = timeout(TIME_TO_DRAIN, output.wait_for(|output| output.streams_ended == 2))
                    .await;
            }
            let announced = output.borrow_and_update().port;
            if let Some(candidate) = discovery.candidate(announced) {
                match self.try_candidate(&candidate).await? {
                    Answer::Server(socket) => return Ok((candidate, socket)),
                    Answer::Nobody => {
                        problem = format!("it accepted no connection on {}", candidate.endpoint);
                        (taken, taken_since) = (None, None);
                    }
                    // The server may still overwrite the file. A port that it printed is final.
                    Answer::Foreign if candidate.is_from_file => {
                        discovery.reject_file();
                        taken = Some(candidate.endpoint);
                    }
                    Answer::Foreign => {
                        taken_since.get_or_insert_with(Instant::now);
                        taken = Some(candidate.endpoint);
                    }
                }
            }
            let is_late = Instant::now() >= deadline
                || taken_since.is_some_and(|since: Instant| since.elapsed() > TIME_TO_FAIL);
            if let Some(endpoint) = taken.as_ref().filter(|_| is_late || status.is_some()) {
                return Err(format!(
                    "{endpoint} is already in use by a process that this command didn't start; want a free port, such as {{port}}"
                ));
            } else if let Some(status) = status {
                return Err(format!("it ended ({status}) before it listened"));
            } else if is_late {
                return Err(format!("{problem} within {}", humantime::format_duration(limit)));
            }
            let _ = timeout(POLL, output.wait_for(|output| output.port != announced)).await;
        }
    }

    async fn try_candidate(&mut self, candidate: &Candidate) -> Result<Answer, String> {
        let addresses = candidate.addresses().await;
        if self.foreign.are_at(&addresses) {
            return Ok(Answer::Foreign);
        }
        match try_connect(&candidate.endpoint.clone().secured_by(self.tls)).await {
            Ok(()) => {}
            Err(refusal @ WireError::Tls(_)) => return Err(refusal.to_string()),
            Err(_) => return Ok(Answer::Nobody),
        }
        if let Endpoint::Unix(path) = &candidate.endpoint {
            return Ok(Answer::Server(Socket::Unix(path.clone())));
        }
        let listeners = listeners_at(&addresses);
        let shared_folder = self.launch.cwd.as_ref().filter(|_| candidate.is_from_file);
        let shared_folder = shared_folder.map(|cwd| Path::new(cwd.expose()));
        let owner = self.foreign.owner_of(&listeners, self.child, shared_folder);
        let socket = Socket::Tcp(addresses, listeners);
        Ok(match owner {
            Owner::Launch => Answer::Server(socket),
            Owner::Foreign => Answer::Foreign,
            Owner::Unknown => {
                sleep(TIME_TO_FAIL).await;
                match self.child.exit_status() {
                    None => Answer::Server(socket),
                    Some(_) if socket.is_open() => Answer::Foreign,
                    Some(_) => Answer::Nobody,
                }
            }
        })
    }

    fn no_port_message(&self) -> String {
        match &self.launch.written.port_file {
            Some(file) => format!("it wrote no port to {}", file.display()),
            None => format!("it printed no line that matches `{}`", self.pattern),
        }
    }
}

/// Who listens at a candidate address.
enum Answer {
    Nobody,
    Foreign,
    Server(Socket),
}

async fn try_connect(endpoint: &Endpoint) -> Result<(), WireError> {
    let connections = Connections::new(endpoint.clone(), ConnectionOptions::new(None));
    connections.connect().await?;
    connections.close_all().await;
    Ok(())
}
