use serde::{Deserialize, Serialize};

use super::without_defaults;

/// A piece of code in the server's language, and what it does. Omitted fields are empty.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Snippet {
    /// What is evaluated.
    pub code: String,
    /// Code that shows the effect of `code`.
    #[serde(rename = "use")]
    pub usage: String,
    /// The result, as the server prints it.
    pub value: String,
    /// The results, if `code` has several forms.
    pub values: Vec<String>,
    /// Exactly what it prints to standard output.
    pub out: String,
    /// Exactly what it prints to standard error.
    pub err: String,
    /// The value at the end of input.
    pub eof: String,
    /// A capability without which the snippet is left out.
    pub needs: String,
}

/// Where a snippet is written. For a derived one, that is the place of its source.
#[derive(Clone, Debug)]
pub struct Origin {
    /// The name that it has there.
    pub name: String,
    pub file: String,
    pub line: usize,
    pub is_bundled: bool,
}

impl Snippet {
    /// The snippet with `{placeholder}` replaced in every field.
    #[must_use]
    pub fn with(&self, placeholder: &str, replacement: &str) -> Self {
        self.filled(placeholder, replacement, replacement)
    }

    /// The snippet with `{text}` replaced. In code and values it stands between quotes, so there
    /// it is escaped with backslashes. Fill in any other placeholder first.
    #[must_use]
    pub fn with_text(&self, text: &str) -> Self {
        let escapes = [("\\", r"\\"), ("\"", r#"\""#), ("\n", r"\n"), ("\r", r"\r"), ("\t", r"\t")];
        let escaped = escapes
            .iter()
            .fold(text.to_owned(), |text, (plain, escape)| text.replace(plain, escape));
        self.filled("text", &escaped, text)
    }

    fn filled(&self, placeholder: &str, in_code: &str, in_output: &str) -> Self {
        let placeholder = format!("{{{placeholder}}}");
        let code = |field: &String| field.replace(&placeholder, in_code);
        Self {
            code: code(&self.code),
            usage: code(&self.usage),
            value: code(&self.value),
            values: self.values.iter().map(code).collect(),
            out: self.out.replace(&placeholder, in_output),
            err: self.err.replace(&placeholder, in_output),
            eof: code(&self.eof),
            needs: self.needs.clone(),
        }
    }

    /// The snippet as a line of a profile's `[snippets]` table.
    pub(crate) fn to_toml(&self, name: &str) -> String {
        format!("{name} = {}", toml::Value::Table(without_defaults(self)))
    }
}
