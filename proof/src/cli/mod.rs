//! The command line, for the `proof` binary and for any program that adds checks to it.

mod bless;
mod changes;
mod client;
mod destination;
mod exit;
mod expect;
mod explain;
mod explore;
mod go_flags;
mod init;
mod last_run;
mod list;
mod matrix;
mod options;
mod output;
mod printer;
mod proxy;
mod record;
mod repro;
mod round;
mod run;
mod serve;
mod shared_run;
mod snippets;
mod stand_in;
mod used_files;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
pub use exit::Exit;
use exit::Fatal;
use tokio::runtime::Runtime;
use tracing_subscriber::fmt::time::uptime;

use crate::report::VERSION;

/// Will editors work with your nREPL server? Runs compatibility checks against it.
#[derive(Parser)]
#[command(name = "proof", version, args_conflicts_with_subcommands = true, after_help = exit::HELP)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    run: run::Run,
}

#[derive(Subcommand)]
enum Command {
    /// Check a server; here the first word after `run` may be the profile
    Run(Box<run::Run>),
    /// Start a server, work out its language, and write a profile for it
    Init(init::Init),
    /// Try each of the profile's snippets once, and say which to write next
    Snippets(snippets::Snippets),
    /// Put reports side by side, as Markdown or as a page
    Matrix(matrix::Matrix),
    /// Say what was fixed, lost and changed between two reports; exits 1 if something got worse
    Diff(matrix::Diff),
    /// Write a check's failure as a bug report in Markdown, or as a script
    Repro(Box<repro::Repro>),
    /// Relay between clients and a server, and grade what the clients send
    Proxy(Box<proxy::Proxy>),
    /// Be a server for clients to test against, and grade what they send
    Serve(Box<serve::Serve>),
    /// Run a client through everything that servers do, and judge what it shows its user
    Client(Box<client::Client>),
    #[command(flatten)]
    Exploring(explore::Command),
    /// List the checks, the scenarios, and the bundled profiles and languages
    List,
    /// Say what a check or an op wants, who depends on it, and what a passing exchange looks like
    Explain(explain::Explain),
    /// Print the script that completes proof's commands and flags in a shell
    Completions { shell: clap_complete::Shell },
    /// Print proof's version
    Version,
}

/// The whole command line, with every check that is linked into this program.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(go_flags::with_two_dashes::<Cli>(std::env::args_os()));
    exit::conclude(match cli.command {
        None => cli.run.execute(),
        Some(Command::Run(run)) => run.with_positional_profile().execute(),
        Some(Command::Init(init)) => init.execute(),
        Some(Command::Snippets(snippets)) => snippets.execute(),
        Some(Command::Matrix(matrix)) => matrix.execute(),
        Some(Command::Diff(diff)) => diff.execute(),
        Some(Command::Repro(repro)) => repro.execute(),
        Some(Command::Completions { shell }) => completions(shell),
        Some(Command::Proxy(proxy)) => proxy.execute(),
        Some(Command::Serve(serve)) => serve.execute(),
        Some(Command::Client(client)) => client.execute(),
        Some(Command::Exploring(command)) => command.execute(),
        Some(Command::List) => list::execute(),
        Some(Command::Explain(explain)) => explain.execute(),
        Some(Command::Version) => output::print(&format!("proof {VERSION}\n")).map(|()| Exit::Fine),
    })
}

/// The `main` of a `harness = false` test: libtest's flags and output, and no subcommands.
pub fn test_main() -> ExitCode {
    exit::conclude(run::AsTest::parse().execute())
}

fn completions(shell: clap_complete::Shell) -> Result<Exit, Fatal> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "proof", &mut script);
    output::print(&String::from_utf8(script)?).map(|()| Exit::Fine)
}

/// A runtime on which an interrupt ends every child process, and which logs if that is asked for.
fn runtime() -> Result<Runtime, Fatal> {
    if let Some(level) = std::env::var_os("PROOF_LOG").filter(|level| !level.is_empty()) {
        let unknown = |_| format!("PROOF_LOG is {level:?}, want \"info\" or \"debug\"");
        let level: tracing::Level = level.to_string_lossy().parse().map_err(unknown)?;
        let log = tracing_subscriber::fmt().with_max_level(level).with_target(false);
        // A program that adds checks may have a logger already.
        let _ = log.with_timer(uptime()).with_writer(std::io::stderr).try_init();
    }
    let runtime = Runtime::new()?;
    runtime.block_on(async { crate::launch::exit_on_signal() })?;
    Ok(runtime)
}

/// Tells the user of what could not be stopped or put back.
fn warn_of(leftovers: &[String]) {
    for leftover in leftovers {
        output::complain("warning", leftover);
    }
}
