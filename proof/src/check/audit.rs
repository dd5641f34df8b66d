//! Rules: reading recorded traffic, and merging what they find.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use indexmap::IndexMap;

use super::{Body, Check, CheckResult, Skip, SkipReason, Stop, TranscriptLine, Verdict, catch};
use crate::wire::{Event, Seen, Side};

/// More kinds of problem than this are counted, not described.
const KINDS_LISTED: usize = 5;

type Events<'a> = Box<dyn Iterator<Item = Arc<Event>> + 'a>;

/// Traffic for a rule to grade. A server's can be read any number of times. A client's may have no
/// end, so it is read as it passes, and a second reading is an `error`.
pub struct Audit<'a> {
    read: &'a dyn Fn() -> Events<'a>,
    source: Option<&'a str>,
    findings: RefCell<Findings>,
}

impl Audit<'_> {
    /// Everything that happened, in order.
    pub fn events(&self) -> impl Iterator<Item = Arc<Event>> {
        (self.read)()
    }

    /// Everything that one side did.
    pub fn events_from(&self, side: Side) -> impl Iterator<Item = Arc<Event>> {
        self.events().filter(move |event| event.from == side)
    }

    /// The client's messages.
    pub fn requests(&self) -> impl Iterator<Item = Seen> {
        self.events_from(Side::Client).filter_map(|event| Seen::new(&event))
    }

    /// The server's messages.
    pub fn replies(&self) -> impl Iterator<Item = Seen> {
        self.events_from(Side::Server).filter_map(|event| Seen::new(&event))
    }

    /// Grades one event that the rule applies to; a rule that grades none skips. Equal problems
    /// are merged, so leave ids out of the wording.
    pub fn expect(&self, event: &impl AsRef<Event>, holds: bool, problem: impl FnOnce() -> String) {
        let mut findings = self.findings.borrow_mut();
        findings.graded += 1;
        if !holds {
            let event = event.as_ref();
            let request = event.request.as_ref().map(Seen::event);
            findings.add(problem(), 1, || {
                let place = self
                    .source
                    .map_or_else(|| format!("connection {}", event.connection), str::to_owned);
                (place, request.into_iter().chain([event]).map(TranscriptLine::of).collect())
            });
        }
    }
}

/// What one rule found.
#[derive(Clone, Default)]
pub struct Findings {
    graded: usize,
    problems: IndexMap<String, Problem>,
    unlisted: usize,
    error: Option<String>,
}

#[derive(Clone)]
struct Problem {
    count: usize,
    first_in: String,
    example: Vec<TranscriptLine>,
}

impl Findings {
    /// Runs a rule on recorded traffic. `source` names the check whose traffic it is.
    pub fn of(rule: &Check, source: Option<&str>, events: &[Arc<Event>]) -> Self {
        Self::run(rule, source, &|| Box::new(events.iter().cloned()))
    }

    /// Runs a rule on traffic as it passes.
    pub fn of_stream(
        rule: &Check,
        source: Option<&str>,
        events: impl Iterator<Item = Arc<Event>>,
    ) -> Self {
        const ONCE: &str = "a client's traffic can be read only once; use one loop over `events()`";
        let events = Cell::new(Some(events));
        Self::run(rule, source, &|| match events.take() {
            Some(events) => Box::new(events),
            None => std::panic::resume_unwind(Box::new(Stop::Error(ONCE.to_owned()))),
        })
    }

    fn run<'a>(rule: &Check, source: Option<&'a str>, read: &'a dyn Fn() -> Events<'a>) -> Self {
        let Body::Rule(body) = rule.body else { return Self::default() };
        let audit = Audit { read, source, findings: RefCell::default() };
        let stop = catch(rule, || body(&audit)).err();
        let mut findings = audit.findings.into_inner();
        match stop {
            Some(Stop::Violation(problem)) => findings
                .add(problem, 1, || (source.unwrap_or("the traffic").to_owned(), Vec::new())),
            Some(Stop::Error(error)) => findings.error = Some(error),
            _ => {}
        }
        findings
    }

    fn add(
        &mut self,
        kind: String,
        count: usize,
        first: impl FnOnce() -> (String, Vec<TranscriptLine>),
    ) {
        if let Some(problem) = self.problems.get_mut(&kind) {
            problem.count += count;
        } else if self.problems.len() < KINDS_LISTED {
            let (first_in, example) = first();
            self.problems.insert(kind, Problem { count, first_in, example });
        } else {
            self.unlisted += count;
        }
    }

    pub fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    pub fn merge(&mut self, other: Self) {
        self.graded += other.graded;
        self.unlisted += other.unlisted;
        self.error = self.error.take().or(other.error);
        for (kind, problem) in other.problems {
            self.add(kind, problem.count, || (problem.first_in, problem.example));
        }
    }

    pub fn into_result(self, rule: &Check) -> CheckResult {
        let mut result = CheckResult::passed(rule);
        if let Some(error) = self.error {
            result.conclude(Verdict::Error, error);
        } else if self.problems.is_empty() && self.graded == 0 {
            result.skip(Skip::new(
                SkipReason::NoTraffic,
                "there was no traffic that this rule applies to",
            ));
        }
        for (kind, Problem { count, first_in, example }) in self.problems {
            result.provoked_by.get_or_insert_with(|| first_in.clone());
            let times =
                if count == 1 { "once, in".to_owned() } else { format!("{count} times, first in") };
            result.conclude(rule.severity.into(), format!("{kind} ({times} {first_in})"));
            result.transcript.extend(example);
        }
        if self.unlisted > 0 {
            result.details.push(format!("and {} more of other kinds", self.unlisted));
        }
        result.blame(rule.dependants());
        result
    }
}
