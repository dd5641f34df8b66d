//! Checks of a downstream crate feel like `#[test]`.

use std::sync::Arc;

use proof::internal::{Check, Filter, Plan, Profile, Target};
use proof::prelude::*;
use proof::serve::StandIn;
use proof::{CheckResult, Verdict};

#[check]
async fn asserts(_: &Context) {
    assert!("".parse::<u8>().is_ok(), "with a message of its own");
}

#[check(severity = Warn)]
async fn compares(_: &Context) {
    pretty_assertions::assert_eq!("left", "right");
}

fn helper_that_asserts() {
    assert!("".parse::<u8>().is_ok(), "said in a helper");
}

#[check]
async fn asserts_in_helper(_: &Context) {
    helper_that_asserts();
}

#[check]
async fn misuses_a_library(_: &Context) {
    // It fails an `assert!` inside the standard library.
    let _ = (0..1).step_by(std::hint::black_box(0));
}

#[check]
async fn mistypes_a_snippet(cx: &Context) {
    cx.snippet("vlaue");
}

#[check]
async fn lacks_a_snippet(cx: &Context) {
    cx.snippet("a-snippet-of-ours");
}

#[check]
async fn warns(cx: &Context) {
    cx.warn("odd");
}

#[check(requires_pass = [warns])]
async fn needs_a_pass(_: &Context) {}

#[check]
pub async fn panics(_: &Context) {
    panic!("a bug");
}

pub async fn result_of(check: &'static Check, profile: Profile) -> CheckResult {
    let target = Target::of(&profile, Arc::new(StandIn::default())).unwrap();
    let plan = Plan::new(&[check], &Filter::default());
    crate::support::run_plan(target, profile, plan).await.remove(0)
}

#[tokio::test]
async fn an_assertion_is_a_violation_and_any_other_panic_an_error() {
    let cases = [
        (&asserts::CHECK, "own-checks.asserts", Verdict::Fail, "with a message of its own"),
        (&compares::CHECK, "own-checks.compares", Verdict::Warn, "<left\n>right"),
        (&panics::CHECK, "own-checks.panics", Verdict::Error, "a bug"),
        (&asserts_in_helper::CHECK, "own-checks.asserts-in-helper", Verdict::Fail, "in a helper"),
        (&misuses_a_library::CHECK, "own-checks.misuses-a-library", Verdict::Error, "step != 0"),
        (&mistypes_a_snippet::CHECK, "own-checks.mistypes-a-snippet", Verdict::Error, "`value`?"),
        (&lacks_a_snippet::CHECK, "own-checks.lacks-a-snippet", Verdict::Skip, "[snippets]"),
        (&needs_a_pass::CHECK, "own-checks.needs-a-pass", Verdict::Skip, "has a warning"),
    ];
    for (check, id, verdict, detail) in cases {
        let result = result_of(check, Profile::load("builtin").unwrap()).await;
        assert_eq!((result.id.as_str(), result.verdict), (id, verdict));
        assert!(result.details[0].contains(detail), "{:?}", result.details);
    }
}

#[test]
fn a_duplicate_id_is_an_error() {
    let error = proof::internal::in_order([&panics::CHECK, &panics::CHECK]).err().unwrap();
    assert!(error.to_string().contains("two checks have the ID own-checks.panics"));
}

#[rule]
fn reads_twice(audit: &Audit) {
    let requests = audit.requests().count();
    for reply in audit.replies() {
        audit.expect(&reply, requests == 0, || "both were read".to_owned());
    }
}

#[tokio::test]
async fn a_rule_can_read_a_servers_traffic_twice() {
    let checks = [&proof_checks::describe::reply::CHECK, &reads_twice::CHECK];
    let (plan, profile) = (Plan::new(&checks, &Filter::default()), Profile::load("builtin"));
    let target = crate::support::in_memory(StandIn::default());
    let results = crate::support::run_plan(target, profile.unwrap(), plan).await;
    assert!(results[1].details[0].starts_with("both were read"), "{results:?}");
}

#[test]
fn a_rule_that_reads_a_clients_traffic_twice_is_an_error() {
    let backend = proof::internal::Backend::StandIn(StandIn::default());
    let results = proof::Background::start(backend, vec![&reads_twice::CHECK]).unwrap().finish();
    assert_eq!(results[0].verdict, Verdict::Error);
    assert!(results[0].details[0].contains("only once"), "{results:?}");
}
