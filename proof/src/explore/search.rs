//! The search: draw, play, and follow up whatever goes wrong.

use std::sync::Arc;
use std::time::Duration;

use fastrand::Rng;
use tokio::time::Instant;

use super::finding::requests;
use super::shrink::{Shrinker, Suspect};
use super::stage::{Patience, Stage};
use super::{Conversation, Exploration, Finding, Model, Move, Survey, Symptom};
use crate::launch::{LaunchError, Target};
use crate::profile::Profile;
use crate::script::suite;

pub const DEFAULT_BUDGET: Duration = Duration::from_secs(30);
/// The most that shrinking one conversation may take, within the budget or beyond it.
const SHRINKING: Duration = Duration::from_secs(45);
/// How often a conversation is played to see whether it goes wrong again: in a race, and otherwise.
const RACE_RUNS: u32 = 20;
const STEADY_RUNS: u32 = 5;
/// A server with this many faults needs mending before more are of use.
const MOST_FINDINGS: usize = 20;
/// After passing over this many conversations in a row, nothing is left that isn't known to hang.
const MOST_PASSED_OVER: usize = 1000;

#[derive(Clone, Copy)]
pub struct Options {
    pub seed: u64,
    /// For searching and shrinking. The fixed checks and confirming come on top.
    pub budget: Duration,
    /// Ends the search before the budget does.
    pub most_conversations: usize,
    /// Do what could kill the server even if proof didn't start it.
    pub disruptive: bool,
}

/// Is told what is going on, and what has been found so far, many times a second.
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
    let stage = Stage::set(model, survey, target, profile).await?;
    let server = stage.server.identity();
    let found = Exploration { seed: options.seed, avoided, server, ..Exploration::default() };

    let mut search = Search { stage, found, progress, deadline: Instant::now() + options.budget };
    search.found.cut_short = search.run(options).await.err().map(|error| error.to_string());
    let Stage { server, survey, incidents, .. } = search.stage;
    search.found.leftovers = [survey.leftovers, server.stop().await].concat();
    search.found.incidents = incidents;
    Ok(search.found)
}

struct Search<'a> {
    stage: Stage,
    found: Exploration,
    progress: Progress<'a>,
    deadline: Instant,
}

