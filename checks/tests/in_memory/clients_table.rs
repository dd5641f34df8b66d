//! The clients table, for faults whose effect was watched in real editors (`doc/editors.md`).

use std::sync::Arc;
use std::time::SystemTime;

use proof::Verdict;
use proof::internal::{
    ClientVerdict, Expect, Filter, Plan, Profile, Report, Script, Server, Step, play,
};
use proof::serve::layer::{edit_dict, replies, replies_to, requests};
use proof::serve::{SCENARIOS, StandIn};
use proof::wire::Message;

use crate::support::{in_memory, run_plan};

async fn run_with(stand_in: StandIn, has_java: bool, filter: Filter) -> Report {
    let mut profile = Profile::load("builtin").unwrap();
    profile.capabilities.insert("java".to_owned(), has_java);
    let checks = proof::internal::suite(&profile).unwrap();
    let results = run_plan(in_memory(stand_in), profile, Plan::new(&checks, &filter)).await;
    Report::new("stand-in", "", SystemTime::now(), results).with_clients(&checks)
}

async fn run(stand_in: StandIn) -> Report {
    run_with(stand_in, true, Filter::default()).await
}

fn like(names: &[&str]) -> StandIn {
    let scenarios = names.iter().map(|name| SCENARIOS.iter().find(|it| it.name == *name).unwrap());
    scenarios.fold(StandIn::default(), |stand_in, scenario| stand_in.with(scenario.layer))
}

fn row(report: &Report, id: &str) -> String {
    let client = report.clients.iter().find(|client| client.id == id).unwrap();
    format!("{}: {}", client.verdict, client.notices.join("; "))
}

fn features(report: &Report, id: &str) -> String {
    let client = report.clients.iter().find(|client| client.id == id).unwrap();
    format!("{}: {}", client.score_text(), client.shortfalls().join("; "))
}

fn verdict(report: &Report, id: &str) -> Verdict {
    report.results.iter().find(|result| result.id == id).unwrap().verdict
}

#[tokio::test(start_paused = true)]
async fn every_known_client_works_on_the_clean_server() {
    let report = run(StandIn::default()).await;
    assert_eq!(report.clients.len(), 10);
    // No check cites the source of these, so nothing shows how they fare with errors and output.
    let unknown = ["bb-repl", "clojure-cli", "neorepl"];
    for client in &report.clients {
        assert_eq!(client.verdict == ClientVerdict::Works, !unknown.contains(&&*client.id));
    }
    assert_eq!(["cider", "calva", "conjure"].map(|id| features(&report, id)), ["10 of 10: "; 3]);
}

#[tokio::test(start_paused = true)]
async fn a_failure_degrades_and_a_missing_op_is_only_mentioned() {
    let report = run(like(&["no-err", "no-interrupt"])).await;
    assert_eq!(row(&report, "cider"), "degraded: stderr is lost; no interrupt");
    let wanted = "8 of 10: failing: output; not offered: interrupt (op `interrupt`)";
    assert_eq!(features(&report, "cider"), wanted);
    assert_eq!(row(&run(like(&["no-interrupt"])).await, "cider"), "works: no interrupt");
}

#[tokio::test(start_paused = true)]
async fn a_feature_is_not_offered_if_only_other_clients_know_its_op() {
    let lacking = || {
        requests(|request, next| {
            if let Some(request) = proof::serve::layer::lacking("completions", request) {
                next.run(request);
            }
        })
    };
    let report = run(StandIn::default().with(lacking)).await;
    assert!(features(&report, "rebel-readline").ends_with("completion (op `completions`)"));
    assert_eq!(features(&report, "cider"), "10 of 10: ");
}

#[tokio::test(start_paused = true)]
async fn a_rare_fault_is_named_and_degrades_nobody() {
    let report = run(like(&["drop-queued"])).await;
    assert_eq!(row(&report, "cider"), "works: ");
    assert_eq!(features(&report, "cider"), "10 of 10: rare faults: interrupt");
}

#[tokio::test(start_paused = true)]
async fn without_snippets_for_output_and_errors_a_client_is_untested() {
    let mut profile = Profile::load("builtin").unwrap();
    profile.snippets.retain(|name, _| name == "value");
    let checks = proof::internal::suite(&profile).unwrap();
    let plan = Plan::new(&checks, &Filter::default());
    let results = run_plan(in_memory(like(&["no-out"])), profile, plan).await;
    let report = Report::new("", "", SystemTime::now(), results).with_clients(&checks);
    assert_eq!(row(&report, "cider"), "untested: ");
    let cider = features(&report, "cider");
    assert!(cider.contains("errors (snippet `raise`), output (snippet `print`)"), "{cider}");
    assert!(report.fixes()[0].starts_with("add the `"), "{:?}", report.fixes());
}

