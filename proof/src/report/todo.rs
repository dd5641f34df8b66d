//! What to fix, grouped by cause and ordered by what it costs.

use std::cmp::Reverse;

use indexmap::IndexMap;

use super::features::FeatureState;
use super::{ClientReport, ClientVerdict, Report};
use crate::check::{CheckResult, Verdict};
use crate::profile::State;
use crate::snippets::SNIPPET_MISTAKE;

const FIXES: usize = 3;

/// The results that have one cause.
pub struct Item<'a> {
    pub cause: &'a str,
    /// The one that costs most comes first.
    pub results: Vec<&'a CheckResult>,
    /// The clients that it keeps from connecting or evaluating.
    pub stops: Vec<&'a str>,
    /// The other clients that it hurts.
    pub hurts: Vec<&'a str>,
    /// How many checks it keeps from running.
    pub blocks: usize,
}

impl<'a> Item<'a> {
    fn new(report: &'a Report, cause: &'a str, mut results: Vec<&'a CheckResult>) -> Self {
        results.sort_by_key(|it| {
            Reverse((it.state().max(State::Fail), it.verdict, !it.rare, it.breaks.len()))
        });
        let is_among = |ids: &[String]| results.iter().any(|result| ids.contains(&result.id));
        let is_stopped = |client: &&ClientReport| is_among(&client.stopped_by);
        let (stops, hurts): (Vec<_>, Vec<_>) =
            report.clients.iter().filter(|client| is_among(&client.broken)).partition(is_stopped);
        let names =
            |clients: Vec<&'a ClientReport>| clients.iter().map(|it| it.name.as_str()).collect();
        let blocks = report.results.iter().filter(|result| is_among(&result.blocked_by)).count();
        Self { cause, stops: names(stops), hurts: names(hurts), blocks, results }
    }

    fn crashes(&self) -> bool {
        self.results[0].ending == Some(State::Crash)
    }

    fn is_everyday(&self) -> bool {
        self.results.iter().any(|it| !it.rare && it.verdict == Verdict::Fail)
    }

    fn cost(&self) -> impl Ord + use<> {
        let everyday = self.is_everyday().then_some(self.hurts.len());
        let size = (self.hurts.len(), self.results.len());
        (
            self.crashes(),
            self.results[0].verdict.min(Verdict::Fail),
            self.stops.len(),
            everyday,
            self.blocks,
            size,
        )
    }

    /// What it costs, in phrases.
    pub fn harm(&self) -> Vec<String> {
        let how_often = if self.is_everyday() { "" } else { ", rarely," };
        let checks = if self.blocks == 1 { "check" } else { "checks" };
        let phrases = [
            (self.crashes(), "crashes the server".to_owned()),
            (!self.stops.is_empty(), format!("breaks {}", self.stops.join(", "))),
            (!self.hurts.is_empty(), format!("hurts{how_often} {}", self.hurts.join(", "))),
            (self.blocks > 0, format!("blocks {} {checks}", self.blocks)),
        ];
        phrases.into_iter().filter_map(|(holds, phrase)| holds.then_some(phrase)).collect()
    }
}

impl Report {
    fn items(&self, is_wanted: impl Fn(&CheckResult) -> bool) -> Vec<Item<'_>> {
        let mut groups = IndexMap::<&str, Vec<_>>::new();
        for result in self.results.iter().filter(|result| is_wanted(result)) {
            let names = [&result.cause, &result.symptom, &result.id];
            let cause = match result.verdict {
                Verdict::Error if result.cause == SNIPPET_MISTAKE => SNIPPET_MISTAKE,
                Verdict::Error => "proof could not run a check",
                _ => names.into_iter().find(|name| !name.is_empty()).map_or("", String::as_str),
            };
            groups.entry(cause).or_default().push(result);
        }
        let items = groups.into_iter().map(|(cause, results)| Item::new(self, cause, results));
        let mut items: Vec<_> = items.collect();
        items.sort_by_cached_key(|item| Reverse(item.cost()));
        items
    }

    /// The failures and errors that make the run fail.
    pub fn todo(&self) -> Vec<Item<'_>> {
        self.items(|it| {
            it.verdict == Verdict::Error || it.verdict == Verdict::Fail && it.is_unexpected()
        })
    }

    pub fn warnings(&self) -> Vec<Item<'_>> {
        self.items(|result| result.verdict == Verdict::Warn)
    }

    /// The few changes that would help most, expected failures included.
    pub fn fixes(&self) -> Vec<String> {
        let items = self.items(|result| result.has_fault());
        let fix = |item: &Item| {
            let (id, harm) = (&item.results[0].id, item.harm().join("; "));
            let see = if item.cause == id {
                format!(" ({})", item.results[0].title)
            } else {
                format!(" ({id})")
            };
            format!("{}{see}{}{harm}", item.cause, if harm.is_empty() { "" } else { ": " })
        };
        let is_urgent = |item: &&Item| {
            item.crashes()
                || item.is_everyday() && !(item.stops.is_empty() && item.hurts.is_empty())
        };
        let (urgent, others): (Vec<_>, Vec<_>) = items.iter().partition(is_urgent);
        let (red, others): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|it| it.results[0].is_unexpected());
        let [urgent, red, others] =
            [urgent, red, others].map(|it| it.into_iter().map(fix).collect());
        let [snippets, ops] =
            [FeatureState::Untested, FeatureState::NotOffered].map(|it| self.gaps(it));
        [urgent, snippets, red, ops, others].concat().into_iter().take(FIXES).collect()
    }

    /// What to add for the features in this state, by how many clients gain.
    fn gaps(&self, state: FeatureState) -> Vec<String> {
        let mut gaps = IndexMap::<_, (_, indexmap::IndexSet<_>)>::new();
        for client in self.clients.iter().filter(|it| it.verdict != ClientVerdict::Broken) {
            for report in client.features.iter().filter(|it| it.state == state) {
                // A snippet for a further feature changes nothing for users.
                let matters = report.feature.is_basic() || state == FeatureState::NotOffered;
                let Some(missing) = report.missing.as_ref().filter(|_| matters) else { continue };
                let (_, clients) =
                    gaps.entry(missing).or_insert((report.feature, Default::default()));
                clients.insert(client.name.as_str());
            }
        }
        gaps.sort_by_cached_key(|_, (_, clients)| Reverse(clients.len()));
        let gap = |(missing, (feature, clients)): (_, (_, indexmap::IndexSet<_>))| {
            let clients = Vec::from_iter(clients).join(", ");
            match state {
                FeatureState::NotOffered => {
                    format!("offer the `{missing}` op: {feature} for {clients}")
                }
                _ => format!(
                    "add the `{missing}` snippet to the profile: it tests {feature} for {clients}"
                ),
            }
        };
        gaps.into_iter().map(gap).collect()
    }
}
