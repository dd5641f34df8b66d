//! Running every check against a stand-in server, on a clock that skips the waits.

use std::sync::{Arc, LazyLock};

use proof::CheckResult;
use proof::internal::{Check, Filter, Plan, Profile, Target};
use proof::serve::StandIn;

use crate::support::memory::InMemory;
use crate::support::program::{Behavior, CLEAN};

/// The beginnings of the IDs of checks that don't apply to the clean stand-in server.
pub const SKIPPED_WHEN_CLEAN: &[&str] = &["stdin.unsupported"];

pub fn checks() -> Vec<&'static Check> {
    proof::internal::suite(&Profile::default()).unwrap()
}

/// Runs the checks with these IDs, or all if there are none.
pub fn run(stand_in: StandIn, behavior: Behavior, ids: Vec<String>) -> Vec<CheckResult> {
    static PROFILE: LazyLock<Arc<Profile>> =
        LazyLock::new(|| Arc::new(Profile::load("builtin").unwrap()));
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build();
    runtime.unwrap().block_on(async {
        let target = Target::Launched(Arc::new(InMemory(stand_in, behavior)));
        let plan = Plan::new(&checks(), &Filter { names: ids, exact: true, ..Filter::default() });
        crate::support::run_plan(target, Arc::clone(&PROFILE), plan).await
    })
}

pub fn clean() -> &'static [CheckResult] {
    static RESULTS: LazyLock<Vec<CheckResult>> =
        LazyLock::new(|| run(StandIn::default(), CLEAN, Vec::new()));
    &RESULTS
}
