//! One start of the server under test: where it listens, and whether it is still well.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

use super::copies::{Copies, Copy};
use super::crashes::Crashes;
use crate::launch::{Instance, LaunchError, Starting};
use crate::wire::{Connection, Endpoint};

/// A process closes its sockets a moment before its exit can be seen.
const EXIT_POLL: Duration = Duration::from_millis(2);
const EXIT_POLLS: usize = 100;

pub(super) struct Life {
    pub endpoint: Endpoint,
    pub start_took: Duration,
    /// `None` for a server that proof didn't start.
    pub copy: Option<Arc<Copy>>,
    /// A connection for asking whether it is alive, since a new one costs some servers dearly.
    pub pulse: tokio::sync::Mutex<Option<Connection>>,
    /// Why it is no longer usable.
    down: OnceLock<String>,
    is_stopped: AtomicBool,
    crashes: Crashes,
}

impl Life {
    pub fn at(endpoint: Endpoint, crashes: &Crashes) -> Self {
        Self {
            endpoint,
            start_took: Duration::ZERO,
            copy: None,
            pulse: Default::default(),
            down: OnceLock::new(),
            is_stopped: AtomicBool::new(false),
            crashes: crashes.clone(),
        }
    }

    pub async fn of(
        starting: Starting<'_>,
        copies: &Copies,
        crashes: &Crashes,
    ) -> Result<Self, LaunchError> {
        let started = Instant::now();
        let copy = copies.start(starting).await?;
        let mut life = Self::at(copy.endpoint(), crashes);
        (life.start_took, life.copy) = (started.elapsed(), Some(Arc::new(copy)));
        Ok(life)
    }

    /// For an experiment, in which its end is no crash.
    pub fn of_copy(copy: Copy) -> Self {
        let mut life = Self::at(copy.endpoint(), &Crashes::default());
        life.copy = Some(Arc::new(copy));
        life
    }

    /// Which copy it is; 0 for a server that proof didn't start.
    pub fn number(&self) -> usize {
        self.copy.as_ref().map_or(0, |copy| copy.number)
    }

    pub fn has_the_address_of(&self, other: &Self) -> bool {
        let address = |life: &Self| {
            (life.endpoint.to_string(), life.copy.as_ref().and_then(|it| it.program()?.port()))
        };
        address(self) == address(other)
    }

    /// False if it was marked already.
    pub fn mark_down(&self, why: String) -> bool {
        self.down.set(why).is_ok()
    }

    pub fn why_down(&self) -> Option<String> {
        self.down.get().cloned().or_else(|| self.ending())
    }

    pub fn has_ended(&self) -> bool {
        self.ending().is_some()
    }

    /// Whether proof has stopped it.
    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::Relaxed)
    }

    fn ending(&self) -> Option<String> {
        let exit = self.copy.as_ref().filter(|_| !self.is_stopped())?.exit()?;
        Some(format!("the server ended ({exit})"))
    }

    /// How the server ended, or else `symptom`, and then its last output.
    pub async fn diagnosis(&self, symptom: String, may_be_ending: bool) -> String {
        for _ in 0..EXIT_POLLS {
            if !may_be_ending || self.copy.is_none() || self.has_ended() {
                break;
            }
            sleep(EXIT_POLL).await;
        }
        self.with_last_output(self.ending().unwrap_or(symptom))
    }

    fn with_last_output(&self, what: String) -> String {
        match self.copy.as_ref().map(|copy| copy.last_output()).filter(|it| !it.is_empty()) {
            Some(output) => format!("{what}\nits last output:\n{output}"),
            None => what,
        }
    }

    /// Records it if the server has ended by itself, which it may while no check is looking.
    pub fn record_ending(&self) {
        if let Some(ending) = self.ending() {
            self.crashes.record(self.number(), self.with_last_output(ending));
        }
    }

    pub async fn stop(&self) {
        self.record_ending();
        self.is_stopped.store(true, Ordering::Relaxed);
        self.mark_down("proof stopped the server".to_owned());
        if let Some(pulse) = self.pulse.lock().await.take() {
            pulse.close().await;
        }
        if let Some(copy) = self.copy.clone() {
            tokio::task::spawn_blocking(move || copy.stop()).await.expect("stopping doesn't panic");
        }
    }
}

impl Drop for Life {
    // Stopping a process blocks. A runtime that shuts down waits for this.
    fn drop(&mut self) {
        self.record_ending();
        if let (Some(copy), Ok(runtime)) = (self.copy.take(), Handle::try_current()) {
            runtime.spawn_blocking(move || copy.stop());
        }
    }
}
