//! `verdicts.txt`: the verdicts that each quirk and scenario changes.

use std::collections::BTreeMap;
use std::sync::Mutex;

use expect_test::expect_file;
use libtest_mimic::Failed;
use proof::internal::{Check, SkipReason};
use proof::{CheckResult, Verdict};

use super::suite;

const PATH: &str = "verdicts.txt";
const HEADING: &str = "# The verdicts that each quirk and scenario changes.\n\
    # Skips that only follow from a failure, for want of a prerequisite or of traffic, are left out.\n";

pub struct Table {
    rows: Mutex<BTreeMap<String, String>>,
    is_updating: bool,
    is_thorough: bool,
}

impl Table {
    pub fn load(is_thorough: bool) -> Self {
        let text = expect_file![PATH].data();
        let rows = text.lines().filter_map(|line| line.split_once(": "));
        let rows = rows.map(|(name, changes)| (name.to_owned(), changes.to_owned())).collect();
        let is_updating = std::env::var_os("UPDATE_EXPECT").is_some();
        Self { rows: Mutex::new(rows), is_updating, is_thorough: is_thorough || is_updating }
    }

    /// The checks to run for a row. None means all, which a rule needs for its traffic.
    pub fn selection(&self, name: &str) -> Vec<String> {
        let row = self.rows.lock().unwrap().get(name).cloned().unwrap_or_default();
        let ids = row
            .split(", ")
            .filter_map(|change| change.split_once(' '))
            .map(|(id, _)| id.to_owned());
        if self.is_thorough || row.contains("wire.") || name.starts_with("legal/") {
            Vec::new()
        } else {
            ids.collect()
        }
    }

    pub fn compare(&self, name: &str, results: &[CheckResult]) -> Result<(), Failed> {
        let change = |r: &CheckResult| {
            format!("{} {}{}", r.id, if r.flaky.is_some() { "flaky " } else { "" }, r.verdict)
        };
        let changed: Vec<_> = changes(results).map(change).collect();
        let changed = if changed.is_empty() { "nothing".to_owned() } else { changed.join(", ") };
        let listed = self.rows.lock().unwrap().insert(name.to_owned(), changed.clone());
        if self.is_updating || listed.as_ref() == Some(&changed) {
            return Ok(());
        }
        let listed = listed.unwrap_or_default();
        Err(format!("it changed  {changed}\nthe table has {listed}\n{}", explain(results)).into())
    }

    pub fn covers(&self, checks: &[&Check], names: &[String]) -> Result<(), Failed> {
        let rows = self.rows.lock().unwrap();
        let is_tripped = |id: &String| {
            let mut changes =
                names.iter().filter_map(|name| rows.get(name)).flat_map(|row| row.split(", "));
            changes.any(|change| {
                [" warn", " fail"].map(Some).contains(&change.strip_prefix(id.as_str()))
            })
        };
        let missing: Vec<_> =
            checks.iter().map(|check| check.id()).filter(|id| !is_tripped(id)).collect();
        if missing.is_empty() || self.is_updating {
            return Ok(());
        }
        Err(format!("no quirk or scenario trips {}", missing.join(", ")).into())
    }

    /// Fails if the file has a row for a quirk that is gone. With `UPDATE_EXPECT=1`, writes it.
    pub fn assert_file_matches(&self, names: &[String]) {
        let rows = self.rows.lock().unwrap();
        let rows = rows.iter().filter(|(name, _)| names.contains(name));
        let lines: String = rows.map(|(name, changes)| format!("{name}: {changes}\n")).collect();
        expect_file![PATH].assert_eq(&format!("{HEADING}{lines}"));
    }
}

fn changes(results: &[CheckResult]) -> impl Iterator<Item = &CheckResult> {
    // An incident is a result only when it happens.
    let when_clean = |id: &str| {
        suite::clean().iter().find(|clean| clean.id == id).map_or(Verdict::Pass, |it| it.verdict)
    };
    let changed = results.iter().filter(move |result| result.verdict != when_clean(&result.id));
    changed.filter(|r| {
        !matches!(r.skip_reason, Some(SkipReason::Prerequisite | SkipReason::NoTraffic))
    })
}

pub fn explain(results: &[CheckResult]) -> String {
    let faults = changes(results).filter(|r| r.verdict != Verdict::Skip);
    faults.map(|r| format!("  {} {}: {}\n", r.id, r.verdict, r.details.join("; "))).collect()
}
