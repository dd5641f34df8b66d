//! libtest's output, through libtest-mimic, for `cargo test` and cargo-nextest.

use std::collections::HashMap;
use std::sync::mpsc::{Sender, channel};
use std::thread::JoinHandle;

use libtest_mimic::{Arguments, Completion, Failed, Trial};

use super::{TextOptions, result_text};
use crate::check::{Check, CheckResult, Stop, Verdict, catch};
use crate::runner::{Plan, RunEvent};

/// libtest-mimic on a thread of its own. Each of its tests waits for that check's result.
pub struct Libtest {
    waiting: HashMap<String, Sender<CheckResult>>,
    /// Nothing is printed before the first event, since the server may not start.
    pending: Option<(Arguments, Vec<Trial>)>,
    printing: Option<JoinHandle<Result<(), String>>>,
}

impl Libtest {
    pub fn new(plan: &Plan, arguments: Arguments, text: &TextOptions) -> Self {
        let mut waiting = HashMap::new();
        let trials = plan.starting_order().into_iter().map(|id| {
            let ((sender, result), text) = (channel(), text.clone());
            waiting.insert(id.clone(), sender);
            Trial::ignorable_test(id, move || match result.recv() {
                Ok(result) => completion(&result, &text),
                Err(_) => Ok(Completion::ignored_with("the run was stopped early")),
            })
        });
        let trials = trials.collect();
        // With one thread, it would leave each test's name on an unfinished line while it waits.
        let arguments = Arguments { test_threads: Some(2), ..arguments };
        Self { waiting, pending: Some((arguments, trials)), printing: None }
    }

    pub fn update(&mut self, event: &RunEvent) {
        if let Some((arguments, trials)) = self.pending.take() {
            self.printing = Some(std::thread::spawn(move || print(&arguments, trials)));
        }
        if let RunEvent::Finished(result) = event
            && let Some(test) = self.waiting.get(&result.id)
        {
            // It fails only if printing has.
            let _ = test.send((**result).clone());
        }
    }

    pub fn finish(self) -> Result<(), String> {
        drop(self.waiting);
        self.printing.map_or(Ok(()), |thread| thread.join().expect("its panics are caught"))
    }

    /// Prints what libtest would without running anything: the names under `--list`, or an empty run.
    pub fn list(ids: impl Iterator<Item = String>, arguments: &Arguments) -> Result<(), String> {
        print(arguments, ids.map(|id| Trial::test(id, || Err("only listed".into()))).collect())
    }
}

fn print(arguments: &Arguments, trials: Vec<Trial>) -> Result<(), String> {
    // It panics when it can't write.
    match catch(&Check::DEFAULT, || libtest_mimic::run(arguments, trials)) {
        Ok(_) => Ok(()),
        Err(Stop::Error(panic)) if panic.contains("BrokenPipe") => {
            Err("could not print: the pipe is closed".to_owned())
        }
        Err(_) => Err("could not write the test output".to_owned()),
    }
}

/// libtest knows neither warnings nor expected failures, so they show as ignored, with the reason.
fn completion(result: &CheckResult, text: &TextOptions) -> Result<Completion, Failed> {
    if result.fails_the_run() {
        return Err(result_text(result, text).into());
    }
    let reason = result.expected.as_ref().or(result.details.first());
    let reason: String =
        reason.iter().flat_map(|text| text.chars()).take_while(|c| !c.is_control()).collect();
    Ok(match result.verdict {
        Verdict::Pass => Completion::Completed,
        Verdict::Fail if result.expected.is_none() => {
            Completion::ignored_with(format!("new failure: {reason}"))
        }
        Verdict::Fail => Completion::ignored_with(format!("expected failure: {reason}")),
        verdict => Completion::ignored_with(format!("{verdict}: {reason}")),
    })
}
