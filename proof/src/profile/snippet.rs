use serde::{Deserialize, Serialize};

/// A piece of code in the server's language, and what it does. Omitted fields are empty.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Snippet {
    pub code: String,
    /// Code that shows the effect of `code`.
    #[serde(rename = "use", skip_serializing_if = "String::is_empty")]
    pub usage: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub value: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub values: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub out: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub err: String,
    /// The value at the end of input.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub eof: String,
}

impl Snippet {
    /// The snippet as a line of a profile's `[snippets]` table.
    pub fn to_toml(&self, name: &str) -> String {
        let table = toml::Value::try_from(self).expect("strings are valid TOML");
        format!("{name} = {table}")
    }
}
