//! Waiting until a server that was just started listens.

use std::path::Path;
use std::time::Duration;

use regex::Regex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::Child;
use super::command::Resolved;
use super::discovery::{Discovery, Guess};
use super::output::Output;
use super::ownership::{Owner, Socket, Strangers, listeners_at};
use crate::wire::{ConnectionOptions, Connections, Endpoint, Tls, WireError};

const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(4);
/// The last words of a process that has ended may still be in the pipes for this long.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// A command that found its port taken has ended by now.
const GIVING_UP: Duration = Duration::from_millis(500);

pub(super) struct Startup<'a> {
    pub launch: &'a Resolved,
    pub pattern: &'a Regex,
    pub tls: Option<&'a Tls>,
    pub child: &'a Child,
    pub strangers: Strangers,
}

impl Startup<'_> {
    /// Waits until a listener that this launch created accepts a connection.
    pub async fn await_listener(
        mut self,
        output: &mut watch::Receiver<Output>,
        mut discovery: Discovery,
    ) -> Result<(Guess, Socket), String> {
        let limit = self.launch.written.startup_timeout.unwrap_or(STARTUP_TIMEOUT);
        let deadline = Instant::now() + limit;
        let (mut unmet, mut taken, mut taken_since) = (self.unannounced(), None, None);
        loop {
            // Read first, so that the port in its last words is looked at.
            let status = self.child.exit_status();
            if status.is_some() {
                let _ =
                    timeout(LAST_WORDS, output.wait_for(|output| output.streams_ended == 2)).await;
            }
            let announced = output.borrow_and_update().port;
            if let Some(guess) = discovery.guess(announced) {
                match self.try_guess(&guess).await? {
                    Answer::Server(socket) => return Ok((guess, socket)),
                    Answer::Nobody => {
                        unmet = format!("it accepted no connection on {}", guess.endpoint);
                        (taken, taken_since) = (None, None);
                    }
                    // The server may yet replace what is in a file, but not what it has said.
                    Answer::Stranger if guess.is_from_file => {
                        discovery.reject_file();
                        taken = Some(guess.endpoint);
                    }
                    Answer::Stranger => {
                        taken_since.get_or_insert_with(Instant::now);
                        taken = Some(guess.endpoint);
                    }
                }
            }
            let is_late = Instant::now() >= deadline
                || taken_since.is_some_and(|since: Instant| since.elapsed() > GIVING_UP);
            if let Some(endpoint) = taken.as_ref().filter(|_| is_late || status.is_some()) {
                return Err(format!(
                    "{endpoint} is already in use by a process that this command didn't start; want a free port, such as {{port}}"
                ));
            } else if let Some(status) = status {
                return Err(format!("it ended ({status}) before it listened"));
            } else if is_late {
                return Err(format!("{unmet} within {}", humantime::format_duration(limit)));
            }
            let _ = timeout(POLL, output.wait_for(|output| output.port != announced)).await;
        }
    }

    async fn try_guess(&mut self, guess: &Guess) -> Result<Answer, String> {
        let addresses = guess.addresses().await;
        if self.strangers.are_at(&addresses) {
            return Ok(Answer::Stranger);
        }
        match knock(&guess.endpoint.clone().secured_by(self.tls)).await {
            Ok(()) => {}
            Err(refusal @ WireError::Tls(_)) => return Err(refusal.to_string()),
            Err(_) => return Ok(Answer::Nobody),
        }
        if let Endpoint::Unix(path) = &guess.endpoint {
            return Ok(Answer::Server(Socket::Unix(path.clone())));
        }
        let listeners = listeners_at(&addresses);
        let shared_folder = self.launch.cwd.as_ref().filter(|_| guess.is_from_file);
        let shared_folder = shared_folder.map(|cwd| Path::new(cwd.expose()));
        let owner = self.strangers.owner_of(&listeners, self.child, shared_folder);
        let socket = Socket::Tcp(addresses, listeners);
        Ok(match owner {
            Owner::Launch => Answer::Server(socket),
            Owner::Stranger => Answer::Stranger,
            Owner::Unknown => {
                sleep(GIVING_UP).await;
                match self.child.exit_status() {
                    None => Answer::Server(socket),
                    Some(_) if socket.is_open() => Answer::Stranger,
                    Some(_) => Answer::Nobody,
                }
            }
        })
    }

    fn unannounced(&self) -> String {
        match &self.launch.written.port_file {
            Some(file) => format!("it wrote no port to {}", file.display()),
            None => format!("it printed no line that matches `{}`", self.pattern),
        }
    }
}

/// Who listens at a guess.
enum Answer {
    Nobody,
    Stranger,
    Server(Socket),
}

async fn knock(endpoint: &Endpoint) -> Result<(), WireError> {
    let peer = Connections::new(endpoint.clone(), ConnectionOptions::new(None));
    peer.connect().await?;
    peer.close_all().await;
    Ok(())
}
