use std::sync::Arc;

use pretty_assertions::assert_eq;
use proof::bencode::Decoder;
use proof::internal::Profile;
use proof::wire::Message;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpListener;

use super::Folder;
use crate::support::{PROOF, assert_has};

fn load(folder: &Folder) -> Profile {
    Profile::load(folder.path("proof.toml").to_str().unwrap()).unwrap()
}

#[test]
fn a_snippet_that_the_server_mishandles_is_kept() {
    let folder = Folder::with(&[]);
    folder.proof(0, &["init", "--", PROOF, "serve", "--like", "basilisp"]);
    assert_eq!(load(&folder).snippets, Profile::load("builtin").unwrap().snippets);
    folder.proof(0, &["--exact", "eval.value"]);
    assert_has(&folder.proof(1, &["--exact", "eval.stderr"]), &["FAIL  eval.stderr"]);
}

#[test]
fn no_file_is_overwritten_and_none_is_left_by_a_failure() {
    let folder = Folder::with(&[("proof.toml", "mine")]);
    assert_has(&folder.proof(2, &["init", "--", PROOF, "serve"]), &["exists already"]);
    assert_eq!(folder.read("proof.toml"), "mine");
    let said = folder.proof(2, &["init", "--output", "new.toml", "--", PROOF, "version"]);
    assert_has(&said, &["before it listened", "{port}"]);
    assert!(!folder.path("new.toml").exists());
}

#[cfg(unix)]
#[test]
fn a_script_of_the_project_is_found_from_a_profile_elsewhere() {
    let script = r#"[ "$2" = 'a $b' ] && "$1" serve | { read -r _ _ _ _ _ port _; echo "10:20 listening on $port"; cat; }"#;
    let folder = Folder::with(&[("my server.sh", script)]);
    std::fs::create_dir(folder.path("ci")).unwrap();
    folder.proof(0, &["init", "--output", "ci/p.toml", "--", "sh", "my server.sh", PROOF, "a $b"]);
    let text = folder.read("ci/p.toml");
    assert_has(&text, &[r"port-pattern = 'listening on (\d+)'", "\"{dir}/../my server.sh\""]);
    assert!(!text.contains("cwd"), "{text}");
    folder.proof(0, &["run", "ci/p.toml", "--exact", "eval.value"]);
}

#[cfg(unix)]
#[test]
fn a_server_that_needs_its_folder_gets_it() {
    let folder = Folder::with(&[("server.sh", r#"[ -e server.sh ] && exec "$1" serve"#)]);
    folder.proof(0, &["init", "--", "sh", "server.sh", PROOF]);
    assert_has(&folder.read("proof.toml"), &["\"sh\", \"server.sh\"", "cwd = \".\""]);
}

/// The folder in which `init` has met a server that gives each eval one of these results.
fn init_on(evaluate: impl Fn(&str) -> Result<String, String> + Send + Sync + 'static) -> Folder {
    let (runtime, evaluate) = (tokio::runtime::Runtime::new().unwrap(), Arc::new(evaluate));
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    runtime.spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let (mut decoder, mut buffer) = (Decoder::default(), [0; 4096]);
            while let Ok(length @ 1..) = stream.read(&mut buffer).await {
                decoder.push(&buffer[..length]);
                while let Some(frame) = decoder.next_frame().unwrap() {
                    let request = frame.value.as_dict().unwrap();
                    let reply = match request.text("code").map(|code| evaluate(&code)) {
                        Some(Ok(value)) => Message::status(["done"]).with("value", value),
                        Some(Err(err)) => Message::status(["done", "eval-error"]).with("err", err),
                        None => Message::status(["done"])
                            .with("new-session", "s")
                            .with("ops", ["stdin"]),
                    };
                    let reply = reply.with_some("id", request.get("id"));
                    stream.write_all(&reply.encode()).await.unwrap();
                }
            }
        }
    });
    let folder = Folder::with(&[]);
    folder.proof(0, &["init", "--address", &address, "--disruptive"]);
    folder
}

