//! From nothing to a green job and a published matrix: `init`, `--bless`, `matrix` and the Action.

#[cfg(unix)]
mod action;
mod bless;
mod init;
mod matrix;
mod workflow;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{assert_has, program_in, proof};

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
        for (name, text) in files {
            fs::write(folder.path(name), text).unwrap();
        }
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        program_in(self.0.path(), program)
    }

    /// Runs proof, which must exit with `code`, and gives all that it printed.
    #[track_caller]
    fn proof(&self, code: i32, arguments: &[&str]) -> String {
        proof(self.0.path(), arguments).exited(code)
    }
}

#[test]
fn completions_know_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert_has(&Folder::with(&[]).proof(0, &["completions", shell]), &["matrix", "bless"]);
    }
}