impl Search<'_> {
    async fn run(&mut self, options: Options) -> Result<(), LaunchError> {
        let mut rng = Rng::with_seed(options.seed);
        while self.may_go_on() {
            let count =
                self.stage.company().min(options.most_conversations - self.found.conversations);
            let drawn: Vec<_> = (0..count).map_while(|seat| self.draw(&mut rng, seat)).collect();
            if drawn.is_empty() {
                break;
            }
            self.tell("searching");
            let scripts: Vec<_> = drawn.iter().map(|(_, written)| &written.steps[..]).collect();
            let failures = self.stage.play_together(&scripts, Patience::Short).await?;
            for (_, Conversation { steps, features }) in &drawn {
                self.found.conversations += 1;
                self.found.requests += requests(steps);
                self.found.features.extend(features);
            }
            let mut suspects: Vec<_> = (drawn.into_iter().zip(failures))
                .filter_map(|((moves, _), failure)| Some(Suspect { moves, failure: failure? }))
                .collect();
            // The shortest are the quickest to shrink, and may explain the others.
            suspects.sort_by_key(|suspect| suspect.failure.steps.len());
            if suspects.len() > 1 && suspects[0].failure.symptom == Symptom::ServerDown {
                suspects = Vec::from_iter(self.culprit(suspects).await?);
            }
            for suspect in suspects {
                self.follow_up(suspect).await?;
            }
        }
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        Instant::now() < self.deadline && self.found.findings.len() < MOST_FINDINGS
    }

    /// Passes over what is known to hang or to kill the server, which would use up the budget.
    fn draw(&self, rng: &mut Rng, seat: usize) -> Option<(Vec<Move>, Conversation)> {
        let is_costly = |written: &Conversation| {
            self.found.findings.iter().filter(|known| known.is_reliable()).any(|known| {
                let symptoms = [Symptom::Hang, Symptom::ServerDown];
                symptoms.iter().any(|symptom| known.explains(symptom, &written.features))
            })
        };
        (0..MOST_PASSED_OVER).find_map(|_| {
            let moves = Move::draw(rng, self.stage.model.kinds);
            let written = self.stage.write_for(&moves, seat);
            (!written.steps.is_empty() && !is_costly(&written)).then_some((moves, written))
        })
    }

    /// Of conversations that saw the server go down, the shortest that brings it down alone.
    async fn culprit(&mut self, witnesses: Vec<Suspect>) -> Result<Option<Suspect>, LaunchError> {
        for witness in &witnesses {
            let alone = self.stage.play(&witness.failure.steps, Patience::Short).await?;
            if alone.is_some_and(|failure| failure.symptom == Symptom::ServerDown) {
                return Ok(Some(witness.clone()));
            }
        }
        self.keep_unconfirmed(Finding { runs: 1, ..self.finding(&witnesses[0]) });
        Ok(None)
    }

    /// Only a hang is excused by not showing again. Anything else was seen, and so is a finding.
    fn keep_unconfirmed(&mut self, finding: Finding) {
        let mut known = self.found.findings.iter_mut();
        match known.find(|known| known.symptom() == finding.symptom()) {
            _ if *finding.symptom() == Symptom::Hang => self.found.unconfirmed.push(finding),
            Some(alike) => alike.duplicates += 1,
            None => self.found.findings.push(finding),
        }
    }

    fn tell(&self, activity: &str) {
        let Exploration { conversations, findings, .. } = &self.found;
        let left = self.deadline.saturating_duration_since(Instant::now()).as_secs();
        let found = findings.len();
        (self.progress)(
            &format!("{conversations} conversations, {found} found, {left} s left: {activity}"),
            findings,
        );
    }

    fn finding(&self, suspect: &Suspect) -> Finding {
        let features = self.stage.write(&suspect.moves).features;
        Finding { failure: suspect.failure.clone(), features, shown: 0, runs: 0, duplicates: 0 }
    }

    fn count_as_duplicate(&mut self, suspect: &Suspect) -> bool {
        let new = self.finding(suspect);
        let mut known = self.found.findings.iter_mut();
        let cause = known.find(|known| known.explains(new.symptom(), &new.features));
        cause.map(|cause| cause.duplicates += 1).is_some()
    }

    async fn follow_up(&mut self, suspect: Suspect) -> Result<(), LaunchError> {
        if self.count_as_duplicate(&suspect) {
            return Ok(());
        }
        // One that is in hand is always seen through, but a queue of them has to keep to the budget.
        if !self.may_go_on() && !self.found.findings.is_empty() {
            self.keep_unconfirmed(self.finding(&suspect));
            return Ok(());
        }
        let investigated = self.investigate(&suspect).await;
        // Somebody else's server can't be started again, so this is all the evidence there will be.
        if investigated.is_err() && suspect.failure.symptom == Symptom::ServerDown {
            self.found.findings.push(self.finding(&suspect));
        }
        investigated
    }

    async fn investigate(&mut self, suspect: &Suspect) -> Result<(), LaunchError> {
        self.tell("shrinking");
        let Some((suspect, tries)) = self.see_again(suspect).await? else {
            self.keep_unconfirmed(Finding { runs: RACE_RUNS / 2, ..self.finding(suspect) });
            return Ok(());
        };
        let shrinker =
            Shrinker::new(&mut self.stage, suspect.clone(), tries, Instant::now() + SHRINKING);
        let smallest = shrinker.shrink().await?;
        if self.count_as_duplicate(&smallest) {
            return Ok(());
        }

        self.tell("confirming");
        let started = Instant::now();
        let mut finding = self.confirm(&smallest).await?;
        // The shrinking may have leant on harm that the whole conversation had done.
        if finding.shown == 0 && smallest.moves != suspect.moves {
            finding = self.confirm(&suspect).await?;
        }
        if finding.shown == 0 {
            if *finding.symptom() == Symptom::Hang {
                self.stage.be_more_patient();
            }
            self.keep_unconfirmed(finding);
            return Ok(());
        }
        self.deadline += started.elapsed();
        let is_same_cause = |old: &mut Finding| finding.explains(old.symptom(), &old.features);
        let replaced = self.found.findings.extract_if(.., is_same_cause);
        finding.duplicates = replaced.map(|old| old.duplicates + 1).sum();
        self.found.findings.push(finding);
        self.tell("confirmed");
        Ok(())
    }

    /// The same failure with the server to itself, and how many playings it takes to be fairly sure
    /// of seeing it. `None` if it doesn't come back.
    async fn see_again(
        &mut self,
        suspect: &Suspect,
    ) -> Result<Option<(Suspect, u32)>, LaunchError> {
        let steps = self.stage.write(&suspect.moves).steps;
        for run in 1..=RACE_RUNS / 2 {
            let failure = self.stage.play(&steps, Patience::Short).await?;
            if let Some(failure) = failure.filter(|it| it.symptom == suspect.failure.symptom) {
                let tries = if run == 1 { 1 } else { run * 2 };
                return Ok(Some((Suspect { moves: suspect.moves.clone(), failure }, tries)));
            }
        }
        Ok(None)
    }

    async fn confirm(&mut self, suspect: &Suspect) -> Result<Finding, LaunchError> {
        self.stage.refresh().await?;
        let mut finding = self.finding(suspect);
        while finding.runs < if finding.is_reliable() { STEADY_RUNS } else { RACE_RUNS } {
            let is_first = finding.shown == 0;
            let patience = if is_first { Patience::Full } else { Patience::Short };
            let failure = self.stage.play(&suspect.failure.steps, patience).await?;
            finding.runs += 1;
            if let Some(failure) = failure.filter(|it| it.symptom == suspect.failure.symptom) {
                finding.shown += 1;
                if is_first {
                    finding.failure = failure;
                }
            }
        }
        Ok(finding)
    }
}
