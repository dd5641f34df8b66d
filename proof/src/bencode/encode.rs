use super::{Dict, Value};

impl Value {
    /// The canonical encoding.
    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_value(self, &mut bytes);
        bytes
    }
}

impl Dict {
    /// The canonical encoding.
    pub fn encode(&self) -> Vec<u8> {
        encode_entries(self.iter())
    }
}

/// Encodes a dict with its keys in the order given, canonical or not.
pub fn encode_entries<'a>(entries: impl Iterator<Item = (&'a [u8], &'a Value)>) -> Vec<u8> {
    let mut bytes = Vec::new();
    write_entries(entries, &mut bytes);
    bytes
}

fn write_value(value: &Value, bytes: &mut Vec<u8>) {
    match value {
        Value::Int(number) => bytes.extend(format!("i{number}e").bytes()),
        Value::Bytes(string) => write_string(string, bytes),
        Value::List(items) => {
            bytes.push(b'l');
            for item in items {
                write_value(item, bytes);
            }
            bytes.push(b'e');
        }
        Value::Dict(dict) => write_entries(dict.iter(), bytes),
    }
}

fn write_entries<'a>(entries: impl Iterator<Item = (&'a [u8], &'a Value)>, bytes: &mut Vec<u8>) {
    bytes.push(b'd');
    for (key, value) in entries {
        write_string(key, bytes);
        write_value(value, bytes);
    }
    bytes.push(b'e');
}

fn write_string(string: &[u8], bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(string.len().to_string().as_bytes());
    bytes.push(b':');
    bytes.extend_from_slice(string);
}
