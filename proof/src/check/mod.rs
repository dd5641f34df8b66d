//! What a check is, what it is given, and what comes of it.

mod audit;
mod context;
mod evidence;
pub(crate) mod expect;
mod feature;
mod gate;
pub(crate) mod incident;
mod markers;
mod outcome;
mod panics;
mod registry;
mod result;
pub(crate) mod scene;

pub use audit::{Audit, Findings};
pub use context::{Context, Launched, Observations};
pub use evidence::{Client, Reference, Repository};
pub use feature::Feature;
use futures::future::BoxFuture;
pub use gate::{Earlier, Gate};
pub use outcome::{Outcome, SetUp, Skip, SkipReason, Stop};
pub(crate) use panics::catch;
pub use registry::{Area, client_checks, client_rules, in_order, registered};
pub use result::{
    CheckResult, Direction, Flaky, Link, Severity, TranscriptLine, Verdict, exchange,
};
pub use scene::Scene;

use crate::wire::Side;

/// A check, a rule or a situation, as its attribute records it. The attribute documents the fields.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Check {
    /// An area, or the path of the module that lends its name.
    pub area: &'static str,
    pub name: &'static str,
    pub title: &'static str,
    pub why: &'static str,
    pub symptom: &'static str,
    pub cause: &'static str,
    /// What would make it pass, where its failure doesn't show that.
    pub remedy: &'static str,
    pub features: &'static [Feature],
    pub rare: bool,
    pub seen_in: &'static str,
    /// Whether it tests servers or clients.
    pub side: Side,
    pub severity: Severity,
    /// Includes those of `requires_pass`.
    pub requires: &'static [&'static Check],
    pub requires_pass: &'static [&'static Check],
    /// Decides whether it runs.
    pub gate: fn(&Check, Earlier<'_>, Option<Skip>) -> Gate,
    pub ops: &'static [&'static str],
    pub snippets: &'static [&'static str],
    pub optional_snippets: &'static [&'static str],
    pub capabilities: &'static [&'static str],
    pub refs: &'static [Reference],
    pub alone: bool,
    pub disruptive: bool,
    pub isolation: bool,
    pub own_copy: bool,
    pub code: Code,
    /// The crate that it is in. Empty for a user's script.
    pub package: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub body: Body,
}

/// What a check evaluates, which decides whether it is safe in somebody's live REPL.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Code {
    /// Only the profile's snippets, which define nothing but names of proof's own.
    Snippets,
    /// Also Clojure, whatever the server's language.
    Clojure,
    /// Also code from a user's script.
    Unknown,
}

#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Body {
    /// Talks to a server.
    Exchange(&'static (dyn Fn(&Context) -> BoxFuture<'_, Outcome> + Sync)),
    /// Answers a client.
    Situation(fn(&mut Scene)),
    /// Grades recorded traffic.
    Rule(fn(&Audit<'_>)),
}

impl Check {
    pub const DEFAULT: Self = Self {
        area: "",
        name: "",
        title: "",
        why: "",
        symptom: "",
        cause: "",
        remedy: "",
        features: &[Feature::Evaluate],
        rare: false,
        seen_in: "",
        side: Side::Server,
        severity: Severity::Fail,
        requires: &[],
        requires_pass: &[],
        gate: gate::usual,
        ops: &[],
        snippets: &[],
        optional_snippets: &[],
        capabilities: &[],
        refs: &[],
        alone: false,
        disruptive: false,
        isolation: false,
        own_copy: false,
        code: Code::Snippets,
        package: "",
        file: "",
        line: 0,
        body: Body::Rule(|_| ()),
    };

    /// Stops the compilation unless `self` can be a prerequisite of a check of `side`.
    pub const fn required_by(&self, side: Side) -> &Self {
        assert!(!self.is_rule(), "a rule can't be required, since it is graded last");
        assert!(self.side as u8 == side as u8, "checks and situations can't require each other");
        self
    }

    pub fn id(&self) -> String {
        format!("{}.{}", self.area(), self.name)
    }

    pub fn area(&self) -> String {
        let is_below =
            |path: &&str| self.area.strip_prefix(path).is_some_and(|it| it.starts_with("::"));
        let path = inventory::iter::<Area>().map(|area| area.0).find(is_below).unwrap_or(self.area);
        let module = path.rsplit("::").next().unwrap_or_default();
        module.trim_start_matches("r#").replace('_', "-")
    }

    pub const fn is_rule(&self) -> bool {
        matches!(self.body, Body::Rule(_))
    }

    /// Whether it comes with proof, as opposed to being a user's own.
    pub(crate) fn is_bundled(&self) -> bool {
        self.package == "nrepl-proof-checks"
    }

    /// The length of its longest chain of prerequisites.
    pub(crate) fn depth(&self) -> usize {
        self.requires.iter().map(|prerequisite| prerequisite.depth() + 1).max().unwrap_or(0)
    }
}
