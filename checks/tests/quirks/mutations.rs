//! Spoils each field of each op's replies in each way. A check must notice, or `harmless.rs` must
//! say why no client does.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::LazyLock;

use libtest_mimic::Failed;
use proof::CheckResult;
use proof::serve::StandIn;

use super::harmless::HARMLESS;
use super::layers::*;
use super::suite;
use crate::support::program::CLEAN;

pub const OPS: &str = "clone close complete completions describe eldoc eval forward-system-output \
    info interrupt load-file lookup ls-sessions stdin";
/// This many checks are tried first, which is enough for most mutations.
const FEW: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Drop,
    Value,
    Type,
    Twice,
    Extra,
    Space,
}

impl Way {
    const ALL: [Self; 6] =
        [Self::Drop, Self::Value, Self::Type, Self::Twice, Self::Extra, Self::Space];

    /// What takes the place of `value`, if this way applies to it.
    fn spoil(self, value: &Value) -> Option<Vec<Value>> {
        let spoilt = match (self, value) {
            (Self::Drop, _) => return Some(Vec::new()),
            (Self::Twice, _) => return Some(vec![value.clone(); 2]),
            (Self::Value, Value::Int(number)) => (number + 7).into(),
            (Self::Value, Value::Bytes(_)) => "wrong".into(),
            (Self::Type, Value::Bytes(_)) => 7.into(),
            (Self::Type, _) => "7".into(),
            (Self::Extra, Value::List(items)) => {
                let extra = match items.first() {
                    Some(Value::Dict(_)) => Dict::new().with("candidate", "extra").into(),
                    Some(Value::List(_)) => ["extra"].into(),
                    _ => Value::from("extra"),
                };
                items.iter().cloned().chain([extra]).collect()
            }
            (Self::Space, Value::Bytes(_)) => format!(" {}\n", value.as_text()?).into(),
            _ => return None,
        };
        Some(vec![spoilt])
    }
}

/// Keys from the reply down. `*` is each item of a list, and a status goes by its own name.
type Path = Vec<String>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Mutation(Path, Way);

impl fmt::Display for Mutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.0.join("."), format!("{:?}", self.1).to_lowercase())
    }
}

fn item_name(path: &[String], item: &Value) -> String {
    item.as_text().filter(|_| path == ["status"]).map_or("*".to_owned(), String::from)
}

fn collect(path: Path, value: &Value, found: &mut BTreeSet<Mutation>) {
    let parts = match value {
        // A server may offer any ops.
        _ if path == ["ops"] => Vec::new(),
        Value::List(items) => items.iter().map(|it| (item_name(&path, it), it)).collect(),
        Value::Dict(dict) => {
            dict.keys().map(String::from).zip(dict.iter().map(|it| it.1)).collect()
        }
        _ => Vec::new(),
    };
    for (name, part) in parts {
        let path = [&path[..], &[name]].concat();
        // A dict can't hold a key twice, but a field of a reply can come in two messages.
        let can_repeat = value.as_list().is_some()
            || path.len() == 1 && !["id", "session", "status"].contains(&&*path[0]);
        let applies = |way: &Way| way.spoil(part).is_some() && (*way != Way::Twice || can_repeat);
        found.extend(Way::ALL.into_iter().filter(applies).map(|way| Mutation(path.clone(), way)));
        collect(path, part, found);
    }
}

impl Mutation {
    /// `value` is at this depth of the path.
    fn apply(&self, value: &Value, depth: usize) -> Vec<Value> {
        let Some(name) = self.0.get(depth) else {
            return self.1.spoil(value).unwrap_or_else(|| vec![value.clone()]);
        };
        match value {
            Value::List(items) => {
                let spoil = |item: &Value| match item_name(&self.0[..depth], item) == *name {
                    true => self.apply(item, depth + 1),
                    false => vec![item.clone()],
                };
                vec![items.iter().flat_map(spoil).collect()]
            }
            Value::Dict(dict) if dict.has(name) => {
                let spoilt = self.apply(dict.get(name).unwrap(), depth + 1);
                let again = spoilt.get(1).map(|copy| envelope(dict).with(name, copy));
                let changed = dict.clone().without(name).with_some(name, spoilt.first());
                again.into_iter().chain([changed]).map(Value::from).collect()
            }
            other => vec![other.clone()],
        }
    }

