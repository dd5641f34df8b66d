//! Rules reading traffic as it happens. A rule is a loop over events, so each has a thread.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::{SyncSender, TrySendError, sync_channel};
use std::thread::JoinHandle;

use super::recent::weight;
use crate::check::{Check, Findings};
use crate::launch::blocking;
use crate::wire::Event;

/// Events are handed over this many bytes at a time, so that a round trip wakes no thread.
const BATCH: usize = 512 << 10;
/// One batch is queued for the rules while they read another.
const BATCHES_OUT: usize = 2;

type Batch = Arc<[Arc<Event>]>;

#[derive(Default)]
pub(super) struct RuleThreads {
    batch: Vec<Arc<Event>>,
    batch_weight: usize,
    /// Kept until the rules have read them, so that events are freed on the allocating thread.
    handed_over: VecDeque<Batch>,
    threads: Vec<(SyncSender<Batch>, JoinHandle<Findings>)>,
}

impl RuleThreads {
    pub fn start(rules: &[&'static Check], source: Option<&str>) -> Self {
        let start = |rule: &&'static Check| {
            let (rule, source) = (*rule, source.map(str::to_owned));
            let (sender, batches) = sync_channel::<Batch>(1);
            let events = batches
                .into_iter()
                .flat_map(|batch| (0..batch.len()).map(move |index| Arc::clone(&batch[index])));
            (
                sender,
                std::thread::spawn(move || Findings::of_stream(rule, source.as_deref(), events)),
            )
        };
        Self { threads: rules.iter().map(start).collect(), ..Self::default() }
    }

    /// Blocks while a rule is behind, which slows the traffic down instead of piling it up.
    pub fn push(&mut self, event: Arc<Event>) {
        self.batch_weight += weight(&event);
        self.batch.push(event);
        if self.batch_weight > BATCH {
            self.hand_over();
        }
    }

    fn hand_over(&mut self) {
        let batch: Batch = self.batch.drain(..).collect();
        self.batch_weight = 0;
        for (sender, _) in &self.threads {
            // Any other error means that the rule has stopped reading early, which it may.
            if let Err(TrySendError::Full(batch)) = sender.try_send(Arc::clone(&batch)) {
                let _ = blocking(|| sender.send(batch));
            }
        }
        self.handed_over.push_back(batch);
        self.handed_over.drain(..self.handed_over.len().saturating_sub(BATCHES_OUT));
    }

    /// What each rule found.
    pub fn finish(mut self) -> Vec<Findings> {
        self.hand_over();
        let threads: Vec<_> = self.threads.into_iter().map(|(_, thread)| thread).collect();
        blocking(|| threads.into_iter().map(|it| it.join().expect("panics are caught")).collect())
    }
}
