//! The Action's scripts, with the variables that a runner gives them.

use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;

use super::{FAILING, Folder};
use crate::support::{PROOF, assert_has, run};

fn script(folder: &Folder, name: &str) -> Command {
    let scripts = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../.github/scripts");
    let mut command = folder.command(scripts.join(name));
    command.envs([
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("GITHUB_STEP_SUMMARY", "job.md"),
    ]);
    command
}

#[test]
#[ignore = "needs bash"]
fn a_failure_becomes_one_annotation_and_a_summary() {
    // The shell would replace the pattern by the name of the last file, which is no check.
    let files = [("my profile.toml", FAILING), ("job.md", "earlier\n"), ("eval.stderr.txt", "")];
    let folder = Folder::with(&files);
    let inputs = [("INPUT_PROFILE", "my profile.toml"), ("INPUT_ARGS", "--only\n eval.stderr*")];
    let bin = Path::new(PROOF).parent().unwrap();
    let log = run(script(&folder, "run").arg(bin).envs(inputs)).exited(1);

    let token = log.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
    let (_, commands) = log.split_once(&format!("\n::{token}::\n")).unwrap();
    assert_eq!(commands.lines().count(), 1, "{commands}");
    assert_has(commands, &["::error title=FAIL eval.stderr%3A ", "100%25", "%0Arun: proof "]);
    let summary = folder.read("job.md");
    assert_has(&summary, &["earlier\n## proof: builtin", "| CIDER |", "### FAIL eval.stderr"]);
    assert!(summary.lines().all(|line| !line.contains("<b>") || line.starts_with("    ")));
    assert!(!(log + &summary).contains('\x1b'));
}

#[test]
#[ignore = "needs bash, curl, openssl and sha256sum"]
fn a_release_is_installed_only_if_its_checksum_is_right() {
    let folder = Folder::with(&[("proof", "the program")]);
    let release = "mkdir v1.2.3 && cd v1.2.3 && tar -czf proof_1.2.3_linux_x64.tar.gz -C .. proof \
        && sha256sum *.gz >checksums.txt";
    run(folder.command("sh").args(["-c", release])).exited(0);
    let url = format!("file://{}", folder.0.path().display()).replace(' ', "%20");
    let install = |code, root| {
        let variables = [("PROOF_REF", "v1.2.3"), ("PROOF_RELEASES", &url)];
        run(script(&folder, "install").arg(root).envs(variables)).exited(code)
    };
    install(0, "good");
    assert_eq!(folder.read("good/bin/proof"), "the program");
    std::fs::write(folder.path("v1.2.3/proof_1.2.3_linux_x64.tar.gz"), "other").unwrap();
    assert_has(&install(2, "bad"), &["has the checksum"]);
    assert!(!folder.path("bad/bin/proof").exists());
}

#[test]
#[ignore = "needs bash"]
fn this_version_has_release_notes() {
    let notes = |code, tag| run(script(&Folder::with(&[]), "release-notes").arg(tag)).exited(code);
    assert!(!notes(0, concat!("v", env!("CARGO_PKG_VERSION"))).trim().is_empty());
    assert_has(&notes(1, "v99.0.0"), &["99.0.0"]);
}