    /// The checks that send `op` and get this field.
    fn witnesses(&self, op: &str) -> Vec<String> {
        let field = self.0.iter().rfind(|name| *name != "*").unwrap();
        let parts = [format!("op: {op:?}"), field.clone()];
        let has_both = |result: &&CheckResult| {
            parts.iter().all(|part| result.transcript.iter().any(|line| line.text.contains(part)))
        };
        suite::clean().iter().filter(has_both).map(|result| result.id.clone()).collect()
    }

    fn is_noticed(&self, op: &'static str, ids: &[String]) -> bool {
        let rules = suite::checks().into_iter().filter(|it| it.is_rule()).map(|it| it.id());
        let ids = ids.iter().cloned().chain(rules).collect();
        let mutation = self.clone();
        let stand_in = StandIn::default().with(move || {
            let mutation = mutation.clone();
            replies(move |request, reply| match request.message.is_op(op) {
                true => Vec::from_iter(
                    mutation.apply(&reply.into(), 0).iter().filter_map(Value::as_dict).cloned(),
                ),
                false => vec![reply],
            })
        });
        suite::run(stand_in, CLEAN, ids).iter().any(CheckResult::has_fault)
    }
}

/// Every mutation of what the stand-in sends during a whole run, by op.
static MUTATIONS: LazyLock<BTreeMap<String, BTreeSet<Mutation>>> = LazyLock::new(|| {
    let found = Shared::<BTreeMap<String, BTreeSet<Mutation>>>::default();
    let record = found.clone();
    let recorder = move || {
        let record = record.clone();
        replies(move |request, reply| {
            let op = request.message.text("op").filter(|_| !reply.has_status("unknown-op"));
            if let Some(op) = op {
                let reply = reply.clone().into();
                record.with(|all| collect(Path::new(), &reply, all.entry(op.into()).or_default()));
            }
            [reply]
        })
    };
    suite::run(StandIn::default().with(recorder), CLEAN, Vec::new());
    found.with(std::mem::take)
});

pub fn try_all(op: &'static str) -> Result<(), Failed> {
    assert!(MUTATIONS.keys().eq(OPS.split(' ')), "{:?}", MUTATIONS.keys());
    assert!(!suite::clean().iter().any(CheckResult::has_fault), "it would seem to notice all");
    let (mut problems, mut harmless) = (Vec::new(), 0);
    let rows = HARMLESS.iter().filter(|(ops, _)| ops.split(' ').any(|it| it == op));
    let entries = Vec::from_iter(rows.flat_map(|(_, listed)| listed.split(", ")));
    let mut unused = BTreeSet::from_iter(&entries);
    for mutation in &MUTATIONS[op] {
        let name = mutation.to_string();
        let entry = entries.iter().find(|entry| covers(entry, &name));
        let ids = mutation.witnesses(op);
        let (few, rest) = ids.split_at(FEW.min(ids.len()));
        let is_noticed =
            mutation.is_noticed(op, few) || !rest.is_empty() && mutation.is_noticed(op, rest);
        match (is_noticed, entry) {
            (true, _) => {}
            (false, Some(entry)) => {
                unused.remove(entry);
                harmless += 1;
            }
            (false, None) => problems.push(format!("{op}: no check notices {name}")),
        }
    }
    problems.extend(unused.iter().map(|entry| format!("{op}: {entry} need not be listed")));
    println!("{op}: {} mutations, {harmless} harmless", MUTATIONS[op].len());
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n").into()) }
}

/// An entry is a path, which covers all below it, or a path and ways: `doc twice/space`.
fn covers(entry: &str, mutation: &str) -> bool {
    let (path, way) = mutation.split_once(' ').unwrap();
    match entry.split_once(' ') {
        Some((listed, ways)) => listed == path && ways.split('/').any(|it| it == way),
        None => format!("{path}.").starts_with(&format!("{entry}.")),
    }
}
