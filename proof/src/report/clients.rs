//! The clients table: what the results mean for each client, going by the evidence that checks cite.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::{Check, CheckResult, Client, SkipReason, Verdict, incident};
use crate::script::client::{Essential, stopped_by};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientVerdict {
    Works,
    /// It connects and evaluates, but something that it depends on failed.
    Degraded,
    /// It can't connect, or can't evaluate.
    Broken,
    /// Too little of what it depends on was run.
    Untested,
}

impl fmt::Display for ClientVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Works => "works",
            Self::Degraded => "degraded",
            Self::Broken => "broken",
            Self::Untested => "untested",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClientReport {
    pub id: String,
    pub name: String,
    pub verdict: ClientVerdict,
    /// The IDs of the checks that it depends on and that went wrong.
    #[serde(default)]
    pub broken: Vec<String>,
    /// What its user would notice, each in a few words.
    #[serde(default)]
    pub notices: Vec<String>,
    /// The IDs of all the checks that it depends on and that were run.
    #[serde(default)]
    pub checks: Vec<String>,
}

/// A check that cites the client, and its result if it was run.
type Cited<'a> = (&'a Check, Option<&'a CheckResult>);

impl ClientReport {
    /// A row for each client that has checks of its own, in order of name.
    pub(super) fn all(checks: &[&Check], results: &[CheckResult]) -> Vec<Self> {
        let mut clients: Vec<_> = checks.iter().filter_map(|check| check.client()).collect();
        clients.sort_by_key(|client| client.id);
        clients.dedup_by_key(|client| client.id);
        clients.sort_by_key(|client| client.name.to_lowercase());
        let paired = checks.iter().map(|check| {
            let id = check.id();
            let result = results.iter().find(|result| result.id == id);
            (*check, result.filter(|result| result.skip_reason != Some(SkipReason::LeftOut)))
        });
        let paired: Vec<_> = paired.collect();
        let incidents = results.iter().filter_map(|it| Some((incident::named(&it.id)?, it)));
        let incidents: Vec<_> = incidents.collect();
        clients.into_iter().map(|client| Self::of(client, &paired, &incidents)).collect()
    }

    /// An incident can strike any client.
    fn of(client: &Client, all: &[Cited], incidents: &[(&Check, &CheckResult)]) -> Self {
        let cites = |(check, _): &Cited| check.dependants().iter().any(|it| it.id == client.id);
        let cited: Vec<_> = all.iter().copied().filter(cites).collect();
        let own: Vec<_> =
            cited.iter().copied().filter(|(check, _)| check.area() == client.id).collect();
        let failed = ran(&cited).filter(|(_, it)| it.breaks.iter().any(|id| id == client.id));
        let failed: Vec<_> = incidents.iter().copied().chain(failed).collect();

        let [connects, evaluates] =
            [Essential::Connect, Essential::Eval].map(|kind| gets_through(&own, kind));
        let is_complete =
            cited.iter().all(|(_, result)| result.is_some_and(|it| it.verdict != Verdict::Error));
        let verdict = match (connects, evaluates) {
            (Some(false), _) | (_, Some(false)) => ClientVerdict::Broken,
            (Some(true), Some(true)) if !failed.is_empty() => ClientVerdict::Degraded,
            (Some(true), Some(true)) if is_complete => ClientVerdict::Works,
            _ => ClientVerdict::Untested,
        };

        let stopped = ran(&own).filter_map(|(check, it)| Some((check, stopped_by(check, it)?)));
        let stopped = stopped.filter(|(_, causes)| !causes.is_empty());
        let stopped: Vec<_> = stopped.filter(|_| verdict == ClientVerdict::Broken).collect();
        let causes = stopped.iter().flat_map(|(_, causes)| causes);
        let broken = distinct(causes.chain(failed.iter().map(|(_, result)| &result.id)).cloned());
        let notices = match stopped.first() {
            // Nothing else matters to a user who gets no further.
            Some((check, _)) => vec![format!("{} (see {})", symptom(check), broken[0])],
            None => {
                let lacking = ran(&own)
                    .filter(|(_, result)| result.skip_reason == Some(SkipReason::NotOffered));
                let mut notices = distinct(
                    failed.iter().copied().chain(lacking).map(|(check, _)| symptom(check)),
                );
                let is_thin = own.len() == cited.len() && verdict == ClientVerdict::Works;
                notices.extend(is_thin.then(|| "only its own requests were checked".to_owned()));
                notices
            }
        };
        let checks = ran(&cited).map(|(_, result)| result.id.clone()).collect();
        Self {
            id: client.id.to_owned(),
            name: client.name.to_owned(),
            verdict,
            broken,
            notices,
            checks,
        }
    }
}

fn ran<'a>(checks: &'a [Cited<'a>]) -> impl Iterator<Item = (&'a Check, &'a CheckResult)> {
    checks.iter().filter_map(|(check, result)| Some((*check, (*result)?)))
}

/// Whether the client got through any of its checks of one kind. A profile that has none of the
/// kind, as a recording hasn't, is judged by whether it got through any at all.
fn gets_through(own: &[Cited], kind: Essential) -> Option<bool> {
    let mut checks = own.to_vec();
    if own.iter().any(|(check, _)| Essential::of(check) == Some(kind)) {
        checks.retain(|(check, _)| Essential::of(check) == Some(kind));
    }
    let outcome = |(check, result): (&Check, &CheckResult)| match stopped_by(check, result) {
        Some(causes) => Some(causes.is_empty()),
        None if matches!(result.verdict, Verdict::Skip | Verdict::Error) => None,
        None => Some(result.verdict != Verdict::Fail || result.flaky.is_some()),
    };
    let got_through = ran(&checks).filter_map(outcome).max()?;
    // One that was left out of the run might have worked.
    (got_through || ran(&checks).count() == checks.len()).then_some(got_through)
}

fn symptom(check: &Check) -> String {
    if check.symptom.is_empty() {
        format!("{} fails", check.id())
    } else {
        check.symptom.to_owned()
    }
}

fn distinct(items: impl Iterator<Item = String>) -> Vec<String> {
    items.collect::<indexmap::IndexSet<_>>().into_iter().collect()
}
