//! A server that proof didn't start is left as it was.

use proof::internal::{ConnectionOptions, Connections, Endpoint};
use proof::serve::layer::requests;
use proof::serve::{Listening, ReplState, Request, StandIn};
use proof::wire::{Message, Session};

use crate::support::{REDEFINING_SCRIPT, project, proof};

/// All its sessions have one namespace, and one value of each setting.
fn sharing() -> StandIn {
    StandIn::default().with(|| {
        let state = ReplState::default();
        requests(move |mut request: Request, next| {
            request.state = Some(state.clone());
            next.run(request);
        })
    })
}

async fn users_session(server: &Listening) -> Session {
    let peer =
        Connections::new(Endpoint::Tcp(server.address.to_string()), ConnectionOptions::new(None));
    let session = peer.connect().await.unwrap().session().await.unwrap();
    let code = "(def mine 1) (ns proof.mine) (ns my.app) (def mine 1) (set! *print-length* 99)";
    assert!(!session.eval(code).await.unwrap().is_error());
    session
}

async fn state(session: &Session) -> Vec<String> {
    let code = "(str *ns*) mine user/mine *print-length* (vec (map ns-name (all-ns)))";
    let mut state = session.eval(code).await.unwrap().values();
    assert_eq!(state.len(), 5);
    let names = |ns| Message::request("completions").with("prefix", "proof").with("ns", ns);
    for (request, key) in [
        (names("user"), "completions"),
        (names("my.app"), "completions"),
        (Message::request("ls-sessions"), "sessions"),
    ] {
        state.push(session.request(request).await.unwrap().get(key).unwrap().to_string());
    }
    state
}

#[tokio::test(flavor = "multi_thread")]
async fn each_command_leaves_the_namespaces_and_sessions_as_they_were() {
    for stand_in in [StandIn::default(), sharing()] {
        let server = stand_in.listen("127.0.0.1:0").await.unwrap();
        let (session, folder) = (users_session(&server).await, project("extends = 'builtin'"));
        std::fs::write(folder.path().join("script.toml"), REDEFINING_SCRIPT).unwrap();
        let (before, address) = (state(&session).await, server.address.to_string());
        for words in [
            &["--skip", "output.", "--skip", "wire."][..],
            &["init", "--output", "-"],
            &["explore", "--budget", "500ms"],
            &["replay", "script.toml"],
        ] {
            let ran = proof(folder.path(), &[words, &["--address", &address]].concat());
            assert!(matches!(ran.code, Some(0 | 1)), "{}{}", ran.stdout, ran.stderr);
            assert_eq!(state(&session).await, before, "after {words:?}");
        }
    }
}

#[cfg(unix)]
#[tokio::test(flavor = "multi_thread")]
async fn so_does_ctrl_c() {
    use std::process::Stdio;

    use proof::serve::layer::Shared;

    use crate::support::command;

    let (hung, mut has_hung) = tokio::sync::watch::channel(false);
    let stand_in = sharing().with(move || {
        let (hung, seen) = (hung.clone(), Shared::<bool>::default());
        requests(move |request, next| {
            if request.message.is_op("load-file") && !seen.with(|it| std::mem::replace(it, true)) {
                hung.send_replace(true);
            } else {
                next.run(request);
            }
        })
    });
    let server = stand_in.listen("127.0.0.1:0").await.unwrap();
    let (session, folder) = (users_session(&server).await, project("extends = 'builtin'"));
    let (before, address) = (state(&session).await, server.address.to_string());
    let mut run = command(folder.path(), &["--address", &address, "load-file.value"]);
    let mut run = run.stderr(Stdio::null()).spawn().unwrap();
    has_hung.changed().await.unwrap();
    std::process::Command::new("kill").args(["-INT", &run.id().to_string()]).status().unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(state(&session).await, before);
}
