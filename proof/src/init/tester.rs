//! Trying snippets on a server that may hang or die at any of them.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use crate::launch::{LaunchError, Program, Target};
use crate::profile::{Profile, Snippet};
use crate::runner::server::Workspace;
use crate::snippets::{Contract, Kind, Tried, is_per_session, trial};
use crate::wire::{ConnectionOptions, Connections, Message, Session, WireError};

pub(crate) struct Tester {
    target: Target,
    options: ConnectionOptions,
    client: Option<Client>,
    workspace: Option<Workspace>,
    /// The reply to `describe`.
    pub description: Message,
    /// A cache, since dialects share most of their snippets.
    results: HashMap<String, Tried>,
}

struct Client {
    connections: Connections,
    session: Session,
    instance: Option<Arc<dyn Program>>,
}

impl Tester {
    pub async fn start(target: Target, timeout: Option<Duration>) -> Result<Self, LaunchError> {
        let options = ConnectionOptions::new(timeout);
        let client = Client::connect(&target, &options).await?;
        // Whatever goes wrong here, a check will meet and report it.
        let reply = client.session.connection.request(Message::request("describe")).await;
        let messages = reply.iter().flat_map(|reply| &reply.messages);
        let description = messages.flat_map(|message| message.iter()).collect();
        let (client, workspace, results) = (Some(client), None, HashMap::new());
        Ok(Self { target, options, client, workspace, description, results })
    }

    pub fn program(&self) -> Option<&dyn Program> {
        self.client.as_ref()?.instance.as_deref().filter(|it| it.folder().is_some())
    }

    pub fn timeout(&self) -> Duration {
        self.options.timeout
    }

    /// On a server that proof didn't start, keeps further snippets out of the user's namespaces.
    /// `languages` are the profiles that may fit the server.
    pub async fn protect(&mut self, languages: &[&Profile]) {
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

    async fn session(&mut self) -> Result<&Session, LaunchError> {
        if self.client.is_none() {
            self.client = Some(Client::connect(&self.target, &self.options).await?);
        }
        Ok(&self.client.as_ref().expect("it has just been set").session)
    }

    /// Tries a snippet that the profile has.
    pub async fn try_snippet(
        &mut self,
        profile: &Profile,
        contract: &Contract,
        limit: Duration,
    ) -> Result<Tried, LaunchError> {
        if matches!(contract.kind, Kind::Blocks(op) if !self.description.lists_op(op)) {
            return Ok(Tried::Untried);
        }
        let key = format!(
            "{} {}",
            profile.snippets[contract.name].to_toml(contract.name),
            profile.one_value
        );
        if let Some(result) = self.results.get(&key).filter(|_| contract.kind != Kind::Comment) {
            return Ok(result.clone());
        }
        let session = self.session().await?;
        let tried = async {
            let tried = trial(session, profile, contract).await?;
            if contract.kind == Kind::Blocks("interrupt") {
                session.connection.interrupt_unfinished().await;
            }
            // The session must be free for the next snippet.
            let is_stuck = tried == Tried::Ran(None) && session.connection.is_evaluating();
            Ok::<_, WireError>((tried, is_stuck))
        };
        let tried = timeout(limit, tried).await.ok().and_then(Result::ok);
        let (result, is_stuck) = tried.unwrap_or((Tried::NoAnswer, true));
        if is_stuck {
            self.disconnect().await;
        }
        self.results.insert(key, result.clone());
        Ok(result)
    }

    pub async fn is_per_session(&mut self, snippet: &Snippet) -> Result<bool, LaunchError> {
        let one = self.session().await?;
        let tried = async { is_per_session(snippet, one, &one.connection.session().await?).await };
        Ok(tried.await.unwrap_or(false))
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
            Ok(session) => session,
            Err(error) if connection.received().is_empty() => {
                return Err(LaunchError(format!("{endpoint} doesn't answer as nREPL: {error}")));
            }
            // That it can't clone is for the checks to report.
            Err(_) => Session::none(connection),
        };
        Ok(Self { connections, session, instance })
    }
}
