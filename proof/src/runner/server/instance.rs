//! One running copy of the server: where it listens, and whether it is still usable.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::sleep;

use super::crashes::Crashes;
use super::starter::Permit;
use crate::launch::Program;
use crate::wire::Endpoint;

/// A process closes its sockets a moment before its exit can be seen.
const EXIT_POLL: Duration = Duration::from_millis(2);
const EXIT_POLLS: usize = 100;

pub struct Instance {
    /// 0 for a server that proof didn't start.
    pub number: usize,
    pub endpoint: Endpoint,
    pub start_took: Duration,
    /// `None` for a server that proof didn't start.
    pub program: Option<Arc<dyn Program>>,
    /// Its health was not checked after the latest attempt.
    pub is_unchecked: AtomicBool,
    /// Taken when proof stops it.
    permit: Mutex<Option<Permit>>,
    /// Why it is no longer usable.
    down: OnceLock<String>,
    crashes: Option<Arc<Crashes>>,
}

impl Instance {
    pub fn running(endpoint: Endpoint) -> Self {
        let (number, start_took, program, is_unchecked, permit, down, crashes) = Default::default();
        Self { number, endpoint, start_took, program, is_unchecked, permit, down, crashes }
    }

    pub fn started(
        number: usize,
        program: Arc<dyn Program>,
        permit: Permit,
        start_took: Duration,
        crashes: Option<Arc<Crashes>>,
    ) -> Self {
        let (endpoint, permit, down) = (program.endpoint(), Some(permit).into(), OnceLock::new());
        let (program, is_unchecked) = (Some(program), AtomicBool::new(false));
        Self { number, endpoint, start_took, program, is_unchecked, permit, down, crashes }
    }

    pub fn has_the_address_of(&self, other: &Self) -> bool {
        let address =
            |it: &Self| (it.endpoint.to_string(), it.program.as_ref().and_then(|it| it.port()));
        address(self) == address(other)
    }

    /// Only the first reason is kept.
    pub fn mark_down(&self, why: String) {
        let _ = self.down.set(why);
    }

    pub fn why_down(&self) -> Option<String> {
        self.down.get().cloned().or_else(|| self.ending())
    }

    pub fn has_ended(&self) -> bool {
        self.ending().is_some()
    }

    /// Whether proof has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.program.is_some() && self.permit.lock().expect("never poisoned").is_none()
    }

    fn ending(&self) -> Option<String> {
        let exit = self.program.as_ref().filter(|_| !self.is_stopped())?.exit()?;
        Some(format!("the server ended ({exit})"))
    }

    /// How the server ended, or else `symptom`, and then its last output.
    pub async fn diagnosis(&self, symptom: String, may_be_ending: bool) -> String {
        for _ in 0..EXIT_POLLS {
            if !may_be_ending || self.program.is_none() || self.has_ended() {
                break;
            }
            sleep(EXIT_POLL).await;
        }
        self.with_last_output(self.ending().unwrap_or(symptom))
    }

    pub fn last_output(&self) -> String {
        self.program.as_ref().map(|program| program.last_output()).unwrap_or_default()
    }

    fn with_last_output(&self, what: String) -> String {
        match Some(self.last_output()).filter(|it| !it.is_empty()) {
            Some(output) => format!("{what}\nits last output:\n{output}"),
            None => what,
        }
    }

    /// Records a crash if the server has ended by itself, which it may while no check is looking.
    pub fn record_ending(&self) {
        if let Some((crashes, ending)) = self.crashes.as_ref().zip(self.ending()) {
            crashes.record(self.number, self.with_last_output(ending));
        }
    }

    pub async fn stop(&self) {
        if let Some(stopping) = self.begin_to_stop() {
            stopping.await.expect("stopping doesn't panic");
        }
    }

    /// Stopping a process blocks, so it gets a thread. A runtime that shuts down waits for that.
    fn begin_to_stop(&self) -> Option<JoinHandle<()>> {
        self.record_ending();
        self.mark_down("proof stopped the server".to_owned());
        let permit = self.permit.lock().expect("never poisoned").take()?;
        let program = self.program.clone()?;
        Some(Handle::try_current().ok()?.spawn_blocking(move || {
            program.stop();
            drop(permit);
        }))
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        self.begin_to_stop();
    }
}
