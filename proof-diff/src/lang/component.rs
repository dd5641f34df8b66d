//! The `<script>` blocks of Vue and Svelte files.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Attribute values may hold `>`, as in `generic="T extends A<B>"`.
static SCRIPT_TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^<script(?:\s(?:"[^"]*"|'[^']*'|[^>"'])*)?>"#).expect("it is valid")
});
static ATTRIBUTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#).expect("it is valid")
});
/// A script inside one of these is not the component's own.
const SKIPPED: [(&str, &str); 2] = [("<!--", "-->"), ("<svelte:head", "</svelte:head")];

pub struct Script<'a> {
    tag: &'a str,
    pub code: Range<usize>,
}

impl Script<'_> {
    pub fn attribute(&self, wanted: &str) -> Option<&str> {
        let mut all = ATTRIBUTE.captures_iter(self.tag).map(|it| it.extract().1);
        all.find(|[name, _]| *name == wanted).map(|[_, value]| value)
    }

    fn is_code(&self) -> bool {
        self.attribute("type").is_none_or(|it| it == "module" || it.ends_with("script"))
    }
}

pub fn scripts(text: &str) -> Vec<Script<'_>> {
    let (mut scripts, mut at) = (Vec::new(), 0);
    let find = |from: usize, what: &str| text[from..].find(what).map(|it| from + it);
    while let Some(start) = find(at, "<") {
        let rest = &text[start..];
        at = start + 1;
        if let Some((_, end)) = SKIPPED.iter().find(|(open, _)| rest.starts_with(open)) {
            at = find(at, end).unwrap_or(text.len());
        } else if rest.starts_with("<script")
            // After anything else it is in a string of the markup.
            && text[..start].trim_end_matches([' ', '\t']).bytes().last().is_none_or(|it| b">\n".contains(&it))
        {
            let Some(tag) = SCRIPT_TAG.find(rest).map(|it| it.as_str()) else { continue };
            let from = start + tag.len();
            let is_empty = tag.ends_with("/>");
            at = if is_empty { from } else { find(from, "</script").unwrap_or(text.len()) };
            scripts.extend(Some(Script { tag, code: from..at }).filter(Script::is_code));
        }
    }
    scripts
}
