//! A limit on the total memory that is held for the other side, shared by many holders.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// Roughly what a decoded value takes up beyond its bytes.
pub(crate) const VALUE_OVERHEAD: usize = 96;

/// Clones share it.
#[derive(Clone)]
pub(crate) struct Budget {
    pub limit: usize,
    used: Arc<AtomicUsize>,
}

/// Part of a [`Budget`], returned on drop.
pub(crate) struct Share {
    budget: Budget,
    size: usize,
}

impl Budget {
    pub fn new(limit: usize) -> Self {
        Self { limit, used: Arc::default() }
    }

    pub fn empty_share(&self) -> Share {
        Share { budget: self.clone(), size: 0 }
    }

    /// `None` if that much isn't left.
    pub fn share(&self, size: usize) -> Option<Share> {
        let mut share = self.empty_share();
        share.grow(size).then_some(share)
    }
}

impl Share {
    pub fn size(&self) -> usize {
        self.size
    }

    /// False if the budget is now overdrawn.
    #[must_use]
    pub fn grow(&mut self, size: usize) -> bool {
        self.size += size;
        self.budget.used.fetch_add(size, Ordering::Relaxed) + size <= self.budget.limit
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.budget.used.fetch_sub(self.size, Ordering::Relaxed);
    }
}
