//! What goes wrong only once still fails the run, unless it was a timeout.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::FutureExt;
use proof::internal::{
    ClientVerdict, Flaky, LaunchError, Launcher, Profile, Report, Starting, TextOptions, text,
};
use proof::serve::layer::{Shared, requests};
use proof::serve::{Next, Request, StandIn};
use proof::wire::Message;
use proof::{CheckResult, Verdict};

use super::{Settings, all_results, one_at_a_time, run, run_launched, summary};
use crate::support::memory::InMemory;

/// Of the requests that `is_hit` picks, over all copies, harms those whose number `strikes` picks.
fn harming(
    is_hit: fn(&Message) -> bool,
    strikes: impl Fn(usize) -> bool + Copy + Send + Sync + 'static,
    harm: fn(Request, Next),
) -> StandIn {
    let count = Arc::new(AtomicUsize::new(0));
    StandIn::default().with(move || {
        let count = Arc::clone(&count);
        requests(move |request, next| {
            if is_hit(&request.message) && strikes(count.fetch_add(1, Ordering::Relaxed)) {
                harm(request, next)
            } else {
                next.run(request)
            }
        })
    })
}

fn crash(request: Request, _: Next) {
    request.link.server.stop();
}

fn give_four(request: Request, next: Next) {
    next.run(request.edit(|message| message.with("code", "4")));
}

fn is_sum(request: &Message) -> bool {
    request.text("code").as_deref() == Some("(+ 1 2)")
}

fn loads(request: &Message) -> bool {
    request.is_op("load-file")
}

async fn results(server: StandIn, profile: Profile, filters: &[&str]) -> Vec<CheckResult> {
    all_results(InMemory::from(server), profile, Settings::default(), filters).await
}

fn not_passed(results: &[CheckResult]) -> Vec<&str> {
    results.iter().filter(|it| it.verdict != Verdict::Pass).map(|it| it.id.as_str()).collect()
}

fn report(results: Vec<CheckResult>) -> Report {
    let checks = proof::internal::suite(&Profile::default()).unwrap();
    Report::new("it", "", std::time::SystemTime::now(), results).with_clients(&checks)
}

