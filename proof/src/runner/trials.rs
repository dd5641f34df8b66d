//! Handing a run to libtest-mimic, which owns listing and the thread pool.

use std::sync::Arc;

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use tokio::runtime::Handle;

use super::{Plan, Run};
use crate::check::{Check, CheckResult, Stop, Verdict, catch};

/// What libtest-mimic prints.
pub enum Printing {
    Nothing,
    /// What cargo test would, with these of its flags.
    Libtest(Arguments),
}

/// Runs everything. `describe` is called with each result as it comes, and gives the text that
/// libtest shows for a failure. Must not be called inside the runtime.
pub fn drive(
    run: &Arc<Run>,
    runtime: &Handle,
    printing: Printing,
    describe: impl Fn(&CheckResult) -> String + Send + Sync + 'static,
) -> Result<(), String> {
    if run.settings.threads > 1 {
        // A thread that waits for a prerequisite would otherwise hold back a check that could run.
        let run = Arc::clone(run);
        runtime.spawn(async move { run.results().await });
    }
    let (shared, runtime) = (Arc::clone(run), runtime.clone());
    let result = move |check| runtime.block_on(shared.result(check));
    drive_each(&run.plan, run.settings.threads, printing, result, describe)
}

pub(super) fn drive_each(
    plan: &Plan,
    threads: usize,
    printing: Printing,
    result: impl Fn(&'static Check) -> CheckResult + Send + Sync + 'static,
    describe: impl Fn(&CheckResult) -> String + Send + Sync + 'static,
) -> Result<(), String> {
    let run = Arc::new(move |check| {
        let result = result(check);
        completion(&result, describe(&result))
    });
    let trial = |check: &'static Check| {
        let run = Arc::clone(&run);
        Trial::ignorable_test(check.id(), move || run(check))
    };
    let trials: Vec<_> = plan.starting_order().into_iter().map(trial).collect();
    let arguments = match printing {
        Printing::Libtest(arguments) => arguments,
        // Only a log file silences it.
        Printing::Nothing => Arguments {
            logfile: Some(if cfg!(windows) { "NUL" } else { "/dev/null" }.to_owned()),
            ..Arguments::default()
        },
    };
    let threads = threads.min(trials.len()).max(1);
    libtest(&Arguments { test_threads: Some(threads), ..arguments }, trials)
}

/// Prints what libtest would for these checks without running any: their names under `--list`,
/// or an empty run.
pub fn list(checks: &[&'static Check], arguments: &Arguments) -> Result<(), String> {
    let trials = checks.iter().map(|check| Trial::test(check.id(), || Err("only listed".into())));
    libtest(arguments, trials.collect())
}

fn libtest(arguments: &Arguments, trials: Vec<Trial>) -> Result<(), String> {
    // It panics when it can't write.
    catch(|| drop(libtest_mimic::run(arguments, trials))).map_err(|stop| match stop {
        Stop::Error(panic) if panic.contains("BrokenPipe") => {
            "could not print: the pipe is closed".to_owned()
        }
        _ => "could not write the test output".to_owned(),
    })
}

/// libtest knows neither warnings nor expected failures, so they show as ignored, with the reason.
fn completion(result: &CheckResult, description: String) -> Result<Completion, Failed> {
    if result.is_unexpected() || result.verdict == Verdict::Error {
        return Err(description.into());
    }
    let reason = result.expected.as_ref().or(result.details.first());
    let reason: String =
        reason.iter().flat_map(|text| text.chars()).take_while(|c| !c.is_control()).collect();
    Ok(match result.verdict {
        Verdict::Pass => Completion::Completed,
        Verdict::Fail => Completion::ignored_with(format!("expected failure: {reason}")),
        verdict => Completion::ignored_with(format!("{verdict}: {reason}")),
    })
}
