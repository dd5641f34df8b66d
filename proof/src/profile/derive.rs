//! Making the snippets that a profile leaves out from those that it has.

use super::{Profile, Snippet};

type Rule = fn(&Snippet, &Profile) -> Option<Snippet>;

/// Each with the name of the snippet that it makes, and of the one that it starts from.
const RULES: [(&str, &str, Rule); 7] = [
    ("stdout", "print", |print, _| Some(print.with_text("proof"))),
    ("stderr", "print-err", |print, _| Some(print.with_text("proof"))),
    ("throw", "raise", |raise, _| Some(raise.with_text("proof"))),
    ("define", "assign", |assign, _| Some(assign.with("name", "proofanswer").with("number", "42"))),
    ("wide-value", "string", |string, _| Some(string.with_text(&"proof".repeat(24)))),
    ("completion", "lookup", completion),
    ("multiple", "string", multiple),
];

fn completion(lookup: &Snippet, _: &Profile) -> Option<Snippet> {
    let (last, _) = lookup.code.char_indices().next_back().filter(|(at, _)| *at > 1)?;
    let (code, value) = (lookup.code[..last].to_owned(), lookup.code.clone());
    Some(Snippet { code, value, ..Snippet::default() })
}

/// Without a `separator`, it is not known that a value may be followed by more code.
fn multiple(string: &Snippet, profile: &Profile) -> Option<Snippet> {
    profile.separator.as_ref()?;
    let (first, second) = (profile.snippets.get("value")?, string.with_text("proof"));
    let code = profile.join(&[&first.code, &second.code]);
    Some(Snippet { code, values: vec![first.value.clone(), second.value], ..Snippet::default() })
}

impl Profile {
    /// The snippet that this one can be made from.
    pub(crate) fn source_of(name: &str) -> Option<&'static str> {
        RULES.iter().find(|(made, ..)| *made == name).map(|(_, source, _)| *source)
    }

    pub(crate) fn with_derived_snippets(mut self) -> Self {
        let lacks =
            |it: &Snippet| !it.needs.is_empty() && self.capabilities.get(&it.needs) != Some(&true);
        self.dropped.extend(self.snippets.extract_if(.., |_, it| lacks(it)).map(|(name, _)| name));
        if let Some(print) = self.snippets.get_mut("print").filter(|it| it.out.is_empty()) {
            print.out = "{text}".to_owned();
        }
        if let Some(print) = self.snippets.get_mut("print-err").filter(|it| it.err.is_empty()) {
            print.err = "{text}".to_owned();
        }
        for (name, source, rule) in RULES {
            let is_wanted = !self.snippets.contains_key(name) && !self.dropped.contains(name);
            let made =
                self.snippets.get(source).filter(|_| is_wanted).and_then(|it| rule(it, &self));
            if let Some(made) = made {
                self.snippets.insert(name.to_owned(), made);
                let origin = self.origins.get(source).cloned();
                self.origins.extend(origin.map(|origin| (name.to_owned(), origin)));
            }
        }
        self
    }
}
