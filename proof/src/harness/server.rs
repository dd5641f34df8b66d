//! The server under test: started, watched, and started again when a check has killed it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::future::join_all;
use tokio::time::timeout;

use super::life::Life;
use super::pool::{Pool, Turn};
use super::probe::{Habits, probe};
use super::spares;
use crate::check::Context;
use crate::launch::{LaunchError, Launched, Target};
use crate::profile::Profile;
use crate::wire::{Manners, Message, Peer, Trouble};

const BRIEF_LOOK: Duration = Duration::from_secs(1);

/// How closely to look at a server's health.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Answers,
    Evaluates,
    /// After a full timeout, when the verdict is settled and a needless restart does no harm.
    Briefly,
}

/// Which server it is, for reports.
#[derive(Clone, Default)]
pub struct Identity {
    pub name: String,
    pub address: String,
    pub version: Option<String>,
    pub homepage: Option<String>,
    pub launched_by: Option<String>,
}

pub struct Server {
    target: Target,
    profile: Arc<Profile>,
    manners: Manners,
    habits: Habits,
    description: Arc<Message>,
    first_address: String,
    pub(super) pool: Pool,
    /// Why there is no server any more.
    lost: OnceLock<String>,
}

impl Server {
    /// Starts the server unless it runs already, and probes it.
    pub async fn start(target: Target, profile: Arc<Profile>) -> Result<Self, LaunchError> {
        let life = match &target {
            Target::Running(endpoint) => Life::at(endpoint.clone()),
            Target::Launched(launcher) => Life::of(launcher.start()).await?,
        };
        let mut manners = Manners::new(profile.timeout);
        manners.closes_sessions = false;
        let habits = probe(&Peer::new(life.endpoint.clone(), manners.clone()), &profile).await;
        let habits = habits.map_err(|trouble| LaunchError(trouble.to_string()))?;
        manners.closes_sessions = habits.closes_sessions;
        manners.takes_several_connections = habits.takes_several_connections;
        let server = Self {
            target,
            profile,
            manners,
            description: Arc::new(habits.description.clone().unwrap_or_default()),
            first_address: life.endpoint.to_string(),
            pool: Pool::new(life),
            habits,
            lost: OnceLock::new(),
        };
        let life = server.life();
        if let Some(ailment) = server.ailment(&life, Look::Answers).await {
            life.mark_down(format!("after proof's first requests, {ailment}"));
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

    pub fn identity(&self) -> Identity {
        Identity {
            name: self.profile.name.clone(),
            address: self.first_address.clone(),
            version: self.habits.version.clone(),
            homepage: self.profile.homepage.clone(),
            launched_by: self.launched_by(),
        }
    }

    /// The command that started it, unless it was running already.
    pub(crate) fn launched_by(&self) -> Option<String> {
        match &self.target {
            Target::Running(_) => None,
            Target::Launched(launcher) => Some(launcher.describe()),
        }
    }

    /// Sharing is never allowed on a server that doesn't keep its connections apart.
    pub(super) fn allow_sharing(&self, is_allowed: bool) {
        let is_allowed = is_allowed && self.habits.keeps_connections_apart;
        self.pool.change(|state| state.allows_sharing = is_allowed);
    }

    /// A context for one check.
    pub fn context(&self) -> Context {
        self.context_in(&self.life())
    }

    pub(super) fn context_in(&self, life: &Life) -> Context {
        let launched = match (&self.target, life.instance()) {
            (Target::Launched(launcher), Some(instance)) => {
                Some(Launched { launcher: Arc::clone(launcher), instance })
            }
            _ => None,
        };
        Context::new(self.peer(life), Arc::clone(&self.profile), Arc::clone(&self.description))
            .with_launched(launched)
    }

    fn peer(&self, life: &Life) -> Peer {
        Peer::new(life.endpoint.clone(), self.manners.clone())
    }

    fn life(&self) -> Arc<Life> {
        self.pool.state().lives().swap_remove(0)
    }

    /// Evaluates the `setup` snippet. Each check needs it afresh, since an earlier one may have
    /// moved a namespace that all sessions share.
    pub(super) async fn set_up(&self, life: &Life) {
        if let Some(setup) = self.profile.snippets.get("setup") {
            let peer = self.peer(life);
            // Whatever goes wrong here, a check will meet and report it.
            let _ = async { peer.connect().await?.session().await?.eval(&setup.code).await }.await;
            peer.tidy_up().await;
        }
    }

    /// What is wrong with the server, if it no longer does what it did for the probe.
    pub(super) async fn ailment(&self, life: &Life, look: Look) -> Option<String> {
        if look == Look::Answers && self.has_pulse(life).await {
            return None;
        }
        let mut manners = self.manners.clone();
        if look == Look::Briefly {
            manners.timeout = manners.timeout.min(BRIEF_LOOK);
        }
        let peer = Peer::new(life.endpoint.clone(), manners);
        let trouble = self.examine(&peer, look).await.err();
        peer.tidy_up().await;
        let trouble = trouble?;
        let symptom = format!("the server stopped serving new connections: {trouble}");
        Some(life.diagnosis(symptom, !matches!(trouble, Trouble::Timeout { .. })).await)
    }

    /// False proves nothing.
    async fn has_pulse(&self, life: &Life) -> bool {
        if !self.habits.takes_several_connections {
            return false;
        }
        let mut pulse = life.pulse.lock().await;
        let beat = async {
            let connection = match pulse.take() {
                Some(connection) => connection,
                None => self.peer(life).connect().await.ok()?,
            };
            pulse.insert(connection).request(Message::request("describe")).await.ok()
        };
        matches!(timeout(BRIEF_LOOK, beat).await, Ok(Some(_)))
    }

    async fn examine(&self, peer: &Peer, look: Look) -> Result<(), Trouble> {
        let connection = peer.connect().await?;
        match self.profile.snippets.get("value") {
            Some(value) if look != Look::Answers && self.habits.evaluates => {
                connection.session().await?.eval(&value.code).await?;
            }
            _ if self.habits.description.is_some() => {
                drop(connection.request(Message::request("describe")).await?)
            }
            _ => {}
        }
        Ok(())
    }

    /// A turn on a server that is well, or why there can be none.
    pub(super) async fn turn(&self, rank: usize, alone: bool) -> Result<Turn, String> {
        let mut turn = self.pool.turn(rank, alone).await;
        if let Some(why) = turn.why_down.take() {
            self.restart(&mut turn, &why).await?;
        }
        Ok(turn)
    }

    /// Gives a turn that is held alone a fresh life.
    pub(super) async fn restart(&self, turn: &mut Turn, why_down: &str) -> Result<(), String> {
        if let Some(lost) = self.lost.get() {
            return Err(lost.clone());
        }
        let revived = match &self.target {
            Target::Running(endpoint) => match self.ailment(&turn.life, Look::Answers).await {
                None => Ok(Life::at(endpoint.clone())),
                Some(_) => Err("proof didn't start it, so can't restart it".to_owned()),
            },
            Target::Launched(launcher) => {
                turn.life.stop().await;
                let restarted = Life::of(launcher.start()).await;
                restarted.map_err(|error| format!("restarting it failed: {error}"))
            }
        };
        let lose = |failure| self.lost.get_or_init(|| format!("{why_down}\n{failure}")).clone();
        revived.map(|life| turn.replace(life)).map_err(lose)
    }

    /// Starts further copies of the server for as long as they pay off. It never ends.
    pub(super) async fn supply_spares<T>(&self, checks_left: impl Fn() -> usize) -> T {
        if let Target::Launched(launcher) = &self.target {
            spares::supply(&self.pool, launcher.as_ref(), checks_left).await;
        }
        std::future::pending().await
    }

    /// Stops the server, if proof started it.
    pub async fn stop(&self) {
        let lives = self.pool.state().lives();
        join_all(lives.iter().map(|life| life.stop())).await;
    }
}
