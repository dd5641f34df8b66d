//! Writing a script as a person would: one table for each step, one line for each key.

use serde::Serialize;

use super::Script;
use crate::profile::without_defaults;

/// These keys come first, in this order.
const LEADING: [&str; 7] = ["name", "id", "title", "connection", "send", "await", "as"];

impl Script {
    pub fn to_toml(&self) -> String {
        let mut text = lines(self);
        for case in &self.checks {
            text += &format!("\n[[checks]]\n{}", lines(case));
            for step in &case.steps {
                text += &format!("\n[[checks.steps]]\n{}", lines(step));
            }
        }
        text
    }
}

fn lines(part: &(impl Serialize + Default)) -> String {
    let table = without_defaults(part);
    let mut entries: Vec<_> =
        table.iter().filter(|(key, _)| !matches!(key.as_str(), "checks" | "steps")).collect();
    entries
        .sort_by_key(|(key, _)| LEADING.iter().position(|lead| lead == key).unwrap_or(usize::MAX));
    entries.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
}
