//! The changed files and their hunks, read from one patch.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use super::{Comparison, Content, Git, Snapshot, Target};
use crate::error::{Error, Result};
use crate::paths;
use crate::report::{ChangeKind, ChangedFile, Hunk, Language};

/// Plumbing ignores the user's diff settings and, unlike `git diff`, never writes the index.
const PATCH: &[&str] = &[
    "--patch",
    "--unified=0",
    "--find-renames",
    "--full-index",
    "--no-ext-diff",
    "--no-textconv",
    // A submodule's commit counts. Looking into its work tree would run git with its settings.
    "--ignore-submodules=dirty",
];

pub struct Change {
    pub file: ChangedFile,
    /// The blob before the change, if there was one and it differed.
    pub old_blob: Option<String>,
}

impl Change {
    fn new(path: String, kind: ChangeKind) -> Self {
        Self { file: ChangedFile::new(path, kind), old_blob: None }
    }

    fn add_hunk(&mut self, old: Range<u32>, new: Range<u32>) {
        self.file.deletions += old.len();
        self.file.additions += new.len();
        self.file.hunks.push(Hunk { old, new });
    }

    /// Takes in a later change to the same path, as when a file is deleted and created again.
    fn absorb(&mut self, later: &Self) {
        self.file.change = ChangeKind::Modified;
        self.file.binary |= later.file.binary;
        self.old_blob = self.old_blob.take().or(later.old_blob.clone());
        later.file.hunks.iter().for_each(|hunk| self.add_hunk(hunk.old.clone(), hunk.new.clone()));
    }
}

/// Sorted by path. `untracked` files count as added.
pub fn changes(
    git: &Git,
    comparison: &Comparison,
    snapshot: &Snapshot,
    untracked: &[String],
) -> Result<Vec<Change>> {
    let mut changes = patch(git, comparison, &[])?;
    // An attribute such as `-diff` makes git call a source binary and withhold its hunks.
    for change in &mut changes {
        let file = &change.file;
        if file.binary && file.language != Language::Unknown && snapshot.text(&file.path).is_some()
        {
            let mut args = vec!["--text", "--", &file.path];
            args.extend(file.previous_path.as_deref());
            if let Some(as_text) = patch(git, comparison, &args)?.pop() {
                *change = as_text;
            }
        }
    }
    for path in untracked {
        let mut change = Change::new(path.clone(), ChangeKind::Added);
        match snapshot.read_disk(path) {
            Content::Text(text) if !text.is_empty() => {
                change.add_hunk(0..0, 1..text.lines().count() as u32 + 1);
            }
            Content::Binary => change.file.binary = true,
            _ => {}
        }
        changes.push(change);
    }
    changes.sort_by(|a, b| a.file.path.cmp(&b.file.path));
    changes.dedup_by(|later, first| {
        let same = later.file.path == first.file.path;
        if same {
            first.absorb(later);
        }
        same
    });
    Ok(changes)
}

/// The tracked files whose content on disk isn't the commit's, or else the index's.
pub(super) fn edited(git: &Git, commit: Option<&str>) -> Result<Vec<String>> {
    let command = if commit.is_some() { "diff-index" } else { "diff-files" };
    let changes = read_patch(git, command, commit.as_slice())?;
    Ok(changes.into_iter().map(|change| change.file.path).collect())
}

fn patch(git: &Git, comparison: &Comparison, more: &[&str]) -> Result<Vec<Change>> {
    let base = comparison.base.as_str();
    let (command, ends) = match &comparison.target {
        Target::WorkTree => ("diff-index", vec![base]),
        Target::Index => ("diff-index", vec!["--cached", "--ita-invisible-in-index", base]),
        Target::Commit(target) => ("diff-tree", vec!["-r", base, target]),
    };
    read_patch(git, command, &[&ends, more].concat())
}

fn read_patch(git: &Git, command: &str, args: &[&str]) -> Result<Vec<Change>> {
    git.stream(&[&[command], PATCH, args].concat(), b"", parse)?
        .ok_or_else(|| Error::Git { command: command.into(), cause: "exit status 1".into() })
}

/// Without context, every line of content starts with `+`, `-` or `\`, so none looks like a header.
fn parse(patch: &mut dyn BufRead) -> io::Result<Vec<Change>> {
    let mut changes: Vec<Change> = Vec::new();
    let mut bytes = Vec::new();
    while let Some(first) = patch.fill_buf()?.first() {
        if b"+-\\".contains(first) {
            patch.skip_until(b'\n')?;
            continue;
        }
        bytes.clear();
        Read::take(&mut *patch, 1 << 20).read_until(b'\n', &mut bytes)?;
        let line = String::from_utf8_lossy(&bytes);
        let line = line.trim_end_matches('\n');
        if let Some(path) = line.strip_prefix("* Unmerged path ") {
            return Err(io::Error::other(format!("{path} has an unresolved merge conflict")));
        } else if let Some(both) = line.strip_prefix("diff --git ") {
            // The two names are the same but for a rename, whose own headers follow.
            let second = unquote(both.get(both.len() / 2 + 1..).unwrap_or_default());
            let path = second.strip_prefix("b/").unwrap_or_default();
            changes.push(Change::new(path.to_owned(), ChangeKind::Modified));
        } else if let Some(change) = changes.last_mut() {
            read_header(change, line)
                .ok_or_else(|| io::Error::other(format!("cannot read the patch line {line:?}")))?;
        }
    }
    Ok(changes)
}

fn read_header(change: &mut Change, line: &str) -> Option<()> {
    let file = &mut change.file;
    if let Some(ranges) = line.strip_prefix("@@ -") {
        let (old, rest) = ranges.split_once(" +")?;
        change.add_hunk(lines(old)?, lines(rest.split_once(' ')?.0)?);
    } else if let Some(blobs) = line.strip_prefix("index ") {
        let old = blobs.split_once("..")?.0;
        change.old_blob = old.contains(|c| c != '0').then(|| old.to_owned());
    } else if let Some(path) = line.strip_prefix("rename from ") {
        file.previous_path = Some(unquote(path));
        file.change = ChangeKind::Renamed;
    } else if let Some(path) = line.strip_prefix("rename to ") {
        file.path = unquote(path);
        file.language = paths::language(&file.path);
    } else if line.starts_with("new file ") {
        file.change = ChangeKind::Added;
    } else if line.starts_with("deleted file ") {
        file.change = ChangeKind::Deleted;
    } else if line.starts_with("Binary files ") {
        file.binary = true;
    }
    Some(())
}

/// `12,3`, or `12` for one line.
fn lines(range: &str) -> Option<Range<u32>> {
    let (start, count) = range.split_once(',').unwrap_or((range, "1"));
    let start: u32 = start.parse().ok()?;
    Some(start..start.checked_add(count.parse().ok()?)?)
}

/// Undoes git's C-style quoting. With `core.quotePath` off, only ASCII is ever escaped.
fn unquote(name: &str) -> String {
    let Some(quoted) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return name.to_owned();
    };
    let mut chars = quoted.chars();
    let mut name = String::new();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        name.push(match escaped {
            None => c,
            Some(first @ '0'..='3') => {
                let octal: String = [first].into_iter().chain(chars.by_ref().take(2)).collect();
                u8::from_str_radix(&octal, 8).map_or(char::REPLACEMENT_CHARACTER, char::from)
            }
            // These letters stand for the codes from 7 up.
            Some(letter) => "abtnvfr".find(letter).map_or(letter, |at| char::from(7 + at as u8)),
        });
    }
    name
}