/// Answers a language's snippets with their own values, as `change` leaves them.
fn speaking(
    language: &str,
    change: fn(&str, String) -> Result<String, String>,
) -> impl Fn(&str) -> Result<String, String> + use<> {
    let text = format!("name = 'x'\nlanguage = '{language}'");
    let snippets = Profile::parse("x", &text, ".".as_ref()).unwrap().snippets;
    let mut values = std::collections::HashMap::new();
    for snippet in snippets.values() {
        let it = snippet.with("name", "proofname").with("number", "7").with_text("prooftext");
        values.extend(it.code.lines().map(String::from).zip(it.values.clone()));
        let last = if it.usage.is_empty() { &it.code } else { &it.usage };
        values.insert(last.clone(), it.values.last().unwrap_or(&it.value).clone());
        values.entry(it.code).or_default();
    }
    move |code| change(code, values.get(code).cloned().ok_or("a syntax error")?)
}

#[test]
fn only_what_the_language_lacks_is_dropped() {
    let folder = init_on(speaking("clojure", |code, value| match code {
        "(read-line)" => Err("Unable to resolve symbol: read-line\x1b".to_owned()),
        _ if code.contains("*err*") => Err("NullPointerException".to_owned()),
        _ => Ok(value),
    }));
    let snippets = load(&folder).snippets;
    assert_eq!(["read-line", "stderr"].map(|name| snippets.contains_key(name)), [false, true]);
}

#[test]
fn a_way_of_printing_is_learnt_but_a_wrong_value_is_not() {
    let folder = init_on(speaking("javascript", |code, value| {
        Ok(if code == "(1, 2)" { "1".to_owned() } else { value.replace('\'', "\"") })
    }));
    let profile = load(&folder);
    assert_eq!(profile.language.as_deref(), Some("javascript"));
    assert_eq!(profile.snippets["string"].value, "\"{text}\"");
    assert_eq!(profile.snippets["multiple"].values, ["3", "\"proof\""]);
    assert_eq!(profile.snippets["empty-values"].values[3], "\"\"");
    assert_eq!(profile.snippets["compound"].values[0], "2");
}

#[test]
fn an_unknown_language_gets_eight_snippets_to_write_first() {
    let folder = init_on(|code| if code == "1 + 2" { Ok("3".into()) } else { Err("no".into()) });
    assert_eq!(Vec::from_iter(load(&folder).snippets.keys()), ["value"]);
    let text = folder.read("proof.toml");
    let (first, rest) = text.split_once("Each of the rest").unwrap();
    for name in ["print", "string", "raise", "assign", "read-line", "sleep", "lookup"] {
        assert_eq!(first.matches(&format!("\n# {name} = {{")).count(), 2, "{name} in\n{first}");
    }
    assert_has(first, &["# Bind `{name}` to `{number}`", "# clojure", "# python"]);
    assert_has(rest, &["\n# count = {", "\n# version = {"]);
}

#[cfg(unix)]
#[test]
fn a_secret_in_the_command_is_neither_stored_nor_printed() {
    const TOKEN: &str = "s3cr3t-$t0ken";
    let script = r#"echo "given $2"; [ "$2" = "--token=$MY_TOKEN" ] && exec "$1" serve"#;
    let folder = Folder::with(&[("server.sh", script)]);
    let init = |flag: &str| {
        let mut init = std::process::Command::new(PROOF);
        init.args(["init", "--", "sh", "server.sh", PROOF, &format!("--{flag}={TOKEN}")]);
        let output = init.env("MY_TOKEN", TOKEN).current_dir(folder.path(".")).output().unwrap();
        String::from_utf8(output.stderr).unwrap()
    };
    let refusal = init("wrong");
    assert_has(&refusal, &["given --wrong=$MY_TOKEN"]);
    init("token");
    assert_has(&folder.read("proof.toml"), &["--token=${MY_TOKEN}"]);
    assert!(!(refusal + &folder.read("proof.toml")).contains("s3cr3t"));
}
