//! The `proofdiff` command.

mod output;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgAction, Parser, ValueEnum};
use signal_hook::consts::TERM_SIGNALS;

use crate::error::{Error, Result};
use crate::report::{self, Report, Risk, Status};
use crate::text::printable;
use crate::{Options, Selection, analyze};

const POLICY_TRIPPED: u8 = 1;
const NO_REPORT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Reports which tests relate to a git change, and what they were seen to do.
///
/// By default it compares the work tree, with untracked files, to HEAD, and runs none of the
/// repository's code.
#[derive(Parser)]
#[command(name = "proofdiff", version, disable_version_flag = true, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 policy met, 1 policy tripped, 2 no report, 130 interrupted."
)]
struct Arguments {
    /// Any directory inside the repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Compare HEAD to its merge base with REV
    #[arg(long, value_name = "REV", group = "selection")]
    base: Option<String>,
    /// Compare two commits: A..B, or A...B from their merge base
    #[arg(long, value_name = "A..B", group = "selection")]
    range: Option<String>,
    /// Compare the index to HEAD
    #[arg(long, group = "selection")]
    staged: bool,

    /// Run the repository's tests, type checker and linter. There is no sandbox
    #[arg(long)]
    run_checks: bool,
    /// Run only this check, or those of a kind: test, typecheck, lint or targeted. Repeatable
    #[arg(long, value_name = "ID|KIND", requires = "run_checks")]
    check: Vec<String>,
    /// Stop each check after this long, from 1 to 1800
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = timeout)]
    timeout: Duration,

    /// Read source-to-test relationships that no import shows
    #[arg(long, value_name = "FILE")]
    test_map: Option<PathBuf>,
    /// Show line coverage from this LCOV file
    #[arg(long, value_name = "FILE", requires = "coverage_commit")]
    coverage_lcov: Option<PathBuf>,
    /// The commit that the LCOV file was measured on
    #[arg(long, value_name = "REV", requires = "coverage_lcov")]
    coverage_commit: Option<String>,

    /// The form of the main report
    #[arg(long, default_value = "terminal", overrides_with = "json")]
    format: Format,
    /// The same as --format json
    #[arg(long)]
    json: bool,
    /// Write the main report here instead of to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Also write a self-contained HTML report
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Also write a GitHub job summary
    #[arg(long, value_name = "FILE")]
    github_summary: Option<PathBuf>,
    /// Exit with 1 if any file but documentation is...
    #[arg(long, value_name = "POLICY", default_value = "failed")]
    fail_on: Policy,
    /// Use no colour, as NO_COLOR also asks
    #[arg(long)]
    no_color: bool,
    /// Print the version
    #[arg(short = 'v', long, action = ArgAction::Version)]
    version: (),
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Terminal,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum Policy {
    /// failed
    Failed,
    /// failed or unverified
    Unverified,
    /// anything short of verified
    Partial,
    /// of high or critical risk
    HighRisk,
    /// (never exit with 1)
    Never,
}

impl Policy {
    fn trips_on(self, report: &Report) -> bool {
        report.assessments.iter().filter(|file| !file.prose).any(|file| match self {
            Self::Failed => file.status == Status::VerificationFailed,
            Self::Unverified => file.status <= Status::Unverified,
            Self::Partial => file.status != Status::Verified,
            Self::HighRisk => file.risk >= Risk::High,
            Self::Never => false,
        })
    }
}

fn timeout(seconds: &str) -> Result<Duration, &'static str> {
    let seconds = seconds.parse().ok().filter(|seconds| (1.0..=1800.0).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("want a number from 1 to 1800")
}

pub fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        // If even this can't be written, the exit status still tells.
        let _ = writeln!(io::stderr(), "proofdiff: {}", printable(&error.to_string()));
        ExitCode::from(if matches!(error, Error::Interrupted) { INTERRUPTED } else { NO_REPORT })
    })
}

impl Arguments {
    fn options(&self) -> Options {
        Options {
            repo: self.repo.clone(),
            selection: match (&self.base, &self.range) {
                (Some(base), _) => Selection::Base(base.clone()),
                (_, Some(range)) => Selection::Range(range.clone()),
                _ if self.staged => Selection::Staged,
                _ => Selection::WorkingTree,
            },
            run_checks: self.run_checks,
            checks: self.check.clone(),
            timeout: self.timeout,
            test_map: self.test_map.clone(),
            coverage: self.coverage_lcov.clone().zip(self.coverage_commit.clone()),
            outputs: [&self.output, &self.html, &self.github_summary]
                .into_iter()
                .flatten()
                .cloned()
                .collect(),
            ..Options::default()
        }
    }
}

fn run(arguments: Arguments) -> Result<ExitCode> {
    let options = arguments.options();
    let inputs = [&arguments.test_map, &arguments.coverage_lcov];
    output::check_destinations(&options.outputs, inputs.into_iter().flatten())?;
    if options.run_checks {
        // A check has its own process group, which the terminal's signals don't reach.
        let hang_up = cfg_select! { unix => Some(signal_hook::consts::SIGHUP), _ => None };
        for signal in TERM_SIGNALS.iter().copied().chain(hang_up) {
            signal_hook::flag::register(signal, options.interrupt.clone())
                .map_err(Error::io("handle signals"))?;
        }
    }
    let report = analyze(&options)?;

    let json = arguments.json || arguments.format == Format::Json;
    let main = if json { report::json(&report) } else { report::terminal(&report) };
    let plain =
        || if json { main.clone() } else { anstream::adapter::strip_str(&main).to_string() };
    // One report that can't be written is no reason to lose the others.
    let written = [
        arguments.html.as_ref().map(|path| output::write(path, &report::html(&report))),
        arguments.github_summary.as_ref().map(|path| output::write(path, &report::github(&report))),
        Some(match &arguments.output {
            Some(path) => output::write(path, &plain()),
            None if json => output::print(io::stdout().lock(), &main),
            None if arguments.no_color => output::print(io::stdout().lock(), &plain()),
            None => output::print(anstream::stdout().lock(), &main),
        }),
    ];
    written.into_iter().flatten().collect::<Result<()>>()?;
    Ok(if arguments.fail_on.trips_on(&report) { POLICY_TRIPPED.into() } else { ExitCode::SUCCESS })
}
