//! One start of the server under test: where it listens, and whether it is still well.

use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::time::{Instant, sleep};

use crate::launch::{Instance, LaunchError, Starting};
use crate::wire::{Connection, Endpoint};

/// A process closes its sockets a moment before its exit can be seen.
const EXIT_POLL: Duration = Duration::from_millis(2);
const EXIT_POLLS: usize = 100;

pub(super) struct Life {
    pub endpoint: Endpoint,
    pub start_took: Duration,
    /// `None` for a server that proof didn't start, or has stopped.
    instance: Mutex<Option<Arc<dyn Instance>>>,
    /// A connection for asking whether it is alive, since a new one costs some servers dearly.
    pub pulse: tokio::sync::Mutex<Option<Connection>>,
    /// Why it is no longer usable.
    down: OnceLock<String>,
}

impl Life {
    pub fn at(endpoint: Endpoint) -> Self {
        Self {
            endpoint,
            start_took: Duration::ZERO,
            instance: Mutex::default(),
            pulse: Default::default(),
            down: OnceLock::new(),
        }
    }

    pub async fn of(starting: Starting<'_>) -> Result<Self, LaunchError> {
        let started = Instant::now();
        let instance = starting.await?;
        let mut life = Self::at(instance.endpoint());
        (life.start_took, life.instance) = (started.elapsed(), Mutex::new(Some(instance.into())));
        Ok(life)
    }

    pub fn instance(&self) -> Option<Arc<dyn Instance>> {
        self.instance.lock().expect("never poisoned").clone()
    }

    pub fn has_the_address_of(&self, other: &Self) -> bool {
        let address = |life: &Self| {
            (life.endpoint.to_string(), life.instance().and_then(|it| it.program()?.port()))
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

    fn ending(&self) -> Option<String> {
        self.instance()?.exit().map(|exit| format!("the server ended ({exit})"))
    }

    /// How the server ended, or else `symptom`, and then its last output.
    pub async fn diagnosis(&self, symptom: String, may_be_ending: bool) -> String {
        let Some(instance) = self.instance() else { return symptom };
        for _ in 0..EXIT_POLLS {
            if !may_be_ending || instance.exit().is_some() {
                break;
            }
            sleep(EXIT_POLL).await;
        }
        let (diagnosis, output) = (self.ending().unwrap_or(symptom), instance.last_output());
        if output.is_empty() {
            diagnosis
        } else {
            format!("{diagnosis}\nits last output:\n{output}")
        }
    }

    pub async fn stop(&self) {
        self.mark_down("proof stopped the server".to_owned());
        if let Some(pulse) = self.pulse.lock().await.take() {
            pulse.close().await;
        }
        let instance = self.instance.lock().expect("never poisoned").take();
        tokio::task::spawn_blocking(|| drop(instance)).await.expect("stopping doesn't panic");
    }
}

impl Drop for Life {
    // Stopping a process blocks. A runtime that shuts down waits for this.
    fn drop(&mut self) {
        let instance = self.instance.get_mut().expect("never poisoned").take();
        if let (Some(_), Ok(runtime)) = (&instance, Handle::try_current()) {
            runtime.spawn_blocking(|| drop(instance));
        }
    }
}
