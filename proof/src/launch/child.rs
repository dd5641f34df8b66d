//! Child processes that end, with all their descendants, on every exit path.

use std::io::{self, PipeWriter, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tempfile::TempDir;
use tokio::process::{ChildStderr, ChildStdout, Command};

use super::lock;

/// How long a process has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(5);
#[cfg(unix)]
const SIGINT: i32 = 2;
#[cfg(unix)]
const SIGTERM: i32 = 15;

type Slot = Mutex<Option<Group>>;

/// Every child there is, for the exit paths on which no destructor runs.
static CHILDREN: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

struct Group {
    leader: Box<dyn ChildWrapper>,
    input: Option<PipeWriter>,
    /// Deleted once the group is gone.
    _scratch: Option<TempDir>,
}

/// A process in a group of its own. Dropping it ends the group, and blocks until it has.
pub struct Child(Arc<Slot>);

impl Child {
    /// Its standard input is a pipe that stays open, since terminal REPLs quit when that ends.
    pub fn spawn(
        mut command: Command,
        scratch: Option<TempDir>,
    ) -> io::Result<(Self, ChildStdout, ChildStderr)> {
        let (stdin, input) = io::pipe()?;
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);

        // Held while spawning, so that no child starts behind the back of `stop_all_and_exit`.
        let mut children = lock(&CHILDREN);
        let mut leader = command.spawn()?;
        let stdout = leader.stdout().take().expect("piped above");
        let stderr = leader.stderr().take().expect("piped above");
        let slot =
            Arc::new(Mutex::new(Some(Group { leader, input: Some(input), _scratch: scratch })));
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&slot));
        Ok((Self(slot), stdout, stderr))
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        lock(&self.0).as_mut()?.exit_status()
    }

    /// The line is lost if the process has closed its input.
    pub fn type_line(&self, line: &str) {
        if let Some(input) = lock(&self.0).as_mut().and_then(|group| group.input.as_mut()) {
            let _ = writeln!(input, "{line}");
        }
    }

    /// Sends the group SIGINT. False if that can't be done.
    pub fn interrupt(&self) -> bool {
        #[cfg(unix)]
        return lock(&self.0).as_ref().is_some_and(|group| group.leader.signal(SIGINT).is_ok());
        #[cfg(not(unix))]
        false
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        stop(&self.0);
    }
}

impl Group {
    fn exit_status(&mut self) -> Option<ExitStatus> {
        // The wrapper would report whichever member of the group ended, not the leader.
        self.leader.inner_mut().try_wait().ok().flatten()
    }

    fn await_exit(&mut self) {
        let deadline = Instant::now() + GRACE;
        while self.exit_status().is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(1));
        }
    }
}

impl Drop for Group {
    // Signalling fails only when the group is gone already.
    fn drop(&mut self) {
        self.input.take();
        #[cfg(unix)]
        {
            let _ = self.leader.signal(SIGTERM);
            self.await_exit();
        }
        let _ = self.leader.start_kill();
        self.await_exit();
    }
}

/// Keeps the slot locked meanwhile, so that a second caller returns only when the group is gone.
fn stop(slot: &Slot) {
    *lock(slot) = None;
}

/// Ends every child, all at once, and then this process.
pub(super) fn stop_all_and_exit(code: i32) -> ! {
    let children = lock(&CHILDREN);
    std::thread::scope(|scope| {
        for slot in children.iter().filter_map(Weak::upgrade) {
            scope.spawn(move || stop(&slot));
        }
    });
    std::process::exit(code)
}
