//! A conversation that went wrong, as a script and as a result.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use crate::check::{Check, CheckResult, Flaky, Severity, TranscriptLine};
use crate::script::{Case, Script, Step};

/// A race is repeated until it should have shown this many times.
const EXPECTED_SHOWINGS: u32 = 5;

#[derive(Clone, Debug, PartialEq)]
pub enum Symptom {
    Hang,
    LostConnection,
    WrongReply,
    /// Afterwards, the server didn't evaluate for a new client.
    ServerDown,
    /// The ID of a wire rule.
    Rule(String),
}

/// What went wrong in one run of a conversation.
#[derive(Clone)]
pub(super) struct Failure {
    pub symptom: Symptom,
    pub detail: String,
    /// Up to and including the step that failed.
    pub steps: Vec<Step>,
    pub transcript: Vec<TranscriptLine>,
    pub rule: Option<&'static Check>,
}

#[derive(Clone)]
pub struct Finding {
    pub(super) failure: Failure,
    pub features: BTreeSet<&'static str>,
    /// How many of its `runs` on a fresh server showed it.
    pub shown: u32,
    pub runs: u32,
    /// How many other conversations went wrong for what seems the same cause.
    pub duplicates: usize,
}

impl Finding {
    pub fn symptom(&self) -> &Symptom {
        &self.failure.symptom
    }

    pub fn requests(&self) -> usize {
        requests(&self.failure.steps)
    }

    pub(super) fn is_reliable(&self) -> bool {
        self.runs > 0 && self.shown == self.runs
    }

    pub(super) fn explains(&self, symptom: &Symptom, features: &BTreeSet<&str>) -> bool {
        self.symptom() == symptom && self.features.is_subset(features)
    }

    /// Includes a hash of the steps, so that a saved file is replaced only by the same conversation.
    pub fn name(&self) -> String {
        let mut hasher = DefaultHasher::new();
        format!("{:?}", self.failure.steps).hash(&mut hasher);
        let symptom = match self.symptom() {
            Symptom::Hang => "hang",
            Symptom::LostConnection => "lost-connection",
            Symptom::WrongReply => "wrong-reply",
            Symptom::ServerDown => "server-down",
            Symptom::Rule(id) => &id.replace('.', "-"),
        };
        format!("{symptom}-{:08x}", hasher.finish() >> 32)
    }

    fn id(&self) -> String {
        format!("explore.{}", self.name())
    }

    /// Like a check's title, it is true once the fault is fixed.
    fn title(&self) -> String {
        let claim = match self.symptom() {
            Symptom::Hang => "Every request is answered",
            Symptom::LostConnection => "The connection lasts",
            Symptom::WrongReply => "Each reply is right",
            Symptom::ServerDown => "The server survives",
            Symptom::Rule(id) => self.failure.rule.map_or(id.as_str(), |rule| rule.title),
        };
        match Vec::from_iter(self.features.iter().copied()).join(", ") {
            features if features.is_empty() => claim.to_owned(),
            features => format!("{claim} ({features})"),
        }
    }

    fn frequency(&self) -> String {
        match self.runs {
            0 => "it was seen once, and could not be played again".to_owned(),
            runs if self.shown == 0 => format!("it was seen once, and in none of {runs} more runs"),
            runs => format!("it showed in {} of {runs} new runs", self.shown),
        }
    }

    pub fn script(&self) -> Script {
        let is_race = self.shown > 0 && !self.is_reliable();
        let case = Case {
            id: self.id(),
            title: self.title(),
            why: format!("Found by `proof explore`; {}.", self.frequency()),
            disruptive: *self.symptom() == Symptom::ServerDown,
            alone: true,
            repeat: is_race.then(|| (EXPECTED_SHOWINGS * self.runs).div_ceil(self.shown)),
            steps: self.failure.steps.clone(),
            ..Case::default()
        };
        Script { checks: vec![case], ..Script::default() }
    }

    pub fn result(&self) -> CheckResult {
        let Failure { detail, transcript, rule, .. } = self.failure.clone();
        let mut result = CheckResult {
            id: self.id(),
            title: self.title(),
            transcript,
            flaky: (self.shown < self.runs)
                .then(|| Flaky { seen: self.shown as usize + 1, of: self.runs as usize + 1 }),
            ..rule.map(CheckResult::passed).unwrap_or_default()
        };
        let verdict = rule.map_or(Severity::Fail, |rule| rule.severity).into();
        result.conclude(verdict, detail);
        result.conclude(verdict, self.frequency());
        if self.duplicates > 0 {
            let alike =
                format!("other conversations that failed in the same way: {}", self.duplicates);
            result.conclude(verdict, alike);
        }
        result
    }
}

pub(super) fn requests(steps: &[Step]) -> usize {
    steps.iter().filter(|step| step.send.is_some()).count()
}
