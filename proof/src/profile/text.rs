//! Reading the files that users write.

use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest file of settings or steps that is read.
const MAX_FILE: u64 = 16 << 20;

/// Reads a UTF-8 file that a user wrote, of at most 16 MiB, exactly as it is.
pub fn read_text(path: &Path) -> io::Result<String> {
    let (mut file, mut bytes) = (std::fs::File::open(path)?.take(MAX_FILE + 1), Vec::new());
    file.read_to_end(&mut bytes)?;
    if file.limit() == 0 {
        let limit = MAX_FILE >> 20;
        return Err(io::Error::other(format!("the file is beyond the limit of {limit} MiB")));
    }
    String::from_utf8(bytes)
        .map_err(|_| io::Error::other("it is not UTF-8; want it saved as UTF-8"))
}

/// Parses TOML, whatever its line endings. An error never quotes a file that may be a secret.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    let parsed = unix_lines(text);
    toml::from_str(&parsed).map_err(|error| {
        let line = lines_at(text, [error.span().map_or(0, |span| span.start)])[0];
        if holds_private_key(text) {
            format!(
                "line {line} is wrong, and is not shown since the file holds a private key; \
                 want TOML here, and keys only in the `keys-file` of [tls]"
            )
        } else if line == 1 && text.parse::<toml::Table>().is_err() {
            // It may be some other file altogether, such as a token or keys in base64.
            format!("line 1 is not TOML: {}", error.message())
        } else {
            error.to_string().trim_end().to_owned()
        }
    })
}

/// The parser would keep the carriage returns in a multi-line string.
fn unix_lines(text: &str) -> String {
    text.replace("\r\n", "\n")
}

/// The number of the line at each of the offsets that [`parse_toml`] gave for `text`.
pub(super) fn lines_at(text: &str, offsets: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = Vec::from_iter(unix_lines(text).match_indices('\n').map(|(at, _)| at));
    offsets.into_iter().map(|offset| 1 + ends.partition_point(|end| *end < offset)).collect()
}

/// `value` as a TOML table, without the fields that have their default values.
pub fn without_defaults<T: Serialize + Default>(value: &T) -> toml::Table {
    let table = |value| toml::Table::try_from(value).expect("it holds only what TOML can");
    let defaults = T::default();
    let (mut fields, defaults) = (table(value), table(&defaults));
    fields.retain(|key, value| defaults.get(key) != Some(value));
    fields
}

pub(super) fn holds_private_key(text: &str) -> bool {
    text.contains("PRIVATE KEY-----")
}
