//! A process together with everything that it starts.

#[cfg(unix)]
mod descendants;
#[cfg(unix)]
mod unix;
#[cfg(unix)]
mod watchdog;
#[cfg(windows)]
mod windows;

use std::time::{Duration, Instant};

use tokio::runtime::{Handle, RuntimeFlavor};
#[cfg(unix)]
pub(crate) use unix::Tree;
#[cfg(windows)]
pub(crate) use windows::Tree;

/// A killed process can take a while to go, as when it waits for a disk.
const KILL_LIMIT: Duration = Duration::from_secs(5);

/// Runs blocking code where `.await` is impossible, as in a destructor. On a tokio worker, the
/// worker's other tasks first move to another thread.
pub(crate) fn blocking<T>(work: impl FnOnce() -> T) -> T {
    match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}

/// Blocks until `is_done`. Returns false if `limit` passes first.
pub(super) fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        if began.elapsed() >= limit {
            return false;
        }
        blocking(|| std::thread::sleep(Duration::from_millis(1).max(began.elapsed() / 32)));
    }
    true
}
