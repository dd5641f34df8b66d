//! The quirks, grouped as the checks are. A check that a scenario trips needs none.

/// Lists quirks as `"name" => layer;`.
macro_rules! quirks {
    ($($name:literal => $layer:expr;)*) => {
        pub const QUIRKS: &[crate::Quirk] = &[$(crate::Quirk { name: $name, layer: || $layer }),*];
    };
}

mod basics;
mod editors;
mod eval;
mod interrupt;
mod robust;
mod shapes;
mod stdin;
mod tooling;
mod wire;

use crate::Quirk;

pub fn all() -> impl Iterator<Item = &'static Quirk> {
    [
        basics::QUIRKS,
        editors::QUIRKS,
        eval::QUIRKS,
        interrupt::QUIRKS,
        robust::QUIRKS,
        stdin::QUIRKS,
        tooling::QUIRKS,
        wire::QUIRKS,
    ]
    .into_iter()
    .flatten()
}
