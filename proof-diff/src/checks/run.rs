//! Running checks. This is the only place where the repository's code is started.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{env, fs, io};

use regex::Regex;
use serde::Deserialize;

use super::observe::{self, Observed};
use super::process::{self, Finished};
use super::{Check, Invocation, Launch, Role, redact};
use crate::error::{Error, Result};
use crate::limits::{Limit, OBSERVATION_BYTES};
use crate::programs::search_path;
use crate::project::Project;
use crate::report::{
    CheckKind, CheckResult, CheckStatus, Language, Observation, Qualification, Runner, Verdict,
};
use crate::{paths, text};

const KEPT_VARIABLES: &[&str] =
    &["SystemRoot", "WINDIR", "TMPDIR", "TMP", "TEMP", "LANG", "LC_ALL", "TERM"];
const SET_VARIABLES: &[(&str, &str)] = &[
    ("CI", "true"),
    ("NO_COLOR", "1"),
    ("FORCE_COLOR", "0"),
    ("PROOFDIFF", "1"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
];
/// Where a project keeps its own tools.
const LOCAL_BINS: &[&str] =
    &["node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];

pub struct Execution<'a> {
    pub project: &'a Project<'a>,
    pub changed: &'a [&'a str],
    pub timeout: Duration,
    pub interrupt: &'a AtomicBool,
}

pub fn not_run(check: &Check, why: &str) -> CheckResult {
    CheckResult {
        definition: check.definition.clone(),
        status: CheckStatus::NotRun,
        exit_code: None,
        duration_ms: 0,
        output: String::new(),
        output_truncated: false,
        explanation: why.to_owned(),
        target_observations: Vec::new(),
        failing_files: None,
        verdicts: Vec::new(),
    }
}

