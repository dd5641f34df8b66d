//! Waiting for a file to change, for `--watch`.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use super::used_files::UsedFiles;

const POLL: Duration = Duration::from_millis(100);
/// A large tree is polled less often, so that waiting takes at most this part of a core.
const SHARE_OF_CORE: f64 = 0.1;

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
        let mut previous = None;
        loop {
            let began = Instant::now();
            let latest = Some(Self::take(paths, outputs)).filter(|latest| *latest != self);
            if let Some(settled) = previous.take_if(|it| Some(&*it) == latest.as_ref()) {
                return settled;
            }
            let rest = began.elapsed().div_f64(SHARE_OF_CORE);
            std::thread::sleep(if latest.is_some() { POLL } else { POLL.max(rest) });
            previous = latest;
        }
    }
}
