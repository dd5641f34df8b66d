//! Finding the language that a server speaks, and how it differs from the bundled one.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

use super::Tester;
use crate::launch::LaunchError;
use crate::profile::{Profile, Snippet};
use crate::snippets::{CONTRACTS, Contract, Kind, Tried};

/// Foreign code may hang a server, so it is not given the full timeout.
const WAIT: Duration = Duration::from_secs(4);
/// Fewer snippets than this may work in another language by chance, as `1 + 2` does.
const ENOUGH_CONFIRMED: usize = 5;

/// How well the snippets of a language, or of a bundled server, work on the server.
#[derive(Default)]
pub(crate) struct Fit {
    /// A language's has no name.
    pub(super) profile: Profile,
    pub(super) results: BTreeMap<&'static str, Tried>,
    /// It is the very server that the profile was written for.
    pub(super) is_same_server: bool,
    /// A `session-state` snippet, for a server that lacks the language's.
    pub(super) session_state: Option<Snippet>,
}

impl Fit {
    /// `same_program` names the profile that launches what the user typed, if one does.
    pub async fn best(
        tester: &mut Tester,
        same_program: Option<&str>,
        may_disrupt: bool,
    ) -> Result<Self, LaunchError> {
        let load = |name: &str| Profile::load(name).expect("it is bundled");
        if let Some(profile) = same_program.map(load) {
            return Ok(Self { profile, is_same_server: true, ..Self::default() });
        }
        let languages =
            Profile::languages().map(|it| Profile::of_language(it).with_derived_snippets());
        let all: Vec<_> = languages.chain(Profile::bundled().map(load)).collect();
        let mut candidates = Vec::new();
        for profile in &all {
            // The first eval may be slow, if it loads a compiler.
            let sum = tester.try_snippet(profile, contract("value"), tester.timeout()).await?;
            if matches!(sum, Tried::Confirmed | Tried::Restyled(_)) {
                candidates.push(profile);
            }
        }
        if !candidates.is_empty() {
            tester.protect(&candidates).await;
        }
        let mut best = Self::default();
        // A later server may be an earlier one with something added.
        for profile in candidates.iter().rev() {
            if tells_own_version(profile, &all, tester).await? {
                let fit = Self::of(profile, tester).await?;
                if fit.is_language() {
                    return Ok(Self { is_same_server: true, ..fit });
                }
            }
        }
        for profile in candidates {
            let fit = Self::of(profile, tester).await?;
            // A dialect's profile must do better than its language, which comes first.
            if fit.rank() > best.rank() {
                best = fit;
            }
        }
        if best.is_language() {
            best.finish(tester, may_disrupt).await?;
        }
        Ok(best)
    }

    async fn of(profile: &Profile, tester: &mut Tester) -> Result<Self, LaunchError> {
        let mut fit = Self { profile: profile.clone(), ..Self::default() };
        // These would work in most languages, or tell of the server instead.
        let is_telling = |it: &&Contract| {
            matches!(it.kind, Kind::Runs | Kind::EachLine)
                && !it.needs_the_server()
                && it.name != "version"
        };
        for contract in CONTRACTS.iter().filter(is_telling) {
            fit.try_one(tester, contract).await?;
            // A server that hangs at foreign code would hang at most of the rest.
            if fit.count(|it| *it == Tried::NoAnswer) > fit.confirmed().max(1) {
                break;
            }
        }
        Ok(fit)
    }

    /// Tries what is worth trying only in the right language.
    async fn finish(&mut self, tester: &mut Tester, may_disrupt: bool) -> Result<(), LaunchError> {
        self.try_one(tester, contract("raise")).await?;
        // Where `*1` is a part of the language, a server that lacks it is at fault.
        if !self.profile.has_capability("clojure") {
            self.try_one(tester, contract("session-state")).await?;
            let variable = self.profile.snippets.get("define").cloned();
            if let Some(variable) = variable.filter(|_| !self.confirms("session-state"))
                && tester.is_per_session(&variable).await?
            {
                self.session_state = Some(variable);
            }
        }
        for name in ["read-line", "sleep", "close-out"].into_iter().filter(|_| may_disrupt) {
            self.try_one(tester, contract(name)).await?;
        }
        Ok(())
    }

    async fn try_one(
        &mut self,
        tester: &mut Tester,
        contract: &Contract,
    ) -> Result<(), LaunchError> {
        if self.profile.snippets.contains_key(contract.name) {
            let result = tester.try_snippet(&self.profile, contract, WAIT.min(tester.timeout()));
            self.results.insert(contract.name, result.await?);
        }
        Ok(())
    }

    fn count(&self, is_of_kind: fn(&Tried) -> bool) -> usize {
        self.results.values().filter(|result| is_of_kind(result)).count()
    }

    fn confirms(&self, name: &str) -> bool {
        self.results.get(name).is_some_and(is_confirmed)
    }

    fn confirmed(&self) -> usize {
        self.count(is_confirmed)
    }

    fn threw(&self) -> usize {
        self.count(|result| matches!(result, Tried::Threw { .. }))
    }

    fn rank(&self) -> (bool, usize, Reverse<usize>) {
        let score = match self.is_language() {
            true => self.results.len().saturating_sub(2 * self.threw()),
            false => self.confirmed(),
        };
        (self.is_language(), score, Reverse(self.threw()))
    }

    /// Whether the server speaks this language at all.
    pub fn is_language(&self) -> bool {
        self.is_same_server || self.confirmed() >= ENOUGH_CONFIRMED.max(self.threw())
    }

    /// The key and the value by which a profile takes these snippets.
    pub fn parent(&self) -> Option<(&'static str, &str)> {
        match &self.profile.language {
            _ if !self.is_language() => None,
            Some(language) if self.profile.name.is_empty() => Some(("language", language)),
            _ => Some(("extends", &self.profile.name)),
        }
    }

    /// What came of the snippets that the language spells out, for a server that isn't bundled.
    pub(super) fn written(&self) -> impl Iterator<Item = (&'static str, &Tried)> {
        let is_written = |name| !self.is_same_server && self.profile.origins[name].name == name;
        self.results.iter().map(|(name, it)| (*name, it)).filter(move |(name, _)| is_written(*name))
    }
}

fn contract(name: &str) -> &'static Contract {
    Contract::of(name).expect("it is bundled")
}

fn is_confirmed(tried: &Tried) -> bool {
    matches!(tried, Tried::Confirmed | Tried::Restyled(_))
}

/// Whether the server answers a `version` snippet that only this profile has.
async fn tells_own_version(
    profile: &Profile,
    all: &[Profile],
    tester: &mut Tester,
) -> Result<bool, LaunchError> {
    let is_own = |version: &&Snippet| {
        all.iter().filter(|it| it.snippets.get("version") == Some(version)).count() == 1
    };
    if profile.snippets.get("version").filter(is_own).is_none() {
        return Ok(false);
    }
    let result =
        tester.try_snippet(profile, contract("version"), WAIT.min(tester.timeout())).await?;
    Ok(matches!(result, Tried::Ran(Some(text)) if text.contains(|c: char| c.is_ascii_digit())))
}
