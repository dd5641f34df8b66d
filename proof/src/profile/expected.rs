use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use semver::{Version, VersionReq};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::file::{Shape, TableOr};

/// By check ID.
pub type ExpectedFailures = BTreeMap<String, ExpectedFailure>;

/// A failure that is known, and so does not fail the run.
#[derive(Clone, Debug)]
pub struct ExpectedFailure {
    pub reason: String,
    /// It fails only some of the time, so a pass doesn't make it stale.
    pub flaky: bool,
    /// Empty for every version.
    versions: Vec<Versions>,
}

#[derive(Clone, Debug)]
enum Versions {
    Exactly(String),
    Range(VersionReq),
}

impl ExpectedFailure {
    /// An entry for some versions never applies to a server whose version is unknown.
    pub fn applies_to(&self, server_version: Option<&str>) -> bool {
        let listed = |version: &str| self.versions.iter().any(|versions| versions.contain(version));
        self.versions.is_empty() || server_version.is_some_and(listed)
    }
}

impl Versions {
    fn contain(&self, version: &str) -> bool {
        match self {
            Self::Exactly(wanted) => {
                version == wanted || version.split(' ').any(|word| word == wanted)
            }
            Self::Range(range) => {
                release_number(version).is_some_and(|number| range.matches(&number))
            }
        }
    }
}

/// The first `1.2` or `1.2.3` in what a server calls its version.
fn release_number(version: &str) -> Option<Version> {
    static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([0-9]+)\.([0-9]+)(?:\.([0-9]+))?").expect("a valid pattern")
    });
    let parts = NUMBER.captures(version)?;
    let part = |index| parts.get(index).map_or(Some(0), |digits| digits.as_str().parse().ok());
    Some(Version::new(part(1)?, part(2)?, part(3)?))
}

impl<'de> Deserialize<'de> for ExpectedFailure {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Entry {
            reason: String,
            #[serde(default)]
            flaky: bool,
            #[serde(default, deserialize_with = "versions")]
            versions: Vec<Versions>,
        }
        const WANTED: &str = "a reason, or { reason, versions, flaky }";
        match deserializer.deserialize_any(TableOr::new(WANTED))? {
            Shape::Text(reason) => Ok(Self { reason, flaky: false, versions: Vec::new() }),
            Shape::Table(Entry { reason, flaky, versions }) => Ok(Self { reason, flaky, versions }),
            _ => Err(D::Error::custom(format!("want {WANTED}"))),
        }
    }
}

fn versions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Versions>, D::Error> {
    const WANTED: &str = "a version, a range such as \"<1.5\", or a list of those";
    let texts = match deserializer.deserialize_any(TableOr::<String>::new(WANTED))? {
        Shape::Text(text) => vec![text],
        Shape::Tables(texts) if !texts.is_empty() => texts,
        _ => return Err(D::Error::custom(format!("want {WANTED}"))),
    };
    let parse = |text: String| {
        if !text.contains(['<', '>', '=', '^', '~', '*']) {
            return Ok(Versions::Exactly(text));
        }
        let invalid =
            |error| D::Error::custom(format!("{text:?} is not a range of versions: {error}"));
        text.parse().map(Versions::Range).map_err(invalid)
    };
    texts.into_iter().map(parse).collect()
}
