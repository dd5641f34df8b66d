//! Which checks a run consists of, and in which order.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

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
    fn matches(&self, id: &str, name: &str) -> bool {
        if self.exact { id == name } else { id.contains(name) }
    }

    fn skips(&self, id: &str) -> bool {
        self.skip.iter().any(|name| self.matches(id, name))
    }

    pub fn selects(&self, id: &str) -> bool {
        let is_named = self.names.is_empty() || self.names.iter().any(|it| self.matches(id, it));
        is_named && !self.skips(id) && self.only.as_ref().is_none_or(|glob| glob.matches(id))
    }
}

#[derive(Clone)]
pub struct Plan {
    /// By ID, in the order they start in: each after its prerequisites, the disruptive last.
    pub(super) checks: IndexMap<String, &'static Check>,
    pub(super) rules: Vec<&'static Check>,
    /// In the order of reports. It leaves out checks that run only for their traffic.
    pub(crate) reported: IndexMap<String, &'static Check>,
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
        let not_skipped = |check: &&Check| !filter.skips(&check.id());
        if filter.only.is_some() && !selected.is_empty() {
            rules =
                all.iter().copied().filter(|check| check.is_rule()).filter(not_skipped).collect();
        }
        let mut wanted: Vec<_> = if for_traffic {
            all.iter().copied().filter(|check| !check.is_rule()).filter(not_skipped).collect()
        } else {
            selected
        };
        // Starting a copy takes the CPU, so those checks give way to others that wait.
        wanted.sort_by_key(|check| (check.disruptive, check.own_copy));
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
        let mut reported: IndexMap<_, _> = all.iter().map(|check| (check.id(), *check)).collect();
        reported.retain(|id, _| rule_ids.contains(id) || !for_traffic && checks.contains_key(id));
        // A script may require a rule, which is then graded even if it is not reported.
        let required = checks.values().flat_map(|check| check.requires);
        let required: HashSet<_> = required.map(|it| it.id()).chain(rule_ids).collect();
        let rules = all.iter().copied().filter(|it| it.is_rule() && required.contains(&it.id()));
        let rules = rules.collect();
        let is_whole = blocked.is_empty()
            && all.iter().all(|check| check.is_rule() || checks.contains_key(&check.id()));
        Self { checks, rules, reported, is_whole, blocked }
    }

    /// Leaves the prerequisites that `filter` doesn't select out of the reports. They still run.
    pub(crate) fn hide_prerequisites(&mut self, filter: &Filter) {
        self.reported.retain(|id, check| check.is_rule() || filter.selects(id));
    }

    /// Why a check can't run, if `--skip` left out something that it needs.
    pub(crate) fn left_out(&self, check: &Check) -> Option<Skip> {
        let prerequisite = self.blocked.get(&check.id())?;
        let explanation = format!("it needs {prerequisite}, which --skip left out");
        Some(Skip::new(SkipReason::LeftOut, explanation))
    }

    /// The IDs of what is reported, in the order that it starts in.
    pub(crate) fn starting_order(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.reported.keys().cloned().collect();
        ids.sort_by_cached_key(|id| self.checks.get_index_of(id).unwrap_or(usize::MAX));
        ids
    }
}

/// The ID of a prerequisite, direct or not, that the filter skips.
fn left_out_prerequisite(check: &Check, filter: &Filter) -> Option<String> {
    if filter.skip.is_empty() {
        return None;
    }
    check.requires.iter().find_map(|prerequisite| {
        let id = prerequisite.id();
        if filter.skips(&id) { Some(id) } else { left_out_prerequisite(prerequisite, filter) }
    })
}

fn add_after_prerequisites(check: &'static Check, checks: &mut IndexMap<String, &'static Check>) {
    if !check.is_rule() && !checks.contains_key(&check.id()) {
        for prerequisite in check.requires {
            add_after_prerequisites(prerequisite, checks);
        }
        checks.insert(check.id(), check);
    }
}
