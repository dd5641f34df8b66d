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

#[cfg(unix)]
pub(crate) use unix::Tree;
#[cfg(windows)]
pub(crate) use windows::Tree;

/// A killed process can take a while to go, as when it waits for a disk.
const KILL_LIMIT: Duration = Duration::from_secs(5);

/// Blocks until `is_done`, or for `limit` at most, and says which.
pub(super) fn wait_until(limit: Duration, mut is_done: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !is_done() {
        if began.elapsed() >= limit {
            return false;
        }
        std::thread::sleep(Duration::from_millis(1).max(began.elapsed() / 32));
    }
    true
}
