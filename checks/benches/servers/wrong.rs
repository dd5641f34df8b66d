//! How long an author waits while the server is still wrong.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use proof::internal::Profile;
use proof::serve::StandIn;

use crate::broken::broken;
use crate::{ROUNDS, floor, median};

/// A real server with failures, and one of them.
const FAILING: [&str; 2] = ["nbb", "eval.error-status"];

/// Serves the broken stand-in of this number, or else a sound one once it has locked that file.
pub async fn serve(which: &str) {
    let chosen = which.parse::<usize>().map(|number| broken()[number].2.clone());
    let _lock = chosen.is_err().then(|| File::create(which).inspect(|it| it.lock().unwrap()));
    let listening =
        chosen.unwrap_or_else(|_| StandIn::default()).listen("127.0.0.1:0").await.unwrap();
    println!("nREPL server started on port {} on host 127.0.0.1", listening.address.port());
    std::fs::write(".nrepl-port", listening.address.port().to_string()).unwrap();
    std::future::pending().await
}

fn proof(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_proof"));
    command.args(arguments).current_dir(folder).env("XDG_CACHE_HOME", folder);
    command
}

fn time(command: &mut Command) -> Duration {
    let started = Instant::now();
    let output = command.output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 1)), "{command:?}: {output:?}");
    started.elapsed()
}

fn time_served(folder: &Path, which: &str) -> f64 {
    let command = [&std::env::current_exe().unwrap().display().to_string(), "serve", which];
    let profile = format!("extends = 'builtin'\nlaunch.command = {command:?}\n");
    std::fs::write(folder.join("proof.toml"), profile).unwrap();
    time(&mut proof(folder, &[])).as_secs_f64()
}

/// The time until a line of proof's progress starts with `start`.
fn time_until(command: &mut Command, start: &str) -> Duration {
    let (started, mut child) =
        (Instant::now(), command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    lines.find(|line| line.starts_with(start)).unwrap();
    let took = started.elapsed();
    lines.for_each(drop);
    child.wait().unwrap();
    took
}

fn cargo(words: &str) -> f64 {
    let mut command = Command::new(env!("CARGO"));
    command.args(words.split(' ')).args(["--release", "--package", "tally"]);
    // The first builds.
    median((0..=ROUNDS).map(|_| time(&mut command)).collect::<Vec<_>>().into_iter().skip(1))
}

pub async fn print_table() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    println!("\n| Case | Time | Target |\n|---|---|---|");
    for (number, (name, ..)) in broken().iter().enumerate() {
        println!(
            "| The stand-in {name} | {:.1} s | 20 s |",
            time_served(folder, &number.to_string())
        );
    }
    let locked = time_served(folder, &folder.join("lock").display().to_string());
    println!("| A second copy waits for a lock | {locked:.1} s | 20 s |");

    let [name, check] = FAILING;
    let (profile, mut rounds) = (Profile::load(name).unwrap(), Vec::new());
    for _ in 0..ROUNDS {
        let cache = tempfile::tempdir().unwrap();
        let first = time_until(&mut proof(folder, &["run", name]), "FAIL");
        time(&mut proof(cache.path(), &["run", name, "--exact", check]));
        let again = time(&mut proof(cache.path(), &["run", name, "--failed"]));
        rounds.push([floor(&profile).await, first, again]);
    }
    let [floor, first, again] = [0, 1, 2].map(|at| median(rounds.iter().map(|round| round[at])));
    println!(
        "| The first failure on screen, on {name} | floor + {:.2} s | floor + 0.5 s |",
        first - floor
    );
    println!(
        "| `--failed` with one failure, on {name} | floor + {:.2} s | floor + 0.3 s |",
        again - floor
    );
    let ratio = cargo("nextest run") / cargo("test --tests");
    println!("| cargo-nextest on `examples/` | {ratio:.1} × `cargo test` | 3 × |");
}
