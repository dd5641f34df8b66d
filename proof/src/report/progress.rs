//! Progress on standard error: a line that updates on a terminal, or a mark for each check in a log.

use std::io::{IsTerminal, Write};

use super::printable;
use super::text::{shortened, style};
use crate::check::Verdict;
use crate::runner::RunEvent;

const CLEAR_LINE: &str = "\r\x1b[K";

/// Dropping it ends the line.
pub struct Progress {
    total: usize,
    finished: usize,
    failed: usize,
    on_terminal: bool,
    /// In a log, the last line has marks and no line break yet.
    has_marks: bool,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let on_terminal = std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { total, finished: 0, failed: 0, on_terminal, has_marks: false }
    }

    /// Says what is going on while no check is running.
    pub fn announce(&self, activity: &str) {
        let activity = printable(activity);
        self.show(&format!("{CLEAR_LINE}{activity}…"), &format!("{activity}\n"));
    }

    pub fn update(&mut self, event: &RunEvent) {
        let mut mark = String::new();
        let activity = match event {
            RunEvent::Started { id } => id.clone(),
            RunEvent::Rerun { id, attempt } => format!("{id}, try {attempt}"),
            RunEvent::Waiting { id, request } => {
                let activity =
                    shortened(&format!("{id} waits for the reply to {request}")).to_string();
                let start = if std::mem::take(&mut self.has_marks) { "\n" } else { "" };
                mark = format!("{start}{}\n", printable(&activity));
                activity
            }
            RunEvent::ServerStarted { copy, took } => format!("copy {copy} started in {took:.1?}"),
            RunEvent::ServerCrashed { copy } => format!("copy {copy} crashed"),
            RunEvent::Finished(result) => {
                self.finished += 1;
                self.failed += usize::from(result.verdict == Verdict::Fail);
                let letter = match result.verdict {
                    Verdict::Pass => '.',
                    Verdict::Skip => 's',
                    Verdict::Warn => 'w',
                    Verdict::Fail => 'F',
                    Verdict::Error => 'E',
                };
                mark = format!("{0}{letter}{0:#}", style(result.verdict));
                let had_marks = std::mem::replace(&mut self.has_marks, true);
                if result.verdict == Verdict::Error
                    || result.verdict == Verdict::Fail && result.is_unexpected()
                {
                    let (style, verdict) =
                        (style(result.verdict), result.verdict.to_string().to_uppercase());
                    let detail = result.details.first().and_then(|it| it.lines().next());
                    let text = printable(&format!(
                        "{}: {}",
                        result.id,
                        shortened(detail.unwrap_or_default())
                    ));
                    let line = format!("{style}{verdict}{style:#} {text}\n");
                    self.show(CLEAR_LINE, if had_marks { "\n" } else { "" });
                    let _ = write!(anstream::stderr(), "{line}");
                    (mark, self.has_marks) = (String::new(), false);
                }
                result.id.clone()
            }
        };
        let Self { finished, failed, .. } = self;
        let counts = format!("{finished}/{} checks, {failed} failed", self.total.max(*finished));
        self.show(&format!("{CLEAR_LINE}{counts}: {}", printable(&activity)), &mark);
    }

    // Progress that can't be shown is no reason to stop.
    fn show(&self, on_terminal: &str, in_log: &str) {
        let _ = if self.on_terminal {
            write!(std::io::stderr(), "{on_terminal}")
        } else {
            write!(anstream::stderr(), "{in_log}")
        };
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.show(CLEAR_LINE, if self.has_marks { "\n" } else { "" });
    }
}
