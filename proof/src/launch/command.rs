//! From a profile's alternatives to the command that will run.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{self, Path, PathBuf};

use super::LaunchError;
use super::secrets::{Expanded, Secrets};
use crate::profile::{Launch, Profile};

/// What separates the entries of a list such as the `PATH`.
const LIST_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

/// An alternative that is installed, with its variables and paths filled in.
pub(super) struct Resolved {
    /// As the profile has it, with no variables expanded. Messages show this.
    pub written: Launch,
    pub command: Vec<Expanded>,
    pub env: Vec<(String, Expanded)>,
    pub cwd: Option<Expanded>,
    pub secrets: Secrets,
}

/// The first alternative that is installed, unless the user has chosen an earlier one.
pub(super) fn choose(profile: &Profile) -> Result<Resolved, LaunchError> {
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
        let mut needs = launch.requires.iter().chain(launch.command.first());
        match (resolve(launch), needs.find_map(|need| choice_in(need))) {
            (Ok(resolved), _) => return Ok(resolved),
            (Err(requirement), None) => missing.push(requirement),
            (Err(requirement), Some(variable)) => {
                return Err(LaunchError(format!(
                    "cannot start {name}: could not find {requirement}\n\
                     {variable} is set, so no other way to start it was tried"
                )));
            }
        }
    }
    missing.dedup();
    let advice = |advice: &String| format!("\n{}", advice.trim_end());
    let install = profile.install.as_ref().map(advice).unwrap_or_default();
    Err(LaunchError(format!(
        "cannot start {name}: could not find {}{install}",
        missing.join(", nor ")
    )))
}

/// The variable by which the user chose this alternative: one that is set, and is a whole entry of
/// `requirement`. A part of a path, as in `$HOME/x`, doesn't count.
fn choice_in(requirement: &str) -> Option<&str> {
    requirement.split(LIST_SEPARATOR).find_map(|entry| {
        let name = entry.strip_prefix('$')?;
        let name = name.strip_prefix('{').and_then(|name| name.strip_suffix('}')).unwrap_or(name);
        env::var_os(name).is_some_and(|value| !value.is_empty()).then_some(name)
    })
}

/// Fails with the requirement that is not met.
fn resolve(launch: &Launch) -> Result<Resolved, String> {
    let mut secrets = Secrets::default();
    let folder = path::absolute(launch.folder.join(".")).map_err(|error| error.to_string())?;
    let folder = folder.components().collect::<PathBuf>().display().to_string();
    let mut expand = |text: &str| secrets.expand(&fill_in_folder(text, &folder));
    let env: Vec<_> =
        launch.env.iter().map(|(name, value)| (name.clone(), expand(value))).collect();
    let cwd = launch.cwd.as_ref().map(|cwd| expand(&cwd.to_string_lossy()));
    let cwd = cwd.map(|cwd| expanded(&launch.folder.join(cwd.expose())));
    let search = Search::new(&launch.folder, &env, cwd.as_ref());

    let mut found = Expanded::default();
    for requirement in &launch.requires {
        found = search.requirement(requirement, expand(requirement).expose())?;
    }
    let words = launch.command.iter().map(|word| expand(word));
    let mut command: Vec<_> =
        words.map(|word| Expanded::new(word.expose().replace("{found}", found.expose()))).collect();
    if let Some(program) = command.first_mut() {
        let absent = || format!("the program `{}`", launch.command[0]);
        *program = search.program(program.expose()).ok_or_else(absent)?;
    }
    Ok(Resolved { written: launch.clone(), command, env, cwd, secrets })
}

/// Replaces `{dir}` in text whose variables are yet to be expanded. `${dir}` is a variable.
fn fill_in_folder(text: &str, folder: &str) -> String {
    let parts = text.split("${dir}").map(|part| part.replace("{dir}", &folder.replace('$', "$$")));
    parts.collect::<Vec<_>>().join("${dir}")
}

/// Where programs and files are looked for.
struct Search<'a> {
    folder: &'a Path,
    /// The `PATH` that the server will have.
    path: Option<OsString>,
}

