use std::path::Path;

pub const FILES: &[(&str, &str)] = &[];

pub fn variables(_: &Path, _: &dyn Fn(&str) -> Option<String>) -> Vec<(&'static str, String)> {
    Vec::new()
}
