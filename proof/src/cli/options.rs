//! Flags that mean the same in every command that has them.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use libtest_mimic::{Arguments, ColorSetting, FormatSetting};

use super::used_files::UsedFiles;
use super::{Exit, Fatal, destination, output};
use crate::check::Check;
use crate::launch::{Target, command_line};
use crate::profile::{Profile, nearest, parse_duration};
use crate::report::{self, Libtest, Matrix, Report, TextOptions};
use crate::runner::server::Settings;
use crate::runner::{Filter, Plan};
use crate::serve::StandIn;
use crate::snippets::CONTRACTS;
use crate::wire::Endpoint;

pub(super) const DEFAULT_PROFILE: &str = "proof.toml";

/// For every command that talks to a server.
#[derive(Args)]
#[command(next_help_heading = "Server")]
pub(super) struct ServerOptions {
    /// A bundled profile's name, or a file [default: $PROOF_PROFILE, else ./proof.toml]
    #[arg(long)]
    pub profile: Option<String>,
    /// Use the server that is running at HOST:PORT instead of launching one
    #[arg(long)]
    pub address: Option<Endpoint>,
    /// The limit on each wait, such as 500ms or 1m; always waited in full [default: 10s]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    pub timeout: Option<Duration>,
    /// Run checks that could harm a live REPL even on a server that proof didn't start
    #[arg(long)]
    pub disruptive: bool,
}

impl ServerOptions {
    /// The profile that the user named, or that lies in this folder.
    pub fn profile_name(&self) -> Option<String> {
        let from_environment =
            || std::env::var("PROOF_PROFILE").ok().filter(|name| !name.is_empty());
        let in_folder = || Path::new(DEFAULT_PROFILE).exists().then(|| DEFAULT_PROFILE.to_owned());
        self.profile.clone().or_else(from_environment).or_else(in_folder)
    }

    /// The profile, with these flags laid over it.
    pub fn load_profile(&self) -> Result<Profile, Fatal> {
        let name = self.profile_name().ok_or_else(|| {
            let bundled = Profile::bundled().collect::<Vec<_>>().join(", ");
            format!("no profile: pass --profile, set PROOF_PROFILE, or write ./{DEFAULT_PROFILE} with `proof init -- COMMAND`\nbundled: {bundled}")
        })?;
        let profile = Profile::load(&name)?;
        Ok(Profile {
            address: self.address.clone().or(profile.address),
            timeout: self.timeout.filter(|timeout| !timeout.is_zero()).or(profile.timeout),
            ..profile
        })
    }

    /// The command that runs one check alone with these flags, without the ID.
    pub fn rerun(&self, program: &[&str]) -> String {
        format!("{} --exact", self.after(program))
    }

    /// A command: these words, and then these flags again.
    pub fn after(&self, start: &[&str]) -> String {
        let flags = [
            ("--profile", self.profile_name().filter(|name| name != DEFAULT_PROFILE)),
            ("--address", self.address.as_ref().map(ToString::to_string)),
            (
                "--timeout",
                self.timeout.map(|timeout| humantime::format_duration(timeout).to_string()),
            ),
        ];
        let with_values =
            flags.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value?])).flatten();
        let flags = with_values.chain(self.disruptive.then(|| "--disruptive".to_owned()));
        command_line(&Vec::from_iter(start.iter().map(ToString::to_string).chain(flags)))
    }
}

/// How the user started this program.
pub(super) fn program() -> String {
    std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned()
}

pub(super) fn target(profile: &Profile) -> Result<Target, Fatal> {
    Ok(Target::of(profile, Arc::new(StandIn::default()))?)
}

/// A misspelt name would otherwise only make checks skip.
pub(super) fn warn_of_unused_names(profile: &Profile, checks: &[&Check]) {
    let snippets =
        checks.iter().flat_map(|check| [check.snippets, check.optional_snippets].concat());
    let snippets: Vec<_> = snippets.chain(CONTRACTS.iter().map(|it| it.name)).collect();
    let capabilities: Vec<_> =
        checks.iter().flat_map(|check| check.capabilities).copied().collect();
    let named = profile.snippets.keys().map(|name| ("snippet", name, &snippets));
    for (kind, name, used) in
        named.chain(profile.capabilities.keys().map(|name| ("capability", name, &capabilities)))
    {
        if !used.contains(&name.as_str()) {
            output::complain(
                "warning",
                &format!(
                    "no check uses the {kind} {name:?}{}",
                    nearest(name, used.iter().copied())
                ),
            );
        }
    }
}

/// For every command that grades.
#[derive(Args)]
#[command(next_help_heading = "Reports")]
pub(super) struct ReportOptions {
    /// Write the report as JSON; for any of these, the FILE `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Write the report as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Write the report as one self-contained page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the clients and the unexpected failures as Markdown
    #[arg(long, value_name = "FILE")]
    summary: Option<PathBuf>,
    /// Write the unexpected failures as GitHub's workflow commands
    #[arg(long, value_name = "FILE")]
    annotations: Option<PathBuf>,
    /// Show notes, every link, and whole transcripts
    #[arg(short, long)]
    pub verbose: bool,
}

type Form = fn(&Report, &TextOptions) -> String;

impl ReportOptions {
    /// Each with its flag.
    fn files(&self) -> impl Iterator<Item = (&'static str, &PathBuf, Form)> {
        let forms: [(_, _, Form); _] = [
            ("--json", &self.json, |report, _| report.to_json()),
            ("--junit", &self.junit, report::junit),
            ("--html", &self.html, |report, _| Matrix::of(std::slice::from_ref(report)).to_html()),
            ("--summary", &self.summary, report::summary),
            ("--annotations", &self.annotations, report::annotations),
        ];
        forms.into_iter().filter_map(|(flag, path, form)| Some((flag, path.as_ref()?, form)))
    }

