//! `proof explore` raises nothing on a sound server, and finds and shrinks what is wrong with others.

mod faults;

use std::sync::Arc;
use std::time::Duration;

use faults::FAULTS;
use proof::internal::{
    DEFAULT_BUDGET, Exploration, Filter, Options, Plan, Profile, Role, Script, Target, explore,
    suite,
};
use proof::serve::{Scenario, StandIn};
use proof::{CheckResult, Verdict};

use crate::support::{in_memory, run_plan, without_waiting};

const FRAMING: [&str; 4] = ["slow-replies", "unsorted-keys", "byte-writes", "batched-writes"];

fn profile() -> Arc<Profile> {
    Arc::new(Profile::load("builtin").unwrap())
}

fn conversations(most_conversations: usize) -> Options {
    let budget = Duration::from_secs(24 * 60 * 60);
    Options { seed: 1, budget, most_conversations, sweeps: false, disruptive: false }
}

async fn explored(target: Target, options: Options) -> Exploration {
    explore(target, profile(), options, &|_, _| ()).await.unwrap()
}

fn told(found: &Exploration) -> String {
    let all = found.findings.iter().chain(&found.unconfirmed);
    all.map(|it| format!("{:?}\n{}", it.result().details, it.script().to_toml())).collect()
}

fn raises_nothing(stand_in: StandIn, count: usize) -> Exploration {
    let found = without_waiting(explored(in_memory(stand_in), conversations(count)));
    assert_eq!(told(&found), "");
    assert_eq!((found.conversations, &found.cut_short), (count, &None));
    found
}

fn with_scenario(name: &str) -> StandIn {
    StandIn::default().with(Scenario::named(name).unwrap().layer)
}

#[test]
fn a_sound_server_raises_nothing() {
    let found = raises_nothing(StandIn::default(), 300);
    assert!(found.avoided.is_empty(), "{:?}", found.avoided);
    for feature in ["queued", "racing interrupt", "busy at close", "reset", "joined write"] {
        assert!(found.features.contains(feature), "{feature} is not in {:?}", found.features);
    }
}

#[test]
fn framing_raises_nothing() {
    for name in FRAMING {
        raises_nothing(with_scenario(name), 20);
    }
}

#[test]
#[ignore = "needs minutes"]
fn ten_thousand_conversations_raise_nothing() {
    raises_nothing(StandIn::default(), 10_000);
}

#[test]
#[ignore = "needs minutes"]
fn ten_thousand_conversations_with_each_framing_raise_nothing() {
    std::thread::scope(|scope| {
        for name in FRAMING {
            scope.spawn(move || {
                raises_nothing(with_scenario(name), 10_000);
                println!("{name}: nothing");
            });
        }
    });
}

#[test]
fn what_a_fixed_check_shows_is_left_alone() {
    let found = raises_nothing(with_scenario("drop-queued"), 100);
    assert!(found.avoided.contains("interrupt.queued"), "{:?}", found.avoided);
}

#[test]
fn a_server_that_proof_did_not_start_is_not_disrupted() {
    let features = |disruptive| {
        without_waiting(async {
            let Target::Launched(launcher) = in_memory(StandIn::default()) else { unreachable!() };
            let instance = launcher.start().await.unwrap();
            let options = Options { disruptive, ..conversations(100) };
            explored(Target::Running(instance.endpoint()), options).await.features
        })
    };
    let (careful, careless) = (features(false), features(true));
    for feature in ["disconnect", "busy at close"] {
        assert!(!careful.contains(feature) && careless.contains(feature), "{feature}");
    }
}

fn objections(results: Vec<CheckResult>) -> Vec<String> {
    results.into_iter().filter(|it| it.verdict >= Verdict::Warn).map(|it| it.id).collect()
}

fn replayed(stand_in: StandIn, script: &str) -> Vec<String> {
    let script = Script::parse("finding.toml", script).unwrap();
    let checks = script.into_checks("finding.toml".as_ref(), Role::Plain, &[]).unwrap();
    objections(without_waiting(run_plan(
        in_memory(stand_in),
        profile(),
        Plan::new(&checks, &Filter::default()),
    )))
}

