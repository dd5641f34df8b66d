//! Finding the bundled profile whose language a server speaks.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::trial::{Finding, Subject};
use crate::launch::LaunchError;
use crate::profile::{Profile, Snippet};

/// An error from these says nothing of the language: they are meant to raise one, are not code, or
/// use what a server has to provide, such as `*1`.
const NEVER_TRIED: [&str; 18] = [
    "throw",
    "raise",
    "undefined",
    "unreadable",
    "unclosed",
    "hard-errors",
    "completion",
    "lookup",
    "comment",
    "session-state",
    "history",
    "last-error",
    "set-var",
    "switch-ns",
    "version",
    "own-ns",
    "list-names",
    "remove-name",
];
/// These block or do harm, so they are tried last, and only for the best fit.
const TRIED_LAST: [&str; 3] = ["read-line", "sleep", "close-out"];
/// How long a name takes to be found missing, at most.
const BLOCKING_WAIT: Duration = Duration::from_secs(1);
const PLAIN_WAIT: Duration = Duration::from_secs(4);
/// Fewer than this may work in another language by chance, as `1 + 2` does.
const ENOUGH_CONFIRMED: usize = 5;

/// How languages say that a name doesn't exist. Any other error may be the server's fault.
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let wordings = "(unable to|could not|can't|cannot) (resolve|find|locate)|unresolved|\
        no such (namespace|var)|is not defined|undefined (function|symbol|variable)|unknown symbol|\
        ClassNotFound|No module named";
    Regex::new(&format!("(?i).*({wordings}).*")).expect("a valid pattern")
});

/// How a bundled profile's snippets fared.
#[derive(Default)]
pub(crate) struct Fit {
    pub(super) profile: Profile,
    pub(super) findings: BTreeMap<String, Finding>,
    /// It is the very server that the profile was written for.
    pub(super) is_same_server: bool,
}

impl Fit {
    /// `same_program` names the profile that launches what the user typed, if one does.
    pub async fn best(
        subject: &mut Subject,
        same_program: Option<&str>,
        may_disrupt: bool,
    ) -> Result<Self, LaunchError> {
        let bundled = Profile::bundled().map(|name| Profile::load(name).expect("it is bundled"));
        let bundled: Vec<_> = bundled.collect();
        let mut languages = Vec::new();
        for profile in bundled.iter().filter(|it| same_program.is_none_or(|name| name == it.name)) {
            // The first eval may wake a whole compiler.
            let sum = subject.try_out(&profile.snippets["value"], subject.timeout()).await?;
            if matches!(sum, Finding::Confirmed | Finding::Ran(None)) || same_program.is_some() {
                languages.push(profile);
            }
        }
        if !languages.is_empty() {
            subject.protect(&languages).await;
        }
        let mut candidates = Vec::new();
        for profile in languages {
            let is_known =
                same_program.is_some() || tells_own_version(profile, &bundled, subject).await?;
            candidates.insert(if is_known { 0 } else { candidates.len() }, (profile, is_known));
        }
        let mut best = Self::default();
        for (profile, is_known) in candidates {
            let fit = Self::of(profile, subject).await?;
            if is_known && fit.is_language() || same_program.is_some() {
                return Ok(Self { is_same_server: true, ..fit });
            } else if fit.rank() > best.rank() {
                best = fit;
            }
        }
        if best.is_language() && may_disrupt {
            for name in TRIED_LAST {
                let Some(snippet) = best.profile.snippets.get(name) else { continue };
                best.findings.insert(name.into(), subject.try_out(snippet, BLOCKING_WAIT).await?);
            }
        }
        Ok(best)
    }

    async fn of(profile: &Profile, subject: &mut Subject) -> Result<Self, LaunchError> {
        let mut fit = Self { profile: profile.clone(), ..Self::default() };
        for (name, snippet) in &profile.snippets {
            if !NEVER_TRIED.contains(&name.as_str()) && !TRIED_LAST.contains(&name.as_str()) {
                let finding = subject.try_out(snippet, PLAIN_WAIT.min(subject.timeout())).await?;
                // A server that hangs at foreign code would hang at most of the rest.
                if finding == Finding::Unclear
                    && fit.count(|it| *it == Finding::Unclear) > fit.confirmed()
                {
                    break;
                }
                fit.findings.insert(name.clone(), finding);
            }
        }
        Ok(fit)
    }

    fn count(&self, is_of_kind: fn(&Finding) -> bool) -> usize {
        self.findings.values().filter(|finding| is_of_kind(finding)).count()
    }

    fn confirmed(&self) -> usize {
        self.count(|finding| *finding == Finding::Confirmed)
    }

    fn raised(&self) -> usize {
        self.count(|finding| matches!(finding, Finding::Raised(_)))
    }

    fn rank(&self) -> (bool, usize, std::cmp::Reverse<usize>) {
        let worked = self.confirmed() + self.count(|it| matches!(it, Finding::Ran(_)));
        let score = if self.is_language() {
            worked.saturating_sub(self.raised())
        } else {
            self.confirmed()
        };
        (self.is_language(), score, std::cmp::Reverse(self.raised()))
    }

    fn is_language(&self) -> bool {
        self.confirmed() >= ENOUGH_CONFIRMED.max(self.raised())
    }

    /// The bundled profile to extend, unless the language is unknown.
    pub fn parent(&self) -> Option<&str> {
        (self.is_same_server || self.is_language()).then_some(&self.profile.name)
    }

    /// The snippets that use a name which the language lacks, each with the server's words.
    pub(super) fn lacking(&self) -> impl Iterator<Item = (&str, &str)> {
        let doubted = self.findings.iter().filter(|_| !self.is_same_server);
        doubted.filter_map(|(name, finding)| match finding {
            Finding::Raised(words) => Some((name.as_str(), UNKNOWN_NAME.find(words)?.as_str())),
            _ => None,
        })
    }
}

/// Whether the server answers a `version` snippet that only this profile has.
async fn tells_own_version(
    profile: &Profile,
    bundled: &[Profile],
    subject: &mut Subject,
) -> Result<bool, LaunchError> {
    let is_own = |version: &&Snippet| {
        bundled.iter().filter(|it| it.snippets.get("version") == Some(version)).count() == 1
    };
    let Some(version) = profile.snippets.get("version").filter(is_own) else { return Ok(false) };
    let finding = subject.try_out(version, PLAIN_WAIT.min(subject.timeout())).await?;
    Ok(matches!(finding, Finding::Ran(Some(text)) if text.contains(|c: char| c.is_ascii_digit())))
}
