//! `proof explore` and `proof replay`

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use clap::Args;

use super::options::{self, ReportOptions, ServerOptions};
use super::used_files::UsedFiles;
use super::{Exit, Fatal, output};
use crate::check::{CheckResult, SkipReason};
use crate::explore::{self, DEFAULT_BUDGET, Finding, Options};
use crate::profile::parse_duration;
use crate::report::{self, Progress, Report, TextOptions};
use crate::runner::server::{Server, Settings};
use crate::runner::{self, Filter, Plan};
use crate::script::{Role, Script, suite};

/// How often progress is shown: on a terminal, and in a log.
const REDRAW_INTERVAL: Duration = Duration::from_millis(100);
const LOG_INTERVAL: Duration = Duration::from_secs(10);

#[derive(clap::Subcommand)]
pub(super) enum Command {
    /// Generate conversations, to find the bugs that no check was written for
    Explore(Box<Explore>),
    /// Run a script, such as one that `explore` saved, against a server
    Replay(Box<Replay>),
}

impl Command {
    pub fn execute(self) -> Result<Exit, Fatal> {
        match self {
            Self::Explore(explore) => explore.execute(),
            Self::Replay(replay) => replay.execute(),
        }
    }
}

#[derive(Args)]
pub(super) struct Explore {
    /// The same seed draws the same conversations [default: a random one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How long to search, such as 10m [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = parse_budget)]
    budget: Option<Duration>,
    /// Where to save a script for each finding
    #[arg(long, value_name = "DIR", default_value = "proof-findings")]
    out: PathBuf,
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    reports: ReportOptions,
}

fn parse_budget(text: &str) -> Result<Duration, String> {
    let budget = Some(parse_duration(text)?).filter(|budget| !budget.is_zero());
    budget.ok_or_else(|| "it is no time at all, want something like \"30s\"".to_owned())
}

impl Explore {
    fn execute(self) -> Result<Exit, Fatal> {
        let profile = self.server.load_profile()?;
        let mut files = self.reports.claim(profile.files())?;
        files.add_folder("--out", &self.out)?;
        let target = options::target(&profile)?;
        let options = Options {
            seed: self.seed.unwrap_or_else(|| fastrand::u32(..).into()),
            budget: self.budget.unwrap_or(DEFAULT_BUDGET),
            most_conversations: usize::MAX,
            sweeps: true,
            disruptive: self.server.disruptive,
        };

        let (runtime, started, progress) = (super::runtime()?, SystemTime::now(), Progress::new(0));
        let interval = if std::io::stderr().is_terminal() { REDRAW_INTERVAL } else { LOG_INTERVAL };
        let last_shown = Cell::new(None::<Instant>);
        let saved_early = RefCell::new(HashSet::new());
        let show_progress = |activity: &str, findings: &[Finding]| {
            // Saved now, so that Ctrl-C loses none. The final save reports any error.
            for finding in findings {
                if saved_early.borrow_mut().insert(finding.name()) {
                    let _ = self.save(finding, &files);
                }
            }
            let is_routine = activity.ends_with("searching") || interval == LOG_INTERVAL;
            if !is_routine || last_shown.get().is_none_or(|last| last.elapsed() >= interval) {
                last_shown.set(Some(Instant::now()));
                progress.announce(&format!("seed {}, {activity}", options.seed));
            }
        };
        let found =
            runtime.block_on(explore::explore(target, Arc::new(profile), options, &show_progress));
        drop(progress);
        let found = found?;

        let (results, saved): (Vec<_>, Vec<_>) =
            found.findings.iter().map(|finding| self.save(finding, &files)).unzip();
        let results = [vec![found.summary()], found.incidents, results].concat();
        super::warn_of(&found.leftovers);
        let exit = conclude(Report::on_server(found.server, started, results), &self.reports);
        saved.into_iter().collect::<Result<(), _>>().and(exit)
    }

    /// Adds a number to the name if that file must be kept, as when the profile's `scripts` lists it.
    fn path_for(&self, finding: &Finding, files: &UsedFiles) -> PathBuf {
        let (mut path, mut number) = (self.out.join(finding.name()).with_extension("toml"), 1);
        while !files.is_free(&path) {
            number += 1;
            path.set_file_name(format!("{}-{number}.toml", finding.name()));
        }
        path
    }

    fn save(&self, finding: &Finding, files: &UsedFiles) -> (CheckResult, Result<(), Fatal>) {
        let path = self.path_for(finding, files);
        let saved = std::fs::create_dir_all(&self.out)
            .and_then(|()| report::write_atomically(&path, &finding.script().to_toml()))
            .map_err(|error| options::unwritable(&path, &error));
        let mut result = finding.result();
        if saved.is_ok() {
            let command =
                self.server.after(&[&options::program(), "replay", &path.to_string_lossy()]);
            result.details.push(format!("run: {command}"));
        }
        (result, saved)
    }
}

#[derive(Args)]
pub(super) struct Replay {
    /// A file of steps
    script: PathBuf,
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    reports: ReportOptions,
}

impl Replay {
    fn execute(self) -> Result<Exit, Fatal> {
        let script = Script::load(&self.script)?;
        let profile = self.server.load_profile()?;
        let mut checks = suite(&profile)?;
        let own = script.into_checks(&self.script, Role::Plain, &checks)?;
        let mut names: Vec<_> = own.iter().map(|check| check.id()).collect();
        // The profile may list this script, or a copy of it, already.
        checks.retain(|check| !names.contains(&check.id()));
        names.extend(checks.iter().filter(|check| check.is_rule()).map(|rule| rule.id()));
        checks.extend(own);
        checks.sort_by_key(|check| check.is_rule());
        let plan = Plan::new(&checks, &Filter { names, exact: true, ..Filter::default() });
        self.reports.claim(profile.files().chain([&self.script]))?;
        let target = options::target(&profile)?;

        let (runtime, started) = (super::runtime()?, SystemTime::now());
        let settings = Settings { threads: 1, disruptive: self.server.disruptive };
        let server = runtime.block_on(Server::start(target, Arc::new(profile), settings))?;
        let mut results = runtime.block_on(runner::run(&plan, &server, |_| ()));
        super::warn_of(&runtime.block_on(server.stop()));
        results.retain(|result| result.skip_reason != Some(SkipReason::NoTraffic));
        conclude(Report::on_server(server.identity(), started, results), &self.reports)
    }
}

/// Prints and writes a report. The exchange is the point of a finding, so it is always shown whole.
fn conclude(mut report: Report, reports: &ReportOptions) -> Result<Exit, Fatal> {
    let text = TextOptions { verbose: true, ..TextOptions::default() };
    let written = reports.write(&report, &text);
    if !reports.verbose {
        for result in &mut report.results {
            result.notes.clear();
        }
    }
    output::print(&report::text(&report, &text)).and(written).map(|()| Exit::of(&report))
}
