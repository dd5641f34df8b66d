//! Which checks failed when they last ran, for `--failed`. It is kept in the user's cache folder.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use crate::report::{self, Report};

/// A file in the user's cache folder. There is one of each `kind` for each `owner`.
pub(super) fn cache_file(kind: &str, owner: &Path) -> Option<PathBuf> {
    let mut hasher = DefaultHasher::new();
    std::path::absolute(owner).ok().hash(&mut hasher);
    Some(dirs::cache_dir()?.join("proof").join(format!("{kind}-{:016x}", hasher.finish())))
}

pub(super) struct LastRun(Option<PathBuf>);

impl LastRun {
    /// There is one for each profile in each folder.
    pub fn of(profile: &str) -> Self {
        Self(cache_file("failed", profile.as_ref()))
    }

    /// Each line has a failure's ID, and for a rule also that of the check which provoked it.
    fn lines(&self) -> BTreeSet<String> {
        let text = self.0.as_ref().and_then(|path| std::fs::read_to_string(path).ok());
        text.unwrap_or_default().lines().map(str::to_owned).collect()
    }

    pub fn failed(&self) -> Vec<String> {
        self.lines().iter().flat_map(|line| line.split('\t')).map(str::to_owned).collect()
    }

    /// What didn't run this time stays as it was.
    pub fn update(&self, report: &Report) {
        let Some(path) = &self.0 else { return };
        let ran: BTreeSet<_> = report.results.iter().map(|result| result.id.as_str()).collect();
        let mut lines = self.lines();
        lines.retain(|line| line.split('\t').any(|id| !ran.contains(id)));
        lines.extend(report.failures().map(|result| match &result.provoked_by {
            Some(check) => format!("{}\t{check}", result.id),
            None => result.id.clone(),
        }));
        let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
        // Without a cache, `--failed` runs everything, so a failure to write loses nothing.
        let _ = match path.parent() {
            Some(folder) if !text.is_empty() => {
                std::fs::create_dir_all(folder).and_then(|()| report::write_atomically(path, &text))
            }
            _ => std::fs::remove_file(path),
        };
    }
}
