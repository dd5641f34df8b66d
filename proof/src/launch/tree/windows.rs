//! A job object, which the system ends even if proof is killed.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::{ChildStderr, ChildStdout, Command};

use super::{KILL_LIMIT, wait_until};

/// Dropping it ends every process. The methods are described in `unix.rs`.
pub(crate) struct Tree(Box<dyn ChildWrapper>);

impl Tree {
    pub fn spawn(command: Command, _has_group: bool, _grace: Duration) -> io::Result<Self> {
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub fn take_output(&mut self) -> Option<(ChildStdout, ChildStderr)> {
        self.0.stdout().take().zip(self.0.stderr().take())
    }

    pub fn exit_status(&mut self) -> Option<ExitStatus> {
        // The wrapper would wait for the whole job.
        self.0.inner_mut().try_wait().ok().flatten()
    }

    pub fn interrupt(&self) -> bool {
        false
    }

    pub fn pids(&mut self) -> Option<Vec<i32>> {
        None
    }

    pub fn cpu_time(&mut self) -> Option<Duration> {
        None
    }

    pub fn if_proof_is_killed(&mut self, _script: &str) {}

    pub fn stop(&mut self) {
        // This fails only when the job is gone already.
        let _ = self.0.start_kill();
        wait_until(KILL_LIMIT, || self.exit_status().is_some());
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        self.stop();
    }
}
