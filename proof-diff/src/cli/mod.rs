//! The `proofdiff` command.

mod output;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgAction, ArgGroup, Parser, ValueEnum};
use signal_hook::consts::TERM_SIGNALS;

use crate::error::{Error, Result};
use crate::report::{self, LineTotals, Overall, Report, Risk, Status};
use crate::text::{count, printable};
use crate::{Options, Selection, analyze, list_tests};

const POLICY_TRIPPED: u8 = 1;
const NO_REPORT: u8 = 2;
const INTERRUPTED: u8 = 130;

/// Reports whether a git change breaks a test, and which of its lines the tests ran.
///
/// By default it compares the work tree, with untracked files, to HEAD, and runs none of the
/// repository's code.
#[derive(Parser)]
#[command(name = "proofdiff", version, disable_version_flag = true, args_override_self = true)]
#[command(
    after_help = "Exit status: 0 policy met, 1 policy tripped, 2 no report, 130 interrupted."
)]
#[command(group = ArgGroup::new("line_evidence").args(["run_checks", "coverage_lcov"]).multiple(true))]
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
    /// Pass this variable to the checks, though it looks like a secret. Repeatable
    #[arg(long, value_name = "NAME", requires = "run_checks", value_parser = variable)]
    env: Vec<String>,
    /// Don't collect which lines run. No file is then verified
    #[arg(long, requires = "run_checks")]
    no_lines: bool,
    /// Also ask whether any test fails without each file's change, in a temporary checkout
    #[arg(long, requires = "run_checks")]
    probe: bool,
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

    /// Only print the test files to run, one a line: all of them if the change can't be traced
    #[arg(long, conflicts_with_all = ["run_checks", "format", "json", "html", "github_summary", "fail_on", "fail_under"])]
    list_tests: bool,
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
    /// Exit with 1 if a check failed, no test could run, or any file but documentation is...
    #[arg(long, value_name = "POLICY", default_value = "failed")]
    fail_on: Policy,
    /// Also exit with 1 if less than this share of the changed executable lines ran
    #[arg(long, value_name = "PERCENT", value_parser = percent, requires = "line_evidence")]
    fail_under: Option<f64>,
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
        let is_red = matches!(report.verdict, Overall::Failed | Overall::NoTestRan);
        is_red && !matches!(self, Self::Never)
            || report.assessments.iter().filter(|file| !file.prose).any(|file| match self {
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

fn percent(text: &str) -> Result<f64, &'static str> {
    let share = text.trim_end_matches('%').parse().ok();
    share.filter(|share| (0.0..=100.0).contains(share)).ok_or("want a number from 0 to 100")
}

fn variable(name: &str) -> Result<String, &'static str> {
    let is_name = !name.is_empty() && !name.contains('=');
    is_name.then(|| name.to_owned()).ok_or("want only the name of a variable that is set already")
}

/// Why the changed lines that ran are too few, if they are.
fn shortfall(
    LineTotals { executable, ran, files_unmeasured }: LineTotals,
    least: f64,
) -> Option<String> {
    if files_unmeasured > 0 && least > 0.0 {
        let files = count(files_unmeasured, "changed source");
        return Some(format!(
            "there is no line evidence for {files}, want {least}% of the lines run"
        ));
    }
    let share = (ran * 100) as f64 / executable as f64;
    (share < least)
        .then(|| format!("{ran} of {executable} changed lines ran ({share:.1}%), want {least}%"))
}

/// From the current directory, so that each can go straight on a runner's command line.
fn print_tests(options: &Options, output: Option<&PathBuf>) -> Result<ExitCode> {
    let here = std::env::current_dir().and_then(|dir| dir.canonicalize());
    let here = here.map_err(Error::io("find the current directory"))?;
    let line = |test: PathBuf| {
        let path = printable(&pathdiff::diff_paths(&test, &here).unwrap_or(test).to_string_lossy());
        format!("{}{path}\n", if path.starts_with('-') { "./" } else { "" })
    };
    let text: String = list_tests(options)?.into_iter().map(line).collect();
    match output {
        Some(path) => output::write(path, &text)?,
        None => output::print(io::stdout().lock(), &text)?,
    }
    Ok(ExitCode::SUCCESS)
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
            pass_env: self.env.clone(),
            lines: !self.no_lines,
            probe: self.probe,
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
    if arguments.list_tests {
        return print_tests(&options, arguments.output.as_ref());
    }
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
    let shortfall = arguments.fail_under.and_then(|least| shortfall(report.summary.lines, least));
    if let Some(shortfall) = &shortfall {
        let _ = writeln!(io::stderr(), "proofdiff: {shortfall}");
    }
    Ok(if arguments.fail_on.trips_on(&report) || shortfall.is_some() {
        POLICY_TRIPPED.into()
    } else {
        ExitCode::SUCCESS
    })
}
