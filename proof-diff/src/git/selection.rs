//! Which two states of the repository are compared.

use super::Git;
use crate::error::{Error, Result};
use crate::report::{Mode, SelectionSummary};

#[derive(Clone, Debug, Default)]
pub enum Selection {
    /// The work tree, with untracked files, against `HEAD`.
    #[default]
    WorkingTree,
    /// The index against `HEAD`.
    Staged,
    /// `HEAD` against its merge base with this revision.
    Base(String),
    /// `A..B` or `A...B`, as `git diff` reads them.
    Range(String),
}

#[derive(Debug, PartialEq)]
pub enum Target {
    WorkTree,
    Index,
    Commit(String),
}

pub struct Comparison {
    /// A commit, or the empty tree.
    pub base: String,
    pub target: Target,
    pub summary: SelectionSummary,
}

impl Git {
    pub fn commit(&self, revision: &str) -> Result<String> {
        let odd = |c: char| c.is_whitespace() || c.is_control();
        if revision.is_empty() || revision.starts_with(['-', '^']) || revision.contains(odd) {
            return Err(Error::Usage(format!("{revision:?} is not a revision")));
        }
        self.find_commit(revision)?.ok_or_else(|| {
            Error::Usage(format!(
                "{revision} is not a commit in this repository; a shallow clone may have to fetch it"
            ))
        })
    }

    fn find_commit(&self, revision: &str) -> Result<Option<String>> {
        self.optional_line(&["rev-parse", "-q", "--verify", &format!("{revision}^{{commit}}")])
    }

    fn head_or_empty_tree(&self) -> Result<String> {
        match self.find_commit("HEAD")? {
            Some(head) => Ok(head),
            None => self.line(&["hash-object", "-t", "tree", "--stdin"]),
        }
    }

    fn since_merge_base(&self, from: &str, to: &str) -> Result<(String, Target)> {
        let target = self.commit(to)?;
        let base = self.optional_line(&["merge-base", &self.commit(from)?, &target])?;
        let base = base.ok_or_else(|| {
            Error::Usage(format!(
                "{from} and {to} have no common ancestor; a shallow clone needs more history"
            ))
        })?;
        Ok((base, Target::Commit(target)))
    }

    fn range(&self, range: &str) -> Result<(String, Target)> {
        let ends = |dots| range.split_once(dots).filter(|(a, b)| !a.is_empty() && !b.is_empty());
        match (ends("..."), ends("..")) {
            (Some((from, to)), _) => self.since_merge_base(from, to),
            (_, Some((from, to))) if !range.contains("...") => {
                Ok((self.commit(from)?, Target::Commit(self.commit(to)?)))
            }
            _ => Err(Error::Usage(format!("--range is {range:?}, want A..B or A...B"))),
        }
    }

    pub(crate) fn compare(&self, selection: &Selection) -> Result<Comparison> {
        let ((base, target), mode, value, description) = match selection {
            Selection::WorkingTree => {
                let ends = (self.head_or_empty_tree()?, Target::WorkTree);
                (ends, Mode::WorkingTree, None, "working tree vs HEAD".into())
            }
            Selection::Staged => {
                let ends = (self.head_or_empty_tree()?, Target::Index);
                (ends, Mode::Staged, None, "staged changes".into())
            }
            Selection::Base(base) => {
                let ends = self.since_merge_base(base, "HEAD")?;
                (ends, Mode::Base, Some(base.clone()), format!("{base}...HEAD"))
            }
            Selection::Range(range) => {
                (self.range(range)?, Mode::Range, Some(range.clone()), range.clone())
            }
        };
        Ok(Comparison { base, target, summary: SelectionSummary { mode, value, description } })
    }
}
