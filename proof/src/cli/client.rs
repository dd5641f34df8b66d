//! `proof client`

use std::ffi::OsString;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;

use super::expect::ExpectOptions;
use super::options::{ReportOptions, TestOptions};
use super::printer::Printer;
use super::{Exit, Fatal};
use crate::check::client_checks;
use crate::launch::startable;
use crate::profile::parse_duration;
use crate::report::{Report, TextOptions};
use crate::runner;
use crate::runner::client::{ClientCommand, Slow};

#[derive(Args)]
#[command(mut_arg("test_threads", |flag| flag.help("The most clients to run at once [default: two a core, up to 8]")))]
pub(super) struct Client {
    /// How long the command may take in each situation [default: 10s, and more for a slow starter]
    #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
    timeout: Option<Duration>,
    /// Also run the situations that take a minute
    #[arg(long)]
    slow: bool,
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
    pub fn execute(mut self) -> Result<Exit, Fatal> {
        self.test.apply_color();
        let checks = client_checks()?;
        let plan = self.test.plan(&checks)?;
        if self.test.list {
            return self.test.list(&checks, &self.test.libtest());
        }
        self.check_command()?;
        self.command[0] = startable(&self.command[0]);
        let libtest = self.test.libtest_if_wanted();
        self.reports.claim(&self.expect.expect)?.add_libtest(libtest.as_ref())?;
        let (expected, threads) = (self.expect.load()?, self.test.threads());
        let timeout = self.timeout.filter(|timeout| !timeout.is_zero());
        let slow = if self.slow { Slow::All } else { Slow::Named(self.test.filters) };
        let client = Arc::new(ClientCommand::new(self.command, expected, threads, timeout, slow));

        let (runtime, started) = (super::runtime()?, SystemTime::now());
        let text = TextOptions { verbose: self.reports.verbose, ..TextOptions::default() };
        let mut printer = Printer::new(&plan, "the client", libtest, &text);
        let results = runtime.block_on(runner::run(&plan, &client, |event| printer.update(event)));
        let report = Report::new(&client.command_line(), "127.0.0.1", started, results);
        let printed = printer.finish(&report, &text);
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
}
