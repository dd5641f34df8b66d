//! A shell that ends a command's processes if proof is killed and can't do so itself.
//!
//! A parent-death signal would reach only the first process, and only on Linux.

use std::io::{self, ErrorKind, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::Pid;

/// The shell acts when its standard input closes. Dropping this kills the shell before it can.
/// `None` on a system without a shell.
pub(super) struct Watchdog(Option<Child>);

impl Watchdog {
    pub fn spawn(mark: &str, grace: Duration) -> io::Result<Self> {
        let tenths = (grace.as_millis() / 100).to_string();
        let shell = Command::new("/bin/sh")
            .args(["-c", include_str!("watchdog.sh"), "proof-watchdog", mark, &tenths])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Whatever kills proof's group must not reach it.
            .process_group(0)
            .spawn();
        match shell {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self(None)),
            shell => Ok(Self(Some(shell?))),
        }
    }

    /// Call this once, before `add`.
    pub fn watch(&mut self, leader: Pid, has_group: bool) {
        let sign = if has_group { "-" } else { "" };
        self.add(&format!("{sign}{}", leader.as_raw_pid()));
    }

    /// Adds to what it runs once the processes are gone.
    pub fn add(&mut self, script: &str) {
        if let Some(input) = self.0.as_mut().and_then(|shell| shell.stdin.as_mut()) {
            // If somebody has ended it, the run can still go on.
            let _ = input.write_all(format!("{script}\n").as_bytes());
        }
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if let Some(shell) = &mut self.0 {
            let _ = shell.kill().and_then(|()| shell.wait());
        }
    }
}
