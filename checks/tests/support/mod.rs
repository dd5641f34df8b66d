//! What the test targets share.

#![allow(dead_code, reason = "each test target uses only a part")]

pub mod broken;
pub mod memory;
pub mod program;

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use proof::CheckResult;
use proof::internal::{Plan, Profile, Server, Settings, Target};
use proof::serve::StandIn;

pub const PROOF: &str = env!("CARGO_BIN_EXE_proof");

/// A script that would change a user's definitions, if proof let it.
pub const REDEFINING_SCRIPT: &str = r#"
[[checks]]
id = "redefines"
steps = [
  { send = { op = "clone" }, new-session = "main" },
  { send = { op = "eval", session = "$main", code = "(def mine 2)" } },
  { send = { op = "eval", session = "$main", ns = "user", code = "(def mine 3) (def pp 3)" } },
  { send = { op = "eval", code = "(def mine 4)" } },
]"#;

pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Asserts the exit code. Returns standard output, then standard error.
    #[track_caller]
    pub fn exited(self, code: i32) -> String {
        let printed = self.stdout + &self.stderr;
        assert_eq!(self.code, Some(code), "{printed}");
        printed
    }
}

/// Runs `program` in `folder`, without the variables that would change what proof does.
pub fn program_in(folder: &Path, program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(folder).env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    for name in ["PROOF_PROFILE", "RUST_TEST_THREADS", "NEXTEST"] {
        command.env_remove(name);
    }
    command
}

pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = program_in(folder, PROOF);
    command.args(arguments);
    command
}

pub fn proof(folder: &Path, arguments: &[&str]) -> Ran {
    run(&mut command(folder, arguments))
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
}

/// A folder that holds this as its `proof.toml`.
pub fn project(profile: &str) -> tempfile::TempDir {
    let folder = tempfile::Builder::new().prefix("my café ").tempdir().unwrap();
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    folder
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

/// Runs `work` on a paused clock, which jumps ahead whenever everything is waiting.
pub fn without_waiting<T>(work: impl Future<Output = T>) -> T {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap().block_on(work)
}

pub fn in_memory(stand_in: StandIn) -> Target {
    Target::Launched(Arc::new(memory::InMemory::from(stand_in)))
}

pub async fn run_plan(
    target: Target,
    profile: impl Into<Arc<Profile>>,
    plan: Plan,
) -> Vec<CheckResult> {
    let server = Server::start(target, profile.into(), Settings::default()).await.unwrap();
    let results = proof::internal::run(&plan, &server, |_| ()).await;
    server.stop().await;
    results
}

/// A project whose server is the stand-in, with the scenarios that [`play`] last named.
pub fn playing(scenarios: &str) -> tempfile::TempDir {
    let folder = project("");
    let path = folder.path().display();
    let script = format!("exec '{PROOF}' serve $(cat '{path}/scenarios')");
    std::fs::write(folder.path().join("server.sh"), script).unwrap();
    let profile = format!("extends = 'builtin'\nlaunch.command = ['sh', '{path}/server.sh']\n");
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    play(folder.path(), scenarios);
    folder
}

pub fn play(folder: &Path, scenarios: &str) {
    std::fs::write(folder.join("scenarios"), scenarios).unwrap();
}

/// Runs proof with these words, which must exit with `code`, and gives all that it printed.
#[track_caller]
pub fn said(folder: &Path, code: i32, words: &str) -> String {
    proof(folder, &words.split(' ').collect::<Vec<_>>()).exited(code)
}
