use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use regex::Regex;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// One way of starting a server.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Launch {
    /// Starts proof's own stand-in server instead of a command.
    pub builtin: bool,
    /// Programs and files that must be present.
    pub requires: Vec<String>,
    pub command: Vec<String>,
    #[serde(deserialize_with = "port_pattern")]
    pub port_pattern: Option<Regex>,
    pub port_file: Option<PathBuf>,
    pub host: Option<String>,
    #[serde(deserialize_with = "super::file::duration")]
    pub startup_timeout: Option<Duration>,
    pub env: BTreeMap<String, String>,
    pub cwd: Option<PathBuf>,
    /// How many copies of the server may run at once.
    #[serde(deserialize_with = "max_copies")]
    pub max_copies: Option<NonZeroUsize>,
    /// The flag that names a port to which the server reports its own.
    pub ack_flag: Option<String>,
    /// The folder of the profile that says this; relative paths start there.
    #[serde(skip)]
    pub folder: PathBuf,
}

fn port_pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    let text = String::deserialize(deserializer)?;
    if text.is_empty() {
        return Ok(None);
    }
    let pattern = Regex::new(&text).map_err(D::Error::custom)?;
    if pattern.captures_len() < 2 {
        return Err(D::Error::custom(
            r"the pattern has no group, want one around the port, as in 'port (\d+)'",
        ));
    }
    Ok(Some(pattern))
}

fn max_copies<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<NonZeroUsize>, D::Error> {
    let count = i64::deserialize(deserializer)?;
    let positive = usize::try_from(count).ok().and_then(NonZeroUsize::new);
    let wrong = || D::Error::custom(format!("`max-copies` is {count}, want 1 or more"));
    positive.map(Some).ok_or_else(wrong)
}

#[cfg(test)]
mod tests {
    #[test]
    fn max_copies_is_positive() {
        let parse = |count| toml::from_str::<super::Launch>(&format!("max-copies = {count}"));
        assert_eq!(parse(2).unwrap().max_copies.map(usize::from), Some(2));
        assert_eq!(parse(0).unwrap_err().message(), "`max-copies` is 0, want 1 or more");
    }
}
