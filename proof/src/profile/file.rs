//! One profile file as it is written.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::{ExpectedFailures, Launch, Profile, Snippet, nearest, parse_duration};
use crate::wire::Endpoint;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct File {
    pub extends: Option<String>,
    #[serde(default, deserialize_with = "language")]
    pub language: Option<String>,
    pub name: Option<String>,
    pub homepage: Option<String>,
    #[serde(default, deserialize_with = "address")]
    pub address: Option<Endpoint>,
    #[serde(default, deserialize_with = "duration")]
    pub timeout: Option<Duration>,
    #[serde(default, deserialize_with = "one_or_more")]
    pub launch: Vec<Launch>,
    pub tls: Option<TlsTable>,
    pub install: Option<String>,
    pub separator: Option<String>,
    pub one_value: Option<bool>,
    #[serde(default)]
    pub capabilities: BTreeMap<String, bool>,
    #[serde(default)]
    pub snippets: BTreeMap<toml::Spanned<String>, SnippetEntry>,
    #[serde(default)]
    pub expected_failures: ExpectedFailures,
    #[serde(default)]
    pub client_profiles: Vec<PathBuf>,
    #[serde(default)]
    pub scripts: Vec<PathBuf>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(super) struct TlsTable {
    pub keys_file: PathBuf,
    pub server_name: Option<String>,
}

/// `None` drops an inherited snippet.
pub(super) struct SnippetEntry(pub Option<Snippet>);

impl<'de> Deserialize<'de> for SnippetEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let visitor = TableOr::<Snippet>::new("a table with `code`, or false");
        match deserializer.deserialize_any(visitor)? {
            Shape::Table(snippet) if snippet.code.is_empty() => {
                Err(D::Error::custom("a snippet needs `code` that is not empty"))
            }
            Shape::Table(snippet) => Ok(Self(Some(snippet))),
            Shape::False => Ok(Self(None)),
            _ => Err(D::Error::custom(
                "want a table with `code`, or false to drop an inherited snippet",
            )),
        }
    }
}

fn one_or_more<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Launch>, D::Error> {
    match deserializer.deserialize_any(TableOr::new("[launch] or [[launch]]"))? {
        Shape::Table(launch) => Ok(vec![launch]),
        Shape::Tables(alternatives) => Ok(alternatives),
        _ => Err(D::Error::custom("want [launch] or [[launch]]")),
    }
}

fn language<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let name = String::deserialize(deserializer)?;
    if Profile::languages().all(|known| known != name) {
        let (hint, all) =
            (nearest(&name, Profile::languages()), Vec::from_iter(Profile::languages()));
        let all = all.join(", ");
        return Err(D::Error::custom(format!(
            "there is no language {name:?}{hint}\nbundled: {all}"
        )));
    }
    Ok(Some(name))
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Endpoint>, D::Error> {
    let text = String::deserialize(deserializer)?;
    (!text.is_empty()).then(|| text.parse().map_err(D::Error::custom)).transpose()
}

/// Zero selects the default, and a bare integer counts nanoseconds, as in Go.
pub(super) fn duration<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Duration>, D::Error> {
    let duration = match toml::Value::deserialize(deserializer)? {
        toml::Value::String(text) => parse_duration(&text),
        toml::Value::Integer(nanos @ 1..1_000_000) => {
            Err(format!("a bare {nanos} means nanoseconds; write \"{nanos}s\" for seconds"))
        }
        toml::Value::Integer(nanos) => parse_duration(&format!("{nanos}ns")),
        other => parse_duration(&other.to_string()),
    };
    Ok(Some(duration.map_err(D::Error::custom)?).filter(|duration| !duration.is_zero()))
}

/// What a key that is usually a table may hold.
pub(super) enum Shape<T> {
    Table(T),
    Tables(Vec<T>),
    Text(String),
    False,
}

/// Unlike an untagged enum, this keeps the line and the wording of an error inside the table.
pub(super) struct TableOr<T>(&'static str, std::marker::PhantomData<T>);

impl<T> TableOr<T> {
    pub fn new(expecting: &'static str) -> Self {
        Self(expecting, std::marker::PhantomData)
    }
}

impl<'de, T: Deserialize<'de>> serde::de::Visitor<'de> for TableOr<T> {
    type Value = Shape<T>;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<Shape<T>, A::Error> {
        T::deserialize(serde::de::value::MapAccessDeserializer::new(map)).map(Shape::Table)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, seq: A) -> Result<Shape<T>, A::Error> {
        Vec::deserialize(serde::de::value::SeqAccessDeserializer::new(seq)).map(Shape::Tables)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Shape<T>, E> {
        Ok(Shape::Text(text.to_owned()))
    }

    fn visit_bool<E: serde::de::Error>(self, flag: bool) -> Result<Shape<T>, E> {
        if flag {
            Err(E::invalid_value(serde::de::Unexpected::Bool(flag), &self))
        } else {
            Ok(Shape::False)
        }
    }
}
