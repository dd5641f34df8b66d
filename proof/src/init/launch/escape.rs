//! Escaping a command for a profile. Profiles get committed, so a value that may be a secret is
//! replaced by the name of its variable.

use std::cmp::Reverse;
use std::path::Path;

use regex::Regex;

/// Names of variables that usually hold secrets.
const SECRET_NAME: &str = "(?i)token|secret|passw|passphrase|credential|(key|pass|auth)(_|$)";
/// A shorter value may be a setting, such as `false`.
const SHORTEST_SECRET: usize = 6;
/// An argument of this length doesn't equal a variable by chance.
const SHORTEST_OTHER_VALUE: usize = 12;

struct Variable {
    name: String,
    value: String,
    has_secret_name: bool,
}

pub(super) fn command(words: &[String]) -> Vec<String> {
    let secret_name = Regex::new(SECRET_NAME).expect("a valid pattern");
    let variables = std::env::vars_os().filter_map(|(name, value)| {
        let (name, value) = (name.into_string().ok()?, value.into_string().ok()?);
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        (is_plain && value.len() >= SHORTEST_SECRET && !Path::new(&value).exists())
            .then(|| Variable { has_secret_name: secret_name.is_match(&name), name, value })
    });
    let mut variables: Vec<_> = variables.collect();
    // One value may be a part of another.
    variables.sort_by_key(|it| Reverse((it.value.len(), it.has_secret_name)));
    let arguments = words[1..].iter().map(|word| escape(word, &variables));
    [escape(&words[0], &[])].into_iter().chain(arguments).collect()
}

fn escape(word: &str, variables: &[Variable]) -> String {
    let found = variables.iter().find_map(|variable| {
        let (before, after) = word.split_once(&variable.value)?;
        let is_whole = (before.is_empty() || before.ends_with('=')) && after.is_empty();
        (variable.has_secret_name || is_whole && variable.value.len() >= SHORTEST_OTHER_VALUE)
            .then_some((before, &variable.name, after))
    });
    match found {
        Some((before, name, after)) => {
            format!("{}${{{name}}}{}", escape(before, variables), escape(after, variables))
        }
        None => word.replace('$', "$$"),
    }
}
