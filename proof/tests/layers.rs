//! Each module of the library uses only those before it.

use std::path::Path;

/// Those of one layer may use each other.
const LAYERS: &[&[&str]] = &[
    &["bencode"],
    &["wire"],
    &["profile"],
    &["launch"],
    &["serve"],
    &["check"],
    &["script", "proxy", "snippets"],
    &["runner"],
    &["explore"],
    &["report"],
    &["init", "bless"],
    &["cli"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The first segment of each `crate::` path, including those in `crate::{a::X, b::Y}`.
fn modules_named(source: &str) -> Vec<&str> {
    fn first_word(text: &str) -> &str {
        text.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap()
    }
    let mut modules = Vec::new();
    for path in source.split("crate::").skip(1) {
        let mut depth = 0;
        for (index, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            if depth == 0 {
                break;
            } else if depth == 1 && matches!(c, '{' | ',') {
                modules.push(first_word(&path[index + 1..]));
            }
        }
        modules.push(first_word(path));
    }
    modules.retain(|module| !module.is_empty());
    modules
}

#[test]
fn grouped_imports_are_seen() {
    let source = "use crate::wire::{A, B}; use crate::{\n cli::{x, y},\n report,\n};";
    assert_eq!(modules_named(source), ["wire", "cli", "report"]);
}

#[test]
fn no_module_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = format!("{}/**/*.rs", glob::Pattern::escape(source.to_str().unwrap()));
    let mut uses = 0;
    for file in glob::glob(&files).unwrap().map(Result::unwrap) {
        if file.ends_with("lib.rs") || file.ends_with("tests.rs") {
            continue;
        }
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        let own = layer(module.trim_end_matches(".rs")).expect("every module is in LAYERS");
        for used in modules_named(&std::fs::read_to_string(&file).unwrap()) {
            assert!(layer(used) <= Some(own), "{} uses {used}", file.display());
            uses += usize::from(layer(used).is_some());
        }
    }
    assert!(uses > 0, "no source was found in {}", source.display());
}
