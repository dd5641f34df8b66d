//! What each preset does to the checks that scenarios model.

use std::collections::BTreeSet;

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use proof::internal::{Filter, Plan, Profile, in_order, registered};
use proof::serve::{PRESETS, StandIn};
use proof::{CheckResult, Verdict};

use crate::support::{in_memory, run_plan, without_waiting};
use crate::{trial, trials};

/// Real servers also differ in completion, lookup and robustness, and presets don't follow them there.
pub const MODELLED: &str = "\
    describe.reply describe.ops-dict describe.required-ops describe.versions op.unknown \
    op.unknown-echo session.clone session.persistent session.across-connections session.isolated \
    session.ephemeral session.close session.unknown session.closed eval.value eval.stdout \
    eval.stdout-order eval.stderr eval.error-status eval.error-report eval.survives-error \
    eval.multiple-forms eval.ns eval.unknown-ns stdin.need-input stdin.roundtrip stdin.eof \
    interrupt.running interrupt.no-id interrupt.status interrupt.survives interrupt.queued \
    interrupt.other-connection interrupt.idle interrupt.id-mismatch load-file.value load-file.error \
    wire.bencode wire.dict wire.canonical wire.utf8 wire.status-type wire.field-types \
    wire.one-payload wire.id wire.session-echo wire.one-done wire.after-done wire.error-terminal";

const LOST: &str = "session.unknown session.closed";
const NREPL: [&str; 3] =
    ["interrupt.queued interrupt.other-connection", "wire.id wire.after-done", ""];

/// What fails, warns and skips. `LOST` stands for those two, and a name that ends in a dot for
/// its whole area.
const COLUMNS: &[(&str, [&str; 3])] = &[
    ("builtin", ["", "", ""]),
    ("clojure", NREPL),
    ("cider-nrepl", NREPL),
    ("babashka", NREPL),
    (
        "nbb",
        [
            "session.isolated eval.stderr eval.error-status eval.unknown-ns load-file.error",
            "LOST op.unknown-echo",
            "interrupt. stdin. wire.error-terminal",
        ],
    ),
    (
        "clojure-clr",
        [
            "session.isolated",
            "LOST op.unknown-echo session.across-connections",
            "interrupt. stdin.",
        ],
    ),
    (
        "basilisp",
        [
            "session.isolated eval.stderr eval.multiple-forms eval.unknown-ns",
            "LOST session.close op.unknown-echo session.across-connections",
            "interrupt. stdin.",
        ],
    ),
    (
        "jank",
        [
            "session.isolated eval.multiple-forms eval.unknown-ns",
            "LOST describe.required-ops session.close op.unknown-echo session.across-connections wire.canonical",
            "interrupt. stdin.",
        ],
    ),
    (
        "let-go",
        [
            "session.isolated eval.stderr eval.error-status eval.multiple-forms eval.unknown-ns load-file.error",
            "LOST describe.versions op.unknown-echo",
            "interrupt. stdin. wire.error-terminal",
        ],
    ),
    (
        "squint",
        [
            "session.isolated eval.stdout eval.stderr eval.error-status eval.multiple-forms eval.unknown-ns load-file.error",
            "LOST session.close op.unknown-echo",
            "interrupt. stdin. eval.stdout-order wire.error-terminal",
        ],
    ),
    (
        "hy-nrepl",
        [
            "eval.stderr eval.multiple-forms",
            "op.unknown session.close LOST op.unknown-echo wire.error-terminal",
            "eval.ns eval.unknown-ns",
        ],
    ),
    (
        "nrepl-python",
        [
            "session.isolated describe.ops-dict wire.session-echo",
            "LOST session.close",
            "describe.required-ops eval.ns eval.unknown-ns interrupt. stdin. load-file.",
        ],
    ),
    ("dialtone", ["", "", "eval.ns eval.unknown-ns"]),
    ("repartee", ["", "", "eval.ns eval.unknown-ns"]),
    ("neotop", ["", "", "eval.ns eval.unknown-ns"]),
];

pub fn trials() -> Vec<Trial> {
    let column = |&(name, column)| trial(module_path!(), name, move || has_column(name, column));
    let mut trials = trials![
        every_bundled_server_has_a_preset_and_a_column,
        the_beam_presets_fail_what_their_servers_do
    ];
    trials.extend(COLUMNS.iter().map(column));
    trials
}

fn every_bundled_server_has_a_preset_and_a_column() {
    let bundled: BTreeSet<_> = Profile::bundled().collect();
    assert_eq!(bundled, PRESETS.iter().map(|preset| preset.name).collect());
    assert_eq!(bundled, COLUMNS.iter().map(|(name, _)| *name).collect());
}

fn the_beam_presets_fail_what_their_servers_do() {
    for name in ["dialtone", "repartee"] {
        let plan = Plan::new(
            &in_order(registered(proof::wire::Side::Server)).unwrap(),
            &Filter::default(),
        );
        let (server, profile) =
            (in_memory(StandIn::like(name).unwrap()), Profile::load("builtin").unwrap());
        let results = without_waiting(run_plan(server, profile, plan));
        let failed = results.iter().filter(|result| result.verdict == Verdict::Fail);
        assert_eq!(
            Vec::from_iter(failed.map(|it| &it.id)),
            ["output.after-done", "wire.status-alone"]
        );
    }
}

/// A line for each modelled check.
pub fn modelled(results: &[CheckResult]) -> Vec<String> {
    let verdict = |id| results.iter().find(|result| result.id == id).expect(id).verdict;
    MODELLED.split(' ').map(|id| format!("{id} {}", verdict(id))).collect()
}

fn has_column(name: &str, column: [&str; 3]) {
    let line = |id: &str| {
        let is_listed = |names: &str| {
            let is_it = |name: &str| name == id || name.ends_with('.') && id.starts_with(name);
            names.replace("LOST", LOST).split_whitespace().any(is_it)
        };
        let mut verdicts = column.iter().zip([Verdict::Fail, Verdict::Warn, Verdict::Skip]);
        let verdict = verdicts.find(|(names, _)| is_listed(names)).map(|(_, verdict)| verdict);
        format!("{id} {}", verdict.unwrap_or(Verdict::Pass))
    };
    let capabilities = Profile::load(name).unwrap().capabilities;
    let profile = Profile { capabilities, ..Profile::load("builtin").unwrap() };
    let names = MODELLED.split(' ').map(str::to_owned).collect();
    let filter = Filter { names, exact: true, ..Filter::default() };
    let plan = Plan::new(&in_order(registered(proof::wire::Side::Server)).unwrap(), &filter);
    let results = without_waiting(run_plan(in_memory(StandIn::like(name).unwrap()), profile, plan));
    assert_eq!(modelled(&results), MODELLED.split(' ').map(line).collect::<Vec<_>>());
}
