//! Proves that each check can fail, and that a fault trips nothing else.
//!
//! The whole suite runs against each quirk and scenario, and the verdicts that change must be those
//! in `verdicts.txt`. After a change, run with `BLESS=1` and read that file's diff.

mod faults;
mod memory;
mod suite;
mod table;

use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};
use proof::Verdict;
use proof::serve::{Layer, SCENARIOS, StandIn};
use proof_checks as _;
use table::Table;

/// A fault that exists to test a check.
pub struct Quirk {
    /// The ID of that check. A second quirk for it adds a slash and a word.
    pub name: &'static str,
    pub layer: fn() -> Box<dyn Layer>,
}

fn main() -> ExitCode {
    let table = Arc::new(Table::load());
    let trial = |name: &'static str, layer, aim: Option<&'static str>| {
        let table = Arc::clone(&table);
        Trial::test(name, move || {
            let results = suite::run(StandIn::default().with(layer));
            let is_tripped = |id| {
                results
                    .iter()
                    .any(|r| r.id == id && matches!(r.verdict, Verdict::Warn | Verdict::Fail))
            };
            match aim.filter(|id| !is_tripped(*id)) {
                Some(id) => {
                    Err(format!("{id} was not tripped\n{}", table::explain(&results)).into())
                }
                None => table.compare(name, &results),
            }
        })
    };
    let quirks =
        faults::all().map(|quirk| trial(quirk.name, quirk.layer, quirk.name.split('/').next()));
    let scenarios = SCENARIOS.iter().map(|scenario| trial(scenario.name, scenario.layer, None));
    let mut trials: Vec<_> = quirks.chain(scenarios).collect();
    let names: Vec<_> = trials.iter().map(|trial| trial.name().to_owned()).collect();
    trials.push(Trial::test("the clean server passes everything", clean_server_passes));
    trials.push(Trial::test("every check is in the table", {
        let (table, names) = (Arc::clone(&table), names.clone());
        move || table.covers(&suite::checks(), &names)
    }));

    let conclusion = libtest_mimic::run(&Arguments::from_args(), trials);
    table.save_if_blessed(&names);
    conclusion.exit_code()
}

fn clean_server_passes() -> Result<(), Failed> {
    let results = suite::clean();
    let is_excused = |id: &str| suite::SKIPPED_WHEN_CLEAN.iter().any(|start| id.starts_with(start));
    let others: Vec<_> = results
        .iter()
        .filter(|r| r.verdict != if is_excused(&r.id) { Verdict::Skip } else { Verdict::Pass })
        .map(|r| format!("{} {}: {}", r.id, r.verdict, r.details.join("; ")))
        .collect();
    if others.is_empty() { Ok(()) } else { Err(others.join("\n").into()) }
}
