//! Finding the bundled profile whose language a server speaks.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use super::trial::{Tester, Tried};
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
/// Long enough for the server to report an unknown name.
const BLOCKING_WAIT: Duration = Duration::from_secs(1);
const PLAIN_WAIT: Duration = Duration::from_secs(4);
/// Fewer snippets than this may work in another language by chance, as `1 + 2` does.
const ENOUGH_CONFIRMED: usize = 5;

/// How languages say that a name doesn't exist. Any other error may be the server's fault.
static UNKNOWN_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let wordings = "(unable to|could not|can't|cannot) (resolve|find|locate)|unresolved|\
        no such (namespace|var)|is not defined|undefined (function|symbol|variable)|unknown symbol|\
        ClassNotFound|No module named";
    Regex::new(&format!("(?i).*({wordings}).*")).expect("a valid pattern")
});

/// How well a bundled profile's snippets work on the server.
#[derive(Default)]
pub(crate) struct Fit {
    pub(super) profile: Profile,
    pub(super) results: BTreeMap<String, Tried>,
    /// It is the very server that the profile was written for.
    pub(super) is_same_server: bool,
}

impl Fit {
    /// `same_program` names the profile that launches what the user typed, if one does.
    pub async fn best(
        tester: &mut Tester,
        same_program: Option<&str>,
        may_disrupt: bool,
    ) -> Result<Self, LaunchError> {
        let bundled = Profile::bundled().map(|name| Profile::load(name).expect("it is bundled"));
        let bundled: Vec<_> = bundled.collect();
        let mut languages = Vec::new();
        for profile in bundled.iter().filter(|it| same_program.is_none_or(|name| name == it.name)) {
            // The first eval may be slow, if it loads a compiler.
            let sum = tester.try_snippet(&profile.snippets["value"], tester.timeout()).await?;
            if matches!(sum, Tried::Confirmed | Tried::Ran(None)) || same_program.is_some() {
                languages.push(profile);
            }
        }
        if !languages.is_empty() {
            tester.protect(&languages).await;
        }
        let mut candidates = Vec::new();
        for profile in languages {
            let is_known =
                same_program.is_some() || tells_own_version(profile, &bundled, tester).await?;
            candidates.insert(if is_known { 0 } else { candidates.len() }, (profile, is_known));
        }
        let mut best = Self::default();
        for (profile, is_known) in candidates {
            let fit = Self::of(profile, tester).await?;
            if is_known && fit.is_language() || same_program.is_some() {
                return Ok(Self { is_same_server: true, ..fit });
            } else if fit.rank() > best.rank() {
                best = fit;
            }
        }
        if best.is_language() && may_disrupt {
            for name in TRIED_LAST {
                let Some(snippet) = best.profile.snippets.get(name) else { continue };
                best.results.insert(name.into(), tester.try_snippet(snippet, BLOCKING_WAIT).await?);
            }
        }
        Ok(best)
    }

    async fn of(profile: &Profile, tester: &mut Tester) -> Result<Self, LaunchError> {
        let mut fit = Self { profile: profile.clone(), ..Self::default() };
        for (name, snippet) in &profile.snippets {
            if !NEVER_TRIED.contains(&name.as_str()) && !TRIED_LAST.contains(&name.as_str()) {
                let result = tester.try_snippet(snippet, PLAIN_WAIT.min(tester.timeout())).await?;
                // A server that hangs at foreign code would hang at most of the rest.
                if result == Tried::NoAnswer
                    && fit.count(|it| *it == Tried::NoAnswer) > fit.confirmed()
                {
                    break;
                }
                fit.results.insert(name.clone(), result);
            }
        }
        Ok(fit)
    }

    fn count(&self, is_of_kind: fn(&Tried) -> bool) -> usize {
        self.results.values().filter(|result| is_of_kind(result)).count()
    }

    fn confirmed(&self) -> usize {
        self.count(|result| *result == Tried::Confirmed)
    }

    fn raised(&self) -> usize {
        self.count(|result| matches!(result, Tried::Raised(_)))
    }

    fn rank(&self) -> (bool, usize, std::cmp::Reverse<usize>) {
        let worked = self.confirmed() + self.count(|it| matches!(it, Tried::Ran(_)));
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
        let doubted = self.results.iter().filter(|_| !self.is_same_server);
        doubted.filter_map(|(name, result)| match result {
            Tried::Raised(words) => Some((name.as_str(), UNKNOWN_NAME.find(words)?.as_str())),
            _ => None,
        })
    }
}

/// Whether the server answers a `version` snippet that only this profile has.
async fn tells_own_version(
    profile: &Profile,
    bundled: &[Profile],
    tester: &mut Tester,
) -> Result<bool, LaunchError> {
    let is_own = |version: &&Snippet| {
        bundled.iter().filter(|it| it.snippets.get("version") == Some(version)).count() == 1
    };
    let Some(version) = profile.snippets.get("version").filter(is_own) else { return Ok(false) };
    let result = tester.try_snippet(version, PLAIN_WAIT.min(tester.timeout())).await?;
    Ok(matches!(result, Tried::Ran(Some(text)) if text.contains(|c: char| c.is_ascii_digit())))
}
