//! From a profile's alternatives to the command that will run.

use std::path::{self, Path, PathBuf};

use super::LaunchError;
use crate::profile::{Launch, Profile};

/// The first alternative that is installed, with its variables and paths resolved, and its command
/// with the variables still in it: they may hold secrets, and reports get published.
pub(super) fn choose(profile: &Profile) -> Result<(Launch, String), LaunchError> {
    let name = &profile.name;
    if profile.launch.is_empty() {
        return Err(LaunchError(format!(
            "the profile of {name} has no [launch] and no `address`; add one, or pass --address"
        )));
    }
    let mut missing = Vec::new();
    for launch in &profile.launch {
        if launch.command.is_empty() && !launch.builtin {
            return Err(LaunchError(format!(
                "a [launch] of {name} has no `command`, want the program and its arguments"
            )));
        }
        match resolve(launch) {
            Ok(resolved) => return Ok((resolved, command_line(&launch.command))),
            Err(requirement) => missing.push(requirement),
        }
    }
    missing.dedup();
    let install = profile
        .install
        .as_ref()
        .map(|advice| format!("\n{}", advice.trim_end()))
        .unwrap_or_default();
    Err(LaunchError(format!(
        "cannot start {name}: could not find {}{install}",
        missing.join(", nor ")
    )))
}

/// Fails with the requirement that is not met.
fn resolve(launch: &Launch) -> Result<Launch, String> {
    let mut found = String::new();
    for requirement in &launch.requires {
        found =
            find(&expand(requirement), &launch.folder).ok_or_else(|| format!("`{requirement}`"))?;
    }
    let mut command: Vec<_> =
        launch.command.iter().map(|word| expand(word).replace("{found}", &found)).collect();
    if let Some(program) = command.first_mut() {
        let absent = || format!("the program `{}`", launch.command[0]);
        if is_path(program) {
            let path =
                path::absolute(launch.folder.join(&program)).ok().filter(|path| path.exists());
            *program = path.ok_or_else(absent)?.display().to_string();
        } else {
            which::which(&program).map_err(|_| absent())?;
        }
    }
    Ok(Launch {
        command,
        env: launch.env.iter().map(|(name, value)| (name.clone(), expand(value))).collect(),
        cwd: launch.cwd.as_ref().map(|cwd| launch.folder.join(expand(&cwd.to_string_lossy()))),
        ..launch.clone()
    })
}

/// A program on the `PATH`, or a list of files, each perhaps a glob, written like the `PATH`.
fn find(requirement: &str, folder: &Path) -> Option<String> {
    if !is_path(requirement) {
        return which::which(requirement).ok().map(|path| path.display().to_string());
    }
    let files: Option<Vec<_>> =
        std::env::split_paths(requirement).map(|part| find_file(&part, folder)).collect();
    std::env::join_paths(files?).ok()?.into_string().ok()
}

fn find_file(pattern: &Path, folder: &Path) -> Option<PathBuf> {
    let literal = Some(folder.join(pattern)).filter(|path| path.exists());
    let last_match = || {
        let pattern = Path::new(&glob::Pattern::escape(folder.to_str()?)).join(pattern);
        glob::glob(pattern.to_str()?).ok()?.flatten().last()
    };
    path::absolute(literal.or_else(last_match)?).ok()
}

fn is_path(word: &str) -> bool {
    word.contains(path::is_separator)
}

fn expand(word: &str) -> String {
    shellexpand::env_with_context_no_errors(word, |name| {
        Some(std::env::var(name).unwrap_or_default())
    })
    .into_owned()
}

/// Words joined as a shell would need them.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let words = words.iter().map(AsRef::as_ref);
    shlex::Quoter::new().allow_nul(true).join(words).expect("only NUL cannot be quoted")
}
