//! What was fixed, lost and changed between two runs.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::Report;
use crate::check::CheckResult;
use crate::profile::{Change, State};

/// More IDs than this in a line are counted, not named.
const IDS_NAMED: usize = 8;

/// Headings, each with its lines.
#[derive(Default)]
pub struct Diff {
    pub sections: Vec<(String, Vec<String>)>,
    /// Something was lost, or got worse.
    pub is_worse: bool,
}

impl Diff {
    /// Against the baseline.
    pub fn of(report: &Report) -> Self {
        Self::new(report, |result| result.was.or((!result.new).then_some(State::NotRun)))
    }

    pub fn between(old: &Report, new: &Report) -> Self {
        let mut states: BTreeMap<_, _> =
            old.results.iter().map(|it| (&*it.id, it.state())).collect();
        let mut diff = Self::new(new, |result| {
            // An incident is a result only when it happens.
            let absent = crate::check::incident::named(&result.id).map(|_| State::Pass);
            states.get(&*result.id).copied().or(absent)
        });
        for result in &new.results {
            states.remove(&*result.id);
        }
        let gone: Vec<_> = states.into_keys().collect();
        if !gone.is_empty() {
            diff.sections.push((format!("no longer reported: {}", gone.len()), vec![named(&gone)]));
        }
        let clients = new.clients.iter().filter_map(|now| {
            let was = old.clients.iter().find(|it| it.id == now.id)?;
            let has_changed =
                was.verdict != now.verdict || was.score.is_some() && was.score != now.score;
            let [was, is] = [was, now].map(|it| format!("{} {}", it.verdict, it.score_text()));
            has_changed.then(|| format!("{}: {} → {is}", now.name, was.trim_end()))
        });
        let clients: Vec<_> = clients.collect();
        diff.sections.extend((!clients.is_empty()).then(|| ("clients".to_owned(), clients)));
        diff
    }

    /// `was` gives `None` for a check that is new.
    fn new(report: &Report, was: impl Fn(&CheckResult) -> Option<State>) -> Self {
        // Checks that changed in the same way share a line.
        let mut kinds = BTreeMap::<_, IndexMap<String, Vec<&str>>>::new();
        for result in &report.results {
            let (was, now) = (was(result), result.state());
            let (change, how) = match was.map(|was| (was, was.change_to(now))) {
                Some((was, Some(change))) => (Ok(change), format!("{was} → {now}")),
                Some((_, None)) => continue,
                None => (Err(()), now.to_string()),
            };
            let is_explained = now != State::Pass && (was.is_some() || result.has_fault());
            let why =
                result.details.first().and_then(|it| it.lines().next()).filter(|_| is_explained);
            let how =
                why.map_or(how.clone(), |why| format!("{how}: {}", super::text::shortened(why)));
            kinds.entry(change).or_default().entry(how).or_default().push(&result.id);
        }
        let is_worse = [Change::Lost, Change::Worse].iter().any(|it| kinds.contains_key(&Ok(*it)));
        let section = |(change, groups): (_, IndexMap<String, Vec<&str>>)| {
            let heading = match change {
                Ok(Change::Lost) => "lost",
                Ok(Change::Worse) => "worse",
                Ok(Change::Fixed) => "fixed",
                Ok(Change::Other) => "changed",
                Err(()) => "new",
            };
            let count: usize = groups.values().map(Vec::len).sum();
            let lines = groups.iter().map(|(how, ids)| format!("{} ({how})", named(ids)));
            (format!("{heading}: {count}"), lines.collect())
        };
        Self { sections: kinds.into_iter().map(section).collect(), is_worse }
    }
}

pub(super) fn named(ids: &[&str]) -> String {
    match ids.split_at_checked(IDS_NAMED).filter(|(_, rest)| rest.len() > 1) {
        Some((first, rest)) => format!("{} and {} more", first.join(", "), rest.len()),
        None => ids.join(", "),
    }
}
