//! Rules that rewrite an import before it is resolved: Vite's aliases and Jest's `moduleNameMapper`.

use regex::Regex;
use serde_json::Value;

use super::js_value::{PATTERN, items};

pub struct Alias {
    find: Find,
    /// Tried in order. Empty if the configuration computes it.
    replacements: Vec<String>,
}

enum Find {
    /// The whole import, or its first directories.
    Prefix(String),
    /// What matches is replaced.
    Part(Regex),
    /// If it matches anywhere, the whole import is replaced.
    Whole(Regex),
}

impl Alias {
    /// From Vite's object or list form.
    pub fn of_vite(aliases: &Value) -> Vec<Self> {
        let alias = |find: &Value, replacement: &Value| {
            let mut replacement = replacement.as_str();
            let find = match find.as_str() {
                Some(find) if find.ends_with('/') && replacement?.ends_with('/') => {
                    replacement = replacement?.strip_suffix('/');
                    Find::Prefix(find.strip_suffix('/')?.to_owned())
                }
                Some(find) => Find::Prefix(find.to_owned()),
                None => Find::Part(Regex::new(find[PATTERN].as_str()?).ok()?),
            };
            Some(Self { find, replacements: replacement.into_iter().map(str::to_owned).collect() })
        };
        let mut all = Vec::new();
        for entry in items(aliases).into_iter().filter_map(Value::as_object) {
            match entry.get("find").zip(entry.get("replacement")) {
                Some((find, replacement)) => all.extend(alias(find, replacement)),
                None => all.extend(entry.iter().filter_map(|(key, to)| alias(&(**key).into(), to))),
            }
        }
        all
    }

    /// `root` is what `<rootDir>` stands for.
    pub fn of_jest(mapper: &Value, root: &str) -> Vec<Self> {
        let alias = |(pattern, targets): (&String, &Value)| {
            let targets = items(targets).into_iter().filter_map(Value::as_str);
            let replacements = targets.map(|it| it.replace("<rootDir>", &format!("{root}/")));
            let find = Find::Whole(Regex::new(pattern).ok()?);
            Some(Self { find, replacements: replacements.collect() })
        };
        mapper.as_object().into_iter().flatten().filter_map(alias).collect()
    }

    /// What to import instead, if the rule matches.
    pub fn apply(&self, specifier: &str) -> Option<Vec<String>> {
        let replacements = self.replacements.iter();
        let (regex, keeps_rest) = match &self.find {
            Find::Prefix(prefix) => {
                let rest = specifier.strip_prefix(prefix)?;
                return (rest.is_empty() || rest.starts_with('/'))
                    .then(|| replacements.map(|it| format!("{it}{rest}")).collect());
            }
            Find::Part(regex) => (regex, true),
            Find::Whole(regex) => (regex, false),
        };
        let groups = regex.is_match(specifier).then(|| regex.captures(specifier))??;
        let found = groups.get(0)?.range();
        let (before, after) = match keeps_rest {
            true => (&specifier[..found.start], &specifier[found.end..]),
            false => ("", ""),
        };
        // The regex crate would read `$1_a` as one name, and drop `$lib`.
        let expand = |template: &String| {
            let mut pieces = template.split('$');
            let mut text = format!("{before}{}", pieces.next().unwrap_or_default());
            for piece in pieces {
                match piece.chars().next().and_then(|it| it.to_digit(10)) {
                    Some(group) => {
                        text += groups.get(group as usize).map_or("", |it| it.as_str());
                        text += &piece[1..];
                    }
                    None => text = text + "$" + piece,
                }
            }
            text + after
        };
        Some(replacements.map(expand).collect())
    }
}