#[tokio::test(start_paused = true)]
async fn one_crash_is_one_failure_whenever_it_comes() {
    // The first dozen requests are the probe's.
    for number in (0..16).chain([100, 1000]) {
        let server = harming(|_| true, move |it| it == number, crash);
        let filters: &[_] = if number < 100 { &["lookup.lookup"] } else { &[] };
        let results = results(server, Profile::load("builtin").unwrap(), filters).await;
        let mut others = not_passed(&results);
        others.retain(|id| *id != "stdin.unsupported");
        assert_eq!(others, ["server.crash"], "at request {number}");
        let crash = results.last().unwrap();
        assert!(crash.is_unexpected() && crash.flaky.is_some_and(|flaky| flaky.seen == 1));
        assert!(crash.details[0].contains("the server ended (crashed)"), "{:?}", crash.details);
        assert!(report(results).clients.iter().all(|it| it.verdict != ClientVerdict::Works));
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_that_a_check_repeats_is_its_own() {
    let failed = run(harming(loads, |_| true, crash), None, &["load-file.value"]).await;
    assert_eq!(not_passed(&failed), ["load-file.value"]);
    assert_eq!(failed[0].flaky, None);
}

struct StartsOnce(InMemory, AtomicUsize);

impl Launcher for StartsOnce {
    fn start(&self) -> Starting<'_> {
        match self.1.fetch_add(1, Ordering::Relaxed) {
            0 => self.0.start(),
            _ => async { Err(LaunchError("its lock file is still there".to_owned())) }.boxed(),
        }
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_keeps_its_evidence_when_the_restart_fails() {
    let launcher = StartsOnce(harming(loads, |_| true, crash).into(), AtomicUsize::new(0));
    let failed =
        run_launched(launcher, one_at_a_time(), Settings::default(), &["load-file.value"]).await;
    let [crashed] = &failed[..] else { panic!("{:?}", summary(&failed)) };
    assert_eq!(crashed.verdict, Verdict::Fail);
    assert!(crashed.details.concat().contains("the server ended (crashed)"));
    assert!(crashed.transcript.iter().any(|line| line.text.contains("load-file")));
}

#[tokio::test(start_paused = true)]
async fn one_wrong_sum_is_one_failure_even_in_a_set_up_step() {
    let filters = ["eval.no-code", "completion.completions", "interrupt.survives"];
    for number in 0..7 {
        let failed = run(harming(is_sum, move |it| it == number, give_four), None, &filters).await;
        assert_eq!(not_passed(&failed), ["server.wrong-value"], "at sum {number}");
        assert!(failed[0].details[0].ends_with(r#"gave ["4"], want ["3"]"#));
    }
}

#[tokio::test(start_paused = true)]
async fn a_sum_that_is_wrong_one_time_in_twenty_is_counted() {
    let failed = run(harming(is_sum, |it| it % 20 == 19, give_four), None, &[]).await;
    let wrong = failed.iter().find(|it| it.id == "server.wrong-value").unwrap();
    let Flaky { seen, of } = wrong.flaky.unwrap();
    assert!((15..30).contains(&(of / seen)), "{seen} of {of}");
}

#[tokio::test(start_paused = true)]
async fn a_sum_that_is_always_wrong_is_the_failure_of_its_check() {
    let failed = run(harming(is_sum, |_| true, give_four), None, &["eval.value"]).await;
    assert_eq!(not_passed(&failed), ["eval.value"]);
}

#[tokio::test(start_paused = true)]
async fn a_wrong_reply_that_came_once_is_flaky_and_hides_no_dependant() {
    let server = harming(loads, |it| it == 0, |it, _| it.refuse("busy", Message::new()));
    let results = results(server, one_at_a_time(), &["load-file.error"]).await;
    assert_eq!(not_passed(&results), ["load-file.value"]);
    let shown = text(&report(results), &TextOptions::default());
    for part in ["seen in 1 of 5 tries", "1 check was rerun", "flaky: load-file.value"] {
        assert!(shown.contains(part), "{part:?} is not in {shown}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_set_up_step_that_went_wrong_once_is_no_skip() {
    let is_read = |request: &Message| request.text("code").as_deref() == Some("*1");
    // The first two reads are the probe's.
    let failed = run(harming(is_read, |it| it == 2, give_four), None, &["session.isolated"]).await;
    assert_eq!(not_passed(&failed), ["session.isolated"]);
    assert!(failed[0].flaky.is_some() && failed[0].is_unexpected());
}

#[tokio::test(start_paused = true)]
async fn a_flaky_expected_failure_is_never_stale() {
    let profile = "extends = 'builtin'\n[expected-failures]\n\
        'load-file.value' = { reason = 'a race', flaky = true }";
    for (strike, verdict) in [(0, Verdict::Fail), (usize::MAX, Verdict::Pass)] {
        let profile = Profile::parse("it", profile, ".".as_ref()).unwrap();
        let server =
            harming(loads, move |it| it == strike, |it, _| it.refuse("no", Message::new()));
        let results = results(server, profile, &["load-file.value"]).await;
        let result = results.iter().find(|it| it.id == "load-file.value").unwrap();
        assert_eq!((result.verdict, result.is_unexpected()), (verdict, false));
    }
}

#[tokio::test(start_paused = true)]
async fn a_timeout_in_company_is_excused_and_said() {
    let server = harming(loads, |it| it == 0, |_, _| ());
    let profile = Profile::load("builtin").unwrap();
    let results = results(server, profile, &["load-file.value", "text.", "output."]).await;
    assert_eq!(not_passed(&results), [""; 0]);
    let shown = text(&report(results), &TextOptions::default());
    assert!(shown.contains("then passed (-v says why): load-file.value"), "{shown}");
}

/// An eval gives 4 if it begins while another connection's is under way.
fn mixing_up_its_clients() -> StandIn {
    StandIn::default().with(|| {
        let under_way = Shared::<Vec<u32>>::default();
        requests(move |request, next| {
            if !request.evaluates() {
                return next.run(request);
            }
            let (under_way, link) = (under_way.clone(), request.link.number);
            let overlaps = under_way.with(|links| links.iter().any(|other| *other != link));
            under_way.with(|links| links.push(link));
            let request = request.intercept(move |request, reply| {
                under_way.with(|links| links.retain(|other| *other != link || !reply.is_done()));
                request.pass_back(reply);
            });
            if overlaps { give_four(request, next) } else { next.run(request) }
        })
    })
}

#[tokio::test(start_paused = true)]
async fn clients_that_disturb_each_other_are_one_failure() {
    let mut filters = vec!["eval.waits-its-turn", "output.streams", "text."];
    let unexplained = run(mixing_up_its_clients(), None, &filters).await;
    assert!(unexplained.iter().any(|it| it.flaky.is_some() && it.is_unexpected()));
    filters.push("connection.own-values");
    let failed = run(mixing_up_its_clients(), None, &filters).await;
    assert_eq!(not_passed(&failed), ["connection.own-values"], "{:?}", summary(&failed));
}
