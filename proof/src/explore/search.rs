//! The search: generate conversations, play them, and shrink and confirm those that fail.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::Instant;

use super::executor::{Executor, Timeout};
use super::finding::{Failure, requests};
use super::shrink::{Counterexample, Shrinker};
use super::sweep::Sweep;
use super::{Conversation, Exploration, Finding, Model, Move, Survey, Symptom};
use crate::launch::{LaunchError, Target};
use crate::profile::Profile;
use crate::script::suite;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(30);
/// The limit on shrinking one conversation. It may run past the budget.
const SHRINK_LIMIT: Duration = Duration::from_secs(45);
/// How often a failure is replayed to confirm it: if it is a race, and if it always shows.
const RACE_RUNS: u32 = 20;
const STEADY_RUNS: u32 = 5;
/// More findings than this are not useful until some are fixed.
const MAX_FINDINGS: usize = 20;
/// After skipping this many conversations in a row, assume that all the rest are known to hang.
const MAX_SKIPPED: usize = 1000;
/// Of this many random conversations, the one with the most new situations is played.
const CANDIDATES: usize = 4;
/// Until it is through, the sweep gets this many times as long as the random conversations.
const SWEEP_SHARE: u32 = 2;

#[derive(Clone, Copy)]
pub struct Options {
    pub seed: u64,
    /// For searching and shrinking. The fixed checks and confirming come on top.
    pub budget: Duration,
    /// Ends the search before the budget does.
    pub most_conversations: usize,
    /// Also play every short sequence of quick ops.
    pub sweeps: bool,
    /// Do what could kill the server even if proof didn't start it.
    pub disruptive: bool,
}

/// Called many times a second with the current activity and the findings so far.
pub type Progress<'a> = &'a dyn Fn(&str, &[Finding]);

pub async fn explore(
    target: Target,
    profile: Arc<Profile>,
    options: Options,
    progress: Progress<'_>,
) -> Result<Exploration, Box<dyn std::error::Error>> {
    let model =
        inventory::iter::<Model>().next().ok_or("this program has no model to explore with")?;
    progress("running the checks that decide what to generate", &[]);
    let checks = suite(&profile)?;
    let survey = Survey::take(model, &checks, &target, &profile, options.disruptive).await?;
    let avoided = survey.failing();
    let executor = Executor::start(model, survey, target, profile).await?;
    let server = executor.server.identity();
    let found = Exploration { seed: options.seed, avoided, server, ..Exploration::default() };

    let sweep =
        Sweep::new(if options.sweeps { executor.quick_moves() } else { Vec::new() }, options.seed);
    let (deadline, situations) = (Instant::now() + options.budget, BTreeSet::new());
    let mut search = Search { executor, found, progress, deadline, sweep, situations };
    search.found.cut_short = search.run(options).await.err().map(|error| error.to_string());
    search.found.sequences = search.sweep.progress();
    let Executor { server, survey, incidents, .. } = search.executor;
    search.found.leftovers = [survey.leftovers, server.stop().await].concat();
    search.found.incidents = incidents;
    Ok(search.found)
}

struct Search<'a> {
    executor: Executor,
    found: Exploration,
    progress: Progress<'a>,
    deadline: Instant,
    sweep: Sweep,
    /// Those that the random conversations have held so far.
    situations: BTreeSet<(usize, usize, &'static str)>,
}

