//! `proof init`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::options::{self, DEFAULT_PROFILE, unwritable};
use super::{Exit, Fatal, destination, output};
use crate::init::{Action, Fit, LaunchTable, Tester, Workflow, profile_text, quoted};
use crate::launch::{command_line, is_interrupted};
use crate::profile::{Baseline, Profile, parse_duration};
use crate::report;
use crate::script::suite;
use crate::snippets::Coverage;
use crate::wire::Endpoint;

const HINT: &str = "If it doesn't print its port, put {port} in the command where it takes one.";

#[derive(Args)]
pub(super) struct Init {
    /// The profile to write, which must not exist
    #[arg(long, value_name = "FILE", default_value = DEFAULT_PROFILE)]
    output: PathBuf,
    /// Use the server that is running at HOST:PORT instead of launching one
    #[arg(long, conflicts_with = "command")]
    address: Option<Endpoint>,
    /// The limit on each wait, such as 500ms or 1m [default: 10s, and 60s for the start]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Try snippets that block even on a server that proof didn't start
    #[arg(long)]
    disruptive: bool,
    /// Write a workflow that checks the server; without a COMMAND, for the profile that exists
    #[arg(long, value_name = "SERVICE", conflicts_with = "address")]
    ci: Option<Service>,
    /// The existing profile that the workflow runs [default: proof.toml]
    #[arg(long, value_name = "FILE", requires = "ci", conflicts_with_all = ["command", "output"])]
    profile: Option<PathBuf>,
    /// Where the workflow finds proof's Action
    #[arg(long, value_name = "OWNER/REPO@REF", requires = "ci")]
    action: Option<Action>,
    /// Starts the server; proof replaces {port} with a free port
    #[arg(last = true, value_name = "COMMAND", required_unless_present_any = ["address", "ci"])]
    command: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Service {
    Github,
}

struct Draft {
    text: String,
    fit: Fit,
    coverage: Coverage,
}

impl Init {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let Some(Service::Github) = self.ci else { return self.write_profile() };
        let profile = self.profile.as_ref().unwrap_or(&self.output);
        if profile == Path::new(destination::DASH) {
            return Err("a workflow needs its profile in a file, not on standard output".into());
        }
        if self.command.is_empty() && !profile.exists() {
            return Err(format!(
                "there is no {}; write it too, with: proof init --ci github -- COMMAND",
                profile.display()
            )
            .into());
        }
        let workflow = Workflow::for_profile(profile)?;
        if workflow.path.symlink_metadata().is_ok() {
            return Err(workflow_is_there(&workflow));
        }
        if !self.command.is_empty() {
            self.write_profile()?;
        }
        self.write_workflow(&workflow, profile)
    }

