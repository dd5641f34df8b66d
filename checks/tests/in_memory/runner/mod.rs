//! Servers that are slow, hang or crash get true verdicts. The clock is paused, so times are exact.

mod flaky;
mod many_hangs;
mod slow_network;
mod slow_program;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use proof::internal::{Filter, Launcher, Plan, Profile, RunEvent, Server, Settings, Target};
use proof::serve::layer::{Shared, reading, requests};
use proof::serve::{Request, StandIn};
use proof::wire::Message;
use proof::{CheckResult, Verdict};
use tokio::time::{Instant, sleep_until};

use crate::support::memory;

const SECOND: Duration = Duration::from_secs(1);

async fn run(stand_in: StandIn, timeout: Option<Duration>, filters: &[&str]) -> Vec<CheckResult> {
    let profile = Profile { timeout, ..Profile::load("builtin").unwrap() };
    run_with(stand_in, profile, Settings::default(), filters).await
}

async fn run_with(
    stand_in: StandIn,
    profile: Profile,
    settings: Settings,
    filters: &[&str],
) -> Vec<CheckResult> {
    run_launched(memory::InMemory::from(stand_in), profile, settings, filters).await
}

async fn run_launched(
    launcher: impl Launcher + 'static,
    profile: Profile,
    settings: Settings,
    filters: &[&str],
) -> Vec<CheckResult> {
    let results = all_results(launcher, profile, settings, filters).await;
    results.into_iter().filter(|result| result.verdict > Verdict::Skip).collect()
}

async fn all_results(
    launcher: impl Launcher + 'static,
    profile: Profile,
    settings: Settings,
    filters: &[&str],
) -> Vec<CheckResult> {
    let filter = Filter {
        names: filters.iter().map(|name| name.to_string()).collect(),
        ..Filter::default()
    };
    let plan = Plan::new(&proof::internal::suite(&profile).unwrap(), &filter);
    let target = Target::Launched(Arc::new(launcher));
    let server = Server::start(target, Arc::new(profile), settings).await.unwrap();
    proof::internal::run(&plan, &server, |_| ()).await
}

fn summary(results: &[CheckResult]) -> Vec<String> {
    results
        .iter()
        .map(|result| format!("{} {}: {}", result.id, result.verdict, result.details.join("; ")))
        .collect()
}

/// Each request waits until the time that `due` gives, which may keep that time for the next.
fn delayed(due: fn(&Request, &mut Option<Instant>) -> Option<Instant>) -> StandIn {
    StandIn::default().with(move || {
        let kept = Shared::default();
        let lines = Shared::<std::collections::HashMap<u32, _>>::default();
        requests(move |request, next| {
            let due = kept.with(|kept| due(&request, kept)).unwrap_or_else(Instant::now);
            // A connection's requests stay in order.
            let (turn_over, ended) = tokio::sync::oneshot::channel::<()>();
            let predecessor = lines.with(|lines| lines.insert(request.link.number, ended));
            Arc::clone(&request.link.server).spawn(async move {
                futures::future::OptionFuture::from(predecessor).await;
                if due > Instant::now() {
                    sleep_until(due).await;
                }
                next.run(request);
                drop(turn_over);
            });
        })
    })
}

fn completes(request: &Request) -> bool {
    request.message.text("op").is_some_and(|op| op.starts_with("complet"))
}

