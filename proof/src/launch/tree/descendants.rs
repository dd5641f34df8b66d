//! Finding what a process has started, in Linux's `/proc`.
//!
//! `timeout` and `setsid` leave the process group, and a double fork leaves the parent, but all
//! keep the environment. So each command gets a variable of its own as a mark. A subreaper would
//! change the whole program that proof is a part of, and couldn't tell which command an orphan
//! came from.

use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::wait_until;

/// The environment reads as empty for a moment during `exec`.
const EXEC_LIMIT: Duration = Duration::from_millis(10);

/// The unit of times in `/proc`.
const TICK: Duration = Duration::from_millis(10);

/// The name of a variable. It is unique, so that a proof within proof keeps the outer mark.
pub(super) fn new_mark() -> String {
    format!("PROOF_CHILD_{}", uuid::Uuid::new_v4().simple())
}

#[derive(Clone, Copy)]
pub(super) struct Process {
    pub pid: i32,
    pub group: i32,
    pub cpu_time: Duration,
    parent: i32,
    /// In ticks since boot. It tells a process from a later one with the same ID.
    started: u64,
    has_memory: bool,
    has_ended: bool,
}

impl Process {
    fn read(pid: i32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3).copied();
        let ticks = |number| field(number).and_then(|it| it.parse().ok()).unwrap_or(0_u32);
        Some(Self {
            pid,
            cpu_time: TICK * ticks(14) + TICK * ticks(15),
            parent: field(4)?.parse().ok()?,
            group: field(5)?.parse().ok()?,
            started: field(22)?.parse().ok()?,
            has_memory: field(23)? != "0",
            // The first thread can be a zombie while the others still run.
            has_ended: matches!(field(3)?, "Z" | "X") && matches!(field(20)?, "0" | "1"),
        })
    }

    fn is(&self, other: &Self) -> bool {
        (self.pid, self.started) == (other.pid, other.started)
    }

    fn is_running(&self) -> bool {
        Self::read(self.pid).is_some_and(|now| now.is(self) && !now.has_ended)
    }

    fn has_variable(&self, name: &str) -> bool {
        let mut environment = Ok(Vec::new());
        wait_until(EXEC_LIMIT, || {
            environment = fs::read(format!("/proc/{}/environ", self.pid));
            !self.has_memory || !environment.as_ref().is_ok_and(Vec::is_empty)
        });
        let environment = environment.unwrap_or_default();
        environment.split(|byte| *byte == 0).any(|entry| entry.starts_with(name.as_bytes()))
    }

    pub fn signal(&self, signal: Signal) {
        if let Some(pid) = Pid::from_raw(self.pid).filter(|_| self.is_running()) {
            // It may have ended just now, or belong to another user.
            let _ = kill_process(pid, signal);
        }
    }
}

/// A process and its descendants.
pub(super) struct Descendants {
    leader: Process,
    mark: String,
    /// Remembered, since a process can lose every sign of where it came from.
    known: Vec<Process>,
}

impl Descendants {
    /// `leader` is a child of this process. `None` if `/proc` doesn't show it as one.
    pub fn of(leader: Pid, mark: &str) -> Option<Self> {
        let leader = Process::read(leader.as_raw_pid())
            .filter(|leader| leader.parent == std::process::id().cast_signed())?;
        Some(Self { leader, mark: mark.to_owned(), known: vec![leader] })
    }

    /// The running ones: in the leader's group, marked, found before, or a child of any of these.
    pub fn find(&mut self) -> Vec<Process> {
        // This fails when file descriptors run out, which doesn't mean that the processes ended.
        let Ok(entries) = fs::read_dir("/proc") else { return self.known.clone() };
        let pids = entries.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let pids: Vec<_> = pids.collect();
        let (mut found, mut others): (Vec<_>, Vec<_>) = pids
            .into_iter()
            .filter_map(Process::read)
            .filter(|process| process.started >= self.leader.started && !process.has_ended)
            .partition(|process| {
                process.group == self.leader.pid
                    || self.known.iter().any(|known| known.is(process))
                    || process.has_variable(&self.mark)
            });
        while let Some(index) =
            others.iter().position(|other| found.iter().any(|parent| parent.pid == other.parent))
        {
            found.push(others.swap_remove(index));
        }
        self.known.clone_from(&found);
        found
    }

    pub fn are_gone(&mut self) -> bool {
        !self.known.iter().any(Process::is_running) && self.find().is_empty()
    }
}
