//! Trying snippets on a server that may hang or die at any of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use crate::launch::{LaunchError, Program, Target};
use crate::profile::{Profile, Snippet};
use crate::runner::server::Workspace;
use crate::wire::{Connection, ConnectionOptions, Connections, Message, Reply, Session, WireError};

/// After an error, some servers never say `done`.
const AFTER_ERROR: Duration = Duration::from_millis(150);

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Tried {
    /// It gave the value or the output that the snippet names.
    Confirmed,
    /// It raised no error. Holds its last value.
    Ran(Option<String>),
    /// It raised an error. Holds the server's message.
    Raised(String),
    /// It hung, or the server disconnected.
    NoAnswer,
}

/// Tries snippets on the server that a profile is being written for.
pub(crate) struct Tester {
    target: Target,
    options: ConnectionOptions,
    client: Option<Client>,
    workspace: Option<Workspace>,
    /// A cache, since dialects share most of their snippets.
    results: HashMap<String, Tried>,
}

struct Client {
    connections: Connections,
    connection: Connection,
    /// `None` on a server that can't clone, which is for the checks to report.
    session: Option<Session>,
    instance: Option<Arc<dyn Program>>,
}

impl Tester {
    pub async fn start(target: Target, timeout: Option<Duration>) -> Result<Self, LaunchError> {
        let options = ConnectionOptions::new(timeout);
        let client = Some(Client::connect(&target, &options).await?);
        Ok(Self { target, options, client, workspace: None, results: HashMap::new() })
    }

    pub fn program(&self) -> Option<&dyn Program> {
        self.client.as_ref()?.instance.as_deref().filter(|it| it.folder().is_some())
    }

    pub(super) fn timeout(&self) -> Duration {
        self.options.timeout
    }

    /// On a server that proof didn't start, keeps further snippets out of the user's namespaces.
    /// `languages` are the profiles that may fit the server.
    pub(super) async fn protect(&mut self, languages: &[&Profile]) {
        if let Target::Running(endpoint) = self.target.clone() {
            self.disconnect().await;
            self.workspace = Some(Workspace::open(&endpoint, &mut self.options, languages).await);
        }
    }

    /// Gives a message for each thing that is left behind.
    pub async fn leave(&mut self) -> Vec<String> {
        self.disconnect().await;
        match (&self.workspace, &self.target) {
            (Some(workspace), _) => workspace.leave().await,
            (None, Target::Launched(launcher)) => launcher.left_running(),
            (None, Target::Running(_)) => Vec::new(),
        }
    }

    async fn disconnect(&mut self) {
        // A server that proof started needs no clean-up, since it is stopped.
        if let Some(client) = self.client.take().filter(|client| client.instance.is_none()) {
            client.connections.close_all().await;
        }
    }

    pub(super) async fn try_snippet(
        &mut self,
        snippet: &Snippet,
        limit: Duration,
    ) -> Result<Tried, LaunchError> {
        let key = snippet.to_toml("snippet");
        if let Some(result) = self.results.get(&key) {
            return Ok(result.clone());
        }
        let client = match &self.client {
            Some(client) => client,
            None => self.client.insert(Client::connect(&self.target, &self.options).await?),
        };
        let filled = snippet.with("name", "proofname").with("number", "3").with_text("proof");
        let result = match timeout(limit, client.judge(&filled)).await {
            Ok(Ok(result)) => result,
            _ => {
                self.disconnect().await;
                Tried::NoAnswer
            }
        };
        self.results.insert(key, result.clone());
        Ok(result)
    }
}

impl Client {
    async fn connect(target: &Target, options: &ConnectionOptions) -> Result<Self, LaunchError> {
        let (endpoint, instance) = match target {
            Target::Running(endpoint) => (endpoint.clone(), None),
            Target::Launched(launcher) => {
                let instance = launcher.start().await?;
                (instance.endpoint(), Some(instance))
            }
        };
        let connections = Connections::new(endpoint.clone(), options.clone());
        let connection =
            connections.connect().await.map_err(|error| LaunchError(error.to_string()))?;
        let session = match connection.session().await {
            Err(error) if connection.received().is_empty() => {
                return Err(LaunchError(format!("{endpoint} doesn't answer as nREPL: {error}")));
            }
            session => session.ok(),
        };
        Ok(Self { connections, connection, session, instance })
    }

    async fn judge(&self, snippet: &Snippet) -> Result<Tried, WireError> {
        let mut reply = self.eval(&snippet.code).await?;
        if !reply.is_error() && !snippet.usage.is_empty() {
            reply = self.eval(&snippet.usage).await?;
        }
        let value = reply.values().pop();
        let wanted = snippet.values.last().unwrap_or(&snippet.value);
        let shows = |got: &str, wanted: &str| !wanted.is_empty() && got.trim() == wanted.trim();
        let confirmed = shows(value.as_deref().unwrap_or_default(), wanted)
            || shows(&reply.out(), &snippet.out)
            || shows(&reply.err(), &snippet.err);
        Ok(if reply.is_error() {
            Tried::Raised(format!("{}\n{}", reply.err(), reply.text("ex").unwrap_or_default()))
        } else if confirmed {
            Tried::Confirmed
        } else {
            Tried::Ran(value)
        })
    }

    async fn eval(&self, code: &str) -> Result<Reply, WireError> {
        let session = self.session.as_ref().map(|session| &session.id);
        let pending =
            self.connection.send(Message::eval(code).with_some("session", session)).await?;
        pending.until("`done`", |reply| reply.is_done() || reply.is_error()).await?;
        let _ = timeout(AFTER_ERROR, pending.done()).await;
        Ok(pending.so_far())
    }
}
