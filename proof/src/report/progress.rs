//! Signs of life on standard error: a line that updates on a terminal, a mark a check in a log.

use std::io::{IsTerminal, Write};
use std::sync::Mutex;

use super::text::style;
use crate::check::{CheckResult, Verdict};

const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress {
    total: usize,
    on_terminal: bool,
    /// How many have finished, and how many of those failed.
    counts: Mutex<(usize, usize)>,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        let on_terminal = std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { total, on_terminal, counts: Mutex::default() }
    }

    /// Says what is being waited for before any check has run.
    pub fn announce(&self, activity: &str) {
        let activity = super::printable(activity);
        self.show(&format!("{CLEAR_LINE}{activity}…"), &format!("{activity}\n"));
    }

    pub fn advance(&self, result: &CheckResult) {
        let mut counts = self.counts.lock().expect("never poisoned");
        *counts = (counts.0 + 1, counts.1 + usize::from(result.verdict == Verdict::Fail));
        let mark = match result.verdict {
            Verdict::Pass => '.',
            Verdict::Skip => 's',
            Verdict::Warn => 'w',
            Verdict::Fail => 'F',
            Verdict::Error => 'E',
        };
        let style = style(result.verdict);
        let line = format!(
            "{CLEAR_LINE}{}/{} checks, {} failed: {}",
            counts.0,
            self.total,
            counts.1,
            super::printable(&result.id)
        );
        self.show(&line, &format!("{style}{mark}{style:#}"));
    }

    pub fn finish(&self) {
        let has_marks = self.counts.lock().expect("never poisoned").0 > 0;
        self.show(CLEAR_LINE, if has_marks { "\n" } else { "" });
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