impl Execution<'_> {
    pub fn run(&self, check: &Check) -> Result<CheckResult> {
        let scratch = tempfile::Builder::new().prefix("proofdiff-").tempdir();
        let scratch = scratch.map_err(Error::io("make a temporary directory"))?;
        let (started, mut result) = (Instant::now(), not_run(check, ""));
        let id = &check.definition.id;
        match self.attempt(check, scratch.path(), &mut result) {
            _ if self.interrupt.load(Ordering::Relaxed) => return Err(Error::Interrupted),
            Ok(()) => {}
            // A tool that isn't there says nothing about the change.
            Err(error) if error.kind() == io::ErrorKind::Unsupported => {
                self.project.notes.add(format!("{id} was not run: {error}."));
                result = CheckResult {
                    output: result.output,
                    ..not_run(check, &format!("Not run: {error}."))
                };
            }
            Err(error) => {
                result.status = CheckStatus::Error;
                result.explanation = format!("It could not be run: {error}.");
            }
        }
        result.duration_ms = started.elapsed().as_millis() as u64;
        if result.output_truncated {
            self.project.notes.reached(Limit::Output, id);
        }
        if result.status == CheckStatus::TimedOut {
            self.project.notes.reached(Limit::Timeout, id);
        }
        Ok(result)
    }

    fn attempt(&self, check: &Check, scratch: &Path, result: &mut CheckResult) -> io::Result<()> {
        let invocation = match &check.role {
            Role::Opaque | Role::Script(_) => check.invocation.clone(),
            Role::Suite(launch) => observe::instrument(launch, None, scratch)?,
            Role::Batch { launch, .. } => {
                let targets =
                    self.targets(launch, &check.definition.target_qualifications, scratch)?;
                observe::instrument(launch, Some(targets), scratch)?
            }
            Role::Proof => {
                let mut invocation = check.invocation.clone();
                invocation.args.extend([
                    "--json".into(),
                    observe::report_file(scratch).to_string_lossy().into(),
                ]);
                invocation
            }
        };
        let mut finished = self.spawn(&invocation, scratch)?;
        if let Some(tool) = missing_module(&invocation, &finished) {
            // Installed on their own, as by pipx, these tools are programs and not modules.
            let args = invocation.args[2..].to_vec();
            finished = self
                .spawn(&Invocation { program: tool.into(), args, ..invocation.clone() }, scratch)?;
        }
        self.record(&finished, result);
        let failed = result.status == CheckStatus::Failed;
        // The shell's status for an unknown command. A changed script may be what is wrong.
        let script_changed =
            check.language == Some(Language::Javascript) && self.changed.contains(&"package.json");
        if result.exit_code == Some(127) && !script_changed {
            return Err(absent("a program that it needs"));
        }
        let observed = |launch: &Launch, finished: &Finished| {
            let code = finished.status.and_then(|status| status.code());
            Observed::read(
                launch.runner,
                scratch,
                self.project.snapshot.root(),
                &finished.output,
                code,
            )
        };
        match &check.role {
            Role::Batch { launch, .. } => self.observe_targets(observed(launch, &finished), result),
            Role::Proof if finished.status.is_some() => self.read_verdicts(scratch, result),
            Role::Suite(launch) if failed => {
                result.failing_files = self.attribute(observed(launch, &finished))
            }
            Role::Script(launch) if failed => {
                let launch = &self.with_globs_expanded(launch);
                let again = self.spawn(&observe::instrument(launch, None, scratch)?, scratch);
                let again =
                    again.ok().filter(|it| it.status.is_some_and(|status| !status.success()));
                result.failing_files =
                    again.and_then(|again| self.attribute(observed(launch, &again)));
            }
            Role::Opaque
                if failed && check.definition.kind != CheckKind::Test && !finished.truncated =>
            {
                result.failing_files = self.files_blamed_in(&finished.output);
            }
            _ => {}
        }
        match result.failing_files.as_deref() {
            Some([]) => result.explanation += " It only objected to finding no tests.",
            Some(files) => {
                result.explanation += &format!(" The failure is in {}.", text::some_of(files, 5))
            }
            None => {}
        }
        Ok(())
    }

    fn record(&self, finished: &Finished, result: &mut CheckResult) {
        result.output = redact::output(&finished.output, self.project.snapshot.root());
        result.output_truncated = finished.truncated;
        result.exit_code = finished.status.and_then(|status| status.code());
        (result.status, result.explanation) = match (finished.status, result.exit_code) {
            (None, _) => {
                (CheckStatus::TimedOut, format!("It was stopped after {:?}.", self.timeout))
            }
            (_, Some(0)) => (CheckStatus::Passed, "It exited with 0.".into()),
            (_, Some(code)) => (CheckStatus::Failed, format!("It exited with {code}.")),
            (Some(status), None) => (CheckStatus::Error, format!("It was ended by {status}.")),
        };
    }

    fn spawn(&self, invocation: &Invocation, scratch: &Path) -> io::Result<Finished> {
        let root = self.project.snapshot.root();
        let dir = root.join(&invocation.dir);
        let local = dir.ancestors().take_while(|it| it.starts_with(root));
        let local = local
            .flat_map(|dir| LOCAL_BINS.iter().map(|bin| dir.join(bin)))
            .filter(|it| it.is_dir());
        let path = env::join_paths(local.chain(env::split_paths(&search_path())))
            .unwrap_or_else(|_| search_path());
        let find = |program: &str, path: &OsString| which::which_in(program, Some(path), &dir).ok();
        let program: Option<PathBuf> = match invocation.program.as_str() {
            "proof" => find("proof", &search_path()),
            "python3" if cfg!(windows) => find("python", &path),
            program => find(program, &path),
        };
        let home = scratch.join("home");
        fs::create_dir_all(&home)?;
        let mut command = Command::new(program.ok_or_else(|| absent(&invocation.program))?);
        command.args(&invocation.args).current_dir(&dir).env_clear();
        command.envs(KEPT_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        command.envs(SET_VARIABLES.iter().copied()).env("PATH", path);
        command.env("HOME", &home).env("USERPROFILE", &home).envs(invocation.env.iter().cloned());
        process::run(command, self.timeout, self.interrupt)
    }

    /// As the script's shell would have it. Jest's filters are not globs.
    fn with_globs_expanded(&self, launch: &Launch) -> Launch {
        let expand = |pattern: &String| {
            let glob = paths::glob(pattern)
                .filter(|_| launch.runner != Runner::Jest && pattern.contains('*'));
            let files = self
                .project
                .snapshot
                .files()
                .filter_map(|(_, it)| paths::below(&launch.invocation.dir, it));
            let matches =
                files.filter(|file| glob.as_ref().is_some_and(|glob| glob.is_match(file)));
            let matches: Vec<_> = matches.map(|file| format!("./{file}")).collect();
            if matches.is_empty() { vec![pattern.clone()] } else { matches }
        };
        Launch { suite: launch.suite.iter().flat_map(expand).collect(), ..launch.clone() }
    }

    /// The targets as arguments that the runner can take for nothing else.
    fn targets(
        &self,
        launch: &Launch,
        targets: &[Qualification],
        scratch: &Path,
    ) -> io::Result<Vec<String>> {
        let dir = &launch.invocation.dir;
        let relative = targets.iter().filter_map(|it| paths::below(dir, &it.runner_path));
        let mut files: Vec<_> = relative.map(|path| format!("./{path}")).collect();
        const GLOB: [char; 6] = ['*', '?', '[', '{', '(', '\\'];
        let is_typescript = |path: &str| paths::language(path) == Language::Typescript;
        if launch.runner != Runner::NodeTest
            || !files.iter().any(|it| it.contains(GLOB) || is_typescript(it))
        {
            return Ok(files);
        }
        let question =
            "[parseInt(process.versions.node) > 20, !!process.features.typescript].join()";
        let answer = self.spawn(&Invocation::new(dir, &["node", "-p", question]), scratch)?.output;
        let Invocation { program, args, env, .. } = &launch.invocation;
        let is_loader = |it: &str| {
            ["--import", "--require", "-r", "loader", "-types"].iter().any(|flag| it.contains(flag))
        };
        let has_loader = program == "tsx"
            || args.iter().chain(env.iter().map(|(_, value)| value)).any(|it| is_loader(it));
        if !has_loader && !answer.contains(",true") {
            files.retain(|it| !is_typescript(it));
        }
        // From version 21, Node reads each argument as a glob.
        if answer.contains("true,") {
            let literal = |c| {
                if "[(".contains(c) {
                    format!("[{c}]")
                } else if GLOB.contains(&c) {
                    "?".into()
                } else {
                    c.into()
                }
            };
            files = files.iter().map(|file| file.chars().map(literal).collect()).collect();
        }
        if files.is_empty() { Err(absent("a Node that runs TypeScript")) } else { Ok(files) }
    }

    fn observe_targets(&self, observed: io::Result<Observed>, result: &mut CheckResult) {
        let targets = result.definition.target_qualifications.iter();
        result.target_observations = match observed {
            Ok(observed) => {
                let failing =
                    observed.failing_files().filter(|_| result.status == CheckStatus::Failed);
                let trusted = result.status == CheckStatus::Passed || failing.is_some();
                result.failing_files = failing;
                targets.map(|target| observed.of(target, trusted)).collect()
            }
            Err(error) => {
                let detail = format!("The runner left no usable report: {error}.");
                targets.map(|target| Observation::missing(target, &detail)).collect()
            }
        };
    }

    /// A failure in a file that the graph doesn't know, such as a compiled one, could be anyone's.
    fn attribute(&self, observed: io::Result<Observed>) -> Option<Vec<String>> {
        let files = observed.ok()?.failing_files()?;
        files.iter().all(|path| self.project.snapshot.id(path).is_some()).then_some(files)
    }

    /// The sources that a linter or type checker names with a position, or alone as a heading.
    /// Paths may be relative to any directory or hold spaces, so a matching end is enough.
    fn files_blamed_in(&self, output: &str) -> Option<Vec<String>> {
        static PLACE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)([^\s:()]+\.[a-zA-Z]+)[:(][0-9]|^(/.+\.[a-zA-Z]+)$")
                .expect("it is constant")
        });
        let output = redact::output(output, Path::new("")).replace('\\', "/");
        let named = PLACE.captures_iter(&output).filter_map(|it| it.get(1).or(it.get(2)));
        let named: BTreeSet<_> =
            named.map(|it| it.as_str().trim_start_matches(['.', '/', '['])).collect();
        let sources = self.project.snapshot.files().map(|(_, path)| path);
        let is_named = |path: &str| {
            named.iter().any(|it| {
                path.ends_with(it) || it.strip_suffix(path).is_some_and(|dir| dir.ends_with('/'))
            })
        };
        let blamed: Vec<_> =
            sources.filter(|path| is_named(path)).map(|it| it.to_string()).collect();
        // An error in a configuration is about the whole run.
        let is_plain_source = |path: &String| {
            paths::language(path) != Language::Unknown && paths::configures(path).is_none()
        };
        (!blamed.is_empty() && blamed.iter().all(is_plain_source)).then_some(blamed)
    }

    fn read_verdicts(&self, scratch: &Path, result: &mut CheckResult) {
        #[derive(Deserialize)]
        struct ProofReport {
            results: Vec<Verdict>,
        }
        let report = text::read_bounded(&observe::report_file(scratch), OBSERVATION_BYTES)
            .and_then(|bytes| Ok(serde_json::from_slice::<ProofReport>(&bytes)?));
        let problem = match (result.exit_code, &report) {
            (Some(2), _) => Some("proof could not start the server or read the profile".into()),
            (Some(3), _) => Some("proof could not run every check".into()),
            (_, Err(error)) => Some(format!("proof left no usable report: {error}")),
            _ => None,
        };
        if let Some(problem) = problem {
            result.status = CheckStatus::Error;
            result.explanation += &format!(" {problem}.");
        }
        result.verdicts = report.map(|report| report.results).unwrap_or_default();
        for detail in result.verdicts.iter_mut().flat_map(|verdict| &mut verdict.details) {
            *detail = redact::output(detail, self.project.snapshot.root());
        }
    }
}

fn absent(what: &str) -> io::Error {
    io::Error::new(io::ErrorKind::Unsupported, format!("{what} is not installed"))
}

/// The module of `python3 -m MODULE`, if all that Python said is that it has none.
fn missing_module<'a>(invocation: &'a Invocation, finished: &Finished) -> Option<&'a str> {
    let [flag, module, ..] = &invocation.args[..] else { return None };
    let said = finished.output.trim_end();
    (flag == "-m" && !said.contains('\n') && said.ends_with(&format!(": No module named {module}")))
        .then_some(module)
}