    /// Fails unless every report can be written without harm to `inputs` or to another report.
    pub fn claim<'a>(
        &self,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<UsedFiles, Fatal> {
        let mut claims = UsedFiles::new(inputs);
        for (flag, path, _) in self.files() {
            claims.add_output(flag, path)?;
        }
        Ok(claims)
    }

    /// Writes every file that was asked for, even if one of them fails.
    pub fn write(&self, report: &Report, text: &TextOptions) -> Result<(), Fatal> {
        let written =
            self.files().map(|(_, path, form)| destination::write(path, &form(report, text)));
        written.fold(Ok(()), Result::and)
    }
}

pub(super) fn unwritable(path: &Path, error: &std::io::Error) -> Fatal {
    format!("could not write {}: {error}", path.display()).into()
}

/// The flags of cargo test.
#[derive(Args)]
#[command(next_help_heading = "Selection, as in cargo test")]
pub(super) struct TestOptions {
    /// Run only checks whose ID contains one of these, and their prerequisites
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,
    /// Run only checks whose ID matches this pattern, their prerequisites, and the rules
    #[arg(long, value_name = "GLOB")]
    only: Option<glob::Pattern>,
    /// Match filters against whole IDs
    #[arg(long)]
    exact: bool,
    /// Leave out checks whose ID contains this, and skip those that need them; may be repeated
    #[arg(long, value_name = "FILTER")]
    skip: Vec<String>,
    /// Name the selected checks instead of running them
    #[arg(long)]
    pub list: bool,
    /// The most checks to run at once [default: 32]
    #[arg(long, value_name = "N", env = "RUST_TEST_THREADS")]
    test_threads: Option<NonZeroUsize>,
    /// terse and json are libtest's output
    #[arg(long, value_enum)]
    format: Option<FormatSetting>,
    /// When to use colour
    #[arg(long, value_enum)]
    color: Option<ColorSetting>,
    /// The same as --format terse
    #[arg(short, long, conflicts_with = "format")]
    quiet: bool,
}

impl TestOptions {
    pub fn filter(&self) -> Filter {
        Filter {
            names: self.filters.clone(),
            skip: self.skip.clone(),
            exact: self.exact,
            only: self.only.clone(),
        }
    }

    pub fn threads(&self) -> Option<usize> {
        self.test_threads.map(NonZeroUsize::get)
    }

    pub fn settings(&self, disruptive: bool) -> Settings {
        Settings { threads: self.threads().unwrap_or(Settings::default().threads), disruptive }
    }

    /// If one of libtest's formats was asked for instead of proof's report.
    pub fn libtest_if_wanted(&self) -> Option<Arguments> {
        let is_wanted = self.quiet || self.format.is_some_and(|it| it != FormatSetting::Pretty);
        is_wanted.then(|| self.libtest())
    }

    /// Names the selected checks.
    pub fn list(&self, checks: &[&Check], arguments: &Arguments) -> Result<Exit, Fatal> {
        let (ids, filter) = (checks.iter().map(|check| check.id()), self.filter());
        Libtest::list(ids.filter(|id| filter.selects(id)), arguments)?;
        Ok(Exit::Fine)
    }

    pub fn libtest(&self) -> Arguments {
        Arguments {
            list: self.list,
            quiet: self.quiet,
            format: self.format,
            color: self.color,
            ..Arguments::default()
        }
    }

    pub fn apply_color(&self) {
        match self.color {
            Some(ColorSetting::Always) => anstream::ColorChoice::Always.write_global(),
            Some(ColorSetting::Never) => anstream::ColorChoice::Never.write_global(),
            _ => {}
        }
    }

    /// Fails if any filter matches no check, since a typo would change what is run.
    pub fn plan(&self, checks: &[&'static Check]) -> Result<Plan, Fatal> {
        let ids: Vec<_> = checks.iter().map(|check| check.id()).collect();
        let is_unmatched = |name: &&String| {
            let filter =
                Filter { names: vec![name.to_string()], exact: self.exact, ..Filter::default() };
            !ids.iter().any(|id| filter.selects(id))
        };
        let similar = |name: &str| {
            let areas = ids.iter().filter_map(|id| id.split('.').next()).filter(|_| !self.exact);
            nearest(name, ids.iter().map(String::as_str).chain(areas))
        };
        let refuse = |problem: &str| Err(format!("{problem}\n`proof list` names them all").into());

        if let Some(name) = self.filters.iter().find(is_unmatched) {
            let hint = if Profile::load(name).is_ok() {
                format!("; to use it as the profile, say `run {name}` or `--profile {name}`")
            } else {
                similar(name)
            };
            return refuse(&format!("no check matches {name}{hint}"));
        }
        if let Some(name) = self.skip.iter().find(is_unmatched) {
            return refuse(&format!("no check matches --skip {name}{}", similar(name)));
        }
        if let Some(glob) = &self.only
            && !ids.iter().any(|id| glob.matches(id))
        {
            let hint = nearest(glob.as_str(), ids.iter().map(String::as_str));
            return refuse(&format!("no check matches --only {glob}{hint}"));
        }
        let plan = Plan::new(checks, &self.filter());
        if plan.reported.is_empty() {
            return refuse("together, the filters leave no check to run");
        }
        Ok(plan)
    }
}
