//! `proof init`

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::options::{self, DEFAULT_PROFILE, unwritable};
use super::{Exit, Fatal, destination, output};
use crate::init::{Fit, LaunchTable, profile_text, quoted};
use crate::launch::{command_line, is_interrupted};
use crate::profile::{Profile, parse_duration};
use crate::report;
use crate::script::suite;
use crate::snippets::{Coverage, Tester};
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
    /// Starts the server; proof replaces {port} with a free port
    #[arg(last = true, value_name = "COMMAND", required_unless_present = "address")]
    command: Vec<String>,
}

struct Draft {
    text: String,
    fit: Fit,
    coverage: Coverage,
}

impl Init {
    pub fn execute(self) -> Result<Exit, Fatal> {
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

        let shown = path.display().to_string();
        let run = |words: &[&str]| match shown.as_str() {
            DEFAULT_PROFILE => command_line(words),
            other => command_line(&[words, &["--profile", other]].concat()),
        };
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
        format!("{path} exists already; remove it, or name another with --output").into()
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
