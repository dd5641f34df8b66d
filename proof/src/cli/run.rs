//! `proof run`, and the same as a test binary.

use std::path::PathBuf;

use clap::{Args, Parser};
use libtest_mimic::Arguments;
use tokio::runtime::Runtime;

use super::bless::Blessable;
use super::changes::Snapshot;
use super::last_run::LastRun;
use super::options::{self, ReportOptions, ServerOptions, TestOptions};
use super::printer::Printer;
use super::round::Round;
use super::{Exit, Fatal, output, shared_run};
use crate::check::{Check, incident};
use crate::launch::is_interrupted;
use crate::profile::{Baseline, Profile};
use crate::report::{self, Diff, Report, TextOptions};
use crate::runner::{self, Filter, Plan, RunEvent};
use crate::script::suite;

#[derive(Args)]
pub(super) struct Run {
    /// Accept the results: update the profile's [expected-failures], and the baseline beside it
    #[arg(long, conflicts_with_all = ["fail_fast", "watch"])]
    bless: bool,
    /// Run only what failed last time, or everything if nothing did
    #[arg(long)]
    failed: bool,
    /// Stop at the first unexpected result
    #[arg(long)]
    fail_fast: bool,
    /// Run again whenever a file here changes, failures first, and print the difference; may be repeated
    #[arg(long, value_name = "PATH", conflicts_with_all = ["list", "format", "quiet", "failed"])]
    watch: Vec<PathBuf>,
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
        let (runtime, text) = (super::runtime()?, self.text(&[&options::program()]));
        self.finish(&runtime, &checks, plan, self.test.libtest_if_wanted(), &text)
    }

    fn finish(
        &self,
        runtime: &Runtime,
        checks: &[&'static Check],
        plan: Plan,
        libtest: Option<Arguments>,
        text: &TextOptions,
    ) -> Result<Exit, Fatal> {
        if !self.watch.is_empty() {
            return self.watch(runtime, text);
        }
        let plan = self.narrowed(plan, checks);
        Ok(Exit::of(&self.run(runtime, checks, &plan, libtest, text)?))
    }

    /// A report on the plan's one test, from a run that nextest's processes share. The process that
    /// makes that run also reports its incidents.
    fn shared(
        &self,
        nextest_run: &str,
        runtime: &Runtime,
        checks: &[&'static Check],
        plan: &Plan,
        text: &TextOptions,
    ) -> Result<Option<Report>, Fatal> {
        let (check, mut incidents) = (plan.reported[0], Vec::new());
        let result = shared_run::result(nextest_run, &check.id(), check.is_rule(), || {
            let all = Plan::new(checks, &Filter::default());
            let round = self.round(runtime, checks, &all, text);
            let (Report { mut results, .. }, server) =
                round.run(self.prepare(checks, None)?, |_| ())?;
            server.stop();
            incidents.extend(results.extract_if(.., |it| incident::named(&it.id).is_some()));
            Ok(results)
        })?;
        Ok(result.map(|it| Report { results: [vec![it], incidents].concat(), ..Report::default() }))
    }

    /// `program` is how the user would start this program again.
    fn text(&self, program: &[&str]) -> TextOptions {
        TextOptions { verbose: self.reports.verbose, rerun: Some(self.server.rerun(program)) }
    }

    fn last_run(&self) -> LastRun {
        LastRun::of(&self.server.profile_name().unwrap_or_default())
    }

    /// The part of `plan` that failed last time, if there is any.
    fn failures_of(&self, plan: &Plan, checks: &[&'static Check]) -> Option<Plan> {
        let mut names = self.last_run().failed();
        names.retain(|id| plan.reported.get(id).is_some_and(|it| plan.left_out(it).is_none()));
        let filter = Filter { names, exact: true, ..Filter::default() };
        // A rule may need the traffic of all checks, but not of those that `--skip` leaves out.
        let allowed = Filter { names: Vec::new(), only: None, ..self.test.filter() };
        let is_allowed = |it: &&Check| allowed.selects(&it.id()) && plan.left_out(it).is_none();
        let checks: Vec<_> = checks.iter().copied().filter(is_allowed).collect();
        (!filter.names.is_empty()).then(|| Plan::new(&checks, &filter))
    }

    fn narrowed(&self, plan: Plan, checks: &[&'static Check]) -> Plan {
        if !self.failed {
            return plan;
        }
        self.failures_of(&plan, checks).unwrap_or_else(|| {
            output::remark("no check failed last time, so everything runs");
            plan
        })
    }

    fn checks(&self) -> Result<Vec<&'static Check>, Fatal> {
        // A profile adds checks, but listing needs none.
        let profile = match self.server.profile_name() {
            Some(_) => self.server.load_profile()?,
            None => Profile::default(),
        };
        suite(&profile)
    }

    /// The profile with its baseline, once nothing in it or in the flags stands in the way of a run.
    fn prepare(&self, checks: &[&Check], libtest: Option<&Arguments>) -> Result<Profile, Fatal> {
        let mut profile = self.server.load_profile()?;
        if let Some(complaint) = runner::unknown_expected(&profile.expected_failures, checks) {
            return Err(complaint.into());
        }
        options::warn_of_unused_names(&profile, checks);
        let file =
            self.server.profile_name().filter(|name| Profile::bundled().all(|it| it != name));
        let baseline = file.map(|name| Baseline::path_for(name.as_ref()));
        profile.baseline = baseline.as_deref().map(Baseline::load).transpose()?.flatten();
        self.reports.claim(profile.files().chain(&baseline))?.add_libtest(libtest)?;
        Ok(profile)
    }

    fn round<'a>(
        &self,
        runtime: &'a Runtime,
        checks: &'a [&'static Check],
        plan: &'a Plan,
        text: &'a TextOptions,
    ) -> Round<'a> {
        let settings = self.test.settings(self.server.disruptive);
        Round { runtime, checks, plan, settings, text, fail_fast: self.fail_fast }
    }

    fn run(
        &self,
        runtime: &Runtime,
        checks: &[&'static Check],
        plan: &Plan,
        libtest: Option<Arguments>,
        text: &TextOptions,
    ) -> Result<Report, Fatal> {
        let profile = self.prepare(checks, libtest.as_ref())?;
        let to_bless = self.server.profile_name().filter(|_| self.bless);
        let to_bless = to_bless.map(|name| Blessable::named(name, &profile)).transpose()?;
        let mut printer = Printer::new(plan, &profile.name, libtest, text);
        let round = self.round(runtime, checks, plan, text);
        let (mut report, server) = round.run(profile, |event| printer.update(event))?;
        let to_bless = to_bless.filter(|_| !is_interrupted());
        let blessed = to_bless.as_ref().map(|file| file.bless(&mut report, checks)).transpose();

        let printed = printer.finish(&report, text);
        let written = self.reports.write(&report, text);
        self.last_run().update(&report);
        server.stop();
        if let Some((file, blessing)) = to_bless.zip(blessed?) {
            file.announce(&blessing);
        }
        printed.and(written).map(|()| report)
    }

    /// Ends only on Ctrl-C, or if it can't begin.
    fn watch(&self, runtime: &Runtime, text: &TextOptions) -> Result<Exit, Fatal> {
        if let Some(absent) = self.watch.iter().find(|path| !path.exists()) {
            return Err(format!("--watch {} doesn't exist", absent.display()).into());
        }
        let (mut previous, mut snapshot) =
            (None, Snapshot::take(&self.watch, &self.reports.claim([])?));
        loop {
            // The user is editing, so a profile or a server that is broken now may work next time.
            match self.run_again(runtime, text, previous.as_ref()) {
                Ok(report) => previous = Some(report),
                Err(error) => output::complain("error", &error.to_string()),
            }
            output::remark("waiting for a change; Ctrl-C ends");
            snapshot = snapshot.next(&self.watch, &self.reports.claim([])?);
        }
    }

    /// Prints only how the results differ from `previous`: first those that failed, then the rest.
    fn run_again(
        &self,
        runtime: &Runtime,
        text: &TextOptions,
        previous: Option<&Report>,
    ) -> Result<Report, Fatal> {
        let checks = self.checks()?;
        let plan = self.test.plan(&checks)?;
        let Some(previous) = previous else { return self.run(runtime, &checks, &plan, None, text) };
        let mut shown = previous.clone();
        let mut run = |plan: &Plan, is_whole: bool| {
            let profile = self.prepare(&checks, None)?;
            let (mut report, server) =
                self.round(runtime, &checks, plan, text).run(profile, |_| ())?;
            let mut diff = shown.clone();
            if !is_whole || report.unfinished > 0 {
                diff.results.retain(|old| report.results.iter().any(|new| new.id == old.id));
                report.clients.clear();
            }
            let printed = output::print(&Diff::between(&diff, &report).to_text(true));
            shown.results.retain(|old| report.results.iter().all(|new| new.id != old.id));
            shown.results.extend(report.results.iter().cloned());
            let written = if is_whole { self.reports.write(&report, text) } else { Ok(()) };
            self.last_run().update(&report);
            server.stop();
            printed.and(written).map(|()| report)
        };
        if let Some(failures) = self.failures_of(&plan, &checks) {
            run(&failures, false)?;
        }
        let report = run(&plan, true)?;
        output::print(&report::totals(&report))?;
        Ok(if report.unfinished > 0 { shown } else { report })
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
            "exclude-should-panic", "report-time", "ensure-time", "shuffle",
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
        let (runtime, text) =
            (super::runtime()?, run.text(&["cargo", "test", "--test", target, "--"]));
        let nextest_run = std::env::var("NEXTEST_RUN_ID").ok().filter(|_| plan.reported.len() == 1);
        if let Some(nextest_run) = nextest_run
            && let Some(report) = run.shared(&nextest_run, &runtime, &checks, &plan, &text)?
        {
            let mut printer = Printer::new(&plan, &report.server, Some(arguments), &text);
            printer.update(&RunEvent::Finished(Box::new(report.results[0].clone())));
            return printer.finish(&report, &text).map(|()| Exit::of(&report));
        }
        run.finish(&runtime, &checks, plan, Some(arguments), &text)
    }
}