fn with_every_fault() -> StandIn {
    FAULTS.iter().fold(StandIn::default(), |stand_in, fault| stand_in.with(fault.layer))
}

/// Each fault has a short finding, whose script fails with that fault alone and passes without.
fn assert_finds_every_fault(found: &Exploration) {
    let short = found.findings.iter().filter(|finding| finding.requests() <= 6);
    let scripts: Vec<_> = short.map(|finding| finding.script().to_toml()).collect();
    for fault in FAULTS {
        let shows =
            |script: &&String| !replayed(StandIn::default().with(fault.layer), script).is_empty();
        let script = scripts.iter().find(shows);
        let script = script.unwrap_or_else(|| panic!("missed {}\n{}", fault.name, told(found)));
        assert_eq!(replayed(StandIn::default(), script), [""; 0]);
        println!("{}: {} requests", fault.name, script.matches("\nsend = ").count());
    }
    // The last fault shows after either of two ops.
    assert!(found.findings.len() <= FAULTS.len() + 1, "{}", told(found));
}

#[test]
fn five_faults_are_found_and_shrunk() {
    let found = without_waiting(explored(in_memory(with_every_fault()), conversations(500)));
    assert_finds_every_fault(&found);
}

#[test]
#[ignore = "needs a minute on the real clock"]
fn five_faults_are_found_in_the_default_budget() {
    let options = Options { budget: DEFAULT_BUDGET, ..conversations(usize::MAX) };
    let exploring = explored(Target::Launched(Arc::new(with_every_fault())), options);
    let found = tokio::runtime::Runtime::new().unwrap().block_on(exploring);
    println!("{} conversations", found.conversations);
    assert_finds_every_fault(&found);
}

#[test]
fn closing_the_socket_after_the_last_session_raises_nothing() {
    raises_nothing(with_scenario("close-socket"), 100);
}

fn assert_finds_a_run_of(ops: &'static [&'static str], most_conversations: usize) {
    let stand_in = StandIn::default().with(move || faults::silent_after(ops));
    let options = Options { sweeps: true, ..conversations(most_conversations) };
    let found = without_waiting(explored(in_memory(stand_in.clone()), options));
    let finding = found.findings.first().unwrap_or_else(|| panic!("missed {ops:?}"));
    assert!(finding.requests() <= ops.len() + 2, "{}", told(&found));
    assert_eq!(replayed(stand_in, &finding.script().to_toml()).len(), 1);
}

#[test]
fn a_fault_that_needs_a_run_of_three_ops_is_found_and_shrunk() {
    assert_finds_a_run_of(&["describe", "completions", "eval"], 400);
}

#[test]
#[ignore = "needs a minute"]
fn a_fault_that_needs_a_run_of_four_ops_is_found_and_shrunk() {
    assert_finds_a_run_of(&["lookup", "load-file", "ls-sessions", "describe"], 2500);
}

#[test]
fn no_fixed_check_trips_on_the_five_faults() {
    let plan = Plan::new(&suite(&profile()).unwrap(), &Filter::default());
    assert_eq!(
        objections(without_waiting(run_plan(in_memory(with_every_fault()), profile(), plan))),
        [""; 0]
    );
}

#[test]
fn a_broken_rule_is_a_finding_at_the_rules_severity() {
    let stand_in = StandIn::default().with(faults::second_done_after_waiting);
    let found = without_waiting(explored(in_memory(stand_in), conversations(200)));
    let results: Vec<_> = found.findings.iter().map(|finding| finding.result()).collect();
    assert!(!results.is_empty());
    for result in results {
        assert!(result.id.starts_with("explore.wire-one-done-"), "{}", result.id);
        assert_eq!(result.verdict, Verdict::Warn);
    }
}

#[test]
fn a_race_is_saved_with_enough_repeats_to_show() {
    let stand_in = StandIn::default().with(faults::rarely_lost_value);
    let found = without_waiting(explored(in_memory(stand_in.clone()), conversations(200)));
    let finding = found.findings.first().expect("a finding");
    assert!(0 < finding.shown && finding.shown < finding.runs, "{}", told(&found));
    assert_eq!(replayed(stand_in, &finding.script().to_toml()).len(), 1);
}
