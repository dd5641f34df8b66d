//! The server under test: started, watched, and started again when a check has killed it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use futures::future::join_all;
use tokio::sync::OnceCell;

use super::check_launcher::CheckLauncher;
use super::copies::Copies;
use super::crashes::{self, Crashes, PROBE};
use super::health::Look;
use super::life::Life;
use super::pool::{Pool, Turn};
use super::probe::{Habits, probe, tidy_version};
use super::spares;
use super::values::Values;
use super::workspace::Workspace;
use crate::check::{CheckResult, Context, TranscriptLine};
use crate::launch::{LaunchError, Launched, Target, is_interrupted};
use crate::profile::Profile;
use crate::wire::{ConnectionOptions, Connections, Event, Message};

/// Which server it is, for reports.
#[derive(Clone, Default)]
pub struct Identity {
    pub name: String,
    pub address: String,
    pub version: Option<String>,
    pub homepage: Option<String>,
    pub launched_by: Option<String>,
    /// How many times proof has started it.
    pub starts: usize,
}

pub struct Server {
    /// `None` for a server that was running already.
    pub(super) copies: Option<Arc<Copies>>,
    pub(super) copies_end_each_other: OnceCell<bool>,
    /// Only on a server that was running already.
    workspace: Option<Workspace>,
    profile: Arc<Profile>,
    pub(super) options: ConnectionOptions,
    pub(super) habits: Habits,
    description: Arc<Message>,
    version: Option<String>,
    first_address: String,
    pub(super) pool: Pool,
    sharing_is_forbidden: AtomicBool,
    pub(super) crashes: Crashes,
    /// Of the evals that the harness makes for itself.
    pub(super) values: Mutex<Values>,
    /// Why there is no server any more.
    lost: OnceLock<String>,
}

impl Server {
    /// Starts the server unless it runs already, and probes it.
    pub async fn start(target: Target, profile: Arc<Profile>) -> Result<Self, LaunchError> {
        let crashes = Crashes::default();
        let (life, copies) = match target {
            Target::Running(endpoint) => (Life::at(endpoint, &crashes), None),
            Target::Launched(launcher) => {
                let copies = Arc::new(Copies::new(launcher));
                (Life::of(copies.launcher.start(), &copies, &crashes).await?, Some(copies))
            }
        };
        let mut options = ConnectionOptions::new(profile.timeout);
        let workspace = match copies {
            Some(_) => None,
            None => Some(Workspace::open(&life.endpoint, &mut options, &[&profile]).await),
        };
        let mut server = Self {
            workspace,
            copies,
            copies_end_each_other: OnceCell::new(),
            options,
            profile,
            habits: Habits::default(),
            description: Arc::default(),
            version: None,
            first_address: life.endpoint.to_string(),
            pool: Pool::new(life),
            sharing_is_forbidden: AtomicBool::new(false),
            crashes,
            values: Mutex::default(),
            lost: OnceLock::new(),
        };
        let mut probed = server.probe().await;
        // A crash cuts the probe short, and checks would then skip for what it didn't get to see.
        if server.life().has_ended() && server.turn(0, true).await.is_ok() {
            probed = server.probe().await;
        }
        if probed.is_err() {
            server.stop().await;
        }
        probed.map(|()| server)
    }