impl<'a> Search<'a> {
    fn new(folder: &'a Path, env: &[(String, Expanded)], cwd: Option<&Expanded>) -> Self {
        let is_path =
            |name: &str| name == "PATH" || cfg!(windows) && name.eq_ignore_ascii_case("PATH");
        let start = cwd.map_or(folder, |cwd| Path::new(cwd.expose()));
        let path = match env.iter().find(|(name, _)| is_path(name)) {
            Some((_, path)) => {
                env::join_paths(env::split_paths(path.expose()).map(|entry| start.join(entry))).ok()
            }
            None => env::var_os("PATH"),
        };
        Self { folder, path }
    }

    fn program(&self, program: &str) -> Option<Expanded> {
        let found = if is_path(program) {
            let path = startable(self.folder.join(program).as_os_str());
            Some(PathBuf::from(path)).filter(|path| path.exists())
        } else {
            which::which_in_global(program, self.path.as_ref()).ok()?.next()
        };
        Some(expanded(&path::absolute(found?).ok()?))
    }

    /// A program on the `PATH`, or a list of files, each perhaps a glob, written like the `PATH`.
    fn requirement(&self, written: &str, value: &str) -> Result<Expanded, String> {
        let (is_chosen, absent) = (choice_in(written).is_some(), || format!("`{written}`"));
        let names_files = is_path(value) || is_chosen && value.contains(LIST_SEPARATOR);
        if !names_files {
            let file = || self.file(value.as_ref()).filter(|_| is_chosen);
            return self.program(value).or_else(|| Some(expanded(&file()?))).ok_or_else(absent);
        }
        let entries = env::split_paths(value).filter(|entry| !entry.as_os_str().is_empty());
        let files = entries.map(|entry| match self.file(&entry) {
            // To Java, `dir/*` means every jar there.
            Some(file) if is_chosen && entry.ends_with("*") => Ok(file.with_file_name("*")),
            Some(file) => Ok(file),
            // Values are secret, but the user needs to see this part to fix it.
            None if is_chosen => Err(format!("{}, which is in `{written}`", entry.display())),
            None => Err(absent()),
        });
        let list = env::join_paths(files.collect::<Result<Vec<_>, _>>()?).map_err(|_| absent())?;
        Ok(expanded(list.as_ref()))
    }

    fn file(&self, pattern: &Path) -> Option<PathBuf> {
        let literal = Some(self.folder.join(pattern)).filter(|path| path.exists());
        let last_match = || {
            let pattern = Path::new(&glob::Pattern::escape(self.folder.to_str()?)).join(pattern);
            glob::glob(pattern.to_str()?).ok()?.flatten().last()
        };
        path::absolute(literal.or_else(last_match)?).ok()
    }
}

/// The name by which the system starts `program`. Windows itself adds only `.exe`, but npm's
/// programs end in `.cmd`.
pub fn startable(program: &OsStr) -> OsString {
    let found = if cfg!(windows) { which::which(program).ok() } else { None };
    found.map_or_else(|| program.to_owned(), PathBuf::into_os_string)
}

fn is_path(word: &str) -> bool {
    word.contains(path::is_separator)
}

fn expanded(path: &Path) -> Expanded {
    Expanded::new(path.display().to_string())
}

/// Words joined as a shell would need them.
pub fn command_line(words: &[impl AsRef<str>]) -> String {
    let words = words.iter().map(AsRef::as_ref);
    shlex::Quoter::new().allow_nul(true).join(words).expect("only NUL cannot be quoted")
}

#[cfg(all(test, windows))]
mod tests {
    use super::*;

    #[test]
    fn a_program_of_npm_is_found_by_its_cmd_file() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("tool"), "#!/bin/sh").unwrap();
        std::fs::write(folder.path().join("tool.cmd"), "@exit 7").unwrap();
        let search = Search { folder: folder.path(), path: Some(folder.path().into()) };
        for name in ["tool", "./tool"] {
            let program = search.program(name).unwrap();
            let status = std::process::Command::new(program.expose()).status().unwrap();
            assert_eq!(status.code(), Some(7), "{name}");
        }
    }
}
