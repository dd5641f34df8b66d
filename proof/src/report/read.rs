//! Reading a JSON report back, whether this proof or the Go proof wrote it.

use serde_json::Value;

use super::{Report, SCHEMA};

/// What the Go proof may call the fields that it has had since 0.2.0.
const OTHER_SPELLINGS: [(&str, &[&str]); 2] = [
    ("server_version", &["serverVersion", "server-version", "version"]),
    ("homepage", &["server_homepage", "serverHomepage"]),
];

impl Report {
    /// Reads what `--json` wrote, in this proof or in the Go proof.
    ///
    /// ```
    /// use proof::{Verdict, internal::Report};
    ///
    /// let json = r#"{"server": "mine", "results": [{"id": "eval.value", "verdict": "fail"}]}"#;
    /// assert_eq!(Report::from_json(json)?.results[0].verdict, Verdict::Fail);
    /// # Ok::<(), String>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self, String> {
        let refusal = |error| format!("{error}; want a report that --json wrote");
        let mut json: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(refusal)?;
        drop_nulls(&mut json);
        let Some(fields) = json.as_object_mut() else {
            return Err("it is not an object; want a report that --json wrote".to_owned());
        };
        match fields.get("schema").and_then(Value::as_u64) {
            Some(schema) if schema > SCHEMA.into() => {
                return Err(format!("its schema is {schema}, and this proof reads up to {SCHEMA}"));
            }
            Some(1..) => {}
            _ => {
                // The Go proof has no verdicts for clients, whatever it keeps under this name.
                fields.remove("clients");
                for (name, others) in OTHER_SPELLINGS {
                    if let Some(value) = others.iter().find_map(|other| fields.remove(*other)) {
                        fields.entry(name).or_insert(value);
                    }
                }
            }
        }
        serde_json::from_value(json).map_err(refusal)
    }
}

/// Go writes an empty list as `null`.
fn drop_nulls(json: &mut Value) {
    match json {
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
