//! `--probe`: would the tests notice if a file's change were taken back?

use std::collections::BTreeMap;

use super::checkout::Checkout;
use super::run::{Execution, Ran};
use super::{Check, Role};
use crate::error::{Error, Result};
use crate::limits::{LISTED_FAILURES, Limit, PROBED_FILES};
use crate::report::{
    ChangedFile, CheckKind, CheckStatus, Language, Probe, ProbeOutcome, Qualification,
};

/// A check, and which of its targets to run.
type Trial<'a> = (&'a Check, Option<Vec<Qualification>>);

impl Execution<'_> {
    /// By the path of each of `sources`. `changes` are all the changed files.
    pub fn probe(
        &self,
        checks: &[Check],
        changes: &[&ChangedFile],
        sources: &[&ChangedFile],
    ) -> Result<BTreeMap<String, Probe>> {
        let (mut probes, trials) = (BTreeMap::new(), self.trials(checks));
        if sources.is_empty() {
            return Ok(probes);
        }
        let (base, tree) = (self.checkout()?, self.checkout()?);
        let set = |file: &ChangedFile, from| {
            let mut paths = file.previous_path.iter().chain([&file.path]);
            paths.try_for_each(|path| tree.copy(path, from)).map_err(Error::io("prepare the probe"))
        };
        let run_all = || {
            let run =
                |(check, targets): &Trial| self.run_in(check, Some(&tree), targets.as_deref());
            trials.iter().map(run).collect::<Result<Vec<_>>>()
        };
        let current = self.project.snapshot.root();
        changes.iter().try_for_each(|file| set(file, current))?;
        // What fails in the checkout even with the change shows nothing.
        let controls = run_all()?;
        for (place, file) in sources.iter().enumerate() {
            if place >= PROBED_FILES {
                self.project.notes.reached(Limit::Probes, &file.path);
                continue;
            }
            set(file, &base.root)?;
            probes.insert(file.path.clone(), self.judge(file, &controls, &run_all()?, &tree));
            set(file, current)?;
        }
        Ok(probes)
    }

    /// The change's own tests, or else the related ones, or else the whole suites.
    fn trials<'c>(&self, checks: &'c [Check]) -> Vec<Trial<'c>> {
        let (batches, wholes): (Vec<_>, Vec<_>) = (checks.iter())
            .filter(|check| check.definition.kind == CheckKind::Test)
            .partition(|check| matches!(check.role, Role::Batch { .. }));
        let own = batches.iter().filter_map(|&check| {
            let mut targets = check.definition.target_qualifications.clone();
            targets.retain(|target| self.changed.contains(&target.path.as_str()));
            (!targets.is_empty()).then_some((check, Some(targets)))
        });
        let whole = |checks: &[&'c Check]| checks.iter().map(|&check| (check, None)).collect();
        [own.collect(), whole(&batches), whole(&wholes)]
            .into_iter()
            .find(|trials: &Vec<_>| !trials.is_empty())
            .unwrap_or_default()
    }

    fn judge(
        &self,
        file: &ChangedFile,
        controls: &[Ran],
        reverted: &[Ran],
        tree: &Checkout,
    ) -> Probe {
        let (mut failures, mut is_noticed, mut doubt) = (Vec::new(), false, None);
        for (control, ran) in controls.iter().zip(reverted) {
            let new = ran.result.failures.iter().filter(|failure| {
                !control
                    .result
                    .failures
                    .iter()
                    .any(|it| (&it.file, &it.test) == (&failure.file, &failure.test))
            });
            failures.extend(new.cloned());
            is_noticed |= control.result.status == CheckStatus::Passed && ran.result.went_wrong();
            // Only these languages can be led back to the user's tree by what is installed there.
            let may_escape =
                matches!(file.language.family(), Language::Python | Language::Javascript);
            doubt = doubt.or_else(|| match control.result.tests {
                _ if !control.result.ran_a_test() => Some("no test could be run".into()),
                Some(counts) if counts.passed == 0 => {
                    Some("no test passes even with the change".into())
                }
                None if control.result.went_wrong() => {
                    Some("the tests fail even with the change".into())
                }
                _ => self.doubt(&ran.observed, tree).filter(|_| may_escape),
            });
        }
        let doubt = doubt.or(controls.is_empty().then(|| "there is no test to run".into()));
        let (outcome, detail) = match (is_noticed || !failures.is_empty(), doubt) {
            (true, _) => (ProbeOutcome::Noticed, "A test fails without this file's change.".into()),
            (_, None) => {
                (ProbeOutcome::Unnoticed, "No test fails without this file's change.".into())
            }
            (_, Some(doubt)) => {
                (ProbeOutcome::Inconclusive, format!("In a temporary checkout, {doubt}."))
            }
        };
        self.project.notes.cap(&mut failures, LISTED_FAILURES, Limit::Failures, &file.path);
        Probe { outcome, detail, failures }
    }
}
