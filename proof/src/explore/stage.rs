//! Playing one conversation, and keeping a server fit for the next.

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
use crate::script::{Halt, Step, play, play_within};
use crate::wire::{Event, WireError};

/// A reply is suspected of hanging after this long, plus several times what a plain eval takes.
const SUSPICION: Duration = Duration::from_secs(1);
const LATEST_SUSPICION: Duration = Duration::from_secs(4);
const SCALE: u32 = 5;
/// Conversations spend most of their time waiting.
const COMPANY: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// Enough for a suspicion.
    Short,
    /// The whole timeout, as a verdict needs.
    Full,
}

pub(super) struct Stage {
    pub model: &'static Model,
    pub survey: Survey,
    pub server: Arc<Server>,
    target: Target,
    profile: Arc<Profile>,
    /// How long the plainest conversation last took.
    pace: Duration,
    suspicion: Duration,
    is_down: bool,
    /// Crashes and wrong values outside any conversation, the first of each kind.
    pub incidents: Vec<CheckResult>,
}

impl Stage {
    pub async fn set(
        model: &'static Model,
        survey: Survey,
        target: Target,
        profile: Arc<Profile>,
    ) -> Result<Self, LaunchError> {
        let server =
            Server::start(target.clone(), Arc::clone(&profile), Settings::default()).await?;
        let mut stage = Self {
            incidents: survey.incidents(),
            model,
            survey,
            server,
            target,
            profile,
            pace: Duration::ZERO,
            suspicion: SUSPICION,
            is_down: false,
        };
        stage.keep_incidents().await;
        if let Err(ailment) = stage.examine().await {
            stage.server.stop().await;
            return Err(LaunchError(ailment));
        }
        Ok(stage)
    }

    async fn keep_incidents(&mut self) {
        for mut result in self.server.incidents(&[], false).await {
            self.server.finish(&mut result, true);
            if self.incidents.iter().all(|known| known.id != result.id) {
                self.incidents.push(result);
            }
        }
    }

    pub fn write(&self, moves: &[Move]) -> Conversation {
        self.write_for(moves, 0)
    }

    pub fn write_for(&self, moves: &[Move], seat: usize) -> Conversation {
        (self.model.write)(&self.survey, moves, seat)
    }

    /// Starts the server anew, if it is proof's to start.
    pub async fn refresh(&mut self) -> Result<(), LaunchError> {
        if matches!(self.target, Target::Launched(_)) {
            self.server.stop().await;
            self.server =
                Server::start(self.target.clone(), Arc::clone(&self.profile), Settings::default())
                    .await?;
            self.keep_incidents().await;
        }
        self.examine().await.map_err(LaunchError)
    }

    /// Whether the server still evaluates for a new client.
    async fn examine(&mut self) -> Result<(), String> {
        let (cx, started) = (self.server.context(), Instant::now());
        let mut steps = self.write(&[Move::default()]).steps;
        // Stray output is a fault of another kind.
        steps.iter_mut().for_each(|step| step.expect.out = None);
        let outcome = play(&cx, &steps).await;
        self.pace = started.elapsed();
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

    /// How many conversations may go on at once. A server that can't be restarted gets one, so
    /// that it is known which has killed it.
    pub fn company(&self) -> usize {
        let keeps_apart = self.model.keeps_apart.iter().all(|id| self.survey.passes(id));
        if keeps_apart && matches!(self.target, Target::Launched(_)) { COMPANY } else { 1 }
    }

    /// For when a reply that seemed to hang was only slow.
    pub fn be_more_patient(&mut self) {
        self.suspicion = (self.suspicion * 2).min(LATEST_SUSPICION);
    }

    /// An error means that there is no server to go on with.
    pub async fn play(
        &mut self,
        steps: &[Step],
        patience: Patience,
    ) -> Result<Option<Failure>, LaunchError> {
        Ok(self.play_together(&[steps], patience).await?.pop().flatten())
    }

    /// If the server is down afterwards, each of them has that failure.
    pub async fn play_together(
        &mut self,
        scripts: &[&[Step]],
        patience: Patience,
    ) -> Result<Vec<Option<Failure>>, LaunchError> {
        if self.is_down {
            self.refresh().await?;
        }
        let limit = (patience == Patience::Short).then(|| self.suspicion + self.pace * SCALE);
        let played = join_all(scripts.iter().map(|steps| self.perform(steps, limit))).await;
        let ailment = self.examine().await.err();
        // Such as proof's own lack of resources, which says nothing about the server.
        if let Some(Stop::Error(error)) = (played.iter())
            .find_map(|it| Some(&it.halt.as_ref()?.stop).filter(|it| matches!(it, Stop::Error(_))))
        {
            return Err(LaunchError(error.clone()));
        }
        let judge = |(steps, played): (&&[Step], _)| {
            let mut failure = self.judge(steps, played, ailment.as_deref())?;
            let lines = failure.transcript.iter_mut().map(|line| &mut line.text);
            for text in lines.chain([&mut failure.detail]) {
                *text = self.server.scrubbed(text);
            }
            Some(failure)
        };
        Ok(scripts.iter().zip(played).map(judge).collect())
    }

    async fn perform(&self, steps: &[Step], limit: Option<Duration>) -> Played {
        let cx = self.server.context();
        let halt = play_within(&cx, steps, limit).await.err();
        let exchange = cx.events();
        cx.close_all().await;
        Played { halt, exchange, traffic: cx.connections.graded_events() }
    }

    fn judge(&self, steps: &[Step], played: Played, ailment: Option<&str>) -> Option<Failure> {
        let Played { halt, exchange, traffic } = played;
        let failure = |symptom, detail| Failure {
            symptom,
            detail,
            steps: steps.to_vec(),
            transcript: TranscriptLine::all(&exchange),
            rule: None,
        };
        if let Some(ailment) = ailment {
            return Some(failure(Symptom::ServerDown, format!("afterwards, {ailment}")));
        }
        if let Some(Halt { steps_taken, stop }) = halt
            && let Some(symptom) = symptom_of(&stop)
        {
            let mut steps = steps[..steps_taken].to_vec();
            steps.iter_mut().rev().take(1).for_each(|last| last.join = false);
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
    halt: Option<Halt>,
    exchange: Vec<Arc<Event>>,
    /// With what came while proof was tidying up, which may break a rule too.
    traffic: Vec<Arc<Event>>,
}

fn symptom_of(stop: &Stop) -> Option<Symptom> {
    match stop {
        Stop::Violation(_) => Some(Symptom::WrongReply),
        Stop::Wire(WireError::Timeout { .. } | WireError::Hung { .. }) => Some(Symptom::Hang),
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
