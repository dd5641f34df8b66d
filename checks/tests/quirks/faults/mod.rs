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
mod framing;
mod history;
mod interrupt;
mod robust;
mod shapes;
mod state;
mod stdin;
mod text;
mod tooling;
mod wire;

use crate::Quirk;

pub fn all() -> impl Iterator<Item = &'static Quirk> {
    [
        basics::QUIRKS,
        editors::QUIRKS,
        eval::QUIRKS,
        framing::QUIRKS,
        history::QUIRKS,
        interrupt::QUIRKS,
        robust::QUIRKS,
        state::QUIRKS,
        stdin::QUIRKS,
        text::QUIRKS,
        tooling::QUIRKS,
        wire::QUIRKS,
    ]
    .into_iter()
    .flatten()
}
