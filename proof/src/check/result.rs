//! The one model of a result that every report is made from.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Check, Client, Feature, Reference, Skip, SkipReason, Stop};
use crate::profile::State;
use crate::wire::{Event, EventKind, Side, WireError};

/// A long transcript keeps this many lines from each end.
const TRANSCRIPT_ENDS: usize = 30;

/// What came of a check, ordered from best to worst.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// It was tested, and is right.
    #[default]
    Pass,
    /// It was not tested.
    Skip,
    /// Differs from nREPL or the draft spec; no known client depends on it.
    Warn,
    /// A client breaks, or users lose data.
    Fail,
    /// proof could not run the check. It says nothing about the server.
    Error,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pass => "pass",
            Self::Skip => "skip",
            Self::Warn => "warn",
            Self::Fail => "fail",
            Self::Error => "error",
        })
    }
}

/// The verdict that a violation earns.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    #[default]
    Fail,
    Warn,
}

impl From<Severity> for Verdict {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Fail => Self::Fail,
            Severity::Warn => Self::Warn,
        }
    }
}

#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Link {
    pub name: String,
    pub url: String,
}

/// What came of a check. The fields are those of the JSON report, which doc/usage.md describes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub struct CheckResult {
    pub id: String,
    #[serde(default)]
    pub title: String,
    pub verdict: Verdict,
    #[serde(default)]
    pub severity: Severity,
    #[serde(default)]
    pub why: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub symptom: String,
    /// The defect that several checks may have in common.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub cause: String,
    /// Users meet its fault only rarely.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rare: bool,
    #[serde(default)]
    pub refs: Vec<Link>,
    #[serde(default)]
    pub ms: u64,
    /// What happened, and what was wanted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The profile's reason for expecting a failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    /// It was expected to fail, and didn't.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stale: bool,
    /// What went wrong did so only some of the time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaky: Option<Flaky>,
    /// How often it was run again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub reruns: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<SkipReason>,
    /// The ids of the clients that this failure breaks.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub breaks: Vec<String>,
    /// Those of the check's features that its fault leaves alone.
    #[serde(skip)]
    pub(crate) spares: Vec<Feature>,
    /// `hang` or `crash`, for a failure of that kind.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ending: Option<State>,
    /// What the baseline has, if that differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub was: Option<State>,
    /// It is worse than the baseline in a way that no expected failure covers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub regressed: bool,
    /// The baseline doesn't know it, so it fails nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub new: bool,
    /// For a rule: it graded only a part of the traffic.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// For a rule: the ID of the first check whose traffic broke it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provoked_by: Option<String>,
    /// What the stand-in server answers to the request that went wrong.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wanted: Vec<String>,
    /// What the server printed during a hang.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub server_log: String,
    /// For a skip: the op or the snippet that is missing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub missing: Option<String>,
    /// For a skip: the IDs of the checks whose faults kept it from running.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked_by: Vec<String>,
    /// For a skip that ran all the same: what came of that.
    #[serde(skip)]
    pub(crate) unreported: Option<Verdict>,
    /// The IDs of the rules that its traffic broke.
    #[serde(skip)]
    pub(crate) broken_rules: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub transcript: Vec<TranscriptLine>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// How often a fault was seen, out of the chances that it had.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Flaky {
    pub seen: usize,
    pub of: usize,
}

impl fmt::Display for Flaky {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "seen in {} of {} tries", self.seen, self.of)
    }
}

impl CheckResult {
    pub(crate) fn passed(check: &Check) -> Self {
        Self {
            id: check.id(),
            title: check.title.to_owned(),
            severity: check.severity,
            why: check.why.to_owned(),
            symptom: check.symptom.to_owned(),
            cause: check.cause.to_owned(),
            rare: check.rare || check.severity == Severity::Warn,
            refs: check.refs.iter().map(Reference::link).collect(),
            ..Self::default()
        }
    }

    /// Adds a finding. The worst verdict stands.
    pub(crate) fn conclude(&mut self, verdict: Verdict, detail: impl Into<String>) {
        if verdict > self.verdict {
            self.verdict = verdict;
            self.skip_reason = None;
        }
        let detail = detail.into();
        if !self.details.contains(&detail) {
            self.details.push(detail);
        }
    }

    pub(crate) fn skip(&mut self, skip: Skip) {
        self.conclude(Verdict::Skip, skip.explanation);
        if self.verdict == Verdict::Skip {
            self.skip_reason = Some(skip.reason);
            (self.blocked_by, self.missing) = (skip.blocked_by, skip.missing);
        }
    }

