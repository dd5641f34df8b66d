//! The observers of pytest and unittest. Python finds them through `sitecustomize`.

use std::path::Path;

macro_rules! sources {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("python/", $name)))),*] };
}

/// Written, by these names, into one temporary folder.
pub const FILES: &[(&str, &str)] = sources![
    "sitecustomize.py",
    "proofdiff_checkout.py",
    "proofdiff_fallback.py",
    "proofdiff_instrument.py",
    "proofdiff_lines.py",
    "proofdiff_monitoring.py",
    "proofdiff_pytest.py",
    "proofdiff_records.py",
    "proofdiff_startup.py",
    "proofdiff_statements.py",
    "proofdiff_unittest.py",
];

/// The variables that load them. `PYTEST_PLUGINS` is not one: with it, pytest would fail under any
/// script that sets its own `PYTHONPATH`.
pub fn variables(
    folder: &Path,
    inherited: &dyn Fn(&str) -> Option<String>,
) -> Vec<(&'static str, String)> {
    let separator = if cfg!(windows) { ';' } else { ':' };
    let path = match inherited("PYTHONPATH").filter(|it| !it.is_empty()) {
        Some(rest) => format!("{}{separator}{rest}", folder.display()),
        None => folder.display().to_string(),
    };
    vec![("PYTHONPATH", path)]
}
