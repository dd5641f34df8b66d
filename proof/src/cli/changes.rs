//! Waiting for a file to change, for `--watch`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use super::used_files::UsedFiles;

const POLL: Duration = Duration::from_millis(100);

/// The time and size of each watched file.
#[derive(PartialEq)]
pub(super) struct Snapshot(BTreeMap<PathBuf, (Option<SystemTime>, u64)>);

impl Snapshot {
    /// Leaves out hidden files and those that `.gitignore` names, since servers and builds write those.
    pub fn take(paths: &[PathBuf], outputs: &UsedFiles) -> Self {
        let walk = |path| ignore::WalkBuilder::new(path).require_git(false).build();
        let files = paths.iter().flat_map(walk).flatten().filter_map(|entry| {
            let metadata = entry.path().metadata().ok().filter(|it| it.is_file())?;
            let is_watched = !outputs.has(entry.path());
            is_watched.then(|| (entry.into_path(), (metadata.modified().ok(), metadata.len())))
        });
        Self(files.collect())
    }

    /// Returns once something has changed, and has then stayed the same for a moment.
    pub fn next(self, paths: &[PathBuf], outputs: &UsedFiles) -> Self {
        let mut latest = Self::take(paths, outputs);
        loop {
            std::thread::sleep(POLL);
            let previous = std::mem::replace(&mut latest, Self::take(paths, outputs));
            if latest != self && latest == previous {
                return latest;
            }
        }
    }
}
