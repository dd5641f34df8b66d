//! A process group, and the descendants that have left it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::process::{self, Pid, Signal, WaitId, WaitIdOptions};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};

use super::descendants::{self, Descendants};
use super::watchdog::Watchdog;
use super::{KILL_LIMIT, wait_until};

/// Dropping it ends every process, and blocks until they are gone.
pub(crate) struct Tree {
    leader: Child,
    pid: Pid,
    has_group: bool,
    /// `None` on a system without Linux's `/proc`.
    descendants: Option<Descendants>,
    watchdog: Watchdog,
    /// The time between SIGTERM and SIGKILL.
    grace: Duration,
    is_stopped: bool,
}

impl Tree {
    /// Without a group of its own, the command can use proof's terminal.
    pub fn spawn(mut command: Command, has_group: bool, grace: Duration) -> io::Result<Self> {
        let mark = descendants::new_mark();
        command.env(&mark, "1");
        if has_group {
            command.process_group(0);
        }
        let mut watchdog = Watchdog::spawn(&mark, grace)?;
        let leader = command.spawn()?;
        let pid = leader.id().and_then(|id| Pid::from_raw(id.cast_signed()));
        let pid = pid.expect("it has not been waited for");
        watchdog.watch(pid, has_group);
        let descendants = Descendants::of(pid, &mark);
        Ok(Self { leader, pid, has_group, descendants, watchdog, grace, is_stopped: false })
    }

    pub fn take_output(&mut self) -> Option<(ChildStdout, ChildStderr)> {
        self.leader.stdout.take().zip(self.leader.stderr.take())
    }

    /// The exit status of the first process.
    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        // It stays a zombie until the stop, so that no other process can reuse its ID.
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let status = process::waitid(WaitId::Pid(self.pid), options).ok()??;
        let core_flag = if status.dumped() { 0x80 } else { 0 };
        let signal = status.terminating_signal().map(|signal| signal | core_flag);
        signal.or(status.exit_status().map(|code| code << 8)).map(ExitStatus::from_raw)
    }

    /// Sends the group SIGINT. False if that can't be done.
    pub fn interrupt(&self) -> bool {
        self.signal_group(Signal::INT)
    }

    /// The processes that run now. `None` if the system can't list them.
    pub fn pids(&mut self) -> Option<Vec<i32>> {
        Some(self.descendants.as_mut()?.find().iter().map(|process| process.pid).collect())
    }

    /// What those processes have used.
    pub fn cpu_time(&mut self) -> Option<Duration> {
        Some(self.descendants.as_mut()?.find().iter().map(|process| process.cpu_time).sum())
    }

    /// If proof is killed, the watchdog stops the processes and then runs `script`.
    pub fn if_proof_is_killed(&mut self, script: &str) {
        self.watchdog.add(script);
    }

    /// Asks every process to end, waits, and kills the rest.
    pub fn stop(&mut self) {
        if std::mem::replace(&mut self.is_stopped, true) {
            return;
        }
        // Only once: a process that starts later may be saving the server's state.
        self.signal_all(Signal::TERM);
        if !wait_until(self.grace, || self.is_gone()) {
            wait_until(KILL_LIMIT, || {
                self.signal_all(Signal::KILL);
                self.is_gone()
            });
        }
    }

    fn signal_group(&self, signal: Signal) -> bool {
        let send = if self.has_group { process::kill_process_group } else { process::kill_process };
        send(self.pid, signal).is_ok()
    }

    fn signal_all(&mut self, signal: Signal) {
        // Found first, since a parent that ends no longer leads to its children.
        let found = self.descendants.as_mut().map(Descendants::find).unwrap_or_default();
        self.signal_group(signal);
        for process in found {
            let reached = if self.has_group { process.group } else { process.pid };
            if reached != self.pid.as_raw_pid() {
                process.signal(signal);
            }
        }
    }

    fn is_gone(&mut self) -> bool {
        match &mut self.descendants {
            Some(descendants) => descendants.are_gone(),
            None => {
                // A zombie would count as a member of the group.
                !matches!(self.leader.try_wait(), Ok(None))
                    && (!self.has_group || process::test_kill_process_group(self.pid).is_err())
            }
        }
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.stop();
    }
}
