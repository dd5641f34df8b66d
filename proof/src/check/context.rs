use std::sync::{Arc, Mutex};

use super::{Body, Check, Outcome, Reference, SetUp, Skip, SkipReason, Stop, panics};
use crate::launch::Launched;
use crate::profile::{Profile, Snippet};
use crate::wire::{Connection, Connections, Message, Session};

/// A check is given this many timeouts in all, in case it waits on something of its own forever.
const TIMEOUTS_PER_CHECK: u32 = 30;

/// A check's way to the server and the profile. It owns deadlines, the transcript and tidying up.
pub struct Context {
    peer: Connections,
    profile: Arc<Profile>,
    description: Arc<Message>,
    launched: Option<Launched>,
    observations: Mutex<Observations>,
}

/// What a check recorded on its way.
#[derive(Default)]
pub struct Observations {
    pub notes: Vec<String>,
    /// Each with the evidence that it is a fault.
    pub faults: Vec<(String, Vec<Reference>)>,
    pub gave_up_waiting: bool,
}

impl Context {
    /// `description` is the server's reply to `describe`.
    pub fn new(peer: Connections, profile: Arc<Profile>, description: Arc<Message>) -> Self {
        Self { peer, profile, description, launched: None, observations: Mutex::default() }
    }

    #[must_use]
    pub fn with_launched(self, launched: Option<Launched>) -> Self {
        Self { launched, ..self }
    }

    /// `None` for a server that was running already.
    pub fn launched(&self) -> Option<&Launched> {
        self.launched.as_ref()
    }

    /// Opens a connection.
    pub async fn connect(&self) -> Outcome<Connection> {
        Ok(self.peer.connect().await?)
    }

    /// Opens a connection and clones a session on it, as a set-up step.
    pub async fn session(&self) -> Outcome<Session> {
        self.connect().await?.session().await.set_up()
    }

    /// The profile's snippet of this name. Without one, the check ends here as skipped.
    pub fn snippet(&self, name: &str) -> &Snippet {
        let skip = || std::panic::resume_unwind(Box::new(Stop::Skip(Skip::missing_snippet(name))));
        self.optional_snippet(name).unwrap_or_else(skip)
    }

    pub fn optional_snippet(&self, name: &str) -> Option<&Snippet> {
        self.profile.snippets.get(name)
    }

    /// Whether the server's `describe` lists this op.
    pub fn offers(&self, op: &str) -> bool {
        match self.description.get("ops") {
            Some(crate::bencode::Value::List(ops)) => ops.contains(&op.into()),
            _ => self.description.dict("ops").is_some_and(|ops| ops.has(op)),
        }
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn peer(&self) -> &Connections {
        &self.peer
    }

    /// Adds a remark to the report. It never changes the verdict.
    pub fn note(&self, note: impl Into<String>) {
        self.observations.lock().expect("never poisoned").notes.push(note.into());
    }

    /// Says that a wait of the check's own ran out. What goes wrong after that may be the machine's
    /// slowness, so a rerun can excuse it.
    pub fn gave_up_waiting(&self) {
        self.observations.lock().expect("never poisoned").gave_up_waiting = true;
    }

    /// Records a violation and goes on. Only the clients cited here count as broken by it, which
    /// suits a check of several things that different clients need. One that cites neither a client
    /// nor a report is only a warning.
    pub fn fault(&self, refs: &[Reference], message: impl Into<String>) {
        self.observations
            .lock()
            .expect("never poisoned")
            .faults
            .push((message.into(), refs.to_vec()));
    }

    /// Why `check` can't run with this profile and server, if it can't.
    pub fn unmet_need(&self, check: &Check) -> Option<Skip> {
        let op = || check.ops.iter().find(|op| !self.offers(op)).map(|op| Skip::missing_op(op));
        let capability = || {
            let name = check.capabilities.iter().find(|name| !self.profile.has_capability(name))?;
            Some(Skip::new(
                SkipReason::MissingCapability,
                format!("the profile doesn't declare the `{name}` capability"),
            ))
        };
        let snippet = || {
            let missing = check.snippets.iter().find(|name| self.optional_snippet(name).is_none());
            missing.map(|name| Skip::missing_snippet(name))
        };
        op().or_else(capability).or_else(snippet)
    }

    /// Runs a check's body, with its panics turned into outcomes.
    pub async fn run(&self, check: &Check) -> (Outcome, Observations) {
        let limit = self.peer.options().timeout * TIMEOUTS_PER_CHECK;
        let outcome = match check.body {
            Body::Exchange(body) => {
                match tokio::time::timeout(limit, panics::catch_async(body(self))).await {
                    Ok(outcome) => outcome.flatten(),
                    Err(_) => {
                        self.gave_up_waiting();
                        let limit = humantime::format_duration(limit);
                        Err(Stop::Error(format!("the check was still running after {limit}")))
                    }
                }
            }
            Body::Rule(_) => Err(Stop::Error("a rule has nothing to send".to_owned())),
        };
        (outcome, std::mem::take(&mut self.observations.lock().expect("never poisoned")))
    }
}
