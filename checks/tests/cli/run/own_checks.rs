//! Checks of a downstream crate feel like `#[test]`.

use std::sync::Arc;

use proof::check::CheckResult;
use proof::launch::Target;
use proof::prelude::*;
use proof::profile::Profile;
use proof::runner::{Filter, Plan, Run, Server, Settings};
use proof::serve::StandIn;
use proof::{Check, Verdict};

#[check]
async fn asserts(_: &Context) {
    assert!("".parse::<u8>().is_ok(), "with a message of its own");
}

#[check(severity = Warn)]
async fn compares(_: &Context) {
    pretty_assertions::assert_eq!("left", "right");
}

#[check]
pub async fn panics(_: &Context) {
    panic!("a bug");
}

pub async fn result_of(check: &'static Check, profile: Profile) -> CheckResult {
    let target = Target::of(&profile, Arc::new(StandIn::default())).unwrap();
    let server = Server::start(target, Arc::new(profile)).await.unwrap();
    let run = Run::new(Plan::new(&[check], &Filter::default()), server, Settings::default());
    let result = run.result(check).await;
    run.server().stop().await;
    result
}

#[tokio::test]
async fn an_assertion_is_a_violation_and_any_other_panic_an_error() {
    let cases = [
        (&asserts::CHECK, "own-checks.asserts", Verdict::Fail, "with a message of its own"),
        (&compares::CHECK, "own-checks.compares", Verdict::Warn, "<left\n>right"),
        (&panics::CHECK, "own-checks.panics", Verdict::Error, "a bug"),
    ];
    for (check, id, verdict, detail) in cases {
        let result = result_of(check, Profile::load("builtin").unwrap()).await;
        assert_eq!((result.id.as_str(), result.verdict), (id, verdict));
        assert!(result.details[0].contains(detail), "{:?}", result.details);
    }
}

#[test]
fn a_duplicate_id_is_an_error() {
    let error = proof::check::in_order([&panics::CHECK, &panics::CHECK]).err().unwrap();
    assert!(error.to_string().contains("two checks have the ID own-checks.panics"));
}
