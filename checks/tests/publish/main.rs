//! From nothing to a green job and a published matrix: `init`, `--bless`, `matrix` and the Action.

#[cfg(unix)]
mod action;
mod bless;
mod init;
mod matrix;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const PROOF: &str = env!("CARGO_BIN_EXE_proof");

/// It fails `eval.stderr`, with a message that is hard on every format.
const FAILING: &str = r#"# Mine
extends = "builtin"
snippets.stderr = { code = "1 ; <b> \u001b[31m 100%\n::warning::x", err = "proof" }
"#;

/// A folder with spaces and accents in its path.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("my café ").tempdir().unwrap());
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0).env_remove("PROOF_PROFILE");
        command
    }

    /// Runs proof, which must exit with `code`, and gives all that it printed.
    #[track_caller]
    fn proof(&self, code: i32, arguments: &[&str]) -> String {
        printed(code, self.command(PROOF).args(arguments))
    }
}

#[track_caller]
fn printed(code: i32, command: &mut Command) -> String {
    let Output { status, stdout, stderr } = command.output().unwrap();
    let text = String::from_utf8([stdout, stderr].concat()).unwrap();
    assert_eq!(status.code(), Some(code), "{text}");
    text
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in {text}"));
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Folder::with(&[]).proof(0, &["completions", shell]), &["matrix", "bless"]);
    }
}
