//! No process or scratch folder outlives a run, however it ends.

use std::path::Path;
use std::process::Stdio;

use proof::Verdict;
use proof::internal::Profile;

use crate::cli::run::own_checks::{panics, result_of};
use crate::cli::run::wrapper::{is_running, send, soon};
use crate::support::{PROOF, command, project, proof};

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

fn assert_nothing_is_left(folder: &Path) {
    let trace = std::fs::read_to_string(folder.join("trace")).unwrap();
    let [scratch, server, child] = trace.lines().collect::<Vec<_>>()[..] else { panic!("{trace}") };
    assert!(!Path::new(scratch).exists(), "{scratch} is still there");
    for pid in [server, child] {
        assert!(soon(|| !is_running(pid)), "{pid} runs on");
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
        send(signal, run.id());
        assert_eq!(run.wait().unwrap().code(), Some(130), "on {signal}");
        assert_nothing_is_left(folder.path());
    }
}

/// Only Linux shows the processes that have left their group.
#[cfg(target_os = "linux")]
mod outside_the_group {
    use std::process::Command;

    use super::*;
    use crate::cli::run::wrapper::{Wrapper, wait_for};

    /// Takes a while to save at SIGTERM. Its argument names it.
    const SAVER: &str = r#"trap 'trap "" TERM; sleep 0.2; : >"$HERE/$1.saved"; exit' TERM
        echo $$ >"$HERE/$1.new"; mv "$HERE/$1.new" "$HERE/$1.pid"; sleep 100 & wait"#;
    const SAVERS: [&str; 4] = ["group", "timeout", "setsid", "orphan"];
    const START_SAVERS: &str = r#"sh "$HERE/saver" group &
        timeout 100 sh "$HERE/saver" timeout &
        setsid sh "$HERE/saver" setsid &
        (setsid sh "$HERE/saver" orphan &)
        for name in group timeout setsid orphan; do
            until [ -e "$HERE/$name.pid" ]; do sleep 0.01; done
        done"#;

    fn with_savers(then: &str) -> Wrapper {
        let wrapper = Wrapper::new(&format!("{START_SAVERS}\n{then}"), "");
        wrapper.write("saver", SAVER);
        wrapper
    }

    #[track_caller]
    fn assert_all_ended(wrapper: &Wrapper) {
        for name in SAVERS {
            let pid = wrapper.read(&format!("{name}.pid")).unwrap();
            assert!(soon(|| !is_running(pid.trim())), "{name} runs on");
            assert!(wrapper.read(&format!("{name}.saved")).is_some(), "{name} could not save");
        }
    }

    #[test]
    fn after_a_normal_end() {
        let wrapper = with_savers(r#"timeout 100 "$PROOF" serve"#);
        let mut bystander = Command::new("sleep").arg("100").spawn().unwrap();
        assert_eq!(wrapper.run(&["--exact", "eval.value"]).code, Some(0));
        let was_spared = bystander.try_wait().unwrap().is_none();
        bystander.kill().and_then(|()| bystander.wait()).unwrap();
        assert!(was_spared);
        assert_all_ended(&wrapper);
    }

    #[test]
    fn after_a_signal() {
        for signal in ["-INT", "-TERM", "-KILL"] {
            let wrapper = with_savers(r#"printf %s "$PWD" >"$HERE/scratch"; : >"$HERE/up"; wait"#);
            let mut run = wrapper.spawn(&[]);
            wait_for(&wrapper.path("up"));
            send(signal, run.id());
            run.wait().unwrap();
            assert_all_ended(&wrapper);
            assert!(soon(|| !Path::new(&wrapper.read("scratch").unwrap()).exists()), "{signal}");
        }
    }

    #[test]
    fn after_a_client() {
        for command in [&["serve"][..], &["client", "--exact", "client.plain"]] {
            let wrapper = with_savers("");
            let script = wrapper.path("server.sh");
            let mut run = wrapper
                .spawn(&[command, &["--", "sh", script.to_str().unwrap(), "{code}"]].concat());
            run.wait().unwrap();
            assert_all_ended(&wrapper);
        }
    }

    #[tokio::test]
    async fn stopping_one_copy_spares_another() {
        let wrapper = Wrapper::new(r#"(setsid "$PROOF" serve &); sleep 100"#, "");
        let launcher = wrapper.launcher();
        let (first, second) = (launcher.start().await.unwrap(), launcher.start().await.unwrap());
        let (stopped, in_use) = (first.endpoint(), second.endpoint());
        drop(first);
        assert!(stopped.dial().await.is_err() && in_use.dial().await.is_ok());
        assert_eq!(launcher.left_running(), [""; 0]);
    }

    /// As with Docker, whose listener is no descendant of the command.
    #[tokio::test]
    async fn a_port_that_stays_open_is_reported_and_ends_the_starting() {
        let wrapper = Wrapper::new(
            r#": >"$HERE/up"; until [ -e "$HERE/banner" ]; do sleep 0.01; done; cat "$HERE/banner" -"#,
            "",
        );
        let launcher = wrapper.launcher();
        let (started, listener) = tokio::join!(launcher.start(), async {
            wait_for(&wrapper.path("up"));
            let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
            let port = listener.local_addr().unwrap().port();
            wrapper.write("banner", &format!("nREPL server started on port {port}\n"));
            listener
        });
        drop(started.unwrap());
        let problem = format!("{} still accepts connections", listener.local_addr().unwrap());
        assert!(launcher.left_running().concat().contains(&problem));
        assert!(launcher.start().await.err().unwrap().0.contains(&problem));
    }
}
