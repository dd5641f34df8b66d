//! The values of the variables in a profile. They may be secrets, and reports get published.

use std::collections::HashMap;

/// A shorter value, or piece of one, can't be told from ordinary text.
const SHORTEST: usize = 4;
/// A shorter value is hidden only where it is a word of its own.
const SHORTEST_WITHIN_WORDS: usize = 8;
/// A shorter piece of a value is hidden only next to a cut.
const SHORTEST_PIECE: usize = 16;

/// Text with its variables expanded. It has neither `Display` nor `Debug`, so no message can show it by
/// mistake.
#[derive(Clone, Default)]
pub(super) struct Expanded(String);

impl Expanded {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    /// Pass this to the operating system only, never to a message.
    pub fn expose(&self) -> &str {
        &self.0
    }
}

/// The values that have been expanded, to be hidden wherever a server repeats them.
#[derive(Default)]
pub(super) struct Secrets {
    /// Each way in which a value may appear, with the name of its variable.
    forms: Vec<(String, String)>,
    /// Where some bytes occur: the index of the form, and the offset in it.
    places: HashMap<[u8; SHORTEST], Vec<(usize, usize)>>,
}

impl Secrets {
    /// Fills in the variables of proof's own environment.
    pub fn expand(&mut self, word: &str) -> Expanded {
        let expanded = shellexpand::env_with_context_no_errors(word, |name| {
            let value = std::env::var(name).unwrap_or_default();
            self.add(name, &value);
            Some(value)
        });
        Expanded(expanded.into_owned())
    }

    fn add(&mut self, name: &str, value: &str) {
        let escape = |text: &str| {
            let quoted = format!("{text:?}");
            quoted[1..quoted.len() - 1].to_owned()
        };
        for part in value.lines().chain([value]).map(str::trim) {
            // Twice, for a string that the server printed and that proof then quotes.
            let (once, as_bytes) = (escape(part), part.as_bytes().escape_ascii().to_string());
            for form in [part.to_owned(), escape(&once), once, as_bytes] {
                if self.forms.iter().all(|(known, _)| *known != form) {
                    for (offset, bytes) in form.as_bytes().array_windows().enumerate() {
                        self.places.entry(*bytes).or_default().push((self.forms.len(), offset));
                    }
                    self.forms.push((form, name.to_owned()));
                }
            }
        }
    }

    /// `text` with `$NAME` in place of each value, even one that is escaped or cut.
    pub fn scrub(&self, text: &str) -> String {
        let (mut scrubbed, mut at) = (String::with_capacity(text.len()), 0);
        while let Some(next) = text[at..].chars().next() {
            if let Some((length, name)) = self.secret_between(&text[..at], &text[at..]) {
                scrubbed.extend(["$", name]);
                at += length;
            } else {
                scrubbed.push(next);
                at += next.len_utf8();
            }
        }
        scrubbed
    }

    /// The length and the name of the longest secret that `rest` starts with.
    fn secret_between(&self, before: &str, rest: &str) -> Option<(usize, &str)> {
        let places = self.places.get(rest.as_bytes().first_chunk()?)?;
        let secrets = places.iter().filter_map(|&(index, offset)| {
            let (form, name) = &self.forms[index];
            let pairs = rest.bytes().zip(&form.as_bytes()[offset..]);
            let length = rest.floor_char_boundary(pairs.take_while(|(a, b)| a == *b).count());
            let (has_start, has_end) = (offset == 0, offset + length == form.len());
            (length >= SHORTEST && is_secret(before, length, &rest[length..], has_start, has_end))
                .then_some((length, name.as_str()))
        });
        secrets.max_by_key(|(length, _)| *length)
    }
}

/// Whether a match is unlikely to be a coincidence. It may include the value's start, end or both.
fn is_secret(before: &str, length: usize, after: &str, has_start: bool, has_end: bool) -> bool {
    let is_long = length >= SHORTEST_WITHIN_WORDS;
    if has_start && has_end {
        let follows_an_escape = ["\\n", "\\r", "\\t"].iter().any(|end| before.ends_with(end));
        let starts_a_word = follows_an_escape || !before.ends_with(char::is_alphanumeric);
        return is_long || starts_a_word && !after.starts_with(char::is_alphanumeric);
    }
    // A cut may go through a character.
    let is_cut_before = before.trim_end_matches('\u{fffd}').ends_with('…');
    let is_cut_after = after.trim_start_matches(['\u{fffd}', '"']).starts_with('…')
        || is_long && (after.is_empty() || after.starts_with(['"', '.']));
    length >= SHORTEST_PIECE || (has_start || is_cut_before) && (has_end || is_cut_after)
}

#[cfg(test)]
mod tests {
    use crate::bencode::Value;

    fn scrub(value: &str, text: &str) -> String {
        let mut secrets = super::Secrets::default();
        secrets.add("X", value);
        secrets.scrub(text)
    }

    #[test]
    fn values_are_hidden_and_other_text_is_kept() {
        let jars = "/opt/org/clojure/clojure.jar:/opt/nrepl/nrepl/nrepl.jar";
        for (value, text, scrubbed) in [
            ("s3cr3t-t0ken", "--token=s3cr3t-t0ken, xs3cr3t-t0kenx", "--token=$X, x$Xx"),
            ("", "nothing", "nothing"),
            ("1", "exit status: 1", "exit status: 1"),
            ("7888", r#"port 7888, not 17888: "\n7888""#, r#"port $X, not 17888: "\n$X""#),
            ("first line\r\nsecond line\n", "> second line\n> first line", "> $X\n> $X"),
            ("a\"b\\c\nd é", r#""a\"b\\c\nd é" "\"a\\\"b\\\\c\\nd é\"""#, r#""$X" "\"$X\"""#),
            ("pässwörd", r"near p\xc3\xa4ssw\xc3\xb6rd", "near $X"),
            ("s3cr3t-t0ken", "…t-t0ken and s3cr3… and …cr3t-t…", "…$X and $X… and …$X…"),
            ("s3cr3t-t0ken", "version 1 s3cr3t-t0", "version 1 $X"),
            ("0123456789abcdefghijklmn", "(456789abcdefghijk)", "($X)"),
            (
                jars,
                "clojure.core, nrepl/nrepl/issues, /opt/x",
                "clojure.core, nrepl/nrepl/issues, /opt/x",
            ),
        ] {
            assert_eq!(scrub(value, text), scrubbed, "{value:?}");
        }
    }

    #[test]
    fn a_value_is_hidden_wherever_the_display_cuts_it() {
        let value = "QRST\"UV\nWXYZ-ÄÖÜ-ABCDEFGHIJKLMNOP";
        for padding in 150..=196 {
            let shown = Value::from(format!("{}{value}", "x".repeat(padding))).to_string();
            let scrubbed = scrub(value, &shown).replace("$X", "");
            assert!(!scrubbed.contains(char::is_uppercase), "{scrubbed}");
        }
    }
}
