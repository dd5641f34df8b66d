//! What a check of a server is given.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::future::BoxFuture;

use super::{Body, Check, Client, Feature, Outcome, SetUp, Skip, SkipReason, Stop, panics};
use crate::launch::{LaunchError, Launcher, Prepare, Program, Starting};
use crate::profile::{Profile, Snippet};
use crate::wire::{Connection, Connections, Event, Message, Session, WireError};

/// A check is given this many timeouts in all, in case it waits on something of its own forever.
const TIMEOUTS_PER_CHECK: u32 = 30;

/// A check's way to the server and the profile. It sets deadlines, records the traffic, and closes
/// what the check leaves open.
pub struct Context {
    pub(crate) connections: Connections,
    pub(crate) profile: Arc<Profile>,
    /// The server's reply to `describe`.
    pub(crate) description: Arc<Message>,
    pub(crate) launched: Option<Arc<dyn Launched>>,
    pub(crate) observations: Mutex<Observations>,
}

/// A server that proof started.
pub trait Launched: Send + Sync {
    fn program(&self) -> &dyn Program;

    /// `None` if no further copy can be started.
    fn start_copy<'a>(
        &'a self,
        how: &'a (dyn Fn(&dyn Launcher) -> Option<Starting<'_>> + Sync),
    ) -> BoxFuture<'a, Option<Result<Arc<dyn Program>, LaunchError>>>;
}

/// What a check recorded on its way.
#[doc(hidden)]
#[derive(Default)]
pub struct Observations {
    pub notes: Vec<String>,
    /// Each with the client that it breaks, and the feature if not all of the check's. One that
    /// breaks no client is a warning.
    pub faults: Vec<(String, Option<Client>, Option<Feature>)>,
    pub gave_up_waiting: bool,
}

impl Context {
    /// Opens a connection.
    pub async fn connect(&self) -> Outcome<Connection> {
        Ok(self.connections.connect().await?)
    }

    /// Opens a connection that rules ignore, for input that has no right answer.
    pub async fn connect_ungraded(&self) -> Outcome<Connection> {
        Ok(self.connections.connect_ungraded().await?)
    }

    /// Opens an ungraded connection without the TLS that the server may want.
    pub async fn connect_without_tls(&self) -> Outcome<Connection> {
        Ok(self.connections.connect_bare().await?)
    }

    /// Opens a connection and clones a session on it, as a set-up step.
    pub async fn session(&self) -> Outcome<Session> {
        self.connect().await?.session().await.set_up()
    }

    /// Stops running evals and closes every session and connection, as happens after each check.
    pub async fn close_all(&self) {
        self.connections.close_all().await;
    }

    /// Everything that has happened on the check's connections, in order.
    pub fn events(&self) -> Vec<Arc<Event>> {
        self.connections.events()
    }

    /// The profile's snippet of this name. Without one, the check ends here as skipped, or as an
    /// `error` if the name looks like a typo.
    pub fn snippet(&self, name: &str) -> &Snippet {
        self.require_snippet(name).unwrap_or_else(|stop| std::panic::resume_unwind(Box::new(stop)))
    }

    /// The profile's snippet of this name, if it has one.
    pub fn optional_snippet(&self, name: &str) -> Option<&Snippet> {
        self.profile.snippets.get(name)
    }

    pub(crate) fn require_snippet(&self, name: &str) -> Outcome<&Snippet> {
        self.optional_snippet(name).ok_or_else(|| {
            let mut known = self.profile.snippets.keys().chain(Profile::builtin().snippets.keys());
            let similar = known.find(|known| strsim::osa_distance(known, name) == 1);
            let missing = format!("the profile has no `{name}` snippet");
            let source = Profile::source_of(name).filter(|it| self.optional_snippet(it).is_none());
            let example = match (Profile::builtin().snippets.get(name), similar) {
                (Some(_), _)
                    if let Some(source) =
                        source.filter(|_| !self.profile.dropped.contains(name)) =>
                {
                    return self.require_snippet(source).expect_err("it is missing too");
                }
                (Some(snippet), _) => format!("in Clojure it is {}", snippet.to_toml(name)),
                (None, Some(known)) => {
                    return Stop::Error(format!("{missing}; did you mean `{known}`?"));
                }
                (None, None) => format!("add {name} = {{ code = \"…\" }} under [snippets]"),
            };
            Skip::missing_snippet(format!("{missing}; {example}")).lacking(name).into()
        })
    }

    /// Whether the server's `describe` lists this op.
    pub fn offers(&self, op: &str) -> bool {
        self.description.lists_op(op)
    }

    /// Whether the profile declares this capability.
    pub fn has_capability(&self, name: &str) -> bool {
        self.profile.has_capability(name)
    }

    /// These statements as the code of one request, joined by the profile's `separator`.
    pub fn join(&self, statements: &[&str]) -> String {
        self.profile.join(statements)
    }

    /// Whether the profile says that a request gives one value, however many statements it has.
    pub fn gives_one_value(&self) -> bool {
        self.profile.one_value
    }

    /// False on a server that hangs or dies on `close`. proof then closes no sessions.
    pub fn can_close_sessions(&self) -> bool {
        self.connections.options().closes_sessions
    }

    /// The timeout, if the user set one. A wait of the check's own should then last that long.
    pub fn explicit_timeout(&self) -> Option<Duration> {
        let options = self.connections.options();
        options.timeout_is_explicit.then_some(options.timeout)
    }

    /// How long to wait for an odd request before suspecting a hang, if the plain one `took` this long.
    pub fn short_wait(&self, took: Duration) -> Duration {
        self.connections.options().short_wait(took)
    }

