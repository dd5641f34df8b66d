//! The commands that the README and the tutorial show do what their comments say.

use std::path::Path;
use std::{env, fs};

use crate::support::{PROOF, assert_has, program_in, run};

const README: &str = include_str!("../../../README.md");
const TUTORIAL: &str = include_str!("../../../doc/tutorial.md");

/// Each fenced block: the text before it, its language and its lines.
fn blocks(page: &str) -> Vec<(&str, &str, &str)> {
    let parts: Vec<_> = page.split("```").collect();
    let blocks = parts.chunks_exact(2).map(|pair| (pair[0], pair[1].split_once('\n').unwrap()));
    blocks.map(|(before, (language, lines))| (before, language, lines)).collect()
}

/// Runs a line with the built `proof` on the `PATH`. It must exit with 0, unless it says "exits 1".
fn follow(folder: &Path, line: &str) -> String {
    let (bin, path) = (Path::new(PROOF).parent().unwrap(), env::var_os("PATH").unwrap());
    let path = env::join_paths([bin.to_owned()].into_iter().chain(env::split_paths(&path)));
    let mut shell = program_in(folder, "sh");
    run(shell.args(["-c", line]).env("PATH", path.unwrap()))
        .exited(line.contains("# exits 1").into())
}

/// The file's name is the last code span before its block.
fn save_file(folder: &Path, before: &str, code: &str) {
    let name = before.rsplit('`').nth(1).unwrap();
    fs::write(folder.join(name), code).unwrap();
}

#[test]
#[ignore = "needs Python and git"]
fn the_tutorial_ends_green() {
    let (folder, mut said) = (tempfile::tempdir().unwrap(), String::new());
    for (before, language, lines) in blocks(TUTORIAL) {
        match language {
            "sh" => said.extend(lines.lines().map(|line| follow(folder.path(), line))),
            _ => save_file(folder.path(), before, lines),
        }
    }
    assert_has(&said, &["FAIL  eval.stdout", "FAIL  eval.error-report"]);
    assert!(folder.path().join(".github/workflows/proof.yml").exists());
}

#[test]
#[ignore = "needs nbb and git"]
fn the_readmes_commands_work() {
    let folder = tempfile::tempdir().unwrap();
    follow(folder.path(), "git init");
    let shown = blocks(README).into_iter().filter(|(_, language, _)| *language == "sh");
    let mut lines = Vec::from_iter(shown.flat_map(|(.., lines)| lines.lines()));
    // `cargo test` and the installs are steps of CI, and `--watch` has a test that ends it.
    lines.retain(|line| line.starts_with("proof ") && !line.contains("--watch"));
    assert!(lines.len() >= 4, "{lines:?}");
    let said: String = lines.iter().map(|line| follow(folder.path(), line)).collect();
    let sample = blocks(README).into_iter().find(|(_, language, _)| *language == "text").unwrap().2;
    let is_general =
        |line: &&str| ["FAIL", "sent:", "wanted:", "why:"].iter().any(|it| line.contains(it));
    assert_has(&said, &Vec::from_iter(sample.lines().filter(is_general).map(str::trim)));
}
