//! The checks that are linked into this program, and their order.

use std::collections::HashMap;

use super::Check;
use crate::wire::Side;

/// The path of a module that has called [`area!`](crate::area).
#[doc(hidden)]
pub struct Area(pub &'static str);

inventory::collect!(Area);
inventory::collect!(Check);

/// Makes this module's name the default area of the checks in its submodules too.
#[macro_export]
macro_rules! area {
    () => {
        $crate::internal::inventory::submit!($crate::internal::Area(::core::module_path!()));
    };
}

/// Every check of one side, in no particular order.
pub fn registered(side: Side) -> impl Iterator<Item = &'static Check> {
    inventory::iter::<Check>().filter(move |check| check.side == side)
}

/// Every situation and rule for clients, in the order of reports.
pub fn client_checks() -> Result<Vec<&'static Check>, String> {
    let mut checks = in_order(registered(Side::Client))?;
    checks.sort_by_key(|check| (check.is_rule(), !check.requires.is_empty()));
    Ok(checks)
}

/// The rules among [`client_checks`].
pub fn client_rules() -> Result<Vec<&'static Check>, String> {
    Ok(client_checks()?.into_iter().filter(|check| check.is_rule()).collect())
}

/// The order of reports: what is basic before what builds on it, and rules last.
pub fn in_order(
    checks: impl IntoIterator<Item = &'static Check>,
) -> Result<Vec<&'static Check>, String> {
    let mut checks: Vec<_> = checks.into_iter().collect();
    // An area, or a file of it, is as basic as its most basic check.
    let mut ranks = HashMap::new();
    for check in &checks {
        let rank = (check.is_rule(), check.depth());
        for group in [(check.area(), ""), (check.area(), check.file)] {
            ranks.entry(group).and_modify(|least| *least = rank.min(*least)).or_insert(rank);
        }
    }
    checks.sort_by_cached_key(|check| {
        let rank = |file| ranks[&(check.area(), file)];
        (rank(""), check.area(), rank(check.file), check.file, check.line)
    });

    let mut by_id = HashMap::new();
    for check in &checks {
        if let Some(first) = by_id.insert(check.id(), check) {
            let [first, second] = [first, check].map(|it| format!("{}:{}", it.file, it.line));
            return Err(format!(
                "two checks have the ID {}, at {first} and {second}; rename one, or give it another `area`",
                check.id()
            ));
        }
    }
    Ok(checks)
}
