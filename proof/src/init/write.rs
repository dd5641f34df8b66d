//! The text of a first profile.

use super::Fit;
use super::trial::Tried;
use crate::check::Check;
use crate::profile::Profile;
use crate::report::printable;

const LONGEST_REMARK: usize = 90;

const SKELETON: &str = "\
# This is none of the languages that proof knows. Uncomment a snippet and translate it from
# Clojure, and the checks that use it will run. Start at the top.
#
#   code      what is evaluated; proof fills in {text}, {name} and {number}
#   use       evaluated afterwards, to show what `code` did
#   value     the result, as the server prints it; `values` for several
#   out, err  exactly what it prints
#   eof       the result at the end of input
";

const CAPABILITIES: &str = "
[capabilities]
# A request's `ns` chooses the namespace to evaluate in.
namespaces = false
# Ordinary Clojure runs.
clojure = false
# Java interop works.
java = false
";

/// A TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// `server` is the TOML that says how to reach it, and `name` is for a server that isn't bundled.
pub(crate) fn profile_text(name: &str, server: &str, fit: &Fit, checks: &[&Check]) -> String {
    let name = if fit.is_same_server { &fit.profile.name } else { name };
    let mut text = format!(
        "# `proof` checks this server, and `proof --bless` lists its failures here as expected.\n\
         name = {}\n",
        quoted(name)
    );
    if let Some(homepage) = fit.profile.homepage.as_ref().filter(|_| fit.is_same_server) {
        text += &format!("homepage = {}\n", quoted(homepage));
    }
    match fit.parent() {
        Some(parent) => format!(
            "{text}# The snippets of code that the checks evaluate come from this bundled profile.\n\
             extends = {}\n\n{server}{}",
            quoted(parent),
            differences(fit)
        ),
        None => format!("{text}\n{server}{CAPABILITIES}\n{}", skeleton(fit, checks)),
    }
}

fn differences(fit: &Fit) -> String {
    let mut lines = String::new();
    for (name, words) in fit.lacking() {
        let words: String = printable(words.trim()).chars().take(LONGEST_REMARK).collect();
        lines += &format!("# The language lacks something: {words}\n{name} = false\n");
    }
    if !fit.is_same_server && fit.profile.snippets.contains_key("version") {
        lines +=
            "# Give { code = \"…\" } that evaluates to this server's version.\nversion = false\n";
    }
    if lines.is_empty() { lines } else { format!("\n[snippets]\n{lines}") }
}

fn skeleton(fit: &Fit, checks: &[&Check]) -> String {
    let examples = &Profile::builtin().snippets;
    let entries = examples.iter().map(|(name, example)| {
        let uses = |check: &&&Check| {
            check.snippets.contains(&name.as_str())
                || check.optional_snippets.contains(&name.as_str())
        };
        let mut users: Vec<_> = checks.iter().filter(uses).collect();
        // The most basic of them says best what the snippet is for.
        users.sort_by_key(|check| {
            let extra_snippets = check.snippets.len().abs_diff(1);
            (check.client().is_some(), check.name != name, extra_snippets, check.depth())
        });
        let purpose = match users.as_slice() {
            [] => String::new(),
            [only] => format!("# For {}: {}\n", only.id(), only.title),
            [first, rest @ ..] => {
                format!("# For {} and {} more: {}\n", first.id(), rest.len(), first.title)
            }
        };
        let entry = match fit.results.get(name) {
            Some(Tried::Confirmed) => fit.profile.snippets[name].to_toml(name) + "\n",
            _ => example.to_toml(name).lines().map(|line| format!("# {line}\n")).collect(),
        };
        (std::cmp::Reverse(users.len()), format!("\n{purpose}{entry}"))
    });
    let mut entries: Vec<_> = entries.collect();
    entries.sort();
    let entries: String = entries.into_iter().map(|(_, entry)| entry).collect();
    format!(
        "{SKELETON}[snippets]\n{entries}\n# Its value is the server's version, for reports.\n\
         # version = {{ code = \"(clojure-version)\" }}\n"
    )
}