    /// The server as a program, or a skip if proof didn't start it as one.
    pub fn program(&self) -> Outcome<&dyn Program> {
        let program = self.launched.as_ref().map(|launched| launched.program());
        let program = program.filter(|program| program.folder().is_some());
        Ok(program.ok_or_else(|| {
            Skip::new(SkipReason::NotLaunched, "proof didn't start the server as a program")
        })?)
    }

    /// Starts a copy of the server in a new folder, which `prepare` sets up. If it doesn't come up,
    /// that is a violation. It runs until the check starts another, or ends.
    pub async fn start_copy(&self, prepare: Prepare) -> Outcome<Arc<dyn Program>> {
        let why_not = "the server runs in a folder of yours, its `cwd`";
        self.start_by(&|launcher| launcher.start_another(prepare), why_not).await
    }

    /// Like [`start_copy`](Self::start_copy), with the profile's `ack-flag` and this port.
    #[doc(hidden)]
    pub async fn start_acking_copy(&self, port: u16) -> Outcome<Arc<dyn Program>> {
        let why_not = "the profile's [launch] has no `ack-flag`, or has a `cwd`";
        self.start_by(&|launcher| launcher.start_acking(port), why_not).await
    }

    async fn start_by(
        &self,
        how: &(dyn Fn(&dyn Launcher) -> Option<Starting<'_>> + Sync),
        why_not: &str,
    ) -> Outcome<Arc<dyn Program>> {
        self.program()?;
        let started = self.launched.as_ref().expect("it has a program").start_copy(how).await;
        started.ok_or_else(|| Skip::not_offered(why_not))?.map_err(|LaunchError(text)| {
            os_error(&text)
                .as_ref()
                .and_then(WireError::shortage)
                .map_or(Stop::Violation(text), Stop::from)
        })
    }

    /// Opens an ungraded connection to a [copy](Self::start_copy).
    pub async fn connect_to(&self, copy: &dyn Program) -> Outcome<Connection> {
        Ok(self.connections.connect_to(&copy.endpoint()).await?)
    }

    /// Adds a remark to the report. It never changes the verdict.
    pub fn note(&self, note: impl Into<String>) {
        self.observe(|seen| seen.notes.push(note.into()));
    }

    /// Records a fault that breaks no known client, and goes on. The verdict is at least `warn`.
    pub fn warn(&self, message: impl Into<String>) {
        self.observe(|seen| seen.faults.push((message.into(), None, None)));
    }

    /// Records a violation that breaks these clients and no others, and goes on. Use it where a check
    /// tests several things that different clients need. Naming no client doesn't compile.
    pub fn breaks<const N: usize>(&self, clients: [Client; N], message: impl Into<String>) {
        self.record(clients, None, message.into());
    }

    /// Like [`breaks`](Self::breaks), for a fault that harms only one of the check's `features`.
    pub fn breaks_only<const N: usize>(
        &self,
        feature: Feature,
        clients: [Client; N],
        message: impl Into<String>,
    ) {
        self.record(clients, Some(feature), message.into());
    }

    fn record<const N: usize>(
        &self,
        clients: [Client; N],
        feature: Option<Feature>,
        fault: String,
    ) {
        const { assert!(N > 0, "name a client, or use `warn`") };
        self.observe(|seen| {
            seen.faults.extend(clients.map(|it| (fault.clone(), Some(it), feature)))
        });
    }

    /// Says that a wait of the check's own ran out. What goes wrong after that may be the machine's
    /// slowness, so a rerun can excuse it.
    pub fn gave_up_waiting(&self) {
        self.observe(|seen| seen.gave_up_waiting = true);
    }

    pub(crate) fn has_seen_a_fault(&self) -> bool {
        self.observe(|it| !it.faults.is_empty())
    }

    fn observe<T>(&self, change: impl FnOnce(&mut Observations) -> T) -> T {
        change(&mut self.observations.lock().expect("never poisoned"))
    }

    /// Fails if `check` can't run with this profile and server.
    pub(crate) fn meets_needs(&self, check: &Check) -> Outcome {
        if let Some(op) = check.ops.iter().find(|op| !self.offers(op)) {
            return Err(Skip::missing_op(op).into());
        }
        if let Some(name) = check.capabilities.iter().find(|it| !self.profile.has_capability(it)) {
            let explanation = format!("the profile doesn't declare the `{name}` capability");
            return Err(Skip::new(SkipReason::MissingCapability, explanation).into());
        }
        check.snippets.iter().try_for_each(|name| self.require_snippet(name).map(|_| ()))
    }

    /// Runs a check's body, with its panics turned into outcomes.
    #[doc(hidden)]
    pub async fn run(&self, check: &Check) -> (Outcome, Observations) {
        let Body::Exchange(body) = check.body else { unreachable!("only these talk to a server") };
        let limit = self.connections.options().timeout * TIMEOUTS_PER_CHECK;
        let outcome = tokio::time::timeout(limit, panics::catch_async(check, body(self))).await;
        let outcome = outcome.map(Result::flatten).unwrap_or_else(|_| {
            self.gave_up_waiting();
            let limit = humantime::format_duration(limit);
            Err(Stop::Error(format!("the check was still running after {limit}")))
        });
        (outcome, self.observe(std::mem::take))
    }
}

/// The system's error that a message's first line ends with. The server's output follows that line.
fn os_error(message: &str) -> Option<io::Error> {
    let (_, code) = message.lines().next()?.rsplit_once("(os error ")?;
    Some(io::Error::from_raw_os_error(code.split(')').next()?.parse().ok()?))
}
