//! Running a client through situations, and judging what it shows its user.

mod attempt;
mod markers;
mod process;
mod run;
mod scene;
mod stage;

pub(crate) use process::command_for;
pub(crate) use run::{ClientRun, ClientSettings, default_threads};
pub use scene::Scene;

use crate::check::{Check, DuplicateId, client_rules, in_order};

/// Something that a client must survive, as [`situation`](macro@crate::situation) records it.
pub struct Situation {
    pub check: &'static Check,
    /// Who does this.
    pub seen_in: &'static str,
    pub set: fn(&mut Scene),
}

inventory::collect!(Situation);

impl Situation {
    pub fn named(id: &str) -> Option<&'static Self> {
        inventory::iter::<Self>().find(|situation| situation.check.id() == id)
    }
}

/// Every situation and client rule that is linked into this program, in the order of reports.
pub fn checks() -> Result<Vec<&'static Check>, DuplicateId> {
    let situations = inventory::iter::<Situation>().map(|situation| situation.check);
    let mut checks = in_order(situations.chain(client_rules()))?;
    checks.sort_by_key(|check| (check.is_rule(), !check.requires.is_empty()));
    Ok(checks)
}
