//! The server under test: started, watched, and started again when a check has killed it or is
//! keeping it waiting.

use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use tokio::sync::{Mutex, watch};
use tokio::time::{sleep, timeout};

use super::gate::Pass;
use super::life::Life;
use super::probe::{Habits, probe};
use crate::check::Context;
use crate::launch::{LaunchError, Launched, Target};
use crate::profile::Profile;
use crate::wire::{Manners, Message, Peer, Trouble};

/// The most servers that are left to checks which are waiting for something.
const MAX_LEFT_BEHIND: usize = 8;
/// Longer than any snippet waits, so that only a hang makes a second server worth its start.
const LEAST_STANDSTILL: Duration = Duration::from_millis(400);
const BRIEF_LOOK: Duration = Duration::from_secs(1);

/// How closely to look at a server's health.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Answers,
    Evaluates,
    /// After a full timeout, when the verdict is settled and a needless restart does no harm.
    Briefly,
}

pub struct Server {
    target: Target,
    profile: Arc<Profile>,
    manners: Manners,
    habits: Habits,
    description: Arc<Message>,
    first_address: String,
    current: watch::Sender<Arc<Life>>,
    /// Locked by whoever watches for a standstill. `None` once a second server has failed to start.
    left_behind: Mutex<Option<Vec<Weak<Life>>>>,
    /// Why there is no server any more.
    lost: OnceLock<String>,
}

/// Leave to use one life of the server.
pub(super) struct Turn {
    pub life: Arc<Life>,
    pub pass: Pass,
}

impl Server {
    /// Starts the server unless it runs already, and probes it.
    pub async fn start(target: Target, profile: Arc<Profile>) -> Result<Self, LaunchError> {
        let life = Arc::new(match &target {
            Target::Running(endpoint) => Life::at(endpoint.clone()),
            Target::Launched(launcher) => Life::of(launcher.start()).await?,
        });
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
            habits,
            first_address: life.endpoint.to_string(),
            current: watch::Sender::new(Arc::clone(&life)),
            left_behind: Mutex::new(Some(Vec::new())),
            lost: OnceLock::new(),
        };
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
        Arc::clone(&self.current.borrow())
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

    /// A turn beside others. `None` if the server is down.
    pub(super) async fn share(&self) -> Option<Turn> {
        Some(self.turn(false).await).filter(|turn| turn.life.why_down().is_none())
    }

    /// A turn alone on a server that is well, or why there can be none.
    pub(super) async fn alone(&self) -> Result<Turn, String> {
        let turn = self.turn(true).await;
        let Some(why) = turn.life.why_down() else { return Ok(turn) };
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
                Life::of(launcher.start())
                    .await
                    .map_err(|error| format!("restarting it failed: {error}"))
            }
        };
        let life =
            Arc::new(revived.map_err(|failure| {
                self.lost.get_or_init(|| format!("{why}\n{failure}")).clone()
            })?);
        let pass = life.gate.alone().await;
        self.current.send_replace(Arc::clone(&life));
        Ok(Turn { life, pass })
    }

    async fn turn(&self, alone: bool) -> Turn {
        let mut lives = self.current.subscribe();
        loop {
            let life = Arc::clone(&lives.borrow_and_update());
            let entry =
                async { if alone { life.gate.alone().await } else { life.gate.share().await } };
            tokio::select! {
                biased;
                _ = lives.changed() => {}
                pass = entry => return Turn { life: Arc::clone(&life), pass },
                () = self.overtake(&life) => {}
            }
        }
    }

    /// When those who have the server have only been waiting for longer than a start takes, leaves
    /// it to them and starts another. That way, the timeouts of a run overlap.
    async fn overtake(&self, life: &Arc<Life>) {
        let Target::Launched(launcher) = &self.target else { return std::future::pending().await };
        let standstill = LEAST_STANDSTILL.max(life.start_took * 3 / 2);
        let mut guard = self.left_behind.lock().await;
        while let Some(left_behind) = guard.as_mut() {
            while timeout(standstill, life.gate.movement()).await.is_ok() {}
            left_behind.retain(|life| life.strong_count() > 0);
            // One that is down is being restarted, perhaps on a port that is fixed.
            if left_behind.len() >= MAX_LEFT_BEHIND || life.why_down().is_some() {
                sleep(standstill).await;
                continue;
            }
            let Some(starting) = launcher.start_another(|_| Ok(())) else { break };
            let Some(fresh) =
                Life::of(starting).await.ok().filter(|fresh| !fresh.has_the_address_of(life))
            else {
                break;
            };
            left_behind.push(Arc::downgrade(life));
            self.current.send_replace(Arc::new(fresh));
            return;
        }
        *guard = None;
        drop(guard);
        std::future::pending().await
    }

    /// Stops the server, if proof started it.
    pub async fn stop(&self) {
        self.life().stop().await;
    }
}
