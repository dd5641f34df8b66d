//! What every check gave when `--bless` last ran, kept in a file beside the profile.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{parse_toml, read_text};

const VERSION: u32 = 1;

/// A verdict, with the kinds of failure told apart.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    /// Nothing is known, since the check was left out or ended in `error`.
    NotRun,
    Pass,
    Skip,
    Warn,
    Flaky,
    Fail,
    Hang,
    Crash,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Change {
    /// It passed, and no longer does.
    Lost,
    /// It has begun to fail, or fails in a worse way.
    Worse,
    Fixed,
    Other,
}

impl State {
    pub fn change_to(self, now: Self) -> Option<Change> {
        match (self, now) {
            _ if self == now => None,
            (Self::NotRun, _) | (_, Self::NotRun) => None,
            (Self::Flaky, Self::Crash) => Some(Change::Worse),
            (Self::Flaky, _) => None,
            (Self::Pass, _) => Some(Change::Lost),
            (_, Self::Pass) => Some(Change::Fixed),
            _ if now > self && now >= Self::Fail => Some(Change::Worse),
            _ => Some(Change::Other),
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    version: u32,
    pub checks: BTreeMap<String, State>,
}

impl Baseline {
    pub fn new(checks: BTreeMap<String, State>) -> Self {
        Self { version: VERSION, checks }
    }

    pub fn path_for(profile: &Path) -> PathBuf {
        profile.with_extension("baseline.toml")
    }

    /// `None` if there is no such file.
    pub fn load(path: &Path) -> Result<Option<Self>, String> {
        if path.symlink_metadata().is_err() {
            return Ok(None);
        }
        let text = read_text(path).map_err(|error| error.to_string());
        let baseline =
            text.and_then(|text| parse_toml(&text)).and_then(|it: Self| match it.version {
                VERSION => Ok(Some(it)),
                other => Err(format!("its version is {other}, and this proof reads {VERSION}")),
            });
        let advice = "to start afresh, delete it and run --bless";
        baseline.map_err(|problem| format!("{}: {}\n{advice}", path.display(), problem.trim_end()))
    }

    pub fn to_toml(&self) -> String {
        let body = toml::to_string(self).expect("it holds only strings");
        format!(
            "# Written by `proof --bless`. Commit it: a run that is worse than this fails.\n{body}"
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Change::*;
    use super::State::*;

    #[test]
    fn a_change_is_named_by_what_it_means_for_users() {
        for (was, now, wanted) in [
            (Pass, Skip, Some(Lost)),
            (Pass, Warn, Some(Lost)),
            (Pass, Flaky, Some(Lost)),
            (Pass, NotRun, None),
            (NotRun, Fail, None),
            (Fail, Hang, Some(Worse)),
            (Hang, Crash, Some(Worse)),
            (Warn, Fail, Some(Worse)),
            (Flaky, Hang, None),
            (Flaky, Crash, Some(Worse)),
            (Crash, Fail, Some(Other)),
            (Fail, Skip, Some(Other)),
            (Skip, Pass, Some(Fixed)),
        ] {
            assert_eq!(was.change_to(now), wanted, "from {was} to {now}");
        }
    }
}
