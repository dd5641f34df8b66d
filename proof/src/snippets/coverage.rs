//! How many checks a profile's snippets let run, and which further snippet would help most.

use std::cmp::Reverse;

use super::{CONTRACTS, Contract};
use crate::check::Check;
use crate::profile::Profile;
use crate::wire::Message;

pub struct Coverage {
    /// How many checks lack nothing but a snippet.
    locked: usize,
    /// Each snippet that is missing, and how many checks it would unlock. The best comes first.
    pub missing: Vec<(&'static Contract, usize)>,
}

impl Coverage {
    /// `description` is the server's reply to `describe`.
    pub fn of(profile: &Profile, description: &Message, checks: &[&Check]) -> Self {
        let applies = |check: &Check| {
            check.ops.iter().all(|op| description.lists_op(op))
                && check.capabilities.iter().all(|name| profile.has_capability(name))
        };
        let checks: Vec<_> =
            checks.iter().filter(|check| holds_with_prerequisites(check, &applies)).collect();
        let locked = |profile: &Profile| {
            let has_snippets =
                |it: &Check| it.snippets.iter().all(|it| profile.snippets.contains_key(*it));
            checks.iter().filter(|check| !holds_with_prerequisites(check, &has_snippets)).count()
        };
        let now = locked(profile);
        let gain = |contract: &'static Contract| {
            let name = contract.name;
            let is_missing =
                !profile.snippets.contains_key(name) && !profile.dropped.contains(name);
            let example = Profile::builtin().snippets.get(name).filter(|_| is_missing)?;
            let mut with_it = profile.clone();
            with_it.snippets.insert(name.to_owned(), example.clone());
            Some((contract, now - locked(&with_it.with_derived_snippets())))
        };
        let mut missing: Vec<_> = CONTRACTS.iter().filter_map(gain).collect();
        missing.sort_by_key(|(_, gain)| Reverse(*gain));
        Self { locked: now, missing }
    }

    /// Lines that name the snippet to write next. Empty if none would help.
    pub fn advice(&self) -> String {
        let Some((Contract { name, duty, .. }, gain @ 1..)) = self.missing.first() else {
            return String::new();
        };
        let checks = if self.locked == 1 { "check needs" } else { "checks need" };
        format!(
            "{} {checks} a further snippet. `{name}` would unlock the most, up to {gain}:\n  {duty}\n",
            self.locked
        )
    }
}

/// A client's check runs whether or not its prerequisites do.
fn holds_with_prerequisites(check: &Check, holds: &impl Fn(&Check) -> bool) -> bool {
    let mut prerequisites = check.requires.iter().filter(|_| check.client().is_none());
    holds(check) && prerequisites.all(|it| holds_with_prerequisites(it, holds))
}
