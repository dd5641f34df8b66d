//! A program on a starved machine, which is slow to start, to answer and to end, passes.

use std::io;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use futures::FutureExt;
use proof::Program;
use proof::internal::{Endpoint, LaunchError, Starting};
use tokio::time::sleep;

use super::*;
use crate::support::memory::InMemory;

struct Starved {
    launcher: InMemory,
    seconds_to_start: u32,
    seconds_to_end: u32,
    /// The next further copy doesn't come up in time.
    is_unlucky: AtomicBool,
    share_of_core: f64,
}

impl From<StandIn> for Starved {
    fn from(stand_in: StandIn) -> Self {
        let (seconds_to_start, seconds_to_end, is_unlucky, share_of_core) = Default::default();
        Self {
            launcher: stand_in.into(),
            seconds_to_start,
            seconds_to_end,
            is_unlucky,
            share_of_core,
        }
    }
}

impl Starved {
    fn slowed(&self, instance: Arc<dyn Program>) -> Arc<dyn Program> {
        let Self { seconds_to_end: seconds, share_of_core, .. } = *self;
        let (started, since) = (Instant::now(), OnceLock::new());
        Arc::new(Slowed { instance, seconds, since, started, share_of_core })
    }
}

struct Slowed {
    instance: Arc<dyn Program>,
    seconds: u32,
    since: OnceLock<Instant>,
    started: Instant,
    share_of_core: f64,
}

impl Launcher for Starved {
    fn start(&self) -> Starting<'_> {
        async { Ok(self.slowed(self.launcher.start().await?)) }.boxed()
    }

    fn start_another(&self, prepare: fn(&Path) -> io::Result<()>) -> Option<Starting<'_>> {
        let starting = self.launcher.start_another(prepare)?;
        let slowly = async {
            sleep(self.seconds_to_start * SECOND).await;
            if self.is_unlucky.swap(false, Ordering::Relaxed) {
                return Err(LaunchError("it timed out".to_owned()));
            }
            Ok(self.slowed(starting.await?))
        };
        Some(slowly.boxed())
    }

    fn describe(&self) -> String {
        self.launcher.describe()
    }
}

impl Program for Slowed {
    fn endpoint(&self) -> Endpoint {
        self.instance.endpoint()
    }

    fn exit(&self) -> Option<String> {
        let is_over = || self.since.get_or_init(Instant::now).elapsed() >= self.seconds * SECOND;
        self.instance.exit().filter(|_| is_over())
    }

    fn cpu_time(&self) -> Option<Duration> {
        Some(self.started.elapsed().mul_f64(self.share_of_core))
    }

    fn port(&self) -> Option<u16> {
        self.instance.port()
    }

    fn stop(&self) {
        self.instance.stop();
    }

    fn folder(&self) -> Option<&Path> {
        self.instance.folder()
    }

    fn interrupt(&self) -> bool {
        self.instance.interrupt()
    }
}

async fn faults(id: &str, seconds_to_start: u32, seconds_to_end: u32, is_unlucky: bool) -> String {
    let is_unlucky = is_unlucky.into();
    let starved =
        Starved { seconds_to_start, seconds_to_end, is_unlucky, ..StandIn::default().into() };
    // With one thread, only the check starts a further copy.
    let settings = Settings { threads: 1, ..Settings::default() };
    let profile = Profile::load("builtin").unwrap();
    summary(&run_launched(starved, profile, settings, &[id]).await).concat()
}

#[tokio::test(start_paused = true)]
async fn what_starts_slowly_is_given_longer_to_end() {
    assert_eq!(faults("launch.stops", 3, 8, false).await, "");
    let quick = faults("launch.stops", 0, 8, false).await;
    assert!(quick.starts_with("launch.stops warn: the server still runs 5s"), "{quick}");
}

#[tokio::test(start_paused = true)]
async fn a_crawling_start_that_times_out_is_not_blamed_on_its_folder() {
    assert_eq!(faults("launch.read-only-dir", 12, 0, true).await, "");
    let quick = faults("launch.read-only-dir", 2, 0, true).await;
    assert!(quick.ends_with("but it timed out"), "{quick}");
}

#[tokio::test(start_paused = true)]
async fn a_check_that_waits_for_its_own_copy_holds_up_no_other() {
    let starved = Starved { seconds_to_start: 4, ..StandIn::default().into() };
    let (profile, started) = (Arc::new(one_at_a_time()), Instant::now());
    let names = ["launch.stops", "robust.reset"].map(String::from).into();
    let plan = Plan::new(
        &proof::internal::suite(&profile).unwrap(),
        &Filter { names, ..Filter::default() },
    );
    let server = Server::start(Target::Launched(Arc::new(starved)), profile, Settings::default());
    let mut ends = Vec::new();
    proof::internal::run(&plan, &server.await.unwrap(), |event| {
        if let RunEvent::Finished(result) = event {
            ends.push(format!(
                "{} {} at {} s",
                result.id,
                result.verdict,
                started.elapsed().as_secs()
            ));
        }
    })
    .await;
    assert_eq!(ends[ends.len() - 2..], ["robust.reset pass at 0 s", "launch.stops pass at 4 s"]);
}

#[tokio::test(start_paused = true)]
async fn a_reply_is_late_only_if_the_server_is_idle_or_has_a_core() {
    let faults = async |share_of_core| {
        let server = delayed(|request, _| completes(request).then(|| Instant::now() + 15 * SECOND));
        let starved = Starved { share_of_core, ..Starved::from(server) };
        let (profile, settings) =
            (Profile::load("builtin").unwrap(), Settings { threads: 1, ..Settings::default() });
        summary(&run_launched(starved, profile, settings, &["completion.completions"]).await)
            .concat()
    };
    assert_eq!(faults(0.3).await, "");
    for share in [0.01, 1.0] {
        let failure = faults(share).await;
        assert!(failure.contains("fail: waited the full timeout of 10s"), "{failure}");
    }
}
