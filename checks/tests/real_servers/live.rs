//! A user's REPL is the same before and after each command that is pointed at it.

use std::sync::Arc;

use pretty_assertions::assert_eq;
use proof::internal::{ConnectionOptions, Connections, Profile, Target};
use proof::serve::StandIn;
use proof::wire::Session;

use crate::support::{REDEFINING_SCRIPT, proof};

/// The first three are names that the clients' start-up code refers.
const USERS_CODE: [&str; 7] = [
    "(def source 1)",
    "(def pp 1)",
    "(def dir 1)",
    "(ns proof.mine)",
    "(ns my.app \"doc\" (:require [clojure.string :as text]))",
    "(def mine 1)",
    "(def proof-answer 1)",
];
const CLOJURE: &str = r#"
    [(mapv (fn [n] [(sort (map str (keys (ns-interns n)))) (count (ns-refers n)) (meta (the-ns n))])
           '[user my.app])
     (sort (filter #(re-find #"^proof" %) (map (comp str ns-name) (all-ns))))]"#;
const SQUINT: &str = "(js/JSON.stringify (mapv #(js/Object.keys %)
    [js/globalThis js/globalThis.user js/globalThis.my.app js/globalThis.proof]))";

async fn state(session: &Session, names: &str) -> Vec<String> {
    let mut state = Vec::new();
    for code in [names, "[mine proof-answer user/pp (text/join [1 2])]"] {
        let reply = session.eval(code).await.unwrap();
        assert!(!reply.is_error(), "{code}: {}", reply.err());
        state.extend(reply.values().into_iter().chain(reply.text("ns")));
    }
    state
}

async fn is_left_as_it_was(name: &str, names: &str) {
    let mut profile = Profile::load(name).unwrap();
    for launch in &mut profile.launch {
        launch.env.insert("PATH".to_owned(), crate::search_path().into_string().unwrap());
    }
    let target = Target::of(&profile, Arc::new(StandIn::default())).unwrap();
    let Target::Launched(launcher) = target else { panic!("{name} has an address") };
    let server = launcher.start().await.unwrap();
    let peer = Connections::new(server.endpoint(), ConnectionOptions::new(None));
    let session = peer.connect().await.unwrap().session().await.unwrap();
    for code in USERS_CODE {
        session.eval(code).await.unwrap();
    }
    let (before, folder) = (state(&session, names).await, tempfile::tempdir().unwrap());
    std::fs::write(folder.path().join("script.toml"), REDEFINING_SCRIPT).unwrap();
    for words in [
        &["run", name][..],
        &["init"],
        &["explore", "--budget", "2s", "--seed", "1", "--profile", name],
        &["replay", "script.toml", "--profile", name],
    ] {
        let address = server.endpoint().to_string();
        let ran = proof(folder.path(), &[words, &["--address", &address]].concat());
        assert!(matches!(ran.code, Some(0 | 1)), "{words:?}: {}", ran.stderr);
        assert_eq!(state(&session, names).await, before, "after {words:?}");
    }
}

macro_rules! servers {
    ($($name:ident: $names:expr;)*) => {$(
        #[tokio::test(flavor = "multi_thread")]
        #[ignore = "needs the real server"]
        async fn $name() {
            is_left_as_it_was(stringify!($name), $names).await;
        }
    )*};
}

servers! {
    clojure: CLOJURE;
    basilisp: CLOJURE;
    nbb: CLOJURE;
    squint: SQUINT;
}