#[tokio::test(start_paused = true)]
async fn a_server_that_sleeps_before_its_first_completion_passes() {
    let server = delayed(|request, ready| {
        completes(request).then(|| *ready.get_or_insert(Instant::now() + 8 * SECOND))
    });
    assert_eq!(summary(&run(server, None, &[]).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_stops_everything_for_its_first_completion_passes() {
    let server = delayed(|request, ready| {
        *ready = ready.or(completes(request).then(|| Instant::now() + 8 * SECOND));
        *ready
    });
    assert_eq!(summary(&run(server, None, &[]).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_server_that_is_slow_throughout_passes() {
    let server = delayed(|_, _| Some(Instant::now() + 3 * SECOND));
    assert_eq!(summary(&run(server, None, &[]).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn output_that_outlasts_the_timeout_passes_unless_the_timeout_was_given() {
    let server = || {
        StandIn::default().with(|| {
            requests(|request, next| {
                next.run(request.intercept(|request, reply| {
                    request.link.pause(SECOND / 25);
                    request.pass_back(reply);
                }))
            })
        })
    };
    assert_eq!(summary(&run(server(), None, &["output.many-lines"]).await), [""; 0]);
    let failed = summary(&run(server(), Some(10 * SECOND), &["output.many-lines"]).await);
    assert!(failed[0].starts_with("output.many-lines fail: waited the full"), "{failed:?}");
}

/// Before it answers an eval without `code`, it prints a dot each second.
fn trickling(dots: usize) -> StandIn {
    StandIn::default().with(move || {
        requests(move |request, next| {
            if request.message.is_op("eval") && !request.message.has("code") {
                for _ in 0..dots {
                    request.reply(Message::new().with("out", "."));
                    request.link.pause(SECOND);
                }
            }
            next.run(request)
        })
    })
}

#[tokio::test(start_paused = true)]
async fn a_variation_whose_reply_is_still_coming_has_three_timeouts() {
    assert_eq!(summary(&run(trickling(25), None, &["eval.no-code"]).await), [""; 0]);
    let failed = summary(&run(trickling(35), None, &["eval.no-code"]).await);
    assert!(failed[0].contains("the full timeout of 30s"), "{failed:?}");
}

fn ignoring(is_ignored: fn(&Request) -> bool) -> StandIn {
    StandIn::default().with(move || {
        requests(move |request, next| {
            if !is_ignored(&request) {
                next.run(request)
            }
        })
    })
}

#[tokio::test(start_paused = true)]
async fn a_variation_hangs_early_unless_the_timeout_was_given() {
    let server =
        || ignoring(|request| request.message.is_op("eval") && !request.message.has("code"));
    let [early] = &summary(&run(server(), None, &["eval.no-code"]).await)[..] else { panic!() };
    assert!(early.contains("waited 2.") && early.contains("as a control"), "{early}");
    let [full] = &summary(&run(server(), Some(7 * SECOND), &["eval.no-code"]).await)[..] else {
        panic!()
    };
    assert!(full.contains("the full timeout of 7s"), "{full}");
}

#[tokio::test(start_paused = true)]
async fn timeouts_overlap_even_when_each_is_confirmed_alone() {
    let server = ignoring(|request| {
        ["lookup", "eldoc", "completions"].iter().any(|op| request.message.is_op(op))
    });
    let started = Instant::now();
    let failed =
        run(server, None, &["lookup.lookup", "lookup.eldoc", "completion.completions"]).await;
    assert_eq!(failed.len(), 4, "{:?}", summary(&failed));
    assert!(started.elapsed() < 30 * SECOND, "{:?}", started.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_crash_belongs_to_the_check_that_caused_it() {
    let server = StandIn::default().with(|| {
        requests(|request, next| {
            let is_fatal = request.message.has("verbose?") || request.message.has("proof/number");
            if is_fatal { request.link.server.stop() } else { next.run(request) }
        })
    });
    let failed = run(server, None, &[]).await;
    let ids: Vec<_> = failed
        .iter()
        .map(|result| result.id.as_str())
        .filter(|id| !id.ends_with(".connect"))
        .collect();
    assert_eq!(ids, ["describe.consistent", "framing.integers"]);
    assert!(summary(&failed).iter().all(|line| line.contains("the server ended (crashed)")));
}

/// Without this snippet, the probe can't tell that checks may share the server.
fn one_at_a_time() -> Profile {
    let mut profile = Profile::load("builtin").unwrap();
    profile.snippets.remove("session-state");
    profile
}

#[tokio::test(start_paused = true)]
async fn a_busy_server_gets_a_copy_for_each_core_unless_there_is_one_thread() {
    let copies = async |threads| {
        let started = Arc::new(AtomicUsize::new(0));
        let counter = Arc::clone(&started);
        let server = delayed(|_, _| Some(Instant::now() + SECOND / 200)).with(move || {
            counter.fetch_add(1, Ordering::Relaxed);
            requests(|request, next| next.run(request))
        });
        let settings = Settings { threads, ..Settings::default() };
        let filters = ["eval.", "ns.", "lookup.", "text."];
        assert_eq!(summary(&run_with(server, one_at_a_time(), settings, &filters).await), [""; 0]);
        started.load(Ordering::Relaxed)
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    assert!(copies(32).await >= cores.min(2));
    assert_eq!(copies(1).await, 1);
}

#[tokio::test(start_paused = true)]
async fn a_command_that_ends_earlier_copies_of_its_server_fails_no_check() {
    let latest = Shared::<Option<Arc<proof::serve::Server>>>::default();
    let server = delayed(|_, _| Some(Instant::now() + SECOND / 2)).with(move || {
        latest.with(Option::take).inspect(|earlier| earlier.stop());
        let latest = latest.clone();
        requests(move |request, next| {
            latest.with(|latest| *latest = Some(Arc::clone(&request.link.server)));
            next.run(request);
        })
    });
    let failed = run_with(server, one_at_a_time(), Settings::default(), &["load-file."]).await;
    assert_eq!(summary(&failed), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn what_a_server_makes_of_a_split_request_breaks_no_rule() {
    let faults = async |is_provoked: fn(&[u8]) -> bool| {
        let server = StandIn::default().with(move || {
            reading(move |link, bytes| {
                if is_provoked(bytes) {
                    link.send(&Message::new().with("status", 7));
                }
            })
        });
        summary(&run(server, None, &["framing.split-request", "wire."]).await).concat()
    };
    assert_eq!(faults(|bytes| bytes == b"d").await, "");
    let at_any_read = faults(|_| true).await;
    assert!(at_any_read.contains("wire."), "{at_any_read}");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_adopts_unknown_sessions_is_never_sent_one_twice() {
    let sent = Shared::<Vec<String>>::default();
    let heard = sent.clone();
    let server = StandIn::default().with(move || {
        let heard = heard.clone();
        requests(move |request, next| {
            let id = request.message.text("session").filter(|id| id.contains("no-such"));
            heard.with(|heard| heard.extend(id.map(String::from)));
            next.run(request)
        })
    });
    run(server, None, &["session.", "interrupt."]).await;
    let ids = sent.with(std::mem::take);
    let distinct: std::collections::HashSet<_> = ids.iter().collect();
    assert!(ids.len() > 1 && distinct.len() == ids.len(), "{ids:?}");
}

#[tokio::test(start_paused = true)]
async fn events_tell_of_each_start_crash_and_rerun_before_the_result() {
    let server = StandIn::default().with(|| {
        requests(|request, next| {
            if request.message.has("verbose?") {
                request.link.server.stop()
            } else {
                next.run(request)
            }
        })
    });
    let (target, profile) = (crate::support::in_memory(server), Arc::new(one_at_a_time()));
    let filter = Filter { names: vec!["describe.consistent".to_owned()], ..Filter::default() };
    let plan = Plan::new(&proof::internal::suite(&profile).unwrap(), &filter);
    let settings = Settings { threads: 1, ..Settings::default() };
    let server = Server::start(target, profile, settings).await.unwrap();
    let mut seen = Vec::new();
    proof::internal::run(&plan, &server, |event| {
        seen.push(match event {
            RunEvent::Started { id } => format!("start {id}"),
            RunEvent::Rerun { attempt, .. } => format!("try {attempt}"),
            RunEvent::Finished(result) => result.verdict.to_string(),
            RunEvent::ServerStarted { copy, .. } => format!("up {copy}"),
            RunEvent::Waiting { id, .. } => format!("waiting {id}"),
            RunEvent::ServerCrashed { copy } => format!("down {copy}"),
        });
    })
    .await;
    let seen = seen.join(", ");
    let end = "pass, start describe.consistent, down 1, try 2, up 2, start describe.consistent, down 2, fail";
    assert!(seen.starts_with("up 1, start ") && seen.ends_with(end), "{seen}");
}

#[tokio::test(start_paused = true)]
async fn a_server_that_forgets_a_definition_is_not_excused_as_a_mistake_in_the_profile() {
    let forgetful = || {
        proof::serve::layer::requests(|request, next| {
            let is_alone = request.message.text("code").as_deref() == Some("(def kept 1)");
            next.run(if is_alone { request.edit(|it| it.with("code", "nil")) } else { request });
        })
    };
    let text = "extends = 'builtin'\nsnippets.define = { code = '(def kept 1)', use = 'kept', value = '1' }";
    let profile = Profile::parse("it", text, ".".as_ref()).unwrap();
    let filter = Filter { names: vec!["session.persistent".into()], ..Filter::default() };
    let plan = Plan::new(&proof::internal::suite(&profile).unwrap(), &filter);
    let server = crate::support::in_memory(StandIn::default().with(forgetful));
    let results = crate::support::run_plan(server, profile, plan).await;
    assert_eq!(
        results.iter().find(|it| it.id == "session.persistent").unwrap().verdict,
        Verdict::Fail
    );
}