#[tokio::test(start_paused = true)]
async fn one_defect_is_one_failure_though_it_stops_a_client() {
    let report = run(like(&["last-value"])).await;
    assert_eq!(row(&report, "fireplace"), "broken: cannot connect (see eval.multiple-forms)");
    assert_eq!(row(&report, "cider"), "degraded: results are missing");
    assert_eq!(verdict(&report, "fireplace.connect"), Verdict::Skip);
}

#[tokio::test(start_paused = true)]
async fn fireplace_is_tried_without_java_and_that_fails_nothing() {
    let without_java = || {
        StandIn::default().with(|| {
            requests(|request, next| match request.message.text("code") {
                Some(code) if code.contains("System/") => request.reply(Message::status(["done"])),
                _ => next.run(request),
            })
        })
    };
    let report = run_with(without_java(), false, Filter::default()).await;
    assert_eq!(
        row(&report, "fireplace"),
        "broken: cannot connect (see fireplace.connect): without Java, answer the `classpath` op"
    );
    assert_eq!(verdict(&report, "fireplace.connect"), Verdict::Warn);
    assert!(report.results.iter().all(|result| result.verdict <= Verdict::Warn));

    let with_classpath = without_java().with(|| {
        replies_to("describe", |reply| {
            edit_dict(reply, "ops", |ops| ops.with("classpath", Message::new()))
        })
    });
    let with_classpath =
        with_classpath.with(|| replies_to("classpath", |reply| reply.with("status", ["done"])));
    let report = run_with(with_classpath, false, Filter::default()).await;
    assert_eq!(row(&report, "fireplace"), "works: ");
    assert_eq!(verdict(&report, "fireplace.connect"), Verdict::Pass);
}

#[tokio::test(start_paused = true)]
async fn a_rule_that_its_own_replies_break_stops_a_client() {
    let report =
        run(StandIn::default().with(|| replies(|_, reply| [reply.without("session")]))).await;
    assert_eq!(row(&report, "calva"), "broken: no result is shown (see wire.session-echo)");
    assert_eq!(row(&report, "cider"), "works: ");
}

#[tokio::test(start_paused = true)]
async fn a_server_without_values_breaks_every_client() {
    let no_values = || replies_to("eval", |reply| reply.without("value"));
    let report = run(StandIn::default().with(no_values)).await;
    assert!(report.clients.iter().all(|client| client.verdict == ClientVerdict::Broken));
    assert!(report.clients.iter().all(|client| client.score <= Some(1)));
    assert_eq!(report.summary[&Verdict::Fail], 1);
}

#[tokio::test(start_paused = true)]
async fn part_of_a_run_does_not_show_that_a_client_works() {
    let filter = Filter { names: vec!["cider.".to_owned()], ..Filter::default() };
    assert_eq!(row(&run_with(StandIn::default(), true, filter).await, "cider"), "untested: ");
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_spares_a_client_does_not_keep_its_check_from_running() {
    // As on nbb: `file` is not a URI, which only Calva minds.
    let like_nbb = || {
        replies(|_, reply| {
            let is_cores = reply.text("name").is_some_and(|name| name == "println");
            [reply.with_some("file", is_cores.then_some("cljs/core.cljs"))]
        })
    };
    let report = run(StandIn::default().with(like_nbb)).await;
    assert_eq!(verdict(&report, "lookup.info"), Verdict::Fail);
    assert_eq!(verdict(&report, "fireplace.docs"), Verdict::Pass);
    assert_eq!(verdict(&report, "calva.docs"), Verdict::Skip);
    assert_eq!(row(&report, "cider"), "works: ");
}

#[tokio::test(start_paused = true)]
async fn the_stand_in_is_back_in_its_namespace_after_conjures_preamble() {
    let profiles = proof::internal::BUNDLED_CLIENTS;
    let (name, text) = profiles.iter().find(|(name, _)| *name == "conjure").unwrap();
    let mut steps = Script::parse(name, text).unwrap().checks.remove(0).steps;
    steps.push(Step {
        expect: Expect { value: Some("\"user\"".to_owned()), ..Expect::default() },
        ..Step::send(Message::eval("(str *ns*)").with("session", "$main"))
    });
    let target = in_memory(StandIn::default());
    let server =
        Server::start(target, Arc::new(Profile::load("builtin").unwrap()), Default::default())
            .await
            .unwrap();
    play(&server.context(), &steps).await.unwrap();
}
