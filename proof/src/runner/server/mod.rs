//! A server as the subject of a run: started, watched, and started again after a crash.

mod attempt;
mod crashes;
mod harm;
mod health;
mod instance;
mod launched;
mod mistakes;
mod pool;
mod probe;
mod scaling;
mod starter;
mod subject;
mod trial;
mod values;
mod workspace;

use std::collections::HashSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use crashes::{Crashes, PROBE};
use futures::future::join_all;
use health::HealthCheck;
use instance::Instance;
use launched::LaunchedInstance;
use mistakes::Mistakes;
use pool::{Lease, Pool};
use probe::{Traits, probe, tidy_version};
use starter::Starter;
use tokio::sync::OnceCell;
use tokio::time::Instant;
use tracing::debug;
pub(super) use values::Values;
pub(crate) use workspace::Workspace;

use super::{Events, Subject};
use crate::check::{Check, Context, Launched, TranscriptLine, registered};
use crate::launch::{LaunchError, Target, is_interrupted};
use crate::profile::Profile;
use crate::wire::{ConnectionOptions, Connections, Event, Message, Side};

const COSTLY_HEALTH_CHECK: Duration = Duration::from_millis(5);
/// For a request that probably hangs. A server that starts slowly gets more, to load the op.
const MIN_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Settings {
    /// The most checks that use the server at once.
    pub threads: usize,
    /// Run disruptive checks even on a server that proof didn't start.
    pub disruptive: bool,
}

impl Default for Settings {
    // Checks wait on sockets, not on the CPU, so the number of cores doesn't matter.
    fn default() -> Self {
        Self { threads: 32, disruptive: false }
    }
}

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
    pub profile: Arc<Profile>,
    settings: Settings,
    events: Arc<Events>,
    /// `None` for a server that was running already.
    starter: Option<Arc<Starter>>,
    /// Only on a server that was running already.
    workspace: Option<Workspace>,
    options: ConnectionOptions,
    traits: Traits,
    description: Arc<Message>,
    first_address: String,
    pool: Pool,
    crashes: Arc<Crashes>,
    copies_end_each_other: OnceCell<bool>,
    /// Of the probe's evals, which run beside nothing else.
    probe_values: Values,
    /// Of the evals of health checks.
    values: Mutex<Values>,
    mistakes: Mistakes,
    /// Until the server goes down with no check to blame.
    spares_health_checks: AtomicBool,
    ops_cut_short: Mutex<HashSet<String>>,
    /// Why there is no server any more.
    lost: OnceLock<String>,
}

impl Server {
    /// Starts the server unless it runs already, and probes it.
    pub async fn start(
        target: Target,
        profile: Arc<Profile>,
        settings: Settings,
    ) -> Result<Arc<Self>, LaunchError> {
        let events = Arc::new(Events::default());
        let crashes = Arc::new(Crashes::new(Arc::clone(&events)));
        let mut options = ConnectionOptions::new(profile.timeout);
        let (instance, starter, workspace) = match target {
            Target::Running(endpoint) => {
                let workspace = Workspace::open(&endpoint, &mut options, &[&profile]).await;
                (Instance::running(endpoint), None, Some(workspace))
            }
            Target::Launched(launcher) => {
                let starter = Arc::new(Starter::new(launcher, Arc::clone(&events)));
                if settings.threads == 1 {
                    starter.allow_only_one();
                }
                let instance = starter.start(starter.launcher.start(), Some(&crashes)).await?;
                (instance, Some(starter), None)
            }
        };
        let patience = MIN_PATIENCE + instance.start_took * 2;
        options.hangs.patience = Some(patience).filter(|_| !options.timeout_is_explicit);
        let mut server = Self {
            profile,
            settings,
            events,
            starter,
            workspace,
            options,
            traits: Traits::default(),
            description: Arc::default(),
            first_address: instance.endpoint.to_string(),
            pool: Pool::new(instance, settings.threads),
            crashes,
            copies_end_each_other: OnceCell::new(),
            probe_values: Values::default(),
            values: Mutex::default(),
            mistakes: Mutex::default(),
            spares_health_checks: AtomicBool::new(false),
            ops_cut_short: Mutex::default(),
            lost: OnceLock::new(),
        };
        let mut probed = server.probe().await;
        // A crash cuts the probe short, and checks would then skip for what it didn't get to see.
        if server.first_instance().has_ended() && server.lease(0, true).await.is_ok() {
            probed = server.probe().await;
        }
        if let Err(error) = probed {
            server.stop().await;
            return Err(error);
        }
        server.pool.state().allows_sharing = server.traits.keeps_connections_apart;
        if registered(Side::Server).any(|check| check.isolation && server.is_expected(check)) {
            server.stop_sharing("a check of isolation is expected to fail");
        }
        Ok(Arc::new(server))
    }

