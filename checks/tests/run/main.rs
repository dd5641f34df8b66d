//! `proof run`, as a user meets it.

#[cfg(unix)]
mod alternatives;
mod broken_servers;
#[cfg(unix)]
mod copies;
#[cfg(unix)]
mod leftovers;
mod live;
mod mistakes;
mod own_checks;
#[cfg(unix)]
mod port_files;
mod reports;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod strangers;
#[cfg(unix)]
mod wrapper;

use std::path::Path;
use std::process::Command;

const PROOF: &str = env!("CARGO_BIN_EXE_proof");

struct Ran {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(PROOF);
    command.args(arguments).current_dir(folder).env_remove("PROOF_PROFILE");
    command
}

fn proof(folder: &Path, arguments: &[&str]) -> Ran {
    run(&mut command(folder, arguments))
}

fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A folder that holds this as its `proof.toml`.
fn project(profile: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("my café ").tempdir().unwrap();
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    folder
}
