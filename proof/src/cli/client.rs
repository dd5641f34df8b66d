//! `proof client`

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;

use super::expect::ExpectOptions;
use super::options::{ReportOptions, TestOptions};
use super::{Exit, Fatal, output};
use crate::launch::command_line;
use crate::profile::parse_duration;
use crate::report::{self, Progress, Report, TextOptions};
use crate::runner::client::{self, ClientRun, ClientSettings};
use crate::runner::{self, Printing};

#[derive(Args)]
#[command(mut_arg("test_threads", |flag| flag.help("The most clients to run at once [default: two a core, up to 8]")))]
pub(super) struct Client {
    /// How long the command may take in each situation [default: 10s, and more for a slow starter]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    #[command(flatten)]
    expect: ExpectOptions,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    test: TestOptions,
    /// Connects to 127.0.0.1 at {port}, evaluates {code}, prints what a user would see, and exits
    #[arg(last = true, value_name = "COMMAND", help_heading = "Client")]
    command: Vec<OsString>,
}

impl Client {
    pub fn execute(self) -> Result<Exit, Fatal> {
        self.test.apply_color();
        let (checks, filter) = (client::checks()?, self.test.filter());
        let plan = self.test.plan(&checks)?;
        if self.test.list {
            let selected: Vec<_> =
                checks.into_iter().filter(|check| filter.selects(&check.id())).collect();
            runner::list(&selected, &self.test.libtest())?;
            return Ok(Exit::Fine);
        }
        self.check_command()?;
        let mut claims = self.reports.claim(&self.expect.expect)?;
        let settings = ClientSettings {
            command: self.command.clone(),
            threads: self.test.threads().unwrap_or_else(client::default_threads),
            timeout: self.timeout.filter(|timeout| !timeout.is_zero()),
            expected: self.expect.load()?,
        };

        let (runtime, started) = (super::runtime()?, SystemTime::now());
        let (printing, progress) = if self.test.wants_libtest() {
            (Printing::Libtest(self.test.libtest()), None)
        } else {
            (Printing::Nothing, Some(Arc::new(Progress::new(plan.reported().len()))))
        };
        claims.add_libtest(&printing)?;
        let text = TextOptions { verbose: self.reports.verbose, ..TextOptions::default() };
        let run = ClientRun::new(plan, settings, self.rerun());
        let driven = run.drive(runtime.handle(), printing, {
            let (progress, text) = (progress.clone(), text.clone());
            move |result| {
                progress.iter().for_each(|progress| progress.advance(result));
                report::result_text(result, &text)
            }
        });
        let results = runtime.block_on(run.results());
        let report = Report::new(&self.command_line(), "127.0.0.1", started, results);
        let printed = match progress {
            Some(progress) => {
                progress.finish();
                output::print(&report::text(&report, &text))
            }
            None => driven.map_err(Fatal::from),
        };
        printed.and(self.reports.write(&report, &text)).map(|()| Exit::of(&report))
    }

    fn check_command(&self) -> Result<(), Fatal> {
        const EXAMPLE: &str = "proof client -- my-client --port {port} --eval {code}";
        let Some(program) = self.command.first() else {
            return Err(format!("no command to run, want one such as: {EXAMPLE}").into());
        };
        if !self.command.iter().any(|word| word.to_string_lossy().contains("{code}")) {
            return Err(format!("the command has no {{code}} to evaluate, as in: {EXAMPLE}").into());
        }
        let absent = |_| format!("could not find the program `{}`", program.display());
        Ok(which::which(program).map(drop).map_err(absent)?)
    }

    fn command_line(&self) -> String {
        command_line(&self.command.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>())
    }

    /// Makes the command that runs one check alone.
    fn rerun(&self) -> impl Fn(&str) -> String + Send + Sync + 'static {
        let program = std::env::args_os().next().unwrap_or_default();
        let (program, command) = (command_line(&[program.to_string_lossy()]), self.command_line());
        let timeout = self.timeout.map(humantime::format_duration).map(|limit| limit.to_string());
        let timeout = timeout.map(|limit| format!(" --timeout {}", command_line(&[limit])));
        let timeout = timeout.unwrap_or_default();
        move |id| format!("{program} client{timeout} --exact {id} -- {command}")
    }
}
