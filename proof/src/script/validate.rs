//! Mistakes that can be found without a server.

use std::collections::HashSet;

use super::fields::{PLACEHOLDER_KEYS, Placeholder, placeholder};
use super::{Case, Expect, Script, Step, Wait};
use crate::profile::nearest;

const MAX_REPEAT: u32 = 200;

impl Script {
    pub(super) fn validate(&self) -> Result<(), String> {
        if self.checks.is_empty() {
            return Err("it has no [[checks]], want at least one".to_owned());
        }
        let mut ids = HashSet::new();
        for case in &self.checks {
            let is_word = |part: &str| {
                !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
            };
            if !case.id.splitn(2, '.').all(is_word) {
                return Err(format!(
                    "a check has the id {:?}, want NAME or AREA.NAME in letters, digits and dashes",
                    case.id
                ));
            }
            if !ids.insert(&case.id) {
                return Err(format!("two checks have the id {:?}", case.id));
            }
            case.validate().map_err(|problem| format!("in the check {}, {problem}", case.id))?;
        }
        Ok(())
    }
}

impl Case {
    fn validate(&self) -> Result<(), String> {
        if self.steps.is_empty() {
            return Err("there are no [[checks.steps]], want at least one".to_owned());
        }
        if let Some(repeat) = self.repeat.filter(|repeat| !(1..=MAX_REPEAT).contains(repeat)) {
            return Err(format!("`repeat` is {repeat}, want 1 to {MAX_REPEAT}"));
        }
        let mut names = Names::default();
        for (index, step) in self.steps.iter().enumerate() {
            shape(step, self.steps.get(index + 1))
                .and_then(|()| names.follow(step))
                .map_err(|problem| format!("step {} {problem}", index + 1))?;
        }
        Ok(())
    }
}

fn shape(step: &Step, next: Option<&Step>) -> Result<(), String> {
    let (sends, resumes) = (step.send.is_some(), step.resume.is_some());
    let actions = [sends, resumes, step.disconnect.is_some(), step.pause.is_some()];
    let is_framed = step.join || !step.split.is_empty();
    let expects = step.new_session.is_some()
        || step.values > 0
        || !step.dicts.is_empty()
        || step.expect != Expect::default()
        || !matches!(step.wait, Wait::Done | Wait::Nothing);
    let has_follower = next.is_some_and(|next| {
        next.send.is_some() && !next.no_id && next.connection == step.connection
    });
    let mistakes = [
        (
            actions.into_iter().filter(|is_taken| *is_taken).count() != 1,
            "needs exactly one of `send`, `await`, `disconnect` and `pause`",
        ),
        (
            !sends && (is_framed || step.no_id || step.label.is_some()),
            "has `as`, `join`, `split` or `no-id`, which need `send`",
        ),
        (!sends && !resumes && step.snippet.is_some(), "has `snippet`, which needs a request"),
        (step.into.is_some() && step.snippet.is_none(), "has `into`, which needs `snippet`"),
        (
            step.no_id && (is_framed || step.label.is_some()),
            "has `no-id`, which can't go with `as`, `join` or `split`",
        ),
        (
            step.join && !step.split.is_empty(),
            "has `join` and `split`; put `split` on the last of the joined steps",
        ),
        (
            step.join && !has_follower,
            "has `join`, so the next step must send a request with an id on the same connection",
        ),
        (
            expects && !step.waits(),
            "expects something of a reply that it doesn't wait for; name the request with `as`, \
             and expect it in a later step with `await`",
        ),
    ];
    mistakes
        .iter()
        .find(|(is_made, _)| *is_made)
        .map_or(Ok(()), |(_, what)| Err((*what).to_owned()))
}

/// What the steps so far have saved.
#[derive(Default)]
struct Names<'a> {
    sessions: HashSet<&'a str>,
    requests: HashSet<&'a str>,
}

impl<'a> Names<'a> {
    fn follow(&mut self, step: &'a Step) -> Result<(), String> {
        for key in PLACEHOLDER_KEYS {
            if let Some(Placeholder::Name(name)) =
                step.send.as_ref().and_then(|r| placeholder(r, key))
            {
                match key {
                    "session" => known(&name, &self.sessions, "new-session")?,
                    _ => known(&name, &self.requests, "as")?,
                }
            }
        }
        let mut requests = step.resume.iter().chain(&step.expect.after);
        requests.try_for_each(|name| known(name, &self.requests, "as"))?;
        self.sessions.extend(step.new_session.as_deref());
        self.requests.extend(step.label.as_deref());
        Ok(())
    }
}

fn known(name: &str, saved: &HashSet<&str>, key: &str) -> Result<(), String> {
    if saved.contains(name) {
        return Ok(());
    }
    let hint = nearest(name, saved.iter().copied());
    Err(format!("refers to {name:?}, but no earlier step has {key} = {name:?}{hint}"))
}
