//! Every crash of a run, so that one which no check owns is still reported.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Server;
use crate::check::{CheckResult, Flaky, TranscriptLine, Verdict, incident};
use crate::runner::{Events, RunEvent, Tested};

/// Stands in the place of a check's ID for what happened before any check ran.
pub const PROBE: &str = "proof's first requests";

pub struct Crashes {
    /// By the number of the copy.
    crashes: Mutex<BTreeMap<usize, Crash>>,
    events: Arc<Events>,
}

#[derive(Clone, Default)]
pub struct Crash {
    /// `None` while the server has only stopped answering.
    diagnosis: Option<String>,
    /// The IDs of the checks that were running.
    pub running_checks: Vec<String>,
    /// The first of those checks' exchange.
    transcript: Vec<TranscriptLine>,
}

impl Crashes {
    pub fn new(events: Arc<Events>) -> Self {
        Self { crashes: Mutex::default(), events }
    }

    /// A later diagnosis replaces an earlier, since more of the last output has been read by then.
    pub fn record(&self, copy: usize, diagnosis: String) {
        let mut crashes = self.crashes.lock().expect("never poisoned");
        if crashes.entry(copy).or_default().diagnosis.replace(diagnosis).is_none() {
            self.events.emit(RunEvent::ServerCrashed { copy });
        }
    }

    pub fn add_running_check(&self, copy: usize, id: &str, transcript: &[TranscriptLine]) {
        let mut crashes = self.crashes.lock().expect("never poisoned");
        let crash = crashes.entry(copy).or_default();
        if crash.running_checks.is_empty() {
            crash.transcript = transcript.to_vec();
        }
        crash.running_checks.push(id.to_owned());
    }

    pub fn has_any(&self) -> bool {
        self.crashes.lock().expect("never poisoned").values().any(|it| it.diagnosis.is_some())
    }

    fn all(&self) -> BTreeMap<usize, Crash> {
        let mut crashes = self.crashes.lock().expect("never poisoned").clone();
        crashes.retain(|_, crash| crash.diagnosis.is_some());
        crashes
    }
}

/// The result for crashes that no check owns, among this many starts of the server.
pub fn result(crashes: &[Crash], starts: usize) -> Option<CheckResult> {
    let mut result = CheckResult::passed(&incident::CRASH);
    result.ending = Some(crate::profile::State::Crash);
    result.transcript = crashes.first()?.transcript.clone();
    result.flaky = (crashes.len() < starts).then_some(Flaky { seen: crashes.len(), of: starts });
    for Crash { diagnosis, running_checks, .. } in crashes {
        let when = match running_checks.join(", ") {
            ids if ids.is_empty() => "between checks".to_owned(),
            ids => format!("during {ids}"),
        };
        result.conclude(Verdict::Fail, format!("{when}, {}", diagnosis.as_deref()?));
    }
    Some(result)
}

impl Server {
    /// The result for the crashes that none of `tested` is known to cause.
    pub(super) async fn unowned_crashes(&self, tested: &[&Tested]) -> Option<CheckResult> {
        let owners: Vec<_> =
            tested.iter().filter(|it| it.killed_server).map(|it| &it.result.id).collect();
        let instances = self.pool.state().instances();
        instances.iter().for_each(|instance| instance.record_ending());
        let all = self.crashes.all();
        // What ends the server in each probe is met again by the check of that request.
        let in_probes = all.values().filter(|crash| crash.running_checks == [PROBE]).count();
        let is_owner = |id: &String| {
            owners.contains(&id) || id == PROBE && in_probes > 1 && !owners.is_empty()
        };
        let mut unowned = Vec::new();
        for (copy, crash) in all {
            if !crash.running_checks.iter().any(is_owner) && !self.was_ended_by_a_copy(copy).await {
                unowned.push(crash);
            }
        }
        result(&unowned, self.identity().starts)
    }
}
