//! The Action's scripts, with the variables that a runner gives them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pretty_assertions::assert_eq;

use super::{FAILING, Folder};
use crate::support::{PROOF, assert_has, run};

fn in_checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

fn script(folder: &Folder, name: &str) -> Command {
    let mut command = folder.command(in_checkout(".github/scripts").join(name));
    command.envs([
        ("RUNNER_OS", "Linux"),
        ("RUNNER_ARCH", "X64"),
        ("GITHUB_STEP_SUMMARY", "job.md"),
        ("GITHUB_PATH", "job-path"),
        ("GITHUB_ENV", "job-env"),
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
    fs::write(folder.path("v1.2.3/proof_1.2.3_linux_x64.tar.gz"), "other").unwrap();
    assert_has(&install(2, "bad"), &["has the checksum"]);
    assert!(!folder.path("bad/bin/proof").exists());
    assert_eq!(folder.read("job-path"), "good/bin\n");
}

#[test]
#[ignore = "needs bash"]
fn this_version_has_release_notes() {
    let notes = |code, tag| run(script(&Folder::with(&[]), "release-notes").arg(tag)).exited(code);
    assert!(!notes(0, concat!("v", env!("CARGO_PKG_VERSION"))).trim().is_empty());
    assert_has(&notes(1, "v99.0.0"), &["99.0.0"]);
}

#[test]
#[ignore = "needs bash"]
fn the_summary_has_the_difference_from_the_baseline() {
    let folder = Folder::with(&[("proof.toml", "extends = 'builtin'\n")]);
    folder.proof(0, &["--bless", "--exact", "eval.stderr"]);
    fs::write(folder.path("proof.toml"), "extends = 'builtin'\nsnippets.stderr = false").unwrap();
    let inputs = [("INPUT_PROFILE", "./proof.toml"), ("INPUT_ARGS", "--exact eval.stderr")];
    run(script(&folder, "run").arg(Path::new(PROOF).parent().unwrap()).envs(inputs)).exited(1);
    assert_has(&folder.read("job.md"), &["**lost: 1**\n\n- eval.stderr"]);
}

#[test]
#[ignore = "needs bash 4"]
fn the_matrix_is_published_without_a_server_that_did_not_run() {
    let workflow = fs::read_to_string(in_checkout(".github/workflows/compatibility.yml")).unwrap();
    let (_, last_step) = workflow.rsplit_once("- run: |\n").unwrap();
    let (step, _) = last_step.split_once("- uses:").unwrap();
    let folder = Folder::with(&[]);
    fs::copy(PROOF, folder.path("proof")).unwrap();
    fs::create_dir(folder.path("site")).unwrap();
    folder.proof(0, &["run", "builtin", "--exact", "eval.value", "--json", "site/builtin.json"]);
    run(folder.command("bash").args(["-ec", step]).env("GITHUB_STEP_SUMMARY", "job.md")).exited(0);
    assert_has(&folder.read("job.md"), &["| Check | builtin"]);
    assert_has(&folder.read("site/index.html"), &["eval.value"]);
}

#[test]
#[ignore = "needs bash"]
fn the_matrix_takes_stable_releases_of_nrepl_and_cider_nrepl() {
    let clojure = r#"clojure() {
        if [[ $1 == -Sdeps ]]; then echo "src:$2"; return; fi
        printf '{:mvn/version "%s"}\n' 1.9.0 1.10.0 1.11.0-alpha1
    }
    export -f clojure
    RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path GITHUB_ENV=$PWD/env "$0" cider-nrepl"#;
    let folder = Folder::with(&[]);
    let installer = in_checkout(".github/scripts/install-server");
    run(folder.command("bash").args(["-c", clojure]).arg(installer)).exited(0);
    let libraries =
        r#"nrepl/nrepl {:mvn/version "1.10.0"} cider/cider-nrepl {:mvn/version "1.10.0"}"#;
    assert_eq!(folder.read("env"), format!("CIDER_NREPL_CLASSPATH={{:deps {{ {libraries}}}}}\n"));
}

#[test]
#[ignore = "needs bash"]
fn binstall_knows_the_name_of_each_archive() {
    let folder = Folder::with(&[]);
    for (target, os, arch) in [
        ("aarch64-apple-darwin", "macOS", "ARM64"),
        ("aarch64-unknown-linux-gnu", "Linux", "ARM64"),
        ("x86_64-apple-darwin", "macOS", "X64"),
        ("x86_64-pc-windows-msvc", "Windows", "X64"),
        ("x86_64-unknown-linux-gnu", "Linux", "X64"),
    ] {
        let runner = [("RUNNER_OS", os), ("RUNNER_ARCH", arch)];
        let name = run(script(&folder, "archive-name").arg("v{ version }").envs(runner)).exited(0);
        let url = format!("{{ repo }}/releases/download/v{{ version }}/{}", name.trim());
        for manifest in ["checks/Cargo.toml", "proof-diff/Cargo.toml"] {
            let manifest = fs::read_to_string(in_checkout(manifest)).unwrap();
            assert_has(&manifest, &[&format!("{target}.pkg-url = \"{url}\"")]);
        }
    }
}

#[test]
#[ignore = "needs bash, git and perl"]
fn one_step_gives_the_crates_and_the_manual_their_home() {
    let folder = Folder::with(&[
        (
            "Cargo.toml",
            "# repository = \"https://github.com/OWNER/proof\"\n# repository.workspace = true\n",
        ),
        ("usage.md", "uses: OWNER/proof/proof-diff@main, OWNER/REPO\n"),
    ]);
    run(folder.command("sh").args(["-c", "git init --quiet && git add ."])).exited(0);
    assert_has(&run(script(&folder, "set-home").arg("a b")).exited(2), &["OWNER/REPO"]);
    run(script(&folder, "set-home").arg("OWNER/REPO")).exited(0);
    let manifest = "repository = \"https://github.com/OWNER/REPO\"\nrepository.workspace = true\n";
    assert_eq!(folder.read("Cargo.toml"), manifest);
    assert_eq!(folder.read("usage.md"), "uses: OWNER/REPO/proof-diff@main, OWNER/REPO\n");
}
