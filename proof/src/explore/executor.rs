//! Playing conversations, and restarting the server when it is down.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use super::finding::Failure;
use super::{Conversation, Model, Move, Survey, Symptom};
use crate::check::{CheckResult, Findings, Stop, TranscriptLine, Verdict};
use crate::launch::{LaunchError, Target};
use crate::profile::Profile;
use crate::runner::Subject;
use crate::runner::server::{Server, Settings};
use crate::script::{Step, StepError, play, play_within};
use crate::wire::{Event, WireError};

/// While searching, a reply counts as hung after this long plus `SCALE` times a plain eval.
const SHORT_TIMEOUT: Duration = Duration::from_secs(1);
const MAX_SHORT_TIMEOUT: Duration = Duration::from_secs(4);
const SCALE: u32 = 5;
/// High, since conversations spend most of their time waiting.
const CONCURRENCY: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Timeout {
    /// Long enough to suspect a hang.
    Short,
    /// The full timeout, to confirm a hang.
    Full,
}

pub(super) struct Executor {
    pub model: &'static Model,
    pub survey: Survey,
    pub server: Arc<Server>,
    target: Target,
    profile: Arc<Profile>,
    /// How long the plainest conversation last took.
    eval_time: Duration,
    short_timeout: Duration,
    is_down: bool,
    /// Crashes and wrong values outside any conversation, the first of each kind.
    pub incidents: Vec<CheckResult>,
}

impl Executor {
    pub async fn start(
        model: &'static Model,
        survey: Survey,
        target: Target,
        profile: Arc<Profile>,
    ) -> Result<Self, LaunchError> {
        let server =
            Server::start(target.clone(), Arc::clone(&profile), Settings::default()).await?;
        let mut executor = Self {
            incidents: survey.incidents(),
            model,
            survey,
            server,
            target,
            profile,
            eval_time: Duration::ZERO,
            short_timeout: SHORT_TIMEOUT,
            is_down: false,
        };
        executor.keep_incidents().await;
        if let Err(health_error) = executor.check_health().await {
            executor.server.stop().await;
            return Err(LaunchError(health_error));
        }
        Ok(executor)
    }

    async fn keep_incidents(&mut self) {
        for mut result in self.server.incidents(&[], false).await {
            self.server.finish(&crate::check::Check::DEFAULT, &mut result);
            if self.incidents.iter().all(|known| known.id != result.id) {
                self.incidents.push(result);
            }
        }
    }

    pub fn write(&self, moves: &[Move]) -> Conversation {
        self.write_at(moves, 0)
    }

    pub fn write_at(&self, moves: &[Move], index: usize) -> Conversation {
        (self.model.write)(&self.survey, moves, index)
    }

    /// The quick moves that this server allows, each once.
    pub fn quick_moves(&self) -> Vec<Move> {
        let mut seen = vec![self.write(&[Move::default()]).steps];
        let all = self.model.quick.iter().map(|&(kind, variant)| Move {
            kind,
            variant,
            ..Move::default()
        });
        let is_new = |one: &Move| {
            let steps = self.write(&[Move::default(), *one]).steps;
            let is_new = !seen.contains(&steps);
            seen.push(steps);
            is_new
        };
        all.filter(is_new).collect()
    }

    /// Restarts the server if proof started it, and checks its health.
    pub async fn restart(&mut self) -> Result<(), LaunchError> {
        if matches!(self.target, Target::Launched(_)) {
            self.server.stop().await;
            self.server =
                Server::start(self.target.clone(), Arc::clone(&self.profile), Settings::default())
                    .await?;
            self.keep_incidents().await;
        }
        self.check_health().await.map_err(LaunchError)
    }

    /// Whether the server still evaluates for a new client.
    async fn check_health(&mut self) -> Result<(), String> {
        let (cx, started) = (self.server.context(), Instant::now());
        let mut steps = self.write(&[Move::default()]).steps;
        // Stray output is a fault of another kind.
        for step in &mut steps {
            step.expect.out = None;
        }
        let outcome = play(&cx, &steps).await;
        self.eval_time = started.elapsed();
        cx.close_all().await;
        self.is_down = outcome.is_err();
        outcome.map_err(|stop| {
            let exit = cx.launched.as_ref().and_then(|launched| launched.program().exit());
            exit.map_or_else(
                || format!("the server no longer evaluates for a new client: {}", described(&stop)),
                |exit| format!("the server ended ({exit})"),
            )
        })
    }

