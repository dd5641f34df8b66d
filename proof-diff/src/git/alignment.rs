//! Checks run in the work tree, so it has to hold the change that the report is about.

use super::{Git, Target};
use crate::error::{Error, Result};
use crate::paths;
use crate::report::Language;
use crate::text::some_of;

/// Refuses a work tree whose code or configuration differs from `target`. What checks and reports
/// leave behind is no reason to refuse.
pub fn require_aligned(git: &Git, target: &Target) -> Result<()> {
    let mut compare = match target {
        Target::WorkTree => return Ok(()),
        Target::Index => vec!["diff-files"],
        Target::Commit(commit) => vec!["diff-index", commit],
    };
    // Unlike --name-only, --numstat compares contents, so a mere `touch` is no difference.
    compare.extend([
        "-z",
        "--numstat",
        "--no-ext-diff",
        "--no-textconv",
        "--ignore-submodules=all",
    ]);
    let records = git.records(&compare)?;
    let differing: Vec<_> = records.iter().filter_map(|line| line.splitn(3, '\t').nth(2)).collect();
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
