//! The project's port files are as they were after a run, however it ends.

use crate::cli::run::wrapper::{Wrapper, send, soon, wait_for};

/// Writes its port to `$FILE`, and ends when its input does.
const SERVER: &str = r#""$PROOF" serve | {
    read -r _ _ _ _ _ port _; echo "$port" >"$FILE"; echo "nREPL server started on port $port"; cat
} & cat"#;
const DELETES: &str = r#"trap 'rm "$FILE"' EXIT; trap exit TERM"#;

fn server(file: &str, keys: &str, first: &str) -> Wrapper {
    Wrapper::new(&format!("FILE={file}\n{first}\n{SERVER}"), &format!("cwd = '.'\n{keys}"))
}

#[test]
fn after_a_normal_end() {
    for (file, keys) in [(".nrepl-port", ""), ("port", "port-file = 'port'")] {
        for (before, first) in [(Some("7\n"), ""), (Some("7\n"), DELETES), (None, "")] {
            let wrapper = server(file, keys, first);
            if let Some(before) = before {
                wrapper.write(file, before);
            }
            assert_eq!(wrapper.run(&["--exact", "eval.value"]).code, Some(0));
            assert_eq!(wrapper.read(file).as_deref(), before, "{file} with {first:?}");
        }
    }
}

#[test]
fn after_a_failed_start() {
    let wrapper = server(".nrepl-port", "", "echo 1 >$FILE; exit 1");
    wrapper.write(".nrepl-port", "7");
    assert_eq!(wrapper.run(&[]).code, Some(2));
    assert_eq!(wrapper.read(".nrepl-port").unwrap(), "7");
}

#[test]
fn after_a_signal() {
    for signal in ["-INT", "-KILL"] {
        let wrapper = server(".nrepl-port", "", "");
        wrapper.write(".nrepl-port", "7");
        let mut run = wrapper.spawn(&["proxy", "--", "sh", "-c", ": >up; sleep 100"]);
        wait_for(&wrapper.path("up"));
        assert_ne!(wrapper.read(".nrepl-port").unwrap(), "7");
        send(signal, run.id());
        run.wait().unwrap();
        assert!(soon(|| wrapper.read(".nrepl-port").as_deref() == Some("7")), "on {signal}");
    }
}

#[tokio::test]
async fn after_a_restart_that_overlaps() {
    let wrapper = server(".nrepl-port", "", "");
    wrapper.write(".nrepl-port", "7");
    let launcher = wrapper.launcher();
    drop([launcher.start().await.unwrap(), launcher.start().await.unwrap()]);
    assert_eq!(wrapper.read(".nrepl-port").unwrap(), "7");
}

#[tokio::test]
async fn the_newer_port_of_another_repl_is_kept() {
    for first in ["", DELETES] {
        let wrapper = server(".nrepl-port", "", first);
        wrapper.write(".nrepl-port", "7");
        let instance = wrapper.launcher().start().await.unwrap();
        wrapper.write(".nrepl-port", "8");
        drop(instance);
        assert_eq!(wrapper.read(".nrepl-port").as_deref(), Some("8"), "with {first:?}");
    }
}
