//! Running every check against a stand-in server, on a clock that skips the waits.

use std::sync::{Arc, LazyLock};

use proof::check::{Check, CheckResult};
use proof::launch::Target;
use proof::profile::Profile;
use proof::runner::{Filter, Plan, Run, Server, Settings};
use proof::serve::StandIn;

use crate::support::memory::InMemory;
use crate::support::program::{Behavior, CLEAN};

/// The beginnings of the IDs of checks that don't apply to the clean stand-in server.
pub const SKIPPED_WHEN_CLEAN: &[&str] = &["stdin.unsupported"];

pub fn checks() -> Vec<&'static Check> {
    proof::script::suite(&Profile::default()).unwrap()
}

/// Runs the checks with these IDs, or all if there are none.
pub fn run(stand_in: StandIn, behavior: Behavior, ids: Vec<String>) -> Vec<CheckResult> {
    static PROFILE: LazyLock<Arc<Profile>> =
        LazyLock::new(|| Arc::new(Profile::load("builtin").unwrap()));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async {
        let target = Target::Launched(Arc::new(InMemory(stand_in, behavior)));
        let server = Server::start(target, Arc::clone(&PROFILE)).await.unwrap();
        Run::new(
            Plan::new(&checks(), &Filter { names: ids, exact: true, ..Filter::default() }),
            server,
            Settings::default(),
        )
        .results()
        .await
    })
}

pub fn clean() -> &'static [CheckResult] {
    static RESULTS: LazyLock<Vec<CheckResult>> =
        LazyLock::new(|| run(StandIn::default(), CLEAN, Vec::new()));
    &RESULTS
}
