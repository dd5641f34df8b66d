//! What happens between Ctrl-C and proof's exit.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use futures::future::{BoxFuture, join_all};

use super::{Signals, child, lock};

const CLEANUP_LIMIT: Duration = Duration::from_secs(10);
const EXIT_INTERRUPTED: i32 = 130;

type Cleanup = dyn Fn() -> BoxFuture<'static, ()> + Send + Sync;

static CLEANUPS: Mutex<Vec<Weak<Cleanup>>> = Mutex::new(Vec::new());
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// Keeps a clean-up registered.
#[must_use = "dropping it cancels the clean-up"]
pub(crate) struct InterruptGuard {
    _cleanup: Arc<Cleanup>,
}

/// Has [`exit_on_signal`] run `cleanup` before it ends the children. Clean-ups run side by side,
/// for 10 s at most, or until a second signal.
pub(crate) fn on_interrupt(
    cleanup: impl Fn() -> BoxFuture<'static, ()> + Send + Sync + 'static,
) -> InterruptGuard {
    let cleanup: Arc<Cleanup> = Arc::new(cleanup);
    let mut cleanups = lock(&CLEANUPS);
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
        let cleanups: Vec<_> = lock(&CLEANUPS).iter().filter_map(Weak::upgrade).collect();
        // As tasks, so that a panic in one doesn't keep proof from exiting.
        let tasks = cleanups.into_iter().map(|run| tokio::spawn(async move { run().await }));
        tokio::select! {
            _ = tokio::time::timeout(CLEANUP_LIMIT, join_all(tasks)) => {}
            () = signals.next() => {}
        }
        child::stop_all_and_exit(EXIT_INTERRUPTED);
    });
    Ok(())
}
