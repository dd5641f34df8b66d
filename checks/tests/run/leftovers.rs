//! No process or scratch folder outlives a run, however it ends.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use proof::Verdict;
use proof::profile::Profile;

use crate::own_checks::{panics, result_of};
use crate::{PROOF, command, project, proof};

/// A server with a child that ignores SIGTERM. Both say who and where they are.
fn project_with_a_stubborn_child(then: &str) -> tempfile::TempDir {
    let folder = project("");
    let path = folder.path().display();
    let script = format!(
        r#"(trap "" TERM; exec sleep 600) & printf "%s\n" "$PWD" $$ $! >"$1/new"; mv "$1/new" "$1/trace"; {then}"#
    );
    let profile =
        format!("extends = 'builtin'\nlaunch.command = ['sh', '{path}/server.sh', '{path}']");
    std::fs::write(folder.path().join("server.sh"), script).unwrap();
    std::fs::write(folder.path().join("proof.toml"), profile).unwrap();
    folder
}

fn soon(mut holds: impl FnMut() -> bool) -> bool {
    (0..2000).any(|_| holds() || (std::thread::sleep(Duration::from_millis(10)), false).1)
}

fn assert_nothing_is_left(folder: &Path) {
    let trace = std::fs::read_to_string(folder.join("trace")).unwrap();
    let [scratch, server, child] = trace.lines().collect::<Vec<_>>()[..] else { panic!("{trace}") };
    assert!(!Path::new(scratch).exists(), "{scratch} is still there");
    for pid in [server, child] {
        // An orphan stays a zombie until something reaps it.
        let state = || Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
        assert!(
            soon(|| matches!(state().trim_ascii().first(), None | Some(b'Z'))),
            "{pid} runs on"
        );
    }
}

#[test]
fn after_a_normal_end() {
    let folder = project_with_a_stubborn_child(&format!("exec '{PROOF}' serve"));
    assert_eq!(proof(folder.path(), &["eval.value"]).code, Some(0));
    assert_nothing_is_left(folder.path());
}

#[tokio::test]
async fn after_a_panic_in_a_check() {
    let folder = project_with_a_stubborn_child(&format!("exec '{PROOF}' serve"));
    let profile = Profile::load(folder.path().join("proof.toml").to_str().unwrap()).unwrap();
    assert_eq!(result_of(&panics::CHECK, profile).await.verdict, Verdict::Error);
    assert_nothing_is_left(folder.path());
}

#[test]
fn after_a_signal() {
    for signal in ["-INT", "-TERM", "-HUP"] {
        let folder = project_with_a_stubborn_child("wait");
        let mut run = command(folder.path(), &[]).stderr(Stdio::null()).spawn().unwrap();
        assert!(soon(|| folder.path().join("trace").exists()));
        Command::new("kill").args([signal, &run.id().to_string()]).status().unwrap();
        assert_eq!(run.wait().unwrap().code(), Some(130), "on {signal}");
        assert_nothing_is_left(folder.path());
    }
}
