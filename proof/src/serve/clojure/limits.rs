//! The caps that keep any code from exhausting the stack or memory.

use std::sync::LazyLock;

use super::error::{Outcome, Unwind};
use crate::wire::Budget;
pub(super) use crate::wire::Share;

pub const MAX_TEXT: usize = 16 << 20;
pub const MAX_ITEMS: usize = 1 << 20;
pub const MAX_LOCALS: usize = 256;
/// Reading, printing, comparing and dropping all recurse this deep.
pub const MAX_NESTING: usize = 64;
/// Nested evaluations and calls; a debug build takes about half of a 2 MB stack for them.
pub const MAX_CALL_DEPTH: usize = 128;
const MAX_WEIGHT: usize = 2 * MAX_TEXT;
const MAX_HEAP: usize = 96 << 20;

/// The size of a value as a tree. Sharing would otherwise let a small one take years to print.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    depth: usize,
    pub weight: usize,
}

impl Extent {
    pub fn leaf(bytes: usize) -> Self {
        Self { depth: 0, weight: bytes + 8 }
    }

    pub fn enclosing(parts: impl IntoIterator<Item = Self>) -> Outcome<Self> {
        let mut whole = Self::leaf(0);
        for part in parts {
            whole.depth = whole.depth.max(part.depth + 1);
            whole.weight += part.weight;
            at_most(whole.weight, MAX_WEIGHT)?;
        }
        if whole.depth > MAX_NESTING {
            return Err(Unwind::stack_overflow());
        }
        Ok(whole)
    }
}

pub fn at_most(size: usize, limit: usize) -> Outcome<()> {
    if size > limit {
        return Err(Unwind::out_of_memory());
    }
    Ok(())
}

static HEAP: LazyLock<Budget> = LazyLock::new(|| Budget::new(MAX_HEAP));

/// Reserves memory for a live value, until the result is dropped. A cap on each value is not
/// enough, since code can hold many.
pub fn reserve(bytes: usize) -> Outcome<Share> {
    HEAP.share(bytes).ok_or_else(Unwind::out_of_memory)
}

pub fn reserve_values(count: usize) -> Outcome<Share> {
    const BYTES_EACH: usize = 64;
    reserve((count + 1) * BYTES_EACH)
}
