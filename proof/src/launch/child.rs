//! Child processes that end, with all their descendants, on every exit path.

use std::io::{self, PipeWriter, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::process::{ChildStderr, ChildStdout, Command};

use super::cleanup::Cleanup;
use super::{Tree, blocking, lock};

/// How long a process has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(5);

type Handle = Mutex<Option<Running>>;

/// Every child there is, for the exit paths on which no destructor runs.
static CHILDREN: Mutex<Vec<Weak<Handle>>> = Mutex::new(Vec::new());

struct Running {
    tree: Tree,
    input: Option<PipeWriter>,
    cleanup: Option<Arc<Cleanup>>,
}

/// A process in a group of its own. Dropping it ends its whole tree, and blocks until it has.
pub struct Child(Arc<Handle>);

impl Child {
    /// Its standard input is a pipe that stays open, since terminal REPLs quit when that ends.
    pub fn spawn(
        mut command: Command,
        cleanup: Option<Arc<Cleanup>>,
    ) -> io::Result<(Self, ChildStdout, ChildStderr)> {
        let (stdin, input) = io::pipe()?;
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());

        // Held while spawning, so that `stop_all_and_exit` can't miss a new child.
        let mut children = lock(&CHILDREN);
        let mut tree = Tree::spawn(command, true, GRACE)?;
        let (stdout, stderr) = tree.take_output().expect("piped above");
        let handle = Arc::new(Mutex::new(Some(Running { tree, input: Some(input), cleanup })));
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&handle));
        Ok((Self(handle), stdout, stderr))
    }

    /// Ends its whole tree, and blocks until it has.
    pub fn stop(&self) {
        stop(&self.0);
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.with_tree(Tree::exit_status)?
    }

    /// The line is lost if the process has closed its input.
    pub fn type_line(&self, line: &str) {
        if let Some(input) = lock(&self.0).as_mut().and_then(|running| running.input.as_mut()) {
            let _ = writeln!(input, "{line}");
        }
    }

    /// `None` once an interrupt has stopped it.
    pub(super) fn with_tree<T>(&self, action: impl FnOnce(&mut Tree) -> T) -> Option<T> {
        lock(&self.0).as_mut().map(|running| action(&mut running.tree))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        stop(&self.0);
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(cleanup) = &self.cleanup {
            cleanup.before_stop();
        }
        self.input = None;
        self.tree.stop();
        if let Some(cleanup) = &self.cleanup {
            cleanup.after_stop();
        }
    }
}

/// Holds the lock while it stops, so that a second caller returns only when the tree is gone.
fn stop(handle: &Handle) {
    blocking(|| *lock(handle) = None);
}

/// Ends every child, all at once, and then this process.
pub(super) fn stop_all_and_exit(code: i32) -> ! {
    let children = lock(&CHILDREN);
    std::thread::scope(|scope| {
        for handle in children.iter().filter_map(Weak::upgrade) {
            scope.spawn(move || stop(&handle));
        }
    });
    std::process::exit(code)
}

#[cfg(all(test, unix))]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test(flavor = "multi_thread", worker_threads = 1)]
    async fn other_tasks_run_while_a_child_is_dropped() {
        // The child ends only once the second task has made the file.
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("sh");
        command.args(["-c", "trap '' TERM; echo; until [ -e go ]; do sleep 0.01; done; echo"]);
        command.current_dir(&folder);
        let (child, mut stdout, _) = Child::spawn(command, None).unwrap();
        stdout.read_u8().await.unwrap();
        let go = folder.path().join("go");
        let dropping = tokio::spawn(async move {
            tokio::spawn(async move { std::fs::write(go, "") });
            drop(child);
        });
        dropping.await.unwrap();
        assert!(stdout.read_u8().await.is_ok(), "the child had to be killed");
    }
}
