//! How requests, the names in them, and durations are written in TOML.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Expect, Script};
use crate::bencode::Value;
use crate::profile::{nearest, without_defaults};
use crate::wire::Message;

/// The fields in which `$name` refers to something that an earlier step saved.
pub(super) const PLACEHOLDER_KEYS: [&str; 3] = ["session", "interrupt-id", "ns"];

pub(super) enum Placeholder {
    Name(String),
    /// It began with `$$`, which stands for `$`.
    Escaped(String),
}

pub(super) fn placeholder(request: &Message, key: &str) -> Option<Placeholder> {
    let rest = request.text(key)?.strip_prefix('$')?.to_owned();
    Some(if rest.starts_with('$') { Placeholder::Escaped(rest) } else { Placeholder::Name(rest) })
}

/// A request as it must be written in a step so that no `$` in it is taken for a name.
pub fn literal(mut request: Message) -> Message {
    for key in PLACEHOLDER_KEYS {
        if let Some(text) = request.text(key).filter(|text| text.starts_with('$')) {
            request.set(key, format!("${text}"));
        }
    }
    request
}

fn to_toml(value: &Value) -> toml::Value {
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    match value {
        Value::Int(number) => (*number).into(),
        Value::Bytes(bytes) => text(bytes).into(),
        Value::List(items) => toml::Value::Array(items.iter().map(to_toml).collect()),
        Value::Dict(dict) => {
            toml::Value::Table(dict.iter().map(|(key, item)| (text(key), to_toml(item))).collect())
        }
    }
}

fn from_toml(value: toml::Value) -> Result<Value, String> {
    match value {
        toml::Value::Integer(number) => Ok(number.into()),
        toml::Value::String(text) => Ok(text.into()),
        toml::Value::Array(items) => items.into_iter().map(from_toml).collect(),
        toml::Value::Table(table) => message_from(table).map(Value::Dict),
        other => Err(format!(
            "bencode can't carry the {} {other}, want a string, an integer, an array or a table",
            other.type_str()
        )),
    }
}

fn message_from(table: toml::Table) -> Result<Message, String> {
    table.into_iter().map(|(key, item)| Ok((key, from_toml(item)?))).collect()
}

pub(super) fn sets<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, Message>, D::Error> {
    let tables = BTreeMap::<String, toml::Table>::deserialize(from)?.into_iter();
    tables.map(|(name, table)| Ok((name, message_from(table).map_err(D::Error::custom)?))).collect()
}

impl Script {
    pub(super) fn merge_fields(&mut self) -> Result<(), String> {
        let sets = std::mem::take(&mut self.fields);
        for case in &mut self.checks {
            for (step, number) in case.steps.iter_mut().zip(1..) {
                let mistake = |what| format!("in the check {}, step {number} {what}", case.id);
                for name in std::mem::take(&mut step.with).iter().rev() {
                    let set = sets.get(name).ok_or_else(|| {
                        let hint = nearest(name, sets.keys().map(String::as_str));
                        mistake(format!(
                            "is `with` {name:?}, but there is no [fields.{name}]{hint}"
                        ))
                    })?;
                    let no_request = || mistake("has `with`, which needs `send`".to_owned());
                    let request = step.send.as_mut().ok_or_else(no_request)?;
                    *request = set.iter().chain(request.iter()).collect();
                }
            }
        }
        Ok(())
    }
}

pub(super) fn expect<S: Serializer>(expect: &Expect, to: S) -> Result<S::Ok, S::Error> {
    without_defaults(expect).serialize(to)
}

pub(super) mod request {
    use super::*;

    pub fn serialize<S: Serializer>(request: &Option<Message>, to: S) -> Result<S::Ok, S::Error> {
        request.clone().map(|request| to_toml(&request.into())).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Message>, D::Error> {
        message_from(toml::Table::deserialize(from)?).map(Some).map_err(D::Error::custom)
    }
}

pub(super) mod duration {
    use std::time::Duration;

    use super::*;
    use crate::profile::parse_duration;

    pub fn serialize<S: Serializer>(duration: &Option<Duration>, to: S) -> Result<S::Ok, S::Error> {
        duration.map(|duration| humantime::format_duration(duration).to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Duration>, D::Error> {
        parse_duration(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
    }
}
