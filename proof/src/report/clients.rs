//! The clients table: what the results mean for each client, going by the evidence that checks cite.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::distinct;
use super::features::{Cited, FeatureReport, FeatureState};
use crate::check::{Check, CheckResult, Client, Feature, SkipReason, Verdict, incident};
use crate::script::client::{Essential, stopped_by};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientVerdict {
    /// Its basic features were tested, and it has no everyday fault.
    Works,
    /// It connects and evaluates, but has an everyday fault.
    Degraded,
    /// It can't connect, or can't evaluate.
    Broken,
    /// Some basic feature was not tested.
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
    /// For a broken client: those of them that keep it from connecting or evaluating.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stopped_by: Vec<String>,
    /// What its user would notice, each in a few words.
    #[serde(default)]
    pub notices: Vec<String>,
    /// The IDs of all the checks that it depends on and that were run.
    #[serde(default)]
    pub checks: Vec<String>,
    #[serde(default)]
    pub features: Vec<FeatureReport>,
    /// How many of its features work.
    #[serde(default)]
    pub score: Option<usize>,
}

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
        let mut features = Feature::ALL.map(|feature| FeatureReport::of(feature, client, &cited));
        let [connect, evaluate, ..] = &mut features;
        if !incidents.is_empty() {
            evaluate.state = FeatureState::Failing;
            evaluate.checks.extend(incidents.iter().map(|(_, result)| result.id.clone()));
        }

        // Nothing else matters to a user who gets no further than a basic step.
        let mut stop = None;
        for (kind, report) in [(Essential::Connect, connect), (Essential::Eval, evaluate)] {
            match gets_through(&own, kind) {
                Some(false) if stop.is_none() => {
                    let checks = ran(&own)
                        .filter(|(check, _)| Essential::of(check).is_none_or(|it| it == kind));
                    let stopped = checks.filter_map(|(check, result)| {
                        let failed = result.has_fault().then(|| vec![result.id.clone()]);
                        Some((check, stopped_by(check, result).or(failed)?))
                            .filter(|(_, it)| !it.is_empty())
                    });
                    stop = stopped.map(|(check, causes)| (report.feature, check, causes)).next();
                }
                None if report.state.works() => report.state = FeatureState::Untested,
                _ => {}
            }
        }
        if let Some((stopped_at, _, causes)) = &stop {
            for report in features.iter_mut().filter(|it| it.feature >= *stopped_at) {
                let is_first = report.feature == *stopped_at;
                let state = if is_first { FeatureState::Failing } else { FeatureState::Untested };
                if is_first || report.state.works() {
                    *report = FeatureReport::new(report.feature, state, causes.clone());
                }
            }
        }

        let verdict = match &features {
            _ if stop.is_some() => ClientVerdict::Broken,
            all if all.iter().any(|it| it.state == FeatureState::Failing) => {
                ClientVerdict::Degraded
            }
            all if all.iter().all(|it| it.state.works() || !it.feature.is_basic()) => {
                ClientVerdict::Works
            }
            _ => ClientVerdict::Untested,
        };
        let failed = ran(&cited).filter(|(_, it)| it.breaks.iter().any(|id| id == client.id));
        let failed: Vec<_> = incidents.iter().copied().chain(failed).collect();
        let causes = stop.iter().flat_map(|(_, _, causes)| causes);
        let broken = distinct(causes.chain(failed.iter().map(|(_, result)| &result.id)).cloned());
        let notices = match &stop {
            Some((_, check, causes)) if check.remedy.is_empty() || causes[0] != check.id() => {
                vec![format!("{} (see {})", symptom(check), causes[0])]
            }
            Some((_, check, causes)) => {
                vec![format!("{} (see {}): {}", symptom(check), causes[0], check.remedy)]
            }
            None => {
                let everyday = failed.iter().copied().filter(|(_, result)| !result.rare);
                let lacking =
                    ran(&own).filter(|(_, it)| it.skip_reason == Some(SkipReason::NotOffered));
                distinct(everyday.chain(lacking).map(|(check, _)| symptom(check)))
            }
        };
        Self {
            id: client.id.to_owned(),
            name: client.name.to_owned(),
            verdict,
            broken,
            stopped_by: stop.map(|(_, _, causes)| causes).unwrap_or_default(),
            notices,
            checks: ran(&cited).map(|(_, result)| result.id.clone()).collect(),
            score: Some(features.iter().filter(|it| it.state.works()).count()),
            features: features.into(),
        }
    }

    /// "7 of 10". Empty in a report from before there were features.
    pub fn score_text(&self) -> String {
        self.score.map(|score| format!("{score} of {}", self.features.len())).unwrap_or_default()
    }

    /// What keeps it from a full score, in a phrase for each kind.
    pub fn shortfalls(&self) -> Vec<String> {
        use FeatureState::{Failing, NotOffered, RareFaults, Untested};
        if self.verdict == ClientVerdict::Broken {
            return self.notices.clone();
        }
        let phrase = |state| {
            let names = self
                .features
                .iter()
                .filter(|it| {
                    // Nothing can be done about a feature that no check tests for this client.
                    let is_untestable =
                        it.missing.is_none() && it.checks.is_empty() && !it.feature.is_basic();
                    it.state == state && !(state == Untested && is_untestable)
                })
                .map(|it| match &it.missing {
                    Some(op) if state == NotOffered => format!("{} (op `{op}`)", it.feature),
                    Some(snippet) => format!("{} (snippet `{snippet}`)", it.feature),
                    None => it.feature.to_string(),
                });
            let names = Some(names.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty())?;
            Some(format!("{state}: {names}"))
        };
        [Failing, NotOffered, Untested, RareFaults].into_iter().filter_map(phrase).collect()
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
