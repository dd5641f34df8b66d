//! Starting a command. This is the only place where the repository's code is started.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use super::Invocation;
use super::observers::{self, Settings};
use super::process::{self, Finished};
use super::run::Execution;
use crate::programs::search_path;

/// Where a project keeps its own tools.
const LOCAL_BINS: &[&str] =
    &["node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];

impl Execution<'_> {
    /// Runs it in the tree at `root`. `observing` has the observers' settings and a scratch folder.
    pub(super) fn spawn(
        &self,
        invocation: &Invocation,
        root: &Path,
        observing: Option<(&Settings, &Path)>,
    ) -> io::Result<Finished> {
        let finished = self.spawn_once(invocation, root, observing)?;
        let Some(tool) = missing_module(invocation, &finished) else { return Ok(finished) };
        // Installed on their own, as by pipx, these tools are programs and not modules.
        let (program, args) = (tool.into(), invocation.args[2..].to_vec());
        self.spawn_once(&Invocation { program, args, ..invocation.clone() }, root, observing)
    }

    fn spawn_once(
        &self,
        invocation: &Invocation,
        root: &Path,
        observing: Option<(&Settings, &Path)>,
    ) -> io::Result<Finished> {
        // A temporary checkout has no tools of its own.
        let original = self.project.snapshot.root();
        let dir: PathBuf = root.join(&invocation.dir).components().collect();
        let tools = original.join(&invocation.dir);
        let local = tools.ancestors().take_while(|it| it.starts_with(original));
        let local = local
            .flat_map(|dir| LOCAL_BINS.iter().map(|bin| dir.join(bin)))
            .filter(|it| it.is_dir());
        let path = env::join_paths(local.chain(env::split_paths(&search_path())))
            .unwrap_or_else(|_| search_path());
        let find = |program: &str, path| which::which_in(program, Some(path), &dir).ok();
        let program = match invocation.program.as_str() {
            "proof" => find("proof", search_path()),
            "python3" if cfg!(windows) => find("python", path.clone()),
            program => find(program, path.clone()),
        };
        let mut command = Command::new(program.ok_or_else(|| absent(&invocation.program))?);

        let mut variables = self.environment.variables.clone();
        variables.extend([("PATH".into(), path), ("PWD".into(), dir.clone().into())]);
        variables.extend(invocation.env.iter().map(|(name, value)| (name.into(), value.into())));
        command.args(&invocation.args).current_dir(&dir).env_clear().envs(&variables);
        if let Some((settings, scratch)) = observing {
            let inherited =
                |name: &str| variables.get(std::ffi::OsStr::new(name))?.to_str().map(str::to_owned);
            command.envs(observers::install(settings, scratch, &inherited)?);
        }
        process::run(command, self.timeout, self.interrupt)
    }
}

pub(super) fn absent(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("{what} is not installed"))
}

/// The module of `python3 -m MODULE`, if all that Python said is that it has none.
fn missing_module<'a>(invocation: &'a Invocation, finished: &Finished) -> Option<&'a str> {
    let [flag, module, ..] = &invocation.args[..] else { return None };
    let said = finished.output.trim_end();
    (flag == "-m" && !said.contains('\n') && said.ends_with(&format!(": No module named {module}")))
        .then_some(module)
}