    async fn probe(&mut self) -> Result<(), LaunchError> {
        let life = self.life();
        self.options.closes_sessions = false;
        self.options.takes_several_connections = true;
        let peer = self.peer(&life);
        let probed = probe(&peer, &self.profile).await;
        self.habits = probed.clone().unwrap_or_default();
        self.options.closes_sessions = self.habits.closes_sessions;
        self.options.takes_several_connections = self.habits.takes_several_connections;
        self.description = Arc::new(self.habits.description.clone().unwrap_or_default());
        self.version = self.habits.version.as_deref().and_then(tidy_version);
        self.count_values(PROBE, &peer);
        let transcript = TranscriptLine::all(&peer.events());
        drop(peer);
        if let Err(error) = probed {
            self.crashes.add_witness(life.number(), PROBE, &transcript);
            return Err(LaunchError(life.diagnosis(error.to_string(), true).await));
        }
        if let Some(ailment) = self.ailment(&life, Look::Answers).await {
            self.crashes.add_witness(life.number(), PROBE, &transcript);
            life.mark_down(format!("after {PROBE}, {}", ailment.text));
        }
        Ok(())
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What the profile's `version` snippet gave.
    pub fn version(&self) -> Option<&str> {
        self.version.as_deref()
    }

    pub fn identity(&self) -> Identity {
        Identity {
            name: self.profile.name.clone(),
            address: self.first_address.clone(),
            version: self.habits.version.as_ref().and_then(|it| tidy_version(&self.scrubbed(it))),
            homepage: self.profile.homepage.clone(),
            launched_by: self.launched_by(),
            starts: self.copies.as_ref().map_or(0, |copies| copies.counts().started),
        }
    }

    /// The command that started it, unless it was running already.
    pub(crate) fn launched_by(&self) -> Option<String> {
        self.copies.as_ref().map(|copies| copies.launcher.describe())
    }

    /// `text` without the values of the variables that the server was started with.
    pub(crate) fn scrubbed(&self, text: &str) -> String {
        self.copies.as_ref().map_or_else(|| text.to_owned(), |it| it.launcher.scrub(text))
    }

    pub(crate) fn scrub(&self, result: &mut CheckResult) {
        let lines = result.transcript.iter_mut().map(|line| &mut line.text);
        for text in result.details.iter_mut().chain(&mut result.notes).chain(lines) {
            *text = self.scrubbed(text);
        }
    }

    /// Sharing is never allowed on a server that doesn't keep its connections apart.
    pub(super) fn allow_sharing(&self, is_allowed: bool) {
        let is_allowed = is_allowed && self.habits.keeps_connections_apart;
        self.pool.change(|state| {
            state.allows_sharing = is_allowed && !self.sharing_is_forbidden.load(Ordering::Relaxed);
        });
    }

    /// For the rest of the run.
    pub(super) fn forbid_sharing(&self) {
        self.sharing_is_forbidden.store(true, Ordering::Relaxed);
        self.allow_sharing(false);
    }

    /// A context for one check.
    pub fn context(&self) -> Context {
        let life = self.life();
        self.context_in(&life, self.launcher_for(&life, true))
    }

    pub(super) fn launcher_for(
        &self,
        life: &Arc<Life>,
        is_alone: bool,
    ) -> Option<Arc<CheckLauncher>> {
        let (copies, life) = (self.copies.clone()?, Arc::clone(life));
        Some(Arc::new(CheckLauncher { copies, life, is_alone, was_refused: false.into() }))
    }

    pub(super) fn context_in(&self, life: &Life, launcher: Option<Arc<CheckLauncher>>) -> Context {
        let launched = launcher.zip(life.copy.clone());
        Context::new(self.peer(life), Arc::clone(&self.profile), Arc::clone(&self.description))
            .with_launched(launched.map(|(launcher, instance)| Launched { launcher, instance }))
    }

    pub(super) fn peer(&self, life: &Life) -> Connections {
        Connections::new(life.endpoint.clone(), self.options.clone())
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
            peer.close_all().await;
        }
    }

    /// Nothing is counted on a server that never gives the value: that is for a check to report.
    pub(super) fn values_in(&self, source: &str, events: &[Arc<Event>]) -> Values {
        let snippet = self.profile.snippets.get("value").filter(|_| self.habits.gives_value);
        snippet.map(|snippet| Values::of(snippet, source, events)).unwrap_or_default()
    }

    pub(super) fn count_values(&self, source: &str, peer: &Connections) {
        let values = self.values_in(source, &peer.events());
        self.values.lock().expect("never poisoned").merge(&values);
    }

    /// Any crash or wrong value in the probe, for a caller that runs no checks.
    pub(crate) fn probe_incidents(&self) -> Vec<CheckResult> {
        let crashed: Vec<_> = self.crashes.all().into_values().collect();
        let values = self.values.lock().expect("never poisoned").clone().into_result();
        let mut results = Vec::from_iter(
            crashes::result(&crashed, self.identity().starts).into_iter().chain(values),
        );
        results.iter_mut().for_each(|result| self.scrub(result));
        results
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
    async fn restart(&self, turn: &mut Turn, why_down: &str) -> Result<(), String> {
        if let Some(lost) = self.lost.get() {
            return Err(lost.clone());
        }
        let revived = match &self.copies {
            None => match self.ailment(&turn.life, Look::Answers).await {
                None => Ok(Life::at(turn.life.endpoint.clone(), &self.crashes)),
                Some(_) => Err("proof didn't start it, so can't restart it".to_owned()),
            },
            Some(copies) => {
                turn.life.stop().await;
                let restarted = Life::of(copies.launcher.start(), copies, &self.crashes).await;
                restarted.map_err(|error| format!("restarting it failed: {error}"))
            }
        };
        let lose = |failure| self.lost.get_or_init(|| format!("{why_down}\n{failure}")).clone();
        revived.map(|life| turn.replace(life)).map_err(lose)
    }

    /// Starts further copies of the server for as long as they pay off. It never ends.
    pub(super) async fn supply_spares<T>(&self, checks_left: impl Fn() -> usize) -> T {
        if let Some(copies) = &self.copies {
            spares::supply(&self.pool, copies, &self.crashes, checks_left).await;
        }
        std::future::pending().await
    }

    /// Stops the server if proof started it, and otherwise cleans up in it. Gives a message for
    /// each thing that is left behind.
    pub async fn stop(&self) -> Vec<String> {
        let lives = self.pool.state().lives();
        join_all(lives.iter().map(|life| life.stop())).await;
        let leftovers = match &self.workspace {
            Some(workspace) => workspace.leave().await,
            None => self.copies.iter().flat_map(|it| it.launcher.left_running()).collect(),
        };
        if is_interrupted() {
            // The exit code is then the interrupt's to give.
            std::future::pending().await
        }
        leftovers
    }
}
