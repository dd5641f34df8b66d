//! Every crash of a run, so that one which no check owns is still reported.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use crate::check::{CheckResult, Flaky, TranscriptLine, Verdict, incident};

/// Stands in the place of a check's ID for what happened before any check ran.
pub(super) const PROBE: &str = "proof's first requests";

/// By the number of the copy. Clones share it.
#[derive(Clone, Default)]
pub(super) struct Crashes(Arc<Mutex<BTreeMap<usize, Crash>>>);

#[derive(Clone, Default)]
pub(super) struct Crash {
    /// `None` while the server has only stopped answering.
    diagnosis: Option<String>,
    /// The IDs of the checks that were running.
    pub witnesses: Vec<String>,
    /// The first of those checks' exchange.
    transcript: Vec<TranscriptLine>,
}

impl Crashes {
    /// A later diagnosis replaces an earlier, since more of the last output has been read by then.
    pub fn record(&self, copy: usize, diagnosis: String) {
        self.0.lock().expect("never poisoned").entry(copy).or_default().diagnosis = Some(diagnosis);
    }

    pub fn add_witness(&self, copy: usize, id: &str, transcript: &[TranscriptLine]) {
        let mut crashes = self.0.lock().expect("never poisoned");
        let crash = crashes.entry(copy).or_default();
        if crash.witnesses.is_empty() {
            crash.transcript = transcript.to_vec();
        }
        crash.witnesses.push(id.to_owned());
    }

    pub fn all(&self) -> BTreeMap<usize, Crash> {
        let mut crashes = self.0.lock().expect("never poisoned").clone();
        crashes.retain(|_, crash| crash.diagnosis.is_some());
        crashes
    }
}

/// The result for crashes that no check owns, among this many starts of the server.
pub(super) fn result(crashes: &[Crash], starts: usize) -> Option<CheckResult> {
    let mut result = CheckResult::passed(&incident::CRASH);
    result.transcript = crashes.first()?.transcript.clone();
    result.flaky = (crashes.len() < starts).then_some(Flaky { seen: crashes.len(), of: starts });
    for Crash { diagnosis, witnesses, .. } in crashes {
        let when = match witnesses.join(", ") {
            ids if ids.is_empty() => "between checks".to_owned(),
            ids => format!("during {ids}"),
        };
        result.conclude(Verdict::Fail, format!("{when}, {}", diagnosis.as_deref()?));
    }
    Some(result)
}