    /// How many conversations may run at once. A server that can't be restarted gets one at a
    /// time, so that a crash has only one possible cause.
    pub fn concurrency(&self) -> usize {
        let keeps_apart = self.model.keeps_apart.iter().all(|id| self.survey.passes(id));
        if keeps_apart && matches!(self.target, Target::Launched(_)) { CONCURRENCY } else { 1 }
    }

    /// Call this when a reply that seemed to hang was only slow.
    pub fn raise_timeout(&mut self) {
        self.short_timeout = (self.short_timeout * 2).min(MAX_SHORT_TIMEOUT);
    }

    /// Plays `steps` alone, and returns the failure if it has this symptom. An error means that the
    /// server is gone and can't be restarted.
    pub async fn reproduce(
        &mut self,
        steps: &[Step],
        symptom: &Symptom,
        timeout: Timeout,
    ) -> Result<Option<Failure>, LaunchError> {
        let failure = self.play_together(&[steps], timeout).await?.pop().flatten();
        Ok(failure.filter(|failure| failure.symptom == *symptom))
    }

    /// If the server is down afterwards, each of them has that failure.
    pub async fn play_together(
        &mut self,
        scripts: &[&[Step]],
        timeout: Timeout,
    ) -> Result<Vec<Option<Failure>>, LaunchError> {
        if self.is_down {
            self.restart().await?;
        }
        let limit =
            (timeout == Timeout::Short).then(|| self.short_timeout + self.eval_time * SCALE);
        let played = join_all(scripts.iter().map(|steps| self.play_one(steps, limit))).await;
        let health_error = self.check_health().await.err();
        for Played { error, .. } in &played {
            // proof's own errors, such as a lack of resources, say nothing about the server.
            if let Some(StepError { stop: Stop::Error(error), .. }) = error {
                return Err(LaunchError(error.clone()));
            }
        }
        let judge = |(steps, played): (&&[Step], _)| {
            let mut failure = self.judge(steps, played, health_error.as_deref())?;
            let lines = failure.transcript.iter_mut().map(|line| &mut line.text);
            for text in lines.chain([&mut failure.detail]) {
                *text = self.server.scrubbed(text);
            }
            Some(failure)
        };
        Ok(scripts.iter().zip(played).map(judge).collect())
    }

    async fn play_one(&self, steps: &[Step], limit: Option<Duration>) -> Played {
        let cx = self.server.context();
        let error = play_within(&cx, steps, limit).await.err();
        let exchange = cx.events();
        cx.close_all().await;
        Played { error, exchange, traffic: cx.connections.graded_events() }
    }

    fn judge(&self, steps: &[Step], played: Played, health_error: Option<&str>) -> Option<Failure> {
        let Played { error, exchange, traffic } = played;
        let failure = |symptom, detail| Failure {
            symptom,
            detail,
            steps: steps.to_vec(),
            transcript: TranscriptLine::all(&exchange),
            rule: None,
        };
        if let Some(health_error) = health_error {
            return Some(failure(Symptom::ServerDown, format!("afterwards, {health_error}")));
        }
        if let Some(StepError { steps_taken, stop }) = error
            && let Some(symptom) = symptom_of(&stop)
        {
            let mut steps = steps[..steps_taken].to_vec();
            if let Some(last) = steps.last_mut() {
                last.join = false;
            }
            return Some(Failure { steps, ..failure(symptom, described(&stop)) });
        }
        self.survey.rules.iter().find_map(|rule| {
            let found = Findings::of(rule, Some("this exchange"), &traffic);
            let result = found.into_result(rule);
            matches!(result.verdict, Verdict::Warn | Verdict::Fail).then(|| Failure {
                rule: Some(rule),
                transcript: TranscriptLine::all(&traffic),
                ..failure(Symptom::Rule(result.id), result.details.join("; "))
            })
        })
    }
}

struct Played {
    error: Option<StepError>,
    exchange: Vec<Arc<Event>>,
    /// Includes the clean-up, whose replies may break a rule too.
    traffic: Vec<Arc<Event>>,
}

fn symptom_of(stop: &Stop) -> Option<Symptom> {
    match stop {
        Stop::Violation(_) => Some(Symptom::WrongReply),
        Stop::Wire(
            WireError::Timeout { .. } | WireError::Hung { .. } | WireError::HungAgain { .. },
        ) => Some(Symptom::Hang),
        Stop::Wire(_) | Stop::SetUp(_) => Some(Symptom::LostConnection),
        Stop::Skip(_) | Stop::Error(_) => None,
    }
}

fn described(stop: &Stop) -> String {
    match stop {
        Stop::Violation(text) | Stop::Error(text) => text.clone(),
        Stop::Wire(error) | Stop::SetUp(error) => error.to_string(),
        Stop::Skip(skip) => skip.explanation.clone(),
    }
}
