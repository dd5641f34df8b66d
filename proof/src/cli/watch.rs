//! What `proof proxy` and `proof serve` share: listening, running a command, and grading.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use clap::Args;

use super::expect::ExpectOptions;
use super::options::ReportOptions;
use super::record::Recorder;
use super::{Exit, Fatal, output};
use crate::check::{CheckResult, TranscriptLine, Verdict, client_rules};
use crate::launch::{Signals, Tree, startable};
use crate::profile::ExpectedFailures;
use crate::proxy::{Backend, Proxy, Traffic, TrafficOptions, TrafficReport};
use crate::report::{self, Report, TextOptions, printable};
use crate::runner::apply_expected;
use crate::runner::client::command_for;
use crate::wire::Event;

/// How long the command has between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(10);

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

/// A run whose options have been validated.
pub(super) struct Watch {
    options: WatchOptions,
    expected: ExpectedFailures,
    recorder: Option<Recorder>,
}

impl WatchOptions {
    /// `inputs` are the other files that the command reads.
    pub fn prepare(self, inputs: &[PathBuf]) -> Result<Watch, Fatal> {
        let mut files = self.reports.claim(inputs.iter().chain(&self.expect.expect))?;
        let recorder =
            self.record.clone().map(|path| Recorder::new(path, &mut files)).transpose()?;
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
        let (started, rules) = (SystemTime::now(), client_rules()?);
        let mut options = TrafficOptions {
            rules: rules.clone(),
            every_reply: reports.verbose,
            ..TrafficOptions::default()
        };
        if reports.verbose {
            options.handlers.push(Box::new(show));
        }
        if let Some(recorder) = &self.recorder {
            recorder.attach(&mut options);
        }
        let proxy = Proxy::open(listen, backend, Traffic::new(options)).await;
        let proxy = proxy.map_err(|error| format!("could not listen on {listen}: {error}"))?;
        let address = proxy.address;
        output::print(&format!("{}\n", proxy.banner()))?;

        let mut process = start_command(command, address.port())?;
        let limit = limit.filter(|limit| !limit.is_zero()).unwrap_or(Duration::MAX);
        let ending = tokio::select! {
            // Ctrl-C reaches the command too, and that exit must not count as its failure.
            biased;
            () = signals.next() => Ending::Signalled,
            status = exit_of(&mut process) => Ending::Exited(status),
            () = tokio::time::sleep(limit) => Ending::TimedOut(limit),
        };
        let mut traffic = match ending {
            Ending::TimedOut(_) | Ending::Signalled if !command.is_empty() => proxy.abort(),
            _ => proxy.close().await,
        };
        drop(process);

        let command_result = (!command.is_empty()).then(|| judge_command(&ending, &traffic));
        let ran_to_end =
            command_result.as_ref().is_none_or(|result| result.verdict == Verdict::Pass);
        let findings = std::mem::take(&mut traffic.findings).into_iter().zip(rules);
        let rule_results = findings.map(|(findings, rule)| {
            let mut result = findings.into_result(rule);
            result.partial = !ran_to_end;
            apply_expected(&mut result, &self.expected, None);
            result
        });
        let results = command_result.into_iter().chain(rule_results).collect();
        let subject = format!("client traffic to {server}");
        let report = Report::new(&subject, &address.to_string(), started, results);
        let text = TextOptions { verbose: reports.verbose, ..TextOptions::default() };
        let printed = output::print(&report::text(&report, &text));
        let recorded = self.recorder.map_or(Ok(()), |recorder| recorder.save(traffic.abridged));
        printed.and(recorded).and(reports.write(&report, &text))?;

        if !command.is_empty() {
            let is_cut_short = matches!(ending, Ending::Signalled);
            return Ok(if is_cut_short { Exit::Interrupted } else { Exit::of(&report) });
        }
        super::warn_of(&traffic.loose_ends);
        if report.results.iter().all(|result| result.verdict == Verdict::Skip) {
            let why = traffic.silence.unwrap_or("no client sent a whole request");
            output::complain("error", &format!("there was nothing to grade: {why}"));
            return Ok(Exit::Incomplete);
        }
        Ok(Exit::of(&report))
    }
}

/// Starts the user's command, if there is one. It shares proof's input and output.
fn start_command(words: &[OsString], port: u16) -> Result<Option<Tree>, String> {
    let Some((program, arguments)) = words.split_first() else { return Ok(None) };
    let words = [&[startable(program)], arguments].concat();
    // In its own process group it could not use the terminal, and Ctrl-C would not reach it.
    let has_group = !io::stdin().is_terminal();
    let mut command = command_for(&words, port, None);
    if output::stdout_is_reserved() {
        command.stdout(io::stderr());
    }
    let tree = Tree::spawn(command, has_group, GRACE);
    tree.map(Some).map_err(|error| format!("could not run `{}`: {error}", program.display()))
}

/// Never returns if there is no command.
async fn exit_of(process: &mut Option<Tree>) -> std::process::ExitStatus {
    let Some(tree) = process else { return std::future::pending().await };
    loop {
        if let Some(status) = tree.exit_status() {
            return status;
        }
        tokio::time::sleep(POLL).await;
    }
}

fn show(event: &Arc<Event>) {
    let line = printable(&TranscriptLine::of(event).to_string()) + "\n";
    // Traffic that can't be shown is no reason to stop.
    let _ = io::stderr().write_all(line.as_bytes());
}

/// A result like any other, so that a JUnit report is red whenever the exit code is.
fn judge_command(ending: &Ending, traffic: &TrafficReport) -> CheckResult {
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
            result.details.extend(traffic.loose_ends.iter().cloned());
        }
        Ending::Signalled => {
            result.conclude(Verdict::Error, "proof was interrupted before it ended");
            result.details.extend(traffic.loose_ends.iter().cloned());
        }
    }
    match traffic.silence {
        Some(silence) if result.verdict == Verdict::Pass => result.conclude(
            Verdict::Error,
            format!("{silence}; {{port}} in the command, and $NREPL_PORT, give the port"),
        ),
        silence => result.details.extend(silence.map(str::to_owned)),
    }
    result
}
