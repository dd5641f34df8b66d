//! Each module of the library uses only those before it.

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// Those of one layer may use each other.
const LAYERS: &[&[&str]] = &[
    &["text"],
    &["error", "limits", "programs"],
    // A path has one of the report's languages, and a changed file gets its language from its path.
    &["paths", "report"],
    &["lang"],
    &["git"],
    &["symbols"],
    &["project"],
    &["config"],
    &["pytest_config"],
    &["resolve"],
    &["graph"],
    &["inputs"],
    &["checks"],
    &["evidence"],
    &["analyze"],
    &["cli"],
];

fn layer(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_module_uses_a_later_one() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let from_root = Regex::new(r"crate::(?:\{([^}]*)\}|(\w+))").unwrap();
    let mut uses = 0;
    for file in files(source.clone()) {
        let module = file.strip_prefix(&source).unwrap().iter().next().unwrap().to_str().unwrap();
        if ["lib.rs", "main.rs"].contains(&module) || file.extension().is_none_or(|it| it != "rs") {
            continue;
        }
        let own = layer(module.trim_end_matches(".rs")).expect("every module is in LAYERS");
        for (_, [list]) in
            from_root.captures_iter(&fs::read_to_string(&file).unwrap()).map(|it| it.extract())
        {
            for used in list.split(',').filter_map(|path| path.trim().split("::").next()) {
                assert!(layer(used) <= Some(own), "{} uses {used}", file.display());
                uses += usize::from(layer(used).is_some());
            }
        }
    }
    assert!(uses > 0, "no source was found in {}", source.display());
}
