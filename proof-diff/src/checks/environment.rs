//! The variables that a check gets: the user's own, less those that look like secrets.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use super::redact;
use crate::config::File;

const SECRET_WORDS: &[&str] = &["AUTH", "COOKIE", "KEY", "KEYS", "PASS", "PAT", "PRIVATE"];
/// These mean a secret even inside a word, as in `PGPASSWORD`.
const SECRET_PARTS: &[&str] =
    &["APIKEY", "AUTHTOKEN", "CREDENTIAL", "PASSPHRASE", "PASSWD", "PASSWORD", "SECRET"];
/// A hook has these, and they would lead a test's own git commands to the user's repository.
const OF_GIT_HOOKS: &[&str] = &["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE"];
/// Without these, runners write snapshots and bytecode, and pnpm reinstalls packages.
const DEFAULTS: &[(&str, &str)] = &[
    ("CI", "true"),
    ("PROOFDIFF", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("npm_config_verify_deps_before_run", "false"),
    ("pnpm_config_verify_deps_before_run", "false"),
];
/// A shorter value is no secret, and would be found all over any output.
const SHORTEST_SECRET: usize = 6;

pub struct Environment {
    pub(super) variables: BTreeMap<OsString, OsString>,
    pub withheld: Vec<String>,
    /// The values of the secrets that were let through.
    pub(super) secrets: Vec<String>,
}

impl Environment {
    /// `passed` are the names given with `--env`.
    pub fn new(passed: &[String], config: &File) -> Self {
        let pair = |(name, value): (&str, &str)| (name.into(), value.into());
        let mut variables: BTreeMap<_, _> = DEFAULTS.iter().copied().map(pair).collect();
        let (mut withheld, mut secrets) = (Vec::new(), Vec::new());
        for (name, value) in env::vars_os() {
            let (shown, text) = (name.to_string_lossy(), value.to_string_lossy());
            if OF_GIT_HOOKS.contains(&&*shown) {
                continue;
            }
            let is_passed = passed.iter().chain(&config.pass_env).any(|it| *it == shown);
            if is_passed {
                secrets.extend((text.len() >= SHORTEST_SECRET).then(|| text.to_string()));
            } else if looks_secret(&shown, &text) {
                withheld.push(shown.to_string());
                continue;
            }
            variables.insert(name, value);
        }
        variables.extend(config.env.iter().map(|(name, value)| pair((name, value))));
        withheld.retain(|name| !config.env.contains_key(name));
        withheld.sort();
        Self { variables, withheld, secrets }
    }
}

fn looks_secret(name: &str, value: &str) -> bool {
    let name = name.to_uppercase();
    // Git refuses to run if one of these is missing.
    if name.starts_with("GIT_CONFIG_KEY_") || value.is_empty() {
        return false;
    }
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    words.any(|word| SECRET_WORDS.contains(&word) || word.ends_with("TOKEN"))
        || SECRET_PARTS.iter().any(|part| name.contains(part))
        || redact::secrets(value) != value
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_secret_is_known_by_its_name_or_its_value() {
        for (name, value, is_secret) in [
            ("GITHUB_TOKEN", "x", true),
            ("PGPASSWORD", "x", true),
            ("npm_config__authToken", "x", true),
            ("AWS_ACCESS_KEY_ID", "x", true),
            ("DATABASE_URL", "postgres://me:hunter2@db/x", true),
            ("DATABASE_URL", "postgres://db/x", false),
            ("TOKENIZERS_PARALLELISM", "false", false),
            ("GIT_AUTHOR_NAME", "x", false),
            ("GIT_CONFIG_KEY_0", "safe.directory", false),
            ("PYTHONPATH", "src", false),
        ] {
            assert_eq!(super::looks_secret(name, value), is_secret, "{name}={value}");
        }
    }
}