impl Search<'_> {
    async fn run(&mut self, options: Options) -> Result<(), LaunchError> {
        let (mut rng, mut sweeping, mut wandering) =
            (Rng::with_seed(options.seed), Duration::ZERO, Duration::ZERO);
        while self.may_continue() {
            let count = self
                .executor
                .concurrency()
                .min(options.most_conversations - self.found.conversations);
            let (started, is_due) = (Instant::now(), sweeping < wandering * SWEEP_SHARE);
            let mut drawn: Vec<_> =
                (0..count).map_while(|index| self.draw_sweep(index, is_due)).collect();
            let is_sweep = !drawn.is_empty();
            if !is_sweep {
                drawn = (0..count).map_while(|index| self.draw_best(&mut rng, index)).collect();
            }
            if drawn.is_empty() {
                break;
            }
            self.report_progress("searching");
            let scripts: Vec<_> = drawn.iter().map(|(_, written)| &written.steps[..]).collect();
            let failures = self.executor.play_together(&scripts, Timeout::Short).await?;
            *(if is_sweep { &mut sweeping } else { &mut wandering }) += started.elapsed();
            for ((moves, Conversation { steps, features, ends, .. }), failure) in
                drawn.iter().zip(&failures)
            {
                let played = failure.as_ref().map_or(steps, |failure| &failure.steps);
                self.found.conversations += 1;
                self.found.requests += requests(played);
                self.found.features.extend(features);
                if is_sweep {
                    self.sweep.record(moves, ends.partition_point(|end| *end <= played.len()));
                }
            }
            let mut examples: Vec<_> = (drawn.into_iter().zip(failures))
                .filter_map(|((moves, _), failure)| {
                    Some(Counterexample { moves, failure: failure? })
                })
                .collect();
            // The shortest are the quickest to shrink, and may explain the others.
            examples.sort_by_key(|example| example.failure.steps.len());
            if examples.len() > 1 && examples[0].failure.symptom == Symptom::ServerDown {
                examples = Vec::from_iter(self.cause_of_crash(examples).await?);
            }
            for example in examples {
                self.follow_up(example).await?;
            }
        }
        Ok(())
    }

    fn may_continue(&self) -> bool {
        Instant::now() < self.deadline && self.found.findings.len() < MAX_FINDINGS
    }

    fn draw_sweep(&mut self, index: usize, is_due: bool) -> Option<(Vec<Move>, Conversation)> {
        let moves = is_due.then(|| self.sweep.draw())??;
        let written = self.executor.write_at(&moves, index);
        Some((moves, written))
    }

    fn draw_best(&mut self, rng: &mut Rng, index: usize) -> Option<(Vec<Move>, Conversation)> {
        let candidates = (0..CANDIDATES).map_while(|_| self.draw(rng, index));
        let best =
            candidates.max_by_key(|(_, it)| it.situations.difference(&self.situations).count())?;
        self.situations.extend(&best.1.situations);
        Some(best)
    }

    /// Skips what is known to hang or to kill the server, which would use up the budget.
    fn draw(&self, rng: &mut Rng, index: usize) -> Option<(Vec<Move>, Conversation)> {
        let is_costly = |written: &Conversation| {
            self.found.findings.iter().filter(|known| known.is_reliable()).any(|known| {
                let symptoms = [Symptom::Hang, Symptom::ServerDown];
                symptoms.iter().any(|symptom| known.explains(symptom, &written.features))
            })
        };
        (0..MAX_SKIPPED).find_map(|_| {
            let moves = Move::draw(rng, self.executor.model);
            let written = self.executor.write_at(&moves, index);
            (!written.steps.is_empty() && !is_costly(&written)).then_some((moves, written))
        })
    }

    /// Of the conversations that ran during a crash, the shortest that causes it alone.
    async fn cause_of_crash(
        &mut self,
        examples: Vec<Counterexample>,
    ) -> Result<Option<Counterexample>, LaunchError> {
        for example in &examples {
            let Failure { steps, symptom, .. } = &example.failure;
            if self.executor.reproduce(steps, symptom, Timeout::Short).await?.is_some() {
                return Ok(Some(example.clone()));
            }
        }
        self.keep_unconfirmed(Finding { runs: 1, ..self.finding(&examples[0]) });
        Ok(None)
    }

    /// A hang that doesn't repeat may have been a slow reply. Any other failure is still a finding.
    fn keep_unconfirmed(&mut self, finding: Finding) {
        let mut known = self.found.findings.iter_mut();
        match known.find(|known| known.symptom() == finding.symptom()) {
            _ if *finding.symptom() == Symptom::Hang => self.found.unconfirmed.push(finding),
            Some(alike) => alike.duplicates += 1,
            None => self.found.findings.push(finding),
        }
    }

    fn report_progress(&self, activity: &str) {
        let Exploration { conversations, findings, .. } = &self.found;
        let left = self.deadline.saturating_duration_since(Instant::now()).as_secs();
        let found = findings.len();
        let text =
            format!("{conversations} conversations, {found} found, {left} s left: {activity}");
        (self.progress)(&text, findings);
    }

    fn finding(&self, example: &Counterexample) -> Finding {
        let features = self.executor.write(&example.moves).features;
        Finding { failure: example.failure.clone(), features, shown: 0, runs: 0, duplicates: 0 }
    }

    fn count_as_duplicate(&mut self, example: &Counterexample) -> bool {
        let new = self.finding(example);
        let mut known = self.found.findings.iter_mut();
        let cause = known.find(|known| known.explains(new.symptom(), &new.features));
        let Some(cause) = cause else { return false };
        cause.duplicates += 1;
        true
    }

    async fn follow_up(&mut self, example: Counterexample) -> Result<(), LaunchError> {
        if self.count_as_duplicate(&example) {
            return Ok(());
        }
        // The first failure is always investigated. The others must fit in the budget.
        if !self.may_continue() && !self.found.findings.is_empty() {
            self.keep_unconfirmed(self.finding(&example));
            return Ok(());
        }
        let investigated = self.investigate(&example).await;
        // proof can't restart a server that it didn't start, so report the crash as it is.
        if investigated.is_err() && example.failure.symptom == Symptom::ServerDown {
            self.found.findings.push(self.finding(&example));
        }
        investigated
    }

    async fn investigate(&mut self, example: &Counterexample) -> Result<(), LaunchError> {
        self.report_progress("shrinking");
        let Some((example, tries)) = self.reproduce_alone(example).await? else {
            self.keep_unconfirmed(Finding { runs: RACE_RUNS / 2, ..self.finding(example) });
            return Ok(());
        };
        let shrinker = Shrinker::new(
            &mut self.executor,
            example.clone(),
            tries,
            Instant::now() + SHRINK_LIMIT,
        );
        let smallest = shrinker.shrink().await?;
        self.sweep.avoid(&smallest.moves);
        if self.count_as_duplicate(&smallest) {
            return Ok(());
        }

        self.report_progress("confirming");
        let started = Instant::now();
        let mut finding = self.confirm(&smallest).await?;
        // The shrunk conversation may have failed only because the full one had damaged the server.
        if finding.shown == 0 && smallest.moves != example.moves {
            finding = self.confirm(&example).await?;
        }
        if finding.shown == 0 {
            if *finding.symptom() == Symptom::Hang {
                self.executor.raise_timeout();
            }
            self.keep_unconfirmed(finding);
            return Ok(());
        }
        self.deadline += started.elapsed();
        let is_same_cause = |old: &mut Finding| finding.explains(old.symptom(), &old.features);
        let replaced = self.found.findings.extract_if(.., is_same_cause);
        finding.duplicates = replaced.map(|old| old.duplicates + 1).sum();
        self.found.findings.push(finding);
        self.report_progress("confirmed");
        Ok(())
    }

    /// Replays a failure alone. Also returns how many tries are likely to be enough to show it.
    async fn reproduce_alone(
        &mut self,
        example: &Counterexample,
    ) -> Result<Option<(Counterexample, u32)>, LaunchError> {
        let steps = self.executor.write(&example.moves).steps;
        for run in 1..=RACE_RUNS / 2 {
            let symptom = &example.failure.symptom;
            if let Some(failure) = self.executor.reproduce(&steps, symptom, Timeout::Short).await? {
                let tries = if run == 1 { 1 } else { run * 2 };
                return Ok(Some((Counterexample { moves: example.moves.clone(), failure }, tries)));
            }
        }
        Ok(None)
    }

    async fn confirm(&mut self, example: &Counterexample) -> Result<Finding, LaunchError> {
        self.executor.restart().await?;
        let Failure { steps, symptom, .. } = &example.failure;
        let mut finding = self.finding(example);
        while finding.runs < if finding.is_reliable() { STEADY_RUNS } else { RACE_RUNS } {
            let is_first = finding.shown == 0;
            let timeout = if is_first { Timeout::Full } else { Timeout::Short };
            finding.runs += 1;
            if let Some(failure) = self.executor.reproduce(steps, symptom, timeout).await? {
                finding.shown += 1;
                if is_first {
                    finding.failure = failure;
                }
            }
        }
        Ok(finding)
    }
}