    async fn probe(&mut self) -> Result<(), LaunchError> {
        let instance = self.first_instance();
        self.options.closes_sessions = false;
        self.options.takes_several_connections = true;
        let connections = self.connections(&instance);
        let probed = probe(&connections, &self.profile).await;
        let timed_out = connections.timed_out();
        self.traits = probed.clone().unwrap_or_default();
        let Traits { closes_sessions, takes_several_connections, keeps_connections_apart, .. } =
            self.traits;
        debug!(closes_sessions, takes_several_connections, keeps_connections_apart, "probed");
        self.options.closes_sessions = closes_sessions;
        self.options.takes_several_connections = takes_several_connections;
        self.description = Arc::new(self.traits.description.clone().unwrap_or_default());
        let values = self.values_in(PROBE, &connections.events());
        self.probe_values.merge(&values);
        let transcript = TranscriptLine::all(&connections.events());
        drop(connections);
        if let Err(error) = probed {
            self.crashes.add_running_check(instance.number, PROBE, &transcript);
            return Err(LaunchError(instance.diagnosis(error.to_string(), true).await));
        }
        let started = Instant::now();
        let health_error = self.health_error(&instance, HealthCheck::Describe).await;
        let can_spare = health_error.is_none() && closes_sessions && self.starter.is_some();
        self.spares_health_checks = (can_spare && started.elapsed() > COSTLY_HEALTH_CHECK).into();
        if let Some(error) = health_error {
            self.crashes.add_running_check(instance.number, PROBE, &transcript);
            instance.mark_down(format!("after {PROBE}, {}", error.text));
        } else {
            self.options.hangs.add(timed_out);
        }
        Ok(())
    }

    /// Whether the profile expects the check to fail on this version.
    fn is_expected(&self, check: &Check) -> bool {
        let entry = self.profile.expected_failures.get(&check.id());
        entry.is_some_and(|entry| entry.applies_to(self.version().as_deref()))
    }

    /// What the profile's `version` snippet gave.
    pub fn version(&self) -> Option<String> {
        tidy_version(self.traits.version.as_deref()?)
    }

    pub fn identity(&self) -> Identity {
        Identity {
            name: self.profile.name.clone(),
            address: self.first_address.clone(),
            version: self.traits.version.as_ref().and_then(|it| tidy_version(&self.scrubbed(it))),
            homepage: self.profile.homepage.clone(),
            launched_by: self.starter.as_ref().map(|starter| starter.launcher.describe()),
            starts: self.starter.as_ref().map_or(0, |starter| starter.counts().started),
        }
    }

    /// `text` without the values of the variables that the server was started with.
    pub(crate) fn scrubbed(&self, text: &str) -> String {
        self.starter.as_ref().map_or_else(|| text.to_owned(), |it| it.launcher.scrub(text))
    }

    /// A context outside any run.
    pub fn context(&self) -> Context {
        let instance = self.first_instance();
        self.context_on(&instance, self.launched(&instance, true))
    }

    fn launched(&self, instance: &Arc<Instance>, is_alone: bool) -> Option<Arc<LaunchedInstance>> {
        let (starter, instance) = (self.starter.clone()?, Arc::clone(instance));
        let (was_refused, copy) = Default::default();
        Some(Arc::new(LaunchedInstance { starter, instance, is_alone, was_refused, copy }))
    }

    fn context_on(&self, instance: &Instance, launched: Option<Arc<LaunchedInstance>>) -> Context {
        Context {
            connections: self.connections(instance),
            profile: Arc::clone(&self.profile),
            description: Arc::clone(&self.description),
            launched: launched.map(|it| it as Arc<dyn Launched>),
            observations: Mutex::default(),
        }
    }

    fn connections(&self, instance: &Instance) -> Connections {
        let mut options = self.options.clone();
        let program = instance.program.as_ref().filter(|_| !options.timeout_is_explicit);
        if let Some(program) = program.map(Arc::downgrade) {
            options.cpu_time = Arc::new(move || program.upgrade()?.cpu_time());
        }
        Connections::new(instance.endpoint.clone(), options)
    }

    fn first_instance(&self) -> Arc<Instance> {
        self.pool.state().instances().swap_remove(0)
    }

    /// Nothing is counted on a server that never gives the value: that is for a check to report.
    fn values_in(&self, source: &str, events: &[Arc<Event>]) -> Values {
        let snippet = self.profile.snippets.get("value").filter(|_| self.traits.gives_value);
        snippet.map(|snippet| Values::of(snippet, source, events)).unwrap_or_default()
    }

    /// A lease on an instance that works, or why there can be none.
    async fn lease(&self, rank: usize, alone: bool) -> Result<Lease, String> {
        let mut lease = self.pool.lease(rank, alone).await;
        let Some(why_down) = lease.why_down.take() else { return Ok(lease) };
        if let Some(lost) = self.lost.get() {
            return Err(lost.clone());
        }
        debug!(copy = lease.instance.number, "every copy is down; restarting this one");
        let restarted = match &self.starter {
            None => match self.health_error(&lease.instance, HealthCheck::Describe).await {
                None => Ok(Instance::running(lease.instance.endpoint.clone())),
                Some(_) => Err("proof didn't start it, so can't restart it".to_owned()),
            },
            Some(starter) => {
                lease.instance.stop().await;
                let started = starter.start(starter.launcher.start(), Some(&self.crashes)).await;
                started.map_err(|error| format!("restarting it failed: {error}"))
            }
        };
        let lose = |failure| self.lost.get_or_init(|| format!("{why_down}\n{failure}")).clone();
        lease.replace(restarted.map_err(lose)?);
        Ok(lease)
    }

    /// Whether the check may kill a server that can't be restarted.
    fn could_lose_server(&self, check: &Check) -> bool {
        check.disruptive && self.starter.is_none()
    }

    /// Stops the server if proof started it, and otherwise cleans up in it. Gives a message for
    /// each thing that is left behind.
    pub async fn stop(&self) -> Vec<String> {
        let instances = self.pool.state().instances();
        join_all(instances.iter().map(|instance| instance.stop())).await;
        let leftovers = match &self.workspace {
            Some(workspace) => workspace.leave().await,
            None => self.starter.iter().flat_map(|it| it.launcher.left_running()).collect(),
        };
        if is_interrupted() {
            // The handler of the interrupt gives the exit code.
            std::future::pending().await
        }
        leftovers
    }
}
