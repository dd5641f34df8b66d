//! `proof list`

use std::fmt::Write;

use super::{Exit, Fatal, output};
use crate::check::{Check, Verdict, client_checks};
use crate::profile::Profile;
use crate::script::suite;
use crate::serve::{PRESETS, SCENARIOS};

pub(super) fn execute() -> Result<Exit, Fatal> {
    let row = |check: &Check| {
        let seen_in = Some(check.seen_in).filter(|it| !it.is_empty()).map(|it| format!(" ({it})"));
        let severity = Verdict::from(check.severity);
        (check.id(), format!("{severity}  {}{}", check.title, seen_in.unwrap_or_default()))
    };
    let (rules, situations): (Vec<_>, Vec<_>) =
        client_checks()?.into_iter().partition(|check| check.is_rule());
    let scenarios = SCENARIOS.iter().map(|scenario| {
        (scenario.name.to_owned(), format!("{} ({})", scenario.effect, scenario.seen_in))
    });
    let presets = PRESETS.iter().map(|preset| {
        let names = preset.scenarios().collect::<Vec<_>>().join(", ");
        (preset.name.to_owned(), if names.is_empty() { "no scenarios".to_owned() } else { names })
    });
    let tables: [(_, Vec<_>); _] = [
        ("Checks", suite(&Profile::default())?.into_iter().map(row).collect()),
        ("Client rules, for proxy, serve and client", rules.into_iter().map(row).collect()),
        ("Situations, for client", situations.into_iter().map(row).collect()),
        ("Scenarios, for serve", scenarios.collect()),
        ("Presets, for serve --like", presets.collect()),
    ];
    let mut text = String::new();
    for (heading, rows) in tables {
        let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
        writeln!(text, "{heading}:")?;
        rows.iter().try_for_each(|(name, rest)| writeln!(text, "  {name:<width$}  {rest}"))?;
        writeln!(text)?;
    }
    writeln!(text, "Bundled profiles:\n  {}", Profile::bundled().collect::<Vec<_>>().join(", "))?;
    writeln!(text, "\nLanguages:\n  {}", Profile::languages().collect::<Vec<_>>().join(", "))?;
    output::print(&text)?;
    Ok(Exit::Fine)
}
