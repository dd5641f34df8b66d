//! The result of a search.

use std::collections::BTreeSet;

use super::Finding;
use super::sweep::LENGTH;
use crate::check::{CheckResult, Verdict};
use crate::runner::server::Identity;

#[derive(Default)]
pub struct Exploration {
    pub seed: u64,
    pub conversations: usize,
    pub requests: usize,
    /// How many sequences of quick ops were played, and how many there are.
    pub sequences: (usize, usize),
    /// The features of all conversations together.
    pub features: BTreeSet<&'static str>,
    /// The IDs of the failing checks and rules whose subjects the search avoided.
    pub avoided: BTreeSet<String>,
    pub findings: Vec<Finding>,
    /// What seemed to hang, but didn't when it was played again.
    pub unconfirmed: Vec<Finding>,
    /// Crashes and wrong values outside any conversation.
    pub incidents: Vec<CheckResult>,
    /// A message for each thing that could not be stopped or put back.
    pub leftovers: Vec<String>,
    /// Why the search ended early, if the server was lost.
    pub cut_short: Option<String>,
    pub server: Identity,
}

impl Exploration {
    /// The result that stands for the search itself.
    pub fn summary(&self) -> CheckResult {
        let Self { seed, conversations, requests, .. } = self;
        let mut result = CheckResult {
            id: "explore.search".to_owned(),
            title: "The search runs to its end".to_owned(),
            details: vec![format!(
                "seed {seed}: {conversations} conversations, {requests} requests"
            )],
            ..CheckResult::default()
        };
        let (played, all) = self.sequences;
        result
            .details
            .push(format!("{played} of the {all} sequences of {LENGTH} quick ops were played"));
        if !self.avoided.is_empty() {
            let avoided = Vec::from_iter(self.avoided.iter().cloned()).join(", ");
            result
                .details
                .push(format!("not explored, since these checks already fail: {avoided}"));
        }
        if !self.unconfirmed.is_empty() {
            let count = self.unconfirmed.len();
            result.details.push(format!("hangs that did not repeat: {count} (-v lists them)"));
        }
        let features = Vec::from_iter(self.features.iter().copied()).join(", ");
        result.notes.push(format!("generated: {features}"));
        let unconfirmed = self.unconfirmed.iter();
        result.notes.extend(unconfirmed.map(|it| format!("unconfirmed: {}", it.failure.detail)));
        if let Some(why) = &self.cut_short {
            result.conclude(
                Verdict::Error,
                format!("the search stopped, since the server was lost: {why}"),
            );
        }
        result
    }
}
