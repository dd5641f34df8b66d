//! `proof run`, and the same as a test binary.

use std::sync::Arc;
use std::time::SystemTime;

use clap::{Args, Parser};
use libtest_mimic::Arguments;

use super::bless::Blessable;
use super::options::{self, ReportOptions, ServerOptions, TestOptions};
use super::printer::Printer;
use super::{Exit, Fatal, output};
use crate::check::Check;
use crate::launch::command_line;
use crate::profile::Profile;
use crate::report::{Report, TextOptions};
use crate::runner::server::Server;
use crate::runner::{self, Plan};
use crate::script::suite;

#[derive(Args)]
pub(super) struct Run {
    /// Bring the profile's [expected-failures] up to date with the checks that ran
    #[arg(long)]
    bless: bool,
    #[command(flatten)]
    server: ServerOptions,
    #[command(flatten)]
    reports: ReportOptions,
    #[command(flatten)]
    test: TestOptions,
}

impl Run {
    pub fn with_positional_profile(mut self) -> Self {
        if self.server.profile.is_none() && !self.test.filters.is_empty() {
            self.server.profile = Some(self.test.filters.remove(0));
        }
        self
    }

    pub fn execute(self) -> Result<Exit, Fatal> {
        self.test.apply_color();
        let checks = self.checks()?;
        let plan = self.test.plan(&checks)?;
        if self.test.list {
            return self.test.list(&checks, &self.test.libtest());
        }
        let program = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
        self.run(&checks, &plan, self.test.libtest_if_wanted(), &[&program])
    }

    fn checks(&self) -> Result<Vec<&'static Check>, Fatal> {
        // A profile adds checks, but listing needs none.
        let profile = match self.server.profile_name() {
            Some(_) => self.server.load_profile()?,
            None => Profile::default(),
        };
        suite(&profile)
    }

    /// `program` is how the user would start this program again.
    fn run(
        &self,
        checks: &[&'static Check],
        plan: &Plan,
        libtest: Option<Arguments>,
        program: &[&str],
    ) -> Result<Exit, Fatal> {
        let profile = self.server.load_profile()?;
        if let Some(complaint) = runner::unknown_expected(&profile.expected_failures, checks) {
            return Err(complaint.into());
        }
        options::warn_of_unused_names(&profile, checks);
        self.reports.claim(profile.files())?.add_libtest(libtest.as_ref())?;
        let to_bless = self.server.profile_name().filter(|_| self.bless);
        let to_bless = to_bless.map(Blessable::named).transpose()?;
        let target = options::target(&profile)?;
        let rerun = format!(
            "{} {}",
            command_line(program),
            command_line(&[self.server.to_words(), vec!["--exact".to_owned()]].concat())
        );
        let text = TextOptions { verbose: self.reports.verbose, rerun: Some(rerun) };

        let (runtime, started) = (super::runtime()?, SystemTime::now());
        let mut printer = Printer::new(plan, &profile.name, libtest, &text);
        let settings = self.test.settings(self.server.disruptive);
        let server = runtime.block_on(Server::start(target, Arc::new(profile), settings))?;
        let results = runtime.block_on(runner::run(plan, &server, |event| printer.update(event)));
        let mut report =
            Report::on_server(server.identity(), started, results).with_clients(checks);
        let blessed = to_bless.as_ref().map(|file| file.bless(&mut report, checks)).transpose();

        let printed = printer.finish(&report, &text);
        let written = self.reports.write(&report, &text);
        super::warn_of(&runtime.block_on(server.stop()));
        if server.version().is_none() && server.profile.snippets.contains_key("version") {
            output::complain(
                "warning",
                "the `version` snippet gave no value, so the server's version is unknown",
            );
        }
        if let Some((file, blessing)) = to_bless.zip(blessed?) {
            file.announce(&blessing);
        }
        printed.and(written).map(|()| Exit::of(&report))
    }
}

/// Runs proof's checks, and this crate's own, as tests.
#[derive(Parser)]
pub(super) struct AsTest {
    #[command(flatten)]
    run: Run,
    /// Run only ignored tests, of which there are none
    #[arg(long)]
    ignored: bool,
    /// Run only benchmarks, of which there are none
    #[arg(long)]
    bench: bool,
    /// Write libtest's output to this file
    #[arg(long, value_name = "PATH")]
    logfile: Option<String>,
    #[command(flatten)]
    _without_effect: WithoutEffect,
}

/// The rest of libtest's flags. Cargo passes the same ones to every test binary.
#[derive(Args)]
struct WithoutEffect {
    #[arg(
        long = "nocapture",
        hide = true,
        action = clap::ArgAction::Count,
        aliases = [
            "no-capture", "show-output", "include-ignored", "test", "force-run-in-process",
            "exclude-should-panic", "report-time", "ensure-time", "shuffle", "fail-fast",
        ],
    )]
    _switches: u8,
    #[arg(short = 'Z', long = "shuffle-seed", hide = true)]
    _with_values: Vec<String>,
}

impl AsTest {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let Self { run, ignored, bench, logfile, .. } = self;
        let checks = if ignored || bench { Vec::new() } else { run.checks()? };
        let filter = run.test.filter();
        let mut plan = Plan::new(&checks, &filter);
        // nextest gives each test a process, so a prerequisite's failure is reported by its own.
        if filter.exact && std::env::var_os("NEXTEST").is_some() {
            plan.hide_prerequisites(&filter);
        }
        let arguments = Arguments { logfile, ..run.test.libtest() };
        // A filter that matches nothing here was meant for another test binary.
        if run.test.list || plan.reported.is_empty() {
            return run.test.list(&checks, &arguments);
        }
        let target =
            std::env::current_exe()?.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let target = target.rsplit_once('-').map_or(target.as_str(), |(name, _hash)| name);
        run.run(&checks, &plan, Some(arguments), &["cargo", "test", "--test", target, "--"])
    }
}
