//! `--bless`

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::options::unwritable;
use super::{Fatal, output};
use crate::bless::{Blessing, bless};
use crate::check::Check;
use crate::profile::{Baseline, Profile, State, read_text};
use crate::report::{self, Report};

/// A profile that can be written to.
pub(super) struct Blessable {
    path: PathBuf,
    /// What the baseline has before the run.
    known: BTreeMap<String, State>,
}

impl Blessable {
    pub fn named(name: String, profile: &Profile) -> Result<Self, Fatal> {
        if Profile::bundled().any(|bundled| bundled == name) {
            return Err(format!(
                "--bless writes to the profile, but {name} is bundled; want a file of your own, \
                 which may be just: extends = \"{name}\""
            )
            .into());
        }
        let path = PathBuf::from(name);
        for path in [&path, &Baseline::path_for(&path)] {
            report::check_writable(path).map_err(|error| unwritable(path, &error))?;
        }
        let mut known = profile.baseline.clone().map(|it| it.checks).unwrap_or_default();
        // Only the expected failures can say that a failure is no longer flaky.
        let flaky = profile.expected_failures.iter().filter(|(_, entry)| entry.flaky);
        known.retain(|id, state| {
            *state != State::Flaky || !profile.expected_failures.contains_key(id)
        });
        known.extend(flaky.map(|(id, _)| (id.clone(), State::Flaky)));
        Ok(Self { path, known })
    }

    /// `report` changes only if the file does.
    pub fn bless(&self, report: &mut Report, checks: &[&Check]) -> Result<Blessing, Fatal> {
        let failure = |problem| format!("could not bless {}: {problem}", self.path.display());
        // Read again, since it may have been edited during the run.
        let text = read_text(&self.path).map_err(|error| failure(error.to_string()))?;
        let mut results = report.results.clone();
        for result in &mut results {
            (result.regressed, result.new) = (false, false);
        }
        let blessing = bless(&text, &mut results, checks, report.server_version.as_deref())
            .map_err(failure)?;
        if blessing.text != text {
            report::write_atomically(&self.path, &blessing.text)
                .map_err(|error| unwritable(&self.path, &error))?;
        }
        let states: BTreeMap<_, _> = results.iter().map(|it| (&it.id, it.state())).collect();
        let state = |check: &&Check| {
            let id = check.id();
            // A flaky check stays so, since one run can't show that it is steady.
            let state = match (self.known.get(&id).copied(), states.get(&id).copied()) {
                (_, Some(State::Crash)) => State::Crash,
                (Some(State::Flaky), _) => State::Flaky,
                (known, None | Some(State::NotRun)) => known.unwrap_or(State::NotRun),
                (_, Some(now)) => now,
            };
            (id, state)
        };
        let (path, baseline) =
            (Baseline::path_for(&self.path), Baseline::new(checks.iter().map(state).collect()));
        report::write_atomically(&path, &baseline.to_toml())
            .map_err(|error| unwritable(&path, &error))?;
        report.results = results;
        Ok(blessing)
    }

    pub fn announce(&self, Blessing { added, removed, left, .. }: &Blessing) {
        let (path, added, removed) = (self.path.display(), added.len(), removed.len());
        output::remark(&format!("{path}: expected failures: {added} added, {removed} removed"));
        output::remark(&format!(
            "{}: written; commit it too",
            Baseline::path_for(&self.path).display()
        ));
        for id in left {
            let advice = "and one run can't tell how to change them; edit it by hand";
            output::complain("warning", &format!("{id:?} is listed with `versions`, {advice}"));
        }
    }
}
