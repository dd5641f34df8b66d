//! One run of the suite for all the processes of cargo-nextest, which starts one for each test.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};

use super::Fatal;
use super::last_run::cache_file;
use crate::check::CheckResult;

/// Up to this many tests run by themselves, since the user may have asked for no more.
const FEW: usize = 8;

/// The result of `id`, or `None` if it should run by itself. A rule needs every check's traffic.
pub(super) fn result(
    run: &str,
    id: &str,
    is_rule: bool,
    run_all: impl FnOnce() -> Result<Vec<CheckResult>, Fatal>,
) -> Result<Option<CheckResult>, Fatal> {
    let Some(path) = cache_file("nextest", &std::env::current_exe()?) else { return Ok(None) };
    let open = || {
        fs::create_dir_all(path.parent()?).ok()?;
        let file = File::options().read(true).append(true).create(true).open(&path).ok()?;
        file.lock().ok().map(|()| file)
    };
    // Without a cache, each test runs by itself.
    let (Some(mut file), mut text) = (open(), String::new()) else { return Ok(None) };
    file.rewind()?;
    file.read_to_string(&mut text)?;
    // A line with the run's ID for each test so far, and then an ID and a result on each.
    if !text.starts_with(run) {
        file.set_len(0)?;
        text.clear();
    }
    let stored = text.lines().find_map(|line| line.strip_prefix(id)?.strip_prefix('\t'));
    if let Some(json) = stored {
        return Ok(Some(serde_json::from_str(json)?));
    }
    writeln!(file, "{run}")?;
    if text.contains('\t') || !is_rule && text.lines().count() < FEW {
        return Ok(None);
    }
    let results = run_all()?;
    for result in &results {
        writeln!(file, "{}\t{}", result.id, serde_json::to_string(result)?)?;
    }
    Ok(results.into_iter().find(|result| result.id == id))
}
