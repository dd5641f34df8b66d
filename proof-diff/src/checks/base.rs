//! Telling an old failure from a new one, by running the failed check on the base.

use std::fs;
use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::Check;
use super::checkout::Checkout;
use super::observed::Observed;
use super::run::{Execution, Ran};
use crate::error::Result;
use crate::paths;
use crate::report::{CheckKind, CheckResult, CheckStatus, Failure};

/// Shorter files, such as an empty `__init__.py`, are alike by chance.
const SHORTEST_COPY: u64 = 64;

impl Execution<'_> {
    /// Whether it failed in a way that the base could share.
    pub(super) fn may_be_old(check: &Check, ran: &Ran) -> bool {
        ran.result.status == CheckStatus::Failed
            && !ran.observed.is_from_junit
            && (check.definition.kind != CheckKind::Test
                || ran.result.failures.iter().any(|it| !it.file.is_empty()))
    }

    /// Marks each failure that the base has too, and the whole check if there is no other.
    /// The base is checked out into `base` when it is first needed.
    pub(super) fn compare_with_base(
        &self,
        check: &Check,
        ran: &mut Ran,
        base: &mut Option<Checkout>,
    ) -> Result<()> {
        let (result, is_test) = (&mut ran.result, check.definition.kind == CheckKind::Test);
        if !is_test && result.output_truncated {
            result.explanation +=
                " Its output is too long to compare with the base's, so no failure counts as old.";
            return Ok(());
        }
        let base = match base {
            Some(base) => base,
            None => base.insert(self.checkout()?),
        };
        let before = self.run_in(check, Some(base), None)?;
        if !is_test {
            result.old = says_nothing_new(result, &before.result);
            if !result.old && before.result.output_truncated {
                result.explanation += " The base's output is too long to compare in full, so no failure counts as old.";
            }
        } else if let Some(doubt) = self.doubt(&before.observed, base) {
            result.explanation += &format!(" No failure counts as old, since on the base {doubt}.");
        } else {
            let key =
                |it: &Failure| (it.file.clone(), it.test.clone(), without_details(&it.message));
            let mut old = count(before.result.failures.iter().map(key));
            for failure in result.failures.iter_mut().filter(|it| !it.file.is_empty()) {
                failure.old = take(&mut old, &key(failure));
            }
            // A failure that ends a run early, or keeps a script's later steps from running, may
            // hide a new one.
            let hides_nothing = ran.observed.is_complete() && check.ends_with_its_runner();
            let all_are_old = result.failures.iter().all(|it| it.old);
            result.old = all_are_old && hides_nothing;
            if all_are_old && !hides_nothing {
                result.explanation +=
                    " Its failures are old, but may have kept the rest from running.";
            }
        }
        if result.old {
            result.explanation += " It fails in the same way on the base.";
        }
        Ok(())
    }

    /// Why a run in `checkout` may have used the changed code, as through an editable install.
    pub(super) fn doubt(&self, observed: &Observed, checkout: &Checkout) -> Option<String> {
        let snapshot = self.project.snapshot;
        let (own, others): (Vec<_>, Vec<_>) =
            observed.loaded.iter().partition(|file| file.starts_with(&checkout.root));
        if own.is_empty() {
            return Some("the tests were not seen to load their own files".into());
        }
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (_, path) in snapshot.files() {
            by_name.entry(paths::name(path)).or_default().push(&**path);
        }
        others.into_iter().find_map(|file| {
            let in_tree = paths::within(snapshot.root(), file);
            if let Some(path) = in_tree.filter(|path| !paths::is_installed_or_cached(path)) {
                return Some(format!("the tests loaded {path} from your tree"));
            }
            let namesakes = by_name.get(file.file_name()?.to_str()?)?;
            let size = file.metadata().ok()?.len();
            let is_copy = |path: &&&str| {
                let ours = snapshot.root().join(path);
                (size >= SHORTEST_COPY || size > 0 && self.changed.contains(path))
                    && ours.metadata().is_ok_and(|it| it.len() == size)
                    && fs::read(ours).ok() == fs::read(file).ok()
            };
            namesakes
                .iter()
                .find(is_copy)
                .map(|it| format!("the tests loaded an installed copy of {it}"))
        })
    }
}

/// Whether a linter or type checker said each of its lines as often on the base.
fn says_nothing_new(now: &CheckResult, before: &CheckResult) -> bool {
    static PLACE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)\.[a-zA-Z]+[:(][0-9]|^ +[0-9]+:[0-9]+ ").expect("it is constant")
    });
    let mut old = count(before.output.lines().map(without_details));
    // A tool that names no place has not looked at the code, and may fail for any reason.
    PLACE.is_match(&now.output)
        && before.exit_code == now.exit_code
        && now.output.lines().all(|line| take(&mut old, &without_details(line)))
}

/// Line numbers, addresses and times differ from run to run, and padding with them.
fn without_details(text: &str) -> String {
    static DETAIL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"0x[0-9a-fA-F]+|[0-9.]*[0-9]|[ \t]+").expect("it is constant")
    });
    DETAIL.replace_all(text, "").into_owned()
}

fn count<T: Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> FxHashMap<T, usize> {
    let mut counts = FxHashMap::default();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn take<T: Eq + std::hash::Hash>(counts: &mut FxHashMap<T, usize>, item: &T) -> bool {
    counts.get_mut(item).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
}
