//! How one feature of one client fares, going by the checks that cite that client.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::check::{Check, CheckResult, Client, Feature, Severity, SkipReason, Verdict};

/// A check that cites a client, and its result if it was run.
pub(super) type Cited<'a> = (&'a Check, Option<&'a CheckResult>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FeatureState {
    Failing,
    NotOffered,
    Untested,
    RareFaults,
    Working,
}

impl FeatureState {
    pub fn works(self) -> bool {
        matches!(self, Self::Working | Self::RareFaults)
    }
}

impl fmt::Display for FeatureState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Failing => "failing",
            Self::NotOffered => "not offered",
            Self::Untested => "untested",
            Self::RareFaults => "rare faults",
            Self::Working => "working",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FeatureReport {
    pub feature: Feature,
    pub state: FeatureState,
    /// The IDs of the checks whose faults harm it, or keep it from being tested.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<String>,
    /// The op that would offer it, or the snippet that would test it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
}

impl FeatureReport {
    pub(super) fn new(feature: Feature, state: FeatureState, checks: Vec<String>) -> Self {
        Self { feature, state, checks, missing: None }
    }

    pub(super) fn of(feature: Feature, client: &Client, cited: &[Cited]) -> Self {
        let mut cited: Vec<_> =
            cited.iter().filter(|(it, _)| it.features.contains(&feature)).collect();
        cited.sort_by_key(|(check, _)| check.depth());
        let ran = || cited.iter().filter_map(|(check, result)| Some((*check, (*result)?)));
        let faults = ran().map(|(_, result)| result).filter(|result| {
            result.breaks.iter().any(|id| id == client.id) && !result.spares.contains(&feature)
        });
        let faults: Vec<_> = faults.collect();
        let ids = faults.iter().map(|result| result.id.clone()).collect();
        if faults.iter().any(|result| !result.rare) {
            return Self::new(feature, FeatureState::Failing, ids);
        }

        // Only an everyday check shows that a feature works. A rule may pass on any traffic.
        let is_own = |check: &Check| check.area() == client.id;
        let counts = |check: &Check| {
            !check.rare && !check.is_rule() && (check.severity == Severity::Fail || is_own(check))
        };
        let counting = || ran().filter(|(check, _)| counts(check));
        let skipped = |reason| counting().filter(move |(_, it)| it.skip_reason == Some(reason));
        let tested = || counting().filter(|(_, result)| result.verdict != Verdict::Skip);
        // A check harms all of its features, but shows only that the first works.
        let is_shown = tested().any(|(check, _)| check.features[0] == feature);
        // The client's own check knows every op that the client can make do with.
        let lacking = skipped(SkipReason::NotOffered).find(|(check, _)| is_own(check));
        let lacking = lacking
            .or(skipped(SkipReason::NotOffered).next().filter(|_| tested().next().is_none()));
        if let Some((_, result)) = lacking {
            let missing = result.missing.clone();
            return Self { missing, ..Self::new(feature, FeatureState::NotOffered, ids) };
        }
        let blockers = counting().flat_map(|(_, result)| result.blocked_by.iter().cloned());
        let blockers = super::distinct(blockers.filter(|id| {
            // A fault that leaves this feature of this client alone hides nothing of it.
            ran().all(|(_, result)| result.id != *id)
        }));
        let is_partial = cited.iter().any(|(check, result)| {
            counts(check) && result.is_none_or(|result| result.verdict == Verdict::Error)
        });
        let is_basic_skipped = counting()
            .next()
            .is_some_and(|(_, it)| it.skip_reason == Some(SkipReason::MissingSnippet));
        if !is_shown || is_partial || is_basic_skipped || !blockers.is_empty() {
            let missing =
                skipped(SkipReason::MissingSnippet).find_map(|(_, it)| it.missing.clone());
            return Self { missing, ..Self::new(feature, FeatureState::Untested, blockers) };
        }
        let state =
            if faults.is_empty() { FeatureState::Working } else { FeatureState::RareFaults };
        Self::new(feature, state, ids)
    }
}
