//! Whether a snippet that throws is the profile's mistake or the server's.

use std::sync::LazyLock;

use regex::Regex;

use super::{Contract, Kind, Tried};
use crate::bencode::Value;
use crate::profile::Profile;

/// The `cause` of a result that such a mistake has made an `error`.
pub const SNIPPET_MISTAKE: &str = "a snippet of the profile doesn't run";

/// The line in which a language says that a name doesn't exist.
pub fn unknown_name(words: &str) -> Option<&str> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        let wordings = "(unable to|could not|can't|cannot) (resolve|find|locate|load such)|unresolved|\
            no such (namespace|var)|is not defined|unknown symbol|ClassNotFound|No module named|\
            undefined (function|symbol|(local )?variable|method)|uninitialized constant|\
            unbound (value|module|variable)|\
            attempt to (call|index) (a nil value|global)|is not a function";
        Regex::new(&format!("(?i).*({wordings}).*")).expect("a valid pattern")
    });
    Some(LINE.find(words)?.as_str())
}

/// The server's words, if a snippet needs a name that the language lacks. One that only its `use`
/// needs may be a definition that the server forgot.
pub fn lack(tried: &Tried) -> Option<&str> {
    let Tried::Threw { words, is_use: false, .. } = tried else { return None };
    unknown_name(words)
}

/// What to tell the user, if the profile is to blame for what came of this snippet.
pub fn mistake_in(profile: &Profile, contract: &Contract, tried: &Tried) -> Option<String> {
    let Tried::Threw { code, words, .. } = tried else { return None };
    let origin = profile.origins.get(contract.name)?;
    let is_mistake = if contract.needs_the_server() {
        let is_same = |language: Profile| {
            let [ours, theirs] = [profile, &language].map(|it| it.snippets.get(contract.name));
            ours.map(|it| (&it.code, &it.usage)) == theirs.map(|it| (&it.code, &it.usage))
        };
        !origin.is_bundled && !Profile::languages().map(Profile::of_language).any(is_same)
    } else {
        // A bundled snippet has no typo, but the language may be another, or lack a library.
        let is_lacking = contract.kind != Kind::Name && lack(tried).is_some();
        !origin.is_bundled || is_lacking || contract.name == "value"
    };
    let (name, place) = (&origin.name, format!("{}:{}", origin.file, origin.line));
    let advice = match origin.is_bundled {
        true => format!("give your own under [snippets], or drop it with `{name} = false`"),
        false => "correct that line".to_owned(),
    };
    let (code, words) = (Value::from(code), Value::from(words));
    is_mistake.then(|| {
        format!("the `{name}` snippet at {place} doesn't run: {code} threw {words}\n{advice}")
    })
}

#[cfg(test)]
mod tests {
    use super::unknown_name;

    #[test]
    fn the_line_that_names_what_is_missing_is_found() {
        for line in [
            "Unable to resolve symbol: future in this context",
            "NameError: name 'prnt' is not defined",
            "Error: Unbound module Thread",
            "Error: Unbound value In_channel.input_line",
        ] {
            assert_eq!(unknown_name(&format!("Line 1:\n{line}\n")), Some(line));
        }
        assert_eq!(unknown_name("Attempting to call unbound fn: #'user/f"), None);
    }
}