    fn write_workflow(&self, workflow: &Workflow, profile: &Path) -> Result<Exit, Fatal> {
        // A bare name could be taken for a bundled profile's.
        let loaded = Profile::load(&Path::new(".").join(profile).to_string_lossy())?;
        let action = self.action.clone().or_else(Action::of_this_release);
        let (text, mut to_do) = workflow.draft(&loaded, action.as_ref())?;
        let path = &workflow.path;
        let folder = path.parent().expect("it is in .github/workflows");
        std::fs::create_dir_all(folder).map_err(|error| unwritable(path, &error))?;
        report::write_new(path, &text).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => workflow_is_there(workflow),
            _ => unwritable(path, &error),
        })?;

        let baseline = Baseline::path_for(profile);
        if !baseline.exists() {
            let bless = with_profile(&["proof", "--bless"], profile);
            to_do.push(format!(
                "Run `{bless}`, so that the job fails only if something gets worse."
            ));
        }
        to_do.push(format!("Commit it, with {} and {}.", profile.display(), baseline.display()));
        let to_do: String = to_do.iter().map(|step| format!("- {step}\n")).collect();
        output::print(&report::printable(&format!("Wrote {}. Next:\n{to_do}", path.display())))?;
        Ok(Exit::Fine)
    }

    fn write_profile(&self) -> Result<Exit, Fatal> {
        let path = &self.output;
        let is_printed = path == Path::new(destination::DASH);
        if !is_printed {
            if path.symlink_metadata().is_ok() {
                return Err(self.already_there());
            }
            report::check_writable(path).map_err(|error| unwritable(path, &error))?;
        }
        let Draft { text, fit, coverage } = super::runtime()?.block_on(async {
            let drafted = self.draft_profile().await;
            if is_interrupted() {
                // The server is being stopped, so its answers are unreliable. Wait for the exit.
                std::future::pending::<()>().await;
            }
            drafted
        })?;
        if is_printed {
            return destination::write(path, &text).map(|()| Exit::Fine);
        }
        report::write_new(path, &text).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => self.already_there(),
            _ => unwritable(path, &error),
        })?;

        let shown = path.display();
        let run = |words: &[&str]| with_profile(words, path);
        let (found, next) = match fit.parent() {
            Some(("language", name)) => (format!("for the language {name}"), run(&["proof"])),
            Some((_, name)) => (format!("which extends {name}"), run(&["proof"])),
            None => ("for a language that is new to proof".into(), run(&["proof", "snippets"])),
        };
        let first = if fit.is_language() { "Now" } else { "Write its first eight snippets, then" };
        let advice = coverage.advice();
        output::print(&report::printable(&format!(
            "Wrote {shown}, {found}.\n{advice}{first} run: {next}\n"
        )))?;
        Ok(Exit::Fine)
    }

    fn already_there(&self) -> Fatal {
        let path = self.output.display();
        let advice = match self.ci {
            Some(_) => "leave out the command to write only the workflow",
            None => "name another with --output",
        };
        format!("{path} exists already; remove it, or {advice}").into()
    }

    async fn draft_profile(&self) -> Result<Draft, Fatal> {
        let timeout = self.timeout.filter(|timeout| !timeout.is_zero());
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new("."));
        let mut launch = match self.address {
            Some(_) => None,
            None => Some(LaunchTable::new(&self.command, folder)?),
        };
        let address = match &self.address {
            Some(Endpoint::Unix(path)) => {
                Endpoint::Unix(std::path::absolute(path).unwrap_or(path.clone())).to_string()
            }
            other => other.as_ref().map(Endpoint::to_string).unwrap_or_default(),
        };
        let server = |launch: &Option<LaunchTable>, startup_timeout| match launch {
            Some(launch) => launch.to_toml(startup_timeout),
            None => format!("address = {}\n", quoted(&address)),
        };

        let start = async |launch: &Option<LaunchTable>| {
            let draft = format!("name = \"the server\"\n{}", server(launch, timeout));
            let target = options::target(&Profile::parse("the command", &draft, folder)?)?;
            match Tester::start(target.clone(), timeout).await {
                Ok(tester) => Ok::<_, Fatal>((target, tester)),
                Err(error) if launch.is_none() => Err(error.into()),
                Err(error) => Err(format!("{}\n{HINT}", target.scrub(&error.0)).into()),
            }
        };
        output::remark("trying snippets on the server");
        let mut started = start(&launch).await;
        if started.is_err() && launch.as_mut().is_some_and(LaunchTable::fall_back_to_cwd) {
            started = start(&launch).await;
        }
        let (target, mut tester) = started?;
        let scrub = |text: &str| target.scrub(text);
        if let (Some(launch), Some(program)) = (&mut launch, tester.program()) {
            launch.learn_from(program, scrub);
        }
        let same_program = launch.as_ref().and_then(LaunchTable::bundled);
        let fit = Fit::best(&mut tester, same_program, launch.is_some() || self.disruptive).await;
        super::warn_of(&tester.leave().await);

        let fit = fit.map_err(|error| scrub(&error.0))?;
        let name = launch.as_ref().map_or("server".to_owned(), LaunchTable::name);
        let text = profile_text(&name, &server(&launch, None), &fit);
        // Comments quote the server.
        let scrubbed = |line: &str| if line.starts_with('#') { scrub(line) } else { line.into() };
        let text: String = text.lines().map(|line| scrubbed(line) + "\n").collect();
        let profile = Profile::parse("the new profile", &text, folder)?;
        let coverage = Coverage::of(&profile, &tester.description, &suite(&profile)?);
        Ok(Draft { text, fit, coverage })
    }
}

fn with_profile(words: &[&str], profile: &Path) -> String {
    match &*profile.to_string_lossy() {
        DEFAULT_PROFILE => command_line(words),
        other => command_line(&[words, &["--profile", other]].concat()),
    }
}

fn workflow_is_there(workflow: &Workflow) -> Fatal {
    format!("{} exists already; rename or remove it", workflow.path.display()).into()
}
