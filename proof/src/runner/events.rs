//! What happens during a run. Progress, libtest's output and the reports are made from these.

use std::time::Duration;

use tokio::sync::{Mutex, mpsc};
use tracing::info;

use crate::check::CheckResult;

#[derive(Debug)]
pub enum RunEvent {
    /// An attempt at a check begins.
    Started { id: String },
    /// A check is run again, alone. `attempt` counts from 1.
    Rerun { id: String, attempt: usize },
    /// A check has waited some seconds for the reply to `request`.
    Waiting { id: String, request: String },
    /// A reported check, a rule or an incident has its result.
    Finished(Box<CheckResult>),
    /// A copy of the server listens. Copies count from 1.
    ServerStarted { copy: usize, took: Duration },
    /// A copy ended, or turned clients away. A server that proof didn't start is copy 0.
    ServerCrashed { copy: usize },
}

/// A queue of events, which keeps them until somebody listens.
pub struct Events {
    sender: mpsc::UnboundedSender<RunEvent>,
    receiver: Mutex<mpsc::UnboundedReceiver<RunEvent>>,
}

impl Default for Events {
    fn default() -> Self {
        let (sender, receiver) = mpsc::unbounded_channel();
        Self { sender, receiver: Mutex::new(receiver) }
    }
}

impl Events {
    pub fn emit(&self, event: RunEvent) {
        match &event {
            // The details may be long, and the report has them.
            RunEvent::Finished(result) => {
                info!(id = result.id, verdict = %result.verdict, "Finished")
            }
            other => info!("{other:?}"),
        }
        self.sender.send(event).expect("this holds the receiver");
    }

    /// Hands `listener` every event until `work` has ended.
    pub async fn listen_during(&self, work: impl Future, mut listener: impl FnMut(RunEvent)) {
        let (mut receiver, mut work) = (self.receiver.lock().await, std::pin::pin!(work));
        loop {
            tokio::select! {
                biased;
                Some(event) = receiver.recv() => listener(event),
                _ = &mut work => break,
            }
        }
        while let Ok(event) = receiver.try_recv() {
            listener(event);
        }
    }
}
