//! Checks run in the work tree, so it has to hold the change that the report is about.

use super::{Git, Target, diff};
use crate::error::{Error, Result};
use crate::paths;
use crate::report::Language;
use crate::text::some_of;

/// Refuses a work tree whose code or configuration differs from `target`. What checks and reports
/// leave behind is no reason to refuse.
pub fn require_aligned(git: &Git, target: &Target) -> Result<()> {
    let commit = match target {
        Target::WorkTree => return Ok(()),
        Target::Index => None,
        Target::Commit(commit) => Some(commit.as_str()),
    };
    let differing = [diff::edited(git, commit)?, hidden_edits(git)?].concat();
    refuse(&differing, "the work tree differs from it in", "Check it out, or stash the edits")?;

    let mut untracked = git.untracked()?;
    untracked.retain(|path| {
        let is_code = paths::language(path) != Language::Unknown;
        (is_code || paths::configures(path).is_some()) && !is_generated(path)
    });
    refuse(&untracked, "tests could load the untracked", "Commit or move them")?;

    let mut ignored = git.records(&[
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
        "--directory",
    ])?;
    ignored.retain(|path| {
        let steers = paths::configures(path).is_some() && paths::manifest_of(path).is_none();
        (steers || paths::name(path) == "conftest.py") && !is_generated(path)
    });
    refuse(&ignored, "runners would read the ignored", "Commit or move them")
}

/// The edited files that git was told not to look at, with skip-worktree or assume-unchanged.
fn hidden_edits(git: &Git) -> Result<Vec<String>> {
    let entries = git.records(&["ls-files", "-z", "-v", "--stage"])?;
    let hidden = entries.iter().filter_map(|entry| {
        let (fields, path) = entry.split_once('\t')?;
        let ["S" | "s" | "h", _mode, blob, _stage] = fields.split(' ').collect::<Vec<_>>()[..]
        else {
            return None;
        };
        git.root().join(path).symlink_metadata().ok()?.is_file().then_some((path, blob))
    });
    let mut edited = Vec::new();
    for chunk in hidden.collect::<Vec<_>>().chunks(256) {
        let paths = chunk.iter().map(|(path, _)| *path);
        let hashes =
            git.line(&["hash-object", "--"].into_iter().chain(paths).collect::<Vec<_>>())?;
        let differing = chunk.iter().zip(hashes.lines()).filter(|((_, blob), hash)| blob != hash);
        edited.extend(differing.map(|((path, _), _)| (*path).to_owned()));
    }
    Ok(edited)
}

fn is_generated(path: &str) -> bool {
    let is_output = |dir: &str| {
        dir.starts_with('.')
            || ["coverage", "htmlcov", "target"].contains(&dir)
            || paths::is_build_dir(dir) && dir != "lib"
    };
    paths::is_installed_or_cached(path) || paths::parent(path).split('/').any(is_output)
}

fn refuse<T: AsRef<str>>(paths: &[T], problem: &str, remedy: &str) -> Result<()> {
    match paths {
        [] => Ok(()),
        _ => Err(Error::Misaligned(format!("{problem} {}. {remedy}.", some_of(paths, 5)))),
    }
}