    /// If it has failed, counts these clients as broken.
    pub(crate) fn blame<'a>(&mut self, clients: impl IntoIterator<Item = &'a Client>) {
        for client in clients {
            if self.verdict == Verdict::Fail && !self.breaks.iter().any(|id| id == client.id) {
                self.breaks.push(client.id.to_owned());
            }
        }
    }

    /// Adds what ended the check early.
    pub(crate) fn stop(&mut self, check: &Check, stop: Stop) {
        let (verdict, detail) = match stop {
            Stop::Skip(skip) => return self.skip(skip),
            Stop::Violation(violation) => (check.severity.into(), violation),
            Stop::Wire(error) => {
                use WireError::{Hung, HungAgain, Stuck, Timeout};
                if let Timeout { .. } | Hung { .. } | HungAgain { .. } | Stuck { .. } = error {
                    self.ending = Some(State::Hang);
                }
                (Verdict::Fail, error.to_string())
            }
            Stop::SetUp(error) => (Verdict::Error, format!("a set-up step failed: {error}")),
            Stop::Error(error) => (Verdict::Error, error),
        };
        self.conclude(verdict, detail);
        self.spares.clear();
        self.blame(check.dependants());
    }

    /// Whether the verdict is `warn` or `fail`.
    pub fn has_fault(&self) -> bool {
        matches!(self.verdict, Verdict::Warn | Verdict::Fail)
    }

    /// The first part of its ID.
    pub fn area(&self) -> &str {
        self.id.split('.').next().unwrap_or_default()
    }

    /// Whether it makes the run exit with 1.
    pub fn is_unexpected(&self) -> bool {
        let is_excused = self.expected.is_some() || self.new;
        self.stale || self.regressed || self.verdict == Verdict::Fail && !is_excused
    }

    /// Whether it makes the exit code other than 0.
    pub(crate) fn fails_the_run(&self) -> bool {
        self.is_unexpected() || self.verdict == Verdict::Error
    }

    /// The place of the request that went wrong among those of the transcript: the last one whose
    /// code the first detail quotes, or else the last of all.
    pub(crate) fn subject_request(&self) -> usize {
        let sent = self.transcript.iter().filter(|line| line.direction == Direction::Sent);
        let sent: Vec<_> = sent.map(|line| line.text.strip_prefix("{code: ")).collect();
        let is_quoted = |fields: &Option<&str>| {
            let code = fields.and_then(|it| Some(&it[..it.find("\", ")? + 1]));
            code.zip(self.details.first()).is_some_and(|(code, detail)| detail.contains(code))
        };
        let got_no_answer = self.details.first().is_some_and(|it| it.contains(" in reply to {"));
        // A rule has an example of each kind of fault.
        let last = if self.provoked_by.is_some() { 0 } else { sent.len().saturating_sub(1) };
        sent.iter().rposition(is_quoted).filter(|_| !got_no_answer).unwrap_or(last)
    }

    /// What a baseline keeps of it.
    pub(crate) fn state(&self) -> State {
        use SkipReason::{Disruptive, LeftOut, NotLaunched};
        match (self.verdict, self.ending) {
            (Verdict::Error, _) => State::NotRun,
            (Verdict::Pass | Verdict::Skip, _) if self.partial => State::NotRun,
            _ if matches!(self.skip_reason, Some(Disruptive | LeftOut | NotLaunched)) => {
                State::NotRun
            }
            (Verdict::Pass, _) => State::Pass,
            (Verdict::Skip, _) => State::Skip,
            _ if self.flaky.is_some() => State::Flaky,
            (Verdict::Warn, _) => State::Warn,
            (Verdict::Fail, ending) => ending.unwrap_or(State::Fail),
        }
    }
}

#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// From client to server.
    Sent,
    Received,
    /// Not a message: a remark such as that a side hung up.
    Remark,
}

impl Direction {
    pub fn arrow(self) -> &'static str {
        match self {
            Self::Sent => "->",
            Self::Received => "<-",
            Self::Remark => "  ",
        }
    }
}

#[doc(hidden)]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TranscriptLine {
    pub connection: u32,
    pub ms: f64,
    pub direction: Direction,
    pub text: String,
}

impl TranscriptLine {
    pub fn of(event: &Event) -> Self {
        let direction = match (&event.kind, event.from) {
            (EventKind::Left(_), _) => Direction::Remark,
            (_, Side::Client) => Direction::Sent,
            (_, Side::Server) => Direction::Received,
        };
        let ms = (event.at.as_secs_f64() * 10_000.0).round() / 10.0;
        Self { connection: event.connection, ms, direction, text: event.kind.to_string() }
    }

    /// A line for each event, but for the middle of a long exchange.
    pub fn all(events: &[Arc<Event>]) -> Vec<Self> {
        let lines =
            |events: &[Arc<Event>]| events.iter().map(|event| Self::of(event)).collect::<Vec<_>>();
        if events.len() <= 2 * TRANSCRIPT_ENDS + 1 {
            return lines(events);
        }
        let left_out = &events[TRANSCRIPT_ENDS..events.len() - TRANSCRIPT_ENDS];
        let text = format!("({} more)", left_out.len());
        let gap = Self { direction: Direction::Remark, text, ..Self::of(&left_out[0]) };
        [
            lines(&events[..TRANSCRIPT_ENDS]),
            vec![gap],
            lines(&events[events.len() - TRANSCRIPT_ENDS..]),
        ]
        .concat()
    }
}

/// A transcript's `nth` request, or else its last, and what followed on that connection.
pub fn exchange(lines: &[TranscriptLine], nth: usize) -> Option<(&str, Vec<&str>)> {
    let is_sent = |line: &TranscriptLine| line.direction == Direction::Sent;
    let sent: Vec<_> = (0..lines.len()).filter(|at| is_sent(&lines[*at])).collect();
    let at = *sent.get(nth).or(sent.last())?;
    let replies = lines[at + 1..].iter().take_while(|line| !is_sent(line));
    let replies = replies.filter(|line| line.connection == lines[at].connection);
    Some((&lines[at].text, replies.map(|line| line.text.as_str()).collect()))
}

impl fmt::Display for TranscriptLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let arrow = self.direction.arrow();
        write!(f, "{:>7.1} ms #{} {arrow} {}", self.ms, self.connection, self.text)
    }
}
