//! The observers of node:test, mocha, Jest and Vitest, which `NODE_OPTIONS` loads.

use std::env;
use std::path::Path;

pub const FILES: &[(&str, &str)] = &[
    ("bin/node", include_str!("javascript/node.sh")),
    ("coverage.cjs", include_str!("javascript/coverage.cjs")),
    ("hooks.cjs", include_str!("javascript/hooks.cjs")),
    ("jest.cjs", include_str!("javascript/jest.cjs")),
    ("lines.cjs", include_str!("javascript/lines.cjs")),
    ("mocha.cjs", include_str!("javascript/mocha.cjs")),
    ("node_test.cjs", include_str!("javascript/node_test.cjs")),
    ("preload.cjs", include_str!("javascript/preload.cjs")),
    ("results.cjs", include_str!("javascript/results.cjs")),
    ("run.cjs", include_str!("javascript/run.cjs")),
    ("scan.cjs", include_str!("javascript/scan.cjs")),
    ("script.cjs", include_str!("javascript/script.cjs")),
    ("source_map.cjs", include_str!("javascript/source_map.cjs")),
    ("vitest.cjs", include_str!("javascript/vitest.cjs")),
    ("vitest_worker.cjs", include_str!("javascript/vitest_worker.cjs")),
];

pub fn variables(
    folder: &Path,
    inherited: &dyn Fn(&str) -> Option<String>,
) -> Vec<(&'static str, String)> {
    let preload = folder.join("preload.cjs");
    let preload = preload.to_string_lossy().replace('\\', r"\\").replace('"', "\\\"");
    let options = inherited("NODE_OPTIONS").unwrap_or_default();
    let mut variables = vec![("NODE_OPTIONS", format!("--require \"{preload}\" {options}"))];
    let path = inherited("PATH").and_then(|path| with_shim(&folder.join("bin"), &path));
    variables.extend(path.map(|path| ("PATH", path)));
    variables
}

/// Many scripts set `NODE_OPTIONS` to a value of their own. The `node` in `bin` adds ours again.
fn with_shim(bin: &Path, path: &str) -> Option<String> {
    // Or Node would seem to be installed where it isn't.
    which::which_in("node", Some(path), bin).ok()?;
    cfg_select! {
        unix => {
            let executable = std::os::unix::fs::PermissionsExt::from_mode(0o700);
            std::fs::set_permissions(bin.join("node"), executable).ok()?;
        }
        _ => {}
    }
    let dirs = [bin.to_owned()].into_iter().chain(env::split_paths(path));
    env::join_paths(dirs).ok()?.into_string().ok()
}
