//! Child processes that end, with all their descendants, on every exit path.

use std::io::{self, PipeWriter, Write};
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use tokio::process::{ChildStderr, ChildStdout, Command};

use super::{Tree, lock};

/// How long a process has between being asked to stop and being killed.
const GRACE: Duration = Duration::from_secs(5);

type Slot = Mutex<Option<Running>>;

/// Every child there is, for the exit paths on which no destructor runs.
static CHILDREN: Mutex<Vec<Weak<Slot>>> = Mutex::new(Vec::new());

/// Work that goes with stopping a child, on every exit path.
pub trait StopHooks: Send + Sync {
    fn before_stop(&self);
    fn after_stop(&self);
}

struct Running {
    tree: Tree,
    input: Option<PipeWriter>,
    hooks: Option<Arc<dyn StopHooks>>,
}

/// A process in a group of its own. Dropping it ends its whole tree, and blocks until it has.
pub struct Child(Arc<Slot>);

impl Child {
    /// Its standard input is a pipe that stays open, since terminal REPLs quit when that ends.
    pub fn spawn(
        mut command: Command,
        hooks: Option<Arc<dyn StopHooks>>,
    ) -> io::Result<(Self, ChildStdout, ChildStderr)> {
        let (stdin, input) = io::pipe()?;
        command.stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());

        // Held while spawning, so that no child starts behind the back of `stop_all_and_exit`.
        let mut children = lock(&CHILDREN);
        let mut tree = Tree::spawn(command, true, GRACE)?;
        let (stdout, stderr) = tree.take_output().expect("piped above");
        let slot = Arc::new(Mutex::new(Some(Running { tree, input: Some(input), hooks })));
        children.retain(|child| child.strong_count() > 0);
        children.push(Arc::downgrade(&slot));
        Ok((Self(slot), stdout, stderr))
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
        if let Some(hooks) = &self.hooks {
            hooks.before_stop();
        }
        self.input.take();
        self.tree.stop();
        if let Some(hooks) = &self.hooks {
            hooks.after_stop();
        }
    }
}

/// Keeps the slot locked meanwhile, so that a second caller returns only when the tree is gone.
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
