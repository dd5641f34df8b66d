//! Proves that each check can fail, and that a fault trips nothing else.
//!
//! `verdicts.txt` lists the verdicts that each quirk and scenario changes. By default only the
//! listed checks run; with `--include-ignored` the whole suite does, and no other may change. After
//! a change, run with `UPDATE_EXPECT=1` and read that file's diff.

/// Lists quirks as `"name" => layer;`. A check that a scenario trips needs none.
macro_rules! quirks {
    ($($name:literal => $layer:expr;)*) => {
        pub const QUIRKS: &[crate::Quirk] = &[$(crate::Quirk { name: $name, layer: || $layer }),*];
    };
}

mod support;
mod quirks {
    mod completion;
    mod connection;
    mod describe;
    mod editors;
    mod eval;
    mod framing;
    mod harmless;
    mod interrupt;
    pub mod launch;
    mod layers;
    mod legal;
    mod load_file;
    mod lookup;
    pub mod mutations;
    mod ns;
    mod op;
    mod output;
    mod print;
    mod robust;
    mod session;
    mod stdin;
    pub mod suite;
    pub mod table;
    mod text;
    mod wire;

    pub const BY_AREA: &[&[crate::Quirk]] = &[
        completion::QUIRKS,
        connection::QUIRKS,
        describe::QUIRKS,
        editors::QUIRKS,
        eval::QUIRKS,
        framing::QUIRKS,
        interrupt::QUIRKS,
        legal::QUIRKS,
        load_file::QUIRKS,
        lookup::QUIRKS,
        ns::QUIRKS,
        op::QUIRKS,
        output::QUIRKS,
        print::QUIRKS,
        robust::QUIRKS,
        session::QUIRKS,
        stdin::QUIRKS,
        text::QUIRKS,
        wire::QUIRKS,
    ];
}

use std::process::ExitCode;
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};
use proof::Verdict;
use proof::serve::{Layer, SCENARIOS, StandIn};
use proof_checks as _;
use quirks::table::{self, Table};
use quirks::{BY_AREA, launch, mutations, suite};
use support::program::CLEAN;

/// A fault that exists to test a check.
pub struct Quirk {
    /// The ID of that check. A second quirk for it adds a slash and a word. `legal` in the place
    /// of the ID marks one that must trip nothing.
    pub name: &'static str,
    pub layer: fn() -> Box<dyn Layer>,
}

fn main() -> ExitCode {
    let arguments = Arguments::from_args();
    let table = Arc::new(Table::load(arguments.include_ignored));
    let trial = |name: &'static str, stand_in, behavior, aim: Option<&'static str>| {
        let table = Arc::clone(&table);
        Trial::test(name, move || {
            let results = suite::run(stand_in, behavior, table.selection(name));
            let is_tripped = |id| {
                results
                    .iter()
                    .any(|r| r.id == id && matches!(r.verdict, Verdict::Warn | Verdict::Fail))
            };
            let kills = |id: &&str| {
                let details = results.iter().filter(|r| r.id == *id).flat_map(|r| &r.details);
                details.into_iter().any(|detail| detail.starts_with("the server ended"))
            };
            let is_harmless =
                |id: &&str| suite::checks().iter().any(|c| c.id() == *id && !c.disruptive);
            if let Some(id) = aim.filter(kills).filter(is_harmless) {
                return Err(format!("this fault kills the server, want {id} `disruptive`").into());
            }
            match aim.filter(|id| !is_tripped(*id)) {
                Some("legal") if !results.iter().any(|it| it.has_fault()) => {
                    table.compare(name, &results)
                }
                Some("legal") => Err(table::explain(&results).into()),
                Some(id) => {
                    Err(format!("{id} was not tripped\n{}", table::explain(&results)).into())
                }
                None => table.compare(name, &results),
            }
        })
    };
    let aim = |name: &'static str| name.split('/').next();
    let with = |layer| StandIn::default().with(layer);
    let quirks = BY_AREA
        .iter()
        .copied()
        .flatten()
        .map(|quirk| trial(quirk.name, with(quirk.layer), CLEAN, aim(quirk.name)));
    let programs = launch::QUIRKS
        .iter()
        .map(|(name, behavior)| trial(name, StandIn::default(), *behavior, aim(name)));
    let scenarios =
        SCENARIOS.iter().map(|scenario| trial(scenario.name, with(scenario.layer), CLEAN, None));
    let mut trials: Vec<_> = quirks.chain(programs).chain(scenarios).collect();
    let names: Vec<_> = trials.iter().map(|trial| trial.name().to_owned()).collect();
    trials.push(Trial::test("the clean server passes everything", clean_server_passes));
    trials.push(Trial::test("every check is in the table", {
        let (table, names) = (Arc::clone(&table), names.clone());
        move || table.covers(&suite::checks(), &names)
    }));
    let mutate = |op| Trial::test(format!("mutations of {op}"), move || mutations::try_all(op));
    trials.extend(mutations::OPS.split(' ').map(mutate));

    let conclusion = libtest_mimic::run(&arguments, trials);
    if !conclusion.has_failed() {
        table.assert_file_matches(&names);
    }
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
