//! The text of a first profile.

use std::fmt::Write;

use super::Fit;
use crate::profile::Profile;
use crate::report::printable;
use crate::snippets::{CONTRACTS, Contract, ESSENTIAL, Tried, lack};

const LONGEST_REMARK: usize = 90;
/// One with brackets, and one without.
const EXAMPLE_LANGUAGES: [&str; 2] = ["clojure", "python"];

const SYNTAX: &str = "
# What goes between two statements. Without it, no check sends several values at once.
# separator = \"\\n\"
# True if a request gives only its last value, as in JavaScript.
one-value = false
";

const SKELETON: &str = "
# This is none of the languages that proof knows, so write each snippet after its examples.
# The first eight run most checks. `proof snippets` tries them, and says which to write next.
#
#   code      what is evaluated; proof fills in {text}, {name} and {number}
#   use       evaluated afterwards, to show what `code` did
#   value     the result, as the server prints it; `values` for several
#   out, err  exactly what it prints
#   eof       the result at the end of input
[snippets]
";

/// A TOML string.
pub(crate) fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// `server` is the TOML that says how to reach it, and `name` is for a server that isn't bundled.
pub(crate) fn profile_text(name: &str, server: &str, fit: &Fit) -> String {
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
        Some((key, parent)) => format!(
            "{text}# The snippets of code that the checks evaluate come from here.\n\
             {key} = {}\n\n{server}{}",
            quoted(parent),
            differences(fit)
        ),
        None => format!("{text}{SYNTAX}\n{server}{SKELETON}{}", skeleton(fit)),
    }
}

fn differences(fit: &Fit) -> String {
    let mut lines = String::new();
    for (name, tried) in fit.written() {
        if let Tried::Restyled(snippet) = tried {
            lines += &format!("# As this server prints it.\n{}\n", snippet.to_toml(name));
        } else if let Some(words) = lack(tried) {
            let words: String = printable(words.trim()).chars().take(LONGEST_REMARK).collect();
            lines += &format!("# The language lacks something: {words}\n{name} = false\n");
        }
    }
    if let Some(snippet) = &fit.session_state {
        lines += &format!(
            "# Each session has its own variables.\n{}\n",
            snippet.to_toml("session-state")
        );
    }
    if !fit.is_same_server && fit.profile.snippets.contains_key("version") {
        lines +=
            "# Give { code = \"…\" } that evaluates to this server's version.\nversion = false\n";
    }
    if lines.is_empty() { lines } else { format!("\n[snippets]\n{lines}") }
}

fn skeleton(fit: &Fit) -> String {
    let languages = EXAMPLE_LANGUAGES.map(|name| (name, Profile::of_language(name)));
    let mut text = String::new();
    for (index, Contract { name, duty, .. }) in CONTRACTS.iter().enumerate() {
        if Profile::source_of(name).is_some() {
            continue;
        }
        if index == ESSENTIAL {
            text += "\n# Each of the rest adds a few checks.\n";
        }
        let _ = writeln!(text, "\n# {duty}");
        let confirmed = match fit.results.get(name) {
            Some(Tried::Confirmed) => fit.profile.snippets.get(*name),
            Some(Tried::Restyled(snippet)) => Some(&**snippet),
            _ => None,
        };
        if let Some(snippet) = confirmed {
            let _ = writeln!(text, "{}", snippet.to_toml(name));
            continue;
        }
        let examples =
            languages.iter().filter_map(|(it, profile)| Some((it, profile.snippets.get(*name)?)));
        let mut examples: Vec<_> =
            examples.map(|(it, snippet)| format!("{}  # {it}", snippet.to_toml(name))).collect();
        if examples.is_empty() {
            examples.push(format!("{name} = {{ code = \"…\" }}"));
        }
        for line in examples.iter().flat_map(|example| example.lines()) {
            let _ = writeln!(text, "# {line}");
        }
    }
    text
}
