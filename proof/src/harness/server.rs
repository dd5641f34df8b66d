//! The server under test: started, watched, and restarted when a check has killed it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::probe::{Habits, probe};
use crate::check::Context;
use crate::launch::{Instance, LaunchError, Launched, Target};
use crate::profile::Profile;
use crate::wire::{Endpoint, Manners, Message, Peer, Trouble};

/// A process closes its sockets a moment before its exit can be seen.
const EXIT_POLL: Duration = Duration::from_millis(2);
const EXIT_POLLS: usize = 100;

/// How closely to look at a server's health.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Answers,
    Evaluates,
}

pub struct Server {
    target: Target,
    profile: Arc<Profile>,
    manners: Manners,
    habits: Habits,
    description: Arc<Message>,
    first_address: String,
    state: Mutex<State>,
}

struct State {
    endpoint: Endpoint,
    instance: Option<Arc<dyn Instance>>,
    /// Why it is no longer usable.
    down: Option<String>,
    /// A restart failed, so there is no point in another.
    lost: bool,
}

impl Server {
    /// Starts the server unless it runs already, and probes it.
    pub async fn start(target: Target, profile: Arc<Profile>) -> Result<Self, LaunchError> {
        let state = State::start(&target).await?;
        let mut manners = Manners::new(profile.timeout);
        manners.closes_sessions = false;
        let habits = probe(&Peer::new(state.endpoint.clone(), manners.clone()), &profile).await;
        let habits = habits.map_err(|trouble| LaunchError(trouble.to_string()))?;
        manners.closes_sessions = habits.closes_sessions;
        manners.takes_several_connections = habits.takes_several_connections;
        let description = Arc::new(habits.description.clone().unwrap_or_default());
        let first_address = state.endpoint.to_string();
        let server = Self {
            target,
            profile,
            manners,
            habits,
            description,
            first_address,
            state: Mutex::new(state),
        };
        if let Some(ailment) = server.ailment(Look::Answers).await {
            server.mark_down(format!("after proof's first requests, {ailment}"));
        }
        Ok(server)
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What the profile's `version` snippet gave.
    pub fn version(&self) -> Option<&str> {
        self.habits.version.as_deref()
    }

    pub fn address(&self) -> &str {
        &self.first_address
    }

    /// The command that started it, unless it was running already.
    pub fn launched_by(&self) -> Option<String> {
        match &self.target {
            Target::Running(_) => None,
            Target::Launched(launcher) => Some(launcher.describe()),
        }
    }

    pub(super) fn suits_parallel_checks(&self) -> bool {
        self.habits.keeps_connections_apart
    }

    /// A context for one check.
    pub fn context(&self) -> Context {
        let launched = match (&self.target, self.state().instance.clone()) {
            (Target::Launched(launcher), Some(instance)) => {
                Some(Launched { launcher: Arc::clone(launcher), instance })
            }
            _ => None,
        };
        Context::new(self.peer(), Arc::clone(&self.profile), Arc::clone(&self.description))
            .with_launched(launched)
    }

    fn peer(&self) -> Peer {
        Peer::new(self.state().endpoint.clone(), self.manners.clone())
    }

    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.state.lock().expect("never poisoned")
    }

    /// What is wrong with the server, if it no longer does what it did for the probe.
    pub(super) async fn ailment(&self, look: Look) -> Option<String> {
        let peer = self.peer();
        let trouble = self.examine(&peer, look).await.err();
        peer.tidy_up().await;
        let trouble = trouble?;
        let hangs = matches!(trouble, Trouble::Timeout { .. });
        for _ in 0..EXIT_POLLS {
            if hangs || self.state().instance.is_none() || self.exit().is_some() {
                break;
            }
            tokio::time::sleep(EXIT_POLL).await;
        }
        let mut ailment = match self.exit() {
            Some(exit) => format!("the server ended ({exit})"),
            None => format!("the server stopped serving new connections: {trouble}"),
        };
        let output = self
            .state()
            .instance
            .as_ref()
            .map(|instance| instance.last_output())
            .unwrap_or_default();
        if !output.is_empty() {
            ailment += &format!("\nits last output:\n{output}");
        }
        Some(ailment)
    }

    async fn examine(&self, peer: &Peer, look: Look) -> Result<(), Trouble> {
        let connection = peer.connect().await?;
        match self.profile.snippets.get("value") {
            Some(value) if look == Look::Evaluates && self.habits.evaluates => {
                connection.session().await?.eval(&value.code).await?;
            }
            _ if self.habits.description.is_some() => {
                drop(connection.request(Message::request("describe")).await?)
            }
            _ => {}
        }
        Ok(())
    }

    fn exit(&self) -> Option<String> {
        self.state().instance.as_ref()?.exit()
    }

    pub(super) fn mark_down(&self, why: String) {
        self.state().down.get_or_insert(why);
    }

    pub(super) fn is_down(&self) -> bool {
        self.state().down.is_some()
    }

    /// Makes the server usable again if it isn't, or says why that can't be done. Nothing else
    /// may be using it.
    pub(super) async fn revive(&self) -> Result<(), String> {
        if let Some(exit) = self.exit() {
            self.mark_down(format!("the server ended ({exit})"));
        }
        let Some(why) = self.state().down.clone() else { return Ok(()) };
        if self.state().lost {
            return Err(why);
        }
        let revived = match &self.target {
            Target::Running(_) => match self.ailment(Look::Answers).await {
                None => Ok(State {
                    endpoint: self.state().endpoint.clone(),
                    instance: None,
                    down: None,
                    lost: false,
                }),
                Some(_) => Err(format!("{why}\nproof didn't start it, so can't restart it")),
            },
            Target::Launched(_) => {
                self.stop().await;
                State::start(&self.target)
                    .await
                    .map_err(|error| format!("{why}\nrestarting it failed: {error}"))
            }
        };
        let mut state = self.state();
        match revived {
            Ok(fresh) => *state = fresh,
            Err(why) => (state.down, state.lost) = (Some(why), true),
        }
        state.down.clone().map_or(Ok(()), Err)
    }

    /// Stops the server, if proof started it.
    pub async fn stop(&self) {
        let instance = self.state().instance.take();
        tokio::task::spawn_blocking(|| drop(instance)).await.expect("stopping doesn't panic");
    }
}

impl State {
    async fn start(target: &Target) -> Result<Self, LaunchError> {
        let (endpoint, instance) = match target {
            Target::Running(endpoint) => (endpoint.clone(), None),
            Target::Launched(launcher) => {
                let instance = launcher.start().await?;
                (instance.endpoint(), Some(instance.into()))
            }
        };
        Ok(Self { endpoint, instance, down: None, lost: false })
    }
}
