//! No check passes when a snippet that it sent did nothing.

use std::collections::BTreeSet;

use pretty_assertions::assert_eq;
use proof::internal::{Filter, Plan, Profile, in_order, registered};
use proof::serve::layer::requests;
use proof::serve::{Layer, StandIn};
use proof::wire::{Message, Side};
use proof::{CheckResult, Verdict};

use crate::support::{in_memory, run_plan, without_waiting};

/// Code that only gives a value.
const INERT: &str = ":proof-inert";

/// The checks that rightly pass when this snippet does nothing.
const ALLOWED: &[(&str, &str)] = &[
    // A client can't see what these snippets do.
    ("close-out", "eval.closes-stream"),
    ("constant", "load-file.twice"),
    ("throw-later", "robust.background-error"),
    ("host-stderr", "output.host-stream"),
    ("comment", "eval.only-comment load-file.empty load-file.large load-file.contents-not-name"),
    // The snippet is only a control, or filler around the check's subject.
    ("completion", "completion.missing-arguments completion.unknown-ns completion.odd-prefix"),
    ("completion", "completion.no-match"),
    ("lookup", "lookup.missing-arguments lookup.unknown-ns lookup.odd-symbol lookup.sweep"),
    ("name-marks", "completion.own-definition lookup.own-definition"),
    ("stderr", "load-file.printed"),
    ("print-then-wait", "stdin.eof-after-text"),
    ("empty-values", "eval.side-effects"),
    ("string", "eval.no-overtaking print.editors-printers"),
    ("value", "session.unknown session.closed session.close-twice"),
    // If it skipped, so would `eval.error-report`, which reports an error that goes unseen.
    ("throw", "eval.error-finishes"),
];

/// Answers the inert code with nothing but `done`.
fn only_done() -> Box<dyn Layer> {
    requests(|request, next| {
        let is_inert = |key| request.message.text(key).is_some_and(|code| code.contains(INERT));
        if is_inert("code") || is_inert("file") {
            request.reply(Message::status(["done"]));
        } else {
            next.run(request);
        }
    })
}

/// Runs the checks with these IDs, or all if there are none.
fn run(stand_in: StandIn, profile: Profile, names: Vec<String>) -> Vec<CheckResult> {
    let filter = Filter { names, exact: true, ..Filter::default() };
    let plan = Plan::new(&in_order(registered(Side::Server)).unwrap(), &filter);
    without_waiting(run_plan(in_memory(stand_in), profile, plan))
}

fn passed_with(results: &[CheckResult], code: &str) -> Vec<String> {
    let has_code = |it: &&CheckResult| it.transcript.iter().any(|line| line.text.contains(code));
    let passed = results.iter().filter(|result| result.verdict == Verdict::Pass);
    passed.filter(has_code).map(|result| result.id.clone()).collect()
}

#[test]
fn only_the_listed_checks_pass_with_a_snippet_that_does_nothing() {
    let builtin = Profile::load("builtin").unwrap();
    let clean = run(StandIn::default(), builtin.clone(), Vec::new());
    let mut passes = BTreeSet::new();
    for (name, snippet) in &builtin.snippets {
        // To save time, only the checks that send the start of this snippet are run.
        let users = passed_with(&clean, snippet.code.split(['"', '{', '\n']).next().unwrap());
        let mut profile = builtin.clone();
        let mut inert = proof::Snippet::default();
        inert.code = INERT.to_owned();
        if name.starts_with("print") {
            (inert.out, inert.err) = (snippet.out.clone(), snippet.err.clone());
        }
        profile.snippets.insert(name.clone(), inert);
        for stand_in in [StandIn::default(), StandIn::default().with(only_done)] {
            let results = run(stand_in, profile.clone(), users.clone());
            passes.extend(passed_with(&results, INERT).into_iter().map(|id| (name.as_str(), id)));
        }
    }
    let allowed =
        ALLOWED.iter().flat_map(|(name, ids)| ids.split(' ').map(|id| (*name, id.to_owned())));
    assert_eq!(passes, allowed.collect());
}
