//! Which checks a run consists of, and in which order.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use libtest_mimic::{Arguments, Trial};

use crate::check::{Check, Skip, SkipReason};

/// What the user asked for, with cargo test's meanings. The default selects everything.
#[derive(Clone, Default)]
pub struct Filter {
    /// An ID must contain one of these, if there are any.
    pub names: Vec<String>,
    /// These never run, even as prerequisites.
    pub skip: Vec<String>,
    pub exact: bool,
    /// An ID must match this too. Rules are exempt, as in the Go proof.
    pub only: Option<glob::Pattern>,
}

impl Filter {
    fn admits(&self, id: &str, name: Option<&String>) -> bool {
        let arguments = Arguments {
            filter: name.cloned(),
            skip: self.skip.clone(),
            exact: self.exact,
            ..Arguments::default()
        };
        !arguments.is_filtered_out(&Trial::test(id, || Ok(())))
    }

    pub fn selects(&self, id: &str) -> bool {
        let is_named = self.names.iter().any(|name| self.admits(id, Some(name)));
        (is_named || self.names.is_empty() && self.admits(id, None))
            && self.only.as_ref().is_none_or(|glob| glob.matches(id))
    }
}

#[derive(Clone)]
pub struct Plan {
    /// By ID, in the order they start in: each after its prerequisites, the disruptive last.
    pub(super) checks: IndexMap<String, &'static Check>,
    pub(super) rules: Vec<&'static Check>,
    /// In the order of reports. It leaves out checks that run only for their traffic.
    pub(super) reported: Vec<&'static Check>,
    pub(super) is_whole: bool,
    /// The checks that can't run, by ID, each with its prerequisite that `--skip` left out.
    blocked: HashMap<String, String>,
}

impl Plan {
    /// `all` is in the order of reports.
    pub fn new(all: &[&'static Check], filter: &Filter) -> Self {
        let (mut rules, selected): (Vec<_>, Vec<_>) = all
            .iter()
            .copied()
            .filter(|check| filter.selects(&check.id()))
            .partition(|check| check.is_rule());
        let for_traffic = selected.is_empty() && !rules.is_empty();
        let not_skipped = |check: &&Check| filter.admits(&check.id(), None);
        if filter.only.is_some() && !selected.is_empty() {
            rules =
                all.iter().copied().filter(|check| check.is_rule()).filter(not_skipped).collect();
        }
        let mut wanted: Vec<_> = if for_traffic {
            all.iter().copied().filter(|check| !check.is_rule()).filter(not_skipped).collect()
        } else {
            selected
        };
        wanted.sort_by_key(|check| check.disruptive);
        let (mut checks, mut blocked) = (IndexMap::new(), HashMap::new());
        for check in wanted {
            match left_out_prerequisite(check, filter) {
                Some(prerequisite) => {
                    blocked.insert(check.id(), prerequisite);
                    checks.insert(check.id(), check);
                }
                None => add_after_prerequisites(check, &mut checks),
            }
        }

        let rule_ids: HashSet<_> = rules.iter().map(|rule| rule.id()).collect();
        let is_reported =
            |id: String| rule_ids.contains(&id) || !for_traffic && checks.contains_key(&id);
        let reported = all.iter().copied().filter(|check| is_reported(check.id())).collect();
        let is_whole = blocked.is_empty()
            && all.iter().all(|check| check.is_rule() || checks.contains_key(&check.id()));
        Self { checks, rules, reported, is_whole, blocked }
    }

    /// Leaves the prerequisites that `filter` doesn't select out of the reports. They still run.
    pub(crate) fn hide_prerequisites(&mut self, filter: &Filter) {
        self.reported.retain(|check| check.is_rule() || filter.selects(&check.id()));
    }

    /// Why a check can't run, if `--skip` left out something that it needs.
    pub(super) fn blocked(&self, check: &Check) -> Option<Skip> {
        let prerequisite = self.blocked.get(&check.id())?;
        let explanation = format!("it needs {prerequisite}, which --skip left out");
        Some(Skip::new(SkipReason::LeftOut, explanation))
    }

    pub fn reported(&self) -> &[&'static Check] {
        &self.reported
    }

    /// The IDs of the checks, with those that are expected to fail moved up. A failure is often a
    /// wait, and an early one overlaps with the rest of the run.
    pub(super) fn ranks(&self, is_expected: impl Fn(&str) -> bool) -> IndexSet<String> {
        let mut first = IndexMap::new();
        for (_, check) in self.checks.iter().filter(|(id, _)| is_expected(id)) {
            if self.blocked(check).is_none() {
                add_after_prerequisites(check, &mut first);
            }
        }
        first.keys().chain(self.checks.keys()).cloned().collect()
    }

    /// What is reported, in the order it should be started in.
    pub(super) fn starting_order(&self) -> Vec<&'static Check> {
        let place: HashMap<_, _> = self.checks.keys().zip(0..).collect();
        let mut order = self.reported.clone();
        order.sort_by_cached_key(|check| place.get(&check.id()).copied().unwrap_or(usize::MAX));
        order
    }
}

/// The ID of a prerequisite, direct or not, that the filter skips.
fn left_out_prerequisite(check: &Check, filter: &Filter) -> Option<String> {
    if filter.skip.is_empty() {
        return None;
    }
    check.requires.iter().find_map(|prerequisite| {
        let id = prerequisite.id();
        if filter.admits(&id, None) {
            left_out_prerequisite(prerequisite, filter)
        } else {
            Some(id)
        }
    })
}

fn add_after_prerequisites(check: &'static Check, checks: &mut IndexMap<String, &'static Check>) {
    if !check.is_rule() && !checks.contains_key(&check.id()) {
        check
            .requires
            .iter()
            .for_each(|prerequisite| add_after_prerequisites(prerequisite, checks));
        checks.insert(check.id(), check);
    }
}
