//! The code that watches a test command from inside its processes. Variables load it, so the
//! command itself stays as the project has it.

mod javascript;
mod python;

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;

use super::{Invocation, Launch};
use crate::report::Runner;

/// What the observers read from the file that `PROOFDIFF_SETTINGS` names.
#[derive(Serialize)]
pub struct Settings<'a> {
    pub root: &'a Path,
    /// The folder in which each process appends JSON lines to a file of its own.
    pub records: &'a Path,
    /// The files to collect lines for.
    pub watched: Vec<PathBuf>,
    /// Only some of the suite runs, so a coverage threshold doesn't apply.
    pub partial: bool,
    /// The user's own tree, if `root` is a temporary checkout.
    pub original: Option<&'a Path>,
}

fn folder(scratch: &Path) -> PathBuf {
    scratch.join("observers")
}

/// Puts the observers into `scratch`, and gives the variables that load them.
pub fn install(
    settings: &Settings,
    scratch: &Path,
    inherited: &dyn Fn(&str) -> Option<String>,
) -> io::Result<Vec<(&'static str, String)>> {
    let (folder, file) = (folder(scratch), scratch.join("settings.json"));
    fs::create_dir_all(settings.records)?;
    for (name, source) in python::FILES.iter().chain(javascript::FILES) {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, source)?;
    }
    fs::write(&file, serde_json::to_vec(settings)?)?;
    let mut variables = vec![("PROOFDIFF_SETTINGS", file.to_string_lossy().into_owned())];
    variables.extend(python::variables(&folder, inherited));
    variables.extend(javascript::variables(&folder, inherited));
    Ok(variables)
}

/// The runner's command line on `targets`, or else on the whole suite.
pub fn command(
    launch: &Launch,
    targets: Option<Vec<String>>,
    scratch: &Path,
) -> io::Result<Invocation> {
    let mut invocation = launch.invocation.clone();
    let flags: &[&str] = match launch.runner {
        Runner::Jest if targets.is_some() => {
            &["--passWithNoTests", "--coverage=false", "--runTestsByPath"]
        }
        Runner::Vitest if targets.is_some() => &["--passWithNoTests", "--coverage.enabled=false"],
        _ => &[],
    };
    invocation.args.extend(flags.iter().map(|&flag| flag.to_owned()));
    let files = targets.unwrap_or_else(|| launch.suite.clone());
    if launch.runner == Runner::Unittest {
        let (runner, list) =
            (folder(scratch).join("proofdiff_unittest.py"), scratch.join("files.json"));
        fs::write(&list, serde_json::to_vec(&files)?)?;
        invocation.args = [runner, list].map(|it| it.to_string_lossy().into_owned()).into();
    } else {
        invocation.args.extend(files);
    }
    Ok(invocation)
}
