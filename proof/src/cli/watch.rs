//! What `proof proxy` and `proof serve` share: listening, running a command, and grading.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;

use super::expect::ExpectOptions;
use super::guest::Guest;
use super::options::ReportOptions;
use super::record::Recorder;
use super::{Exit, Fatal, output};
use crate::check::{CheckResult, TranscriptLine, Verdict, client_rules, in_order};
use crate::launch::Signals;
use crate::profile::ExpectedFailures;
use crate::proxy::{Backend, Proxy, Traffic, TrafficOptions, TrafficReport};
use crate::report::{self, Report, TextOptions, printable};
use crate::runner::apply_expected;
use crate::wire::Event;

pub(super) const TIMEOUT_HELP: &str =
    "Stop and grade after this long; a command that is still running fails [default: no limit]";

#[derive(Args)]
#[command(next_help_heading = "Clients")]
pub(super) struct WatchOptions {
    /// Where to listen: HOST:PORT, or a port on loopback
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:0", value_parser = listen_address)]
    listen: String,
    /// Write the requests as a script, in a file that only you can read
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Run this once listening, and grade when it exits; {port} and $NREPL_PORT give the port.
    /// Without it, grade at Ctrl-C
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,
    #[command(flatten)]
    expect: ExpectOptions,
    #[command(flatten)]
    reports: ReportOptions,
}

fn listen_address(text: &str) -> Result<String, String> {
    let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
    let port: u16 = port.parse().map_err(|_| "want HOST:PORT, or a port")?;
    Ok(format!("{}:{port}", if host.is_empty() { "127.0.0.1" } else { host }))
}

/// Why listening stopped.
enum Ending {
    Exited(std::process::ExitStatus),
    TimedOut(Duration),
    Signalled,
}

/// A run that nothing in the options stands in the way of.
pub(super) struct Watch {
    options: WatchOptions,
    expected: ExpectedFailures,
    recorder: Option<Recorder>,
}

impl WatchOptions {
    /// `inputs` are the other files that the command reads.
    pub fn prepare(self, inputs: &[PathBuf]) -> Result<Watch, Fatal> {
        let mut claims = self.reports.claim(inputs.iter().chain(&self.expect.expect))?;
        let recorder =
            self.record.clone().map(|path| Recorder::new(path, &mut claims)).transpose()?;
        Ok(Watch { expected: self.expect.load()?, recorder, options: self })
    }
}

impl Watch {
    /// `server` names what the clients talk to.
    pub async fn run(
        self,
        server: &str,
        backend: Backend,
        limit: Option<Duration>,
        signals: &mut Signals,
    ) -> Result<Exit, Fatal> {
        let WatchOptions { listen, command, reports, .. } = &self.options;
        let (started, rules) = (SystemTime::now(), in_order(client_rules())?);
        let mut options = TrafficOptions {
            rules: rules.clone(),
            every_reply: reports.verbose,
            ..TrafficOptions::default()
        };
        if reports.verbose {
            options.handlers.push(Box::new(show));
        }
        self.recorder.iter().for_each(|recorder| recorder.attach(&mut options));
        let proxy = Proxy::open(listen, backend, Traffic::new(options)).await;
        let proxy = proxy.map_err(|error| format!("could not listen on {listen}: {error}"))?;
        let address = proxy.address;
        output::print(&format!("{}\n", proxy.banner()))?;

        let mut guest = Guest::start(command, address.port())?;
        let limit = limit.filter(|limit| !limit.is_zero()).unwrap_or(Duration::MAX);
        let ending = tokio::select! {
            // A terminal interrupts the command too, which is then not its failure.
            biased;
            () = signals.next() => Ending::Signalled,
            status = guest.exit() => Ending::Exited(status?),
            () = tokio::time::sleep(limit) => Ending::TimedOut(limit),
        };
        let mut graded = match ending {
            Ending::TimedOut(_) | Ending::Signalled if !command.is_empty() => proxy.abort(),
            _ => proxy.close().await,
        };
        guest.stop().await;

        let of_command = (!command.is_empty()).then(|| judge_command(&ending, &graded));
        let ran_through = of_command.as_ref().is_none_or(|result| result.verdict == Verdict::Pass);
        let findings = std::mem::take(&mut graded.findings).into_iter().zip(rules);
        let of_rules = findings.map(|(findings, rule)| {
            let mut result = findings.into_result(rule);
            apply_expected(&mut result, &self.expected, None, ran_through);
            result
        });
        let results = of_command.into_iter().chain(of_rules).collect();
        let subject = format!("client traffic to {server}");
        let report = Report::new(&subject, &address.to_string(), started, results);
        let text = TextOptions { verbose: reports.verbose, ..TextOptions::default() };
        let printed = output::print(&report::text(&report, &text));
        let recorded = self.recorder.iter().try_for_each(|recorder| recorder.save(graded.abridged));
        printed.and(recorded).and(reports.write(&report, &text))?;

        if !command.is_empty() {
            let is_cut_short = matches!(ending, Ending::Signalled);
            return Ok(if is_cut_short { Exit::Interrupted } else { Exit::of(&report) });
        }
        graded.loose_ends.iter().for_each(|loose_end| output::complain("warning", loose_end));
        if report.results.iter().all(|result| result.verdict == Verdict::Skip) {
            let why = graded.silence.unwrap_or("no client sent a whole request");
            output::complain("error", &format!("there was nothing to grade: {why}"));
            return Ok(Exit::Incomplete);
        }
        Ok(Exit::of(&report))
    }
}

fn show(event: &Arc<Event>) {
    let line = printable(&TranscriptLine::of(event).to_string()) + "\n";
    // Traffic that can't be shown is no reason to stop.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// A result like any other, so that a JUnit report is red whenever the exit code is.
fn judge_command(ending: &Ending, graded: &TrafficReport) -> CheckResult {
    let mut result = CheckResult {
        id: "client.command".to_owned(),
        title: "The command talks to the server and succeeds".to_owned(),
        ..CheckResult::default()
    };
    match ending {
        Ending::Exited(status) if status.success() => {}
        Ending::Exited(status) => {
            result.conclude(Verdict::Fail, format!("it ended with {status}, want success"));
        }
        Ending::TimedOut(limit) => {
            let limit = humantime::format_duration(*limit);
            result.conclude(Verdict::Fail, format!("it was still running after {limit}"));
            result.details.extend(graded.loose_ends.iter().cloned());
        }
        Ending::Signalled => {
            result.conclude(Verdict::Error, "proof was interrupted before it ended");
            result.details.extend(graded.loose_ends.iter().cloned());
        }
    }
    match graded.silence {
        Some(silence) if result.verdict == Verdict::Pass => result.conclude(
            Verdict::Error,
            format!("{silence}; {{port}} in the command, and $NREPL_PORT, give the port"),
        ),
        silence => result.details.extend(silence.map(str::to_owned)),
    }
    result
}
