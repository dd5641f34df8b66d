//! The interface between the explorer and a model.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::Move;
use crate::check::{Check, CheckResult, Verdict, incident};
use crate::launch::{LaunchError, Target};
use crate::profile::{Profile, Snippet};
use crate::runner::server::{Server, Settings};
use crate::runner::{self, Filter, Plan};
use crate::script::Step;

/// Knows which conversations are valid, and what must come of them. Submit it to `inventory`.
pub struct Model {
    /// The IDs of the checks whose verdicts decide what it writes.
    pub consults: &'static [&'static str],
    /// The check that a server has to pass to be explored at all.
    pub needs: &'static str,
    /// The checks that show that conversations can run concurrently.
    pub keeps_apart: &'static [&'static str],
    /// How many kinds of move there are. The first is the plainest.
    pub kinds: usize,
    /// The kinds that spend their time waiting, and so are drawn less often.
    pub slow_kinds: &'static [usize],
    /// The kind and the variant of each move that is one request, and is answered at once.
    pub quick: &'static [(usize, usize)],
    /// Turns any moves into a script, and skips those that are not valid at their position.
    /// Concurrent conversations get different indexes, and must not share names.
    pub write: fn(&Survey, &[Move], index: usize) -> Conversation,
}

inventory::collect!(Model);

#[derive(Clone, Default)]
pub struct Conversation {
    pub steps: Vec<Step>,
    /// What it does beyond plain evals. Findings are told apart by these.
    pub features: BTreeSet<&'static str>,
    /// For each move: how many steps there are once it has been made.
    pub ends: Vec<usize>,
    /// Each kind of move that took effect, with the one before it and the state that it met.
    pub situations: BTreeSet<(usize, usize, &'static str)>,
}

/// What the fixed checks show of a server.
pub struct Survey {
    profile: Arc<Profile>,
    results: HashMap<String, CheckResult>,
    /// Whether a conversation may do what could kill the server.
    pub may_disrupt: bool,
    /// The rules that the server has not broken so far.
    pub(super) rules: Vec<&'static Check>,
    pub(super) leftovers: Vec<String>,
}

impl Survey {
    pub(super) async fn take(
        model: &Model,
        checks: &[&'static Check],
        target: &Target,
        profile: &Arc<Profile>,
        disruptive: bool,
    ) -> Result<Self, LaunchError> {
        let rules = checks.iter().copied().filter(|check| check.is_rule());
        let consulted = model.consults.iter().map(ToString::to_string);
        let names = consulted.chain(rules.clone().map(Check::id)).collect();
        let plan = Plan::new(checks, &Filter { names, exact: true, ..Filter::default() });
        let settings = Settings { disruptive, ..Settings::default() };
        let server = Server::start(target.clone(), Arc::clone(profile), settings).await?;
        let results = runner::run(&plan, &server, |_| ()).await;
        let leftovers = server.stop().await;

        let mut survey = Self {
            profile: Arc::clone(profile),
            results: results.into_iter().map(|result| (result.id.clone(), result)).collect(),
            may_disrupt: disruptive || matches!(target, Target::Launched(_)),
            rules: Vec::new(),
            leftovers,
        };
        survey.rules = rules.filter(|rule| !survey.fails(&rule.id())).collect();
        let needed = survey.result(model.needs);
        if needed.verdict != Verdict::Pass {
            let (id, details) = (&needed.id, needed.details.join("; "));
            return Err(LaunchError(format!(
                "nothing can be explored until {id} passes: {details}"
            )));
        }
        Ok(survey)
    }

    fn result(&self, id: &str) -> &CheckResult {
        self.results
            .get(id)
            .unwrap_or_else(|| panic!("the model doesn't say that it consults {id}"))
    }

    pub fn passes(&self, id: &str) -> bool {
        self.result(id).verdict == Verdict::Pass && !self.fails(id)
    }

    /// Warnings count. So does an expected failure that passed this time, as a race may.
    pub fn fails(&self, id: &str) -> bool {
        let result = self.result(id);
        let is_flaky = self.profile.expected_failures.get(id).is_some_and(|entry| entry.flaky);
        result.verdict >= Verdict::Warn || result.expected.is_some() || is_flaky
    }

    /// Any crash or wrong value that no check owns.
    pub(super) fn incidents(&self) -> Vec<CheckResult> {
        incident::ALL.iter().filter_map(|it| self.results.get(&it.id())).cloned().collect()
    }

    pub fn snippet(&self, name: &str) -> Option<&Snippet> {
        self.profile.snippets.get(name)
    }

    /// The IDs of the failing checks and rules. The search avoids what they cover.
    pub(super) fn failing(&self) -> BTreeSet<String> {
        let failing = self.results.keys().filter(|id| self.fails(id));
        failing.filter(|id| incident::named(id).is_none()).cloned().collect()
    }
}
