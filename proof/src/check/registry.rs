use std::collections::HashMap;

use super::Check;

/// A rule for requests, as [`client_rule`](macro@crate::client_rule) records it.
pub struct ClientRule(pub &'static Check);

inventory::collect!(Check);
inventory::collect!(ClientRule);

#[derive(Debug, thiserror::Error)]
#[error(
    "two checks have the ID {id}, at {first} and {second}; rename one, or give it another `area`"
)]
pub struct DuplicateId {
    id: String,
    first: String,
    second: String,
}

/// Every check and rule for servers that is linked into this program, in no particular order.
pub fn registered() -> impl Iterator<Item = &'static Check> {
    inventory::iter::<Check>()
}

/// Every rule for clients that is linked into this program, in no particular order.
pub fn client_rules() -> impl Iterator<Item = &'static Check> {
    inventory::iter::<ClientRule>().map(|rule| rule.0)
}

/// The order of reports: basic areas before those that build on them, and rules last.
pub fn in_order(
    checks: impl IntoIterator<Item = &'static Check>,
) -> Result<Vec<&'static Check>, DuplicateId> {
    let mut checks: Vec<_> = checks.into_iter().collect();
    let mut rank_of_area = HashMap::new();
    for check in &checks {
        let rank = (check.is_rule(), check.depth());
        rank_of_area
            .entry(check.area())
            .and_modify(|least| *least = rank.min(*least))
            .or_insert(rank);
    }
    checks.sort_by_cached_key(|check| {
        (rank_of_area[&check.area()], check.area(), check.file, check.line)
    });

    let place = |check: &Check| format!("{}:{}", check.file, check.line);
    let mut by_id = HashMap::new();
    for check in &checks {
        if let Some(first) = by_id.insert(check.id(), check) {
            return Err(DuplicateId { id: check.id(), first: place(first), second: place(check) });
        }
    }
    Ok(checks)
}
