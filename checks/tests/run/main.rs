//! `proof run`, as a user meets it.

mod broken_servers;
#[cfg(unix)]
mod leftovers;
mod mistakes;
mod own_checks;
mod reports;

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
    let output = command(folder, arguments).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A folder that holds this as its `proof.toml`.
fn project(profile: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("my café ").tempdir().unwrap();
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    folder
}
