//! However many checks hang, a run takes at most two timeouts.

use std::io;
use std::path::Path;
use std::sync::Weak;

use futures::FutureExt;
use proof::Program;
use proof::internal::{Endpoint, Starting};

use super::*;
use crate::support::broken::broken;
use crate::support::{in_memory, without_waiting};

fn verdicts(results: &[CheckResult]) -> Vec<(&str, Verdict)> {
    results.iter().map(|result| (result.id.as_str(), result.verdict)).collect()
}

#[test]
fn hangs_overlap_and_give_the_verdicts_of_full_waits() {
    for (name, failing, stand_in) in broken() {
        let mut waits = 0;
        let (results, took) = without_waiting(async {
            let (profile, started) = (Arc::new(Profile::load("builtin").unwrap()), Instant::now());
            let plan = Plan::new(&proof::internal::suite(&profile).unwrap(), &Filter::default());
            let server = Server::start(in_memory(stand_in.clone()), profile, Settings::default());
            let count =
                |event: &RunEvent| waits += u32::from(matches!(event, RunEvent::Waiting { .. }));
            (proof::internal::run(&plan, &server.await.unwrap(), count).await, started.elapsed())
        });
        assert!(took <= 20 * SECOND, "{name}: {took:?}");
        let in_full = without_waiting(run(stand_in, Some(10 * SECOND), &[]));
        let faults = Vec::from_iter(results.into_iter().filter(|it| it.verdict > Verdict::Skip));
        assert_eq!(verdicts(&faults), verdicts(&in_full), "{name}");
        assert!(verdicts(&faults).contains(&(failing, Verdict::Fail)), "{name}");
        assert!(waits > 0, "{name}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_eval_that_waits_for_another_session_is_judged_early_unless_all_evals_are_slow() {
    let one_at_a_time = delayed(|request, busy_until| {
        let (due, message) = (*busy_until, &request.message);
        if message.text("code").is_some_and(|code| code.contains("sleep")) {
            *busy_until = Some(Instant::now() + 60 * SECOND);
        } else if message.is_op("interrupt") {
            *busy_until = None;
        }
        due.filter(|_| message.is_op("eval"))
    });
    let slow =
        delayed(|request, _| request.message.is_op("eval").then(|| Instant::now() + 3 * SECOND));
    let (id, started) = ("robust.sessions-at-once", Instant::now());
    assert_eq!(verdicts(&run(one_at_a_time, None, &[id]).await), [(id, Verdict::Fail)]);
    assert!(started.elapsed() < 5 * SECOND, "{:?}", started.elapsed());
    assert_eq!(summary(&run(slow, None, &[id]).await), [""; 0]);
}

/// A copy starts only once the one before it has stopped.
struct Locking(memory::InMemory, Shared<Weak<()>>);

struct Holder {
    program: Arc<dyn Program>,
    lock: Shared<Option<Arc<()>>>,
}

impl Launcher for Locking {
    fn start(&self) -> Starting<'_> {
        self.start_another(|_| Ok(())).unwrap()
    }

    fn start_another(&self, prepare: fn(&Path) -> io::Result<()>) -> Option<Starting<'_>> {
        let starting = async move {
            while self.1.with(|held| held.strong_count() > 0) {
                tokio::time::sleep(SECOND / 10).await;
            }
            let (held, lock) = (Arc::new(()), Shared::default());
            self.1.with(|it| *it = Arc::downgrade(&held));
            lock.with(|it| *it = Some(held));
            let program = self.0.start_another(prepare).unwrap().await?;
            Ok(Arc::new(Holder { program, lock }) as Arc<dyn Program>)
        };
        Some(starting.boxed())
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

impl Program for Holder {
    fn endpoint(&self) -> Endpoint {
        self.program.endpoint()
    }

    fn stop(&self) {
        self.program.stop();
        self.lock.with(Option::take);
    }

    fn exit(&self) -> Option<String> {
        self.program.exit()
    }

    fn folder(&self) -> Option<&Path> {
        self.program.folder()
    }

    fn port(&self) -> Option<u16> {
        self.program.port()
    }

    fn interrupt(&self) -> bool {
        self.program.interrupt()
    }
}

#[tokio::test(start_paused = true)]
async fn a_copy_that_waits_for_a_lock_is_started_after_the_first_instead() {
    let (launcher, started) =
        (Locking(StandIn::default().into(), Shared::default()), Instant::now());
    let checks = ["launch.stops", "launch.restart", "launch.read-only-dir", "eval.", "output."];
    let results = tokio::time::timeout(
        100 * SECOND,
        all_results(launcher, Profile::load("builtin").unwrap(), Settings::default(), &checks),
    )
    .await
    .unwrap();
    assert_eq!(
        summary(&Vec::from_iter(results.into_iter().filter(|it| it.verdict != Verdict::Pass))),
        [""; 0]
    );
    assert!(started.elapsed() < 20 * SECOND, "{:?}", started.elapsed());
}

#[tokio::test(start_paused = true)]
async fn an_op_that_only_a_wedged_server_left_unanswered_gets_the_full_timeout_again() {
    let server = delayed(|request, wedged_until| {
        let due = wedged_until.or(completes(request).then(|| Instant::now() + 8 * SECOND));
        if request.message.text("code").as_deref() == Some(":wedge") {
            *wedged_until = Some(Instant::now() + 1000 * SECOND);
        }
        due
    });
    let folder = tempfile::tempdir().unwrap();
    let (wedge, complete) =
        ("{ op = 'eval', code = ':wedge' }", "{ op = 'completions', prefix = 'a' }");
    let script = format!(
        "[[checks]]\nid = 'wedges'\nsteps = [{{ send = {wedge} }}, {{ send = {complete} }}]\n\
         [[checks]]\nid = 'slow'\nsteps = [{{ send = {complete} }}]\n"
    );
    std::fs::write(folder.path().join("own.toml"), script).unwrap();
    let profile =
        Profile::parse("it", "extends = 'builtin'\nscripts = ['own.toml']", folder.path());
    let settings = Settings { threads: 1, ..Settings::default() };
    let failed = run_with(server, profile.unwrap(), settings, &["own."]).await;
    assert_eq!(verdicts(&failed), [("own.wedges", Verdict::Fail)]);
}
