//! Keeping a mistake in the profile from being held against the server.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::Server;
use super::instance::Instance;
use crate::check::{Check, CheckResult, Verdict};
use crate::profile::Snippet;
use crate::snippets::{Contract, Kind, SNIPPET_MISTAKE, mistake_in, trial};
use crate::wire::{Event, Seen};

/// What is wrong with each snippet that has been tried, by its name.
pub type Mistakes = Mutex<HashMap<&'static str, Arc<OnceCell<Option<String>>>>>;

impl Server {
    /// The snippets that may be behind an attempt's result. Trying only these costs a sound
    /// profile next to nothing.
    pub(super) fn suspects(
        &self,
        check: &Check,
        result: &CheckResult,
        events: &[Arc<Event>],
    ) -> Vec<&'static Contract> {
        let messages: Vec<_> = events.iter().filter_map(Seen::new).collect();
        // An interrupted eval throws.
        if self.is_expected(check) || messages.iter().any(|it| it.is_op("interrupt")) {
            return Vec::new();
        }
        let errors = messages.iter().filter(|it| it.is_error());
        let requests = errors.filter_map(|reply| reply.event().request.as_ref());
        let thrown: Vec<_> =
            requests.filter_map(|it| it.text("code").or(it.text("file"))).collect();
        let is_suspect = |contract: &&Contract| {
            let Some(snippet) = self.profile.snippets.get(contract.name) else { return false };
            let has_thrown = thrown.iter().any(|code| is_in(snippet, code));
            match contract.kind {
                _ if contract.name == "setup" => result.has_fault(),
                _ if contract.name == "value" => has_thrown && !self.traits.gives_value,
                Kind::Name | Kind::Throws => result.has_fault(),
                Kind::Blocks(op) => has_thrown && self.description.lists_op(op),
                // If it throws because it has worked, the server is at fault.
                _ if contract.name == "close-out" => has_thrown && !result.has_fault(),
                _ => has_thrown,
            }
        };
        let names = ["setup"].iter().chain(check.snippets).chain(check.optional_snippets);
        names.filter_map(|name| Contract::of(name)).filter(is_suspect).collect()
    }

    /// If a suspect throws by itself, makes the result an `error` that says so, and is true.
    pub(super) async fn blame_profile(
        &self,
        suspects: &[&'static Contract],
        instance: &Instance,
        result: &mut CheckResult,
    ) -> bool {
        for contract in suspects {
            let known = self
                .mistakes
                .lock()
                .expect("never poisoned")
                .entry(contract.name)
                .or_default()
                .clone();
            if let Some(mistake) = known.get_or_init(|| self.try_alone(contract, instance)).await {
                let doubt =
                    format!("if the server is at fault, list {} as an expected failure", result.id);
                (result.verdict, result.skip_reason, result.ending) = (Verdict::Error, None, None);
                result.details = vec![format!("{mistake}; {doubt}")];
                result.cause = SNIPPET_MISTAKE.to_owned();
                result.breaks.clear();
                return true;
            }
        }
        false
    }

    async fn try_alone(&self, contract: &Contract, instance: &Instance) -> Option<String> {
        let connections = self.connections(instance);
        let tried = async {
            trial(&connections.connect().await?.session().await?, &self.profile, contract).await
        };
        let tried = tried.await;
        connections.close_all().await;
        mistake_in(&self.profile, contract, &tried.ok()?)
    }
}

/// Whether `code` holds a line of the snippet, with anything for its placeholders.
fn is_in(snippet: &Snippet, code: &str) -> bool {
    let with_gaps =
        ["name", "number", "text"].iter().fold(snippet.clone(), |it, key| it.with(key, "\0"));
    let mut lines = with_gaps.code.lines().chain(with_gaps.usage.lines());
    lines.any(|line| line.split('\0').all(|part| code.contains(part)))
}
