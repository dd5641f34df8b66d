//! What happens between Ctrl-C and proof's exit.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::{BoxFuture, join_all};

use super::{Signals, blocking, child, lock};

const CLEANUP_LIMIT: Duration = Duration::from_secs(10);
const EXIT_INTERRUPTED: i32 = 130;

type Hook = dyn Fn() -> BoxFuture<'static, ()> + Send + Sync;

static HOOKS: Mutex<Vec<Weak<Hook>>> = Mutex::new(Vec::new());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Keeps a clean-up registered.
#[must_use = "dropping it cancels the clean-up"]
pub(crate) struct InterruptGuard {
    _cleanup: Arc<Hook>,
}

/// Registers `cleanup` to run on an interrupt, before the children are stopped. All clean-ups run
/// in parallel, for at most 10 s or until a second signal.
pub(crate) fn on_interrupt(
    cleanup: impl Fn() -> BoxFuture<'static, ()> + Send + Sync + 'static,
) -> InterruptGuard {
    let cleanup: Arc<Hook> = Arc::new(cleanup);
    let mut cleanups = lock(&HOOKS);
    cleanups.retain(|cleanup| cleanup.strong_count() > 0);
    cleanups.push(Arc::downgrade(&cleanup));
    InterruptGuard { _cleanup: cleanup }
}

/// Whether proof is about to exit with 130. That needs the runtime, so don't drop it then.
pub(crate) fn is_interrupted() -> bool {
    INTERRUPTED.load(Ordering::SeqCst)
}

/// From now on, an interrupt or a request to terminate runs the clean-ups, ends every child and
/// exits with 130. Needs a tokio runtime.
pub(crate) fn exit_on_signal() -> io::Result<()> {
    let mut signals = Signals::catch()?;
    tokio::spawn(async move {
        signals.next().await;
        INTERRUPTED.store(true, Ordering::SeqCst);
        let cleanups: Vec<_> = lock(&HOOKS).iter().filter_map(Weak::upgrade).collect();
        // As tasks, so that a panic in one doesn't keep proof from exiting.
        let tasks = cleanups.into_iter().map(|run| tokio::spawn(async move { run().await }));
        tokio::select! {
            _ = tokio::time::timeout(CLEANUP_LIMIT, join_all(tasks)) => {}
            () = signals.next() => {}
        }
        blocking(|| child::stop_all_and_exit(EXIT_INTERRUPTED));
    });
    Ok(())
}
