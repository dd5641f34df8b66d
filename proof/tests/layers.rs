//! Each module of the library uses only those before it.

use std::path::Path;

/// Those of one layer may use each other.
const LAYERS: &[&[&str]] = &[
    &["bencode"],
    &["wire"],
    &["profile"],
    &["launch"],
    &["check"],
    &["script"],
    &["runner", "serve", "proxy"],
    &["explore"],
    &["report"],
    &["init", "bless"],
    &["cli"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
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
        for path in std::fs::read_to_string(&file).unwrap().split("crate::").skip(1) {
            let used = path.split("::").next().unwrap();
            assert!(layer(used) <= Some(own), "{} uses {used}", file.display());
            uses += usize::from(layer(used).is_some());
        }
    }
    assert!(uses > 0, "no source was found in {}", source.display());
}
