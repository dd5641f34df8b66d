//! A client as the subject of a run. Each situation has a server of its own, so they share only
//! the CPU.

mod attempt;
mod eval_layer;
mod process;

use std::ffi::OsString;
use std::time::Duration;

pub(crate) use process::command_for;
use tokio::sync::{Mutex, Semaphore};

use super::{Attempt, Events, RunEvent, Subject, apply_expected};
use crate::check::{Check, CheckResult, SkipReason, Verdict};
use crate::launch::command_line;
use crate::profile::ExpectedFailures;
use crate::runner::retry::Sign;

const TIMEOUT: Duration = Duration::from_secs(10);
const MOST_THREADS: usize = 8;

/// Which of the slow situations the user has asked for.
pub enum Slow {
    All,
    /// Those whose ID or whole name is one of these filters.
    Named(Vec<String>),
}

impl Slow {
    fn includes(&self, check: &Check) -> bool {
        match self {
            Self::All => true,
            Self::Named(names) => names.iter().any(|it| *it == check.id() || it == check.name),
        }
    }
}

pub struct ClientCommand {
    /// With `{port}` and `{code}` still in it.
    command: Vec<OsString>,
    expected: ExpectedFailures,
    slow: Slow,
    /// The user's limit on each run of the command.
    timeout: Option<Duration>,
    /// The limit in force. `None` until the first situation has run.
    limit: Mutex<Option<Duration>>,
    threads: u32,
    slots: Semaphore,
    events: Events,
}

impl ClientCommand {
    pub fn new(
        command: Vec<OsString>,
        expected: ExpectedFailures,
        threads: Option<usize>,
        timeout: Option<Duration>,
        slow: Slow,
    ) -> Self {
        // Fewer than for a server's checks: each is a process, and may be a JVM.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = threads.unwrap_or(MOST_THREADS.min(2 * cores));
        let threads = u32::from(u16::try_from(threads).unwrap_or(u16::MAX));
        let (slots, limit, events) =
            (Semaphore::new(threads as usize), Mutex::default(), Events::default());
        Self { command, expected, slow, timeout, limit, threads, slots, events }
    }

    pub fn command_line(&self) -> String {
        command_line(&self.command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>())
    }

    /// The command that runs one check alone.
    fn rerun(&self, id: &str) -> String {
        let program = std::env::args_os().next().unwrap_or_default();
        let mut words = vec![program.to_string_lossy().into_owned(), "client".to_owned()];
        if let Some(timeout) = self.timeout {
            words.extend(["--timeout".to_owned(), humantime::format_duration(timeout).to_string()]);
        }
        format!("{} --exact {id} -- {}", command_line(&words), self.command_line())
    }
}

impl Subject for ClientCommand {
    const HIDES_TRAFFIC: SkipReason = SkipReason::Prerequisite;

    fn events(&self) -> &Events {
        &self.events
    }

    fn waits_for_all(&self, _: &Check) -> bool {
        self.threads == 1
    }

    async fn attempt(
        &self,
        check: &'static Check,
        rules: &[&'static Check],
        _rank: usize,
        alone: bool,
    ) -> Result<Attempt, String> {
        let run = async |limit| {
            self.events.emit(RunEvent::Started { id: check.id() });
            attempt::make(check, &self.command, rules, limit, self.slow.includes(check)).await
        };
        let mut known_limit = self.limit.lock().await;
        let Some(limit) = *known_limit else {
            // The first runs alone, and shows how long the client takes to start. The others are
            // allowed that much more for each neighbour, so that a busy CPU isn't taken for a hang.
            let first = run(self.timeout.unwrap_or(TIMEOUT)).await;
            let took = if first.summary.sign == Sign::Timeout { 0 } else { first.result.ms };
            let allowance = Duration::from_secs(took * u64::from(self.threads) / 1000);
            *known_limit = Some(self.timeout.unwrap_or(TIMEOUT + allowance));
            tracing::debug!(limit = ?*known_limit, "the client's time limit is set");
            return Ok(first);
        };
        drop(known_limit);
        let slots = if alone { self.threads } else { 1 };
        let _slots = self.slots.acquire_many(slots).await.expect("never closed");
        let mut attempt = run(limit).await;
        attempt.summary.is_doubtful = slots < self.threads && attempt.summary.sign == Sign::Timeout;
        Ok(attempt)
    }

    fn finish(&self, _: &Check, result: &mut CheckResult) {
        apply_expected(result, &self.expected, None);
        if result.verdict > Verdict::Skip && result.expected.is_none() {
            result.details.push(format!("run it alone: {}", self.rerun(&result.id)));
        }
    }
}
