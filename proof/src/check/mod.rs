//! What a check and a rule are, what they are given, and what comes of them.

mod audit;
mod context;
mod evidence;
pub(crate) mod expect;
pub(crate) mod incident;
mod outcome;
mod panics;
mod registry;
mod result;

pub use audit::{Audit, Findings};
pub use context::{Context, Observations};
pub use evidence::{Client, Reference, Repository};
use futures::future::BoxFuture;
pub use outcome::{Outcome, SetUp, Skip, SkipReason, Stop};
pub(crate) use panics::catch;
pub use registry::{ClientRule, DuplicateId, client_rules, in_order, registered};
pub use result::{CheckResult, Direction, Flaky, Link, Severity, TranscriptLine, Verdict};

/// A check or a rule, as [`check`](macro@crate::check) and [`rule`](macro@crate::rule) record it.
#[derive(Clone, Copy)]
pub struct Check {
    /// An area, or the path of the module that lends its name.
    pub area: &'static str,
    pub name: &'static str,
    /// True when the check passes.
    pub title: &'static str,
    /// Who suffers when it doesn't, and how.
    pub why: &'static str,
    /// What a user then notices, in a few words.
    pub symptom: &'static str,
    pub severity: Severity,
    pub requires: &'static [&'static Check],
    pub ops: &'static [&'static str],
    pub snippets: &'static [&'static str],
    pub optional_snippets: &'static [&'static str],
    pub capabilities: &'static [&'static str],
    pub refs: &'static [Reference],
    pub alone: bool,
    pub disruptive: bool,
    /// If it fails, checks that share a server may disturb each other.
    pub isolation: bool,
    pub code: Code,
    pub file: &'static str,
    pub line: u32,
    pub body: Body,
}

/// What a check evaluates, which decides whether it is safe in somebody's live REPL.
#[derive(Clone, Copy)]
pub enum Code {
    /// Only the profile's snippets, which define nothing but names of proof's own.
    Snippets,
    /// Also Clojure, whatever the server's language.
    Clojure,
    /// Also code from a user's script.
    Unknown,
}

#[derive(Clone, Copy)]
pub enum Body {
    /// Talks to a server.
    Exchange(&'static (dyn Fn(&Context) -> BoxFuture<'_, Outcome> + Sync)),
    /// Grades recorded traffic.
    Rule(fn(&Audit<'_>)),
}

impl Body {
    /// A situation is played to a client, so it has nothing to say to a server.
    pub const OF_SITUATION: Self = Self::Exchange(&|_| {
        Box::pin(async { Err(Stop::Error("a situation needs a client, not a server".to_owned())) })
    });
}

impl Check {
    pub fn id(&self) -> String {
        format!("{}.{}", self.area(), self.name)
    }

    pub fn area(&self) -> String {
        let module = self.area.rsplit("::").next().unwrap_or_default();
        module.trim_start_matches("r#").replace('_', "-")
    }

    pub fn is_rule(&self) -> bool {
        matches!(self.body, Body::Rule(_))
    }

    /// The length of its longest chain of prerequisites.
    pub(crate) fn depth(&self) -> usize {
        self.requires.iter().map(|prerequisite| prerequisite.depth() + 1).max().unwrap_or(0)
    }
}
