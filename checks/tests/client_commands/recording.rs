//! `--record`

use libtest_mimic::Trial;
use pretty_assertions::assert_eq;
use proof::Verdict;
use proof::bencode::Value;
use proof::wire::Message;

use super::process::{Line, Running, file, proof, words};
use crate::trials;

pub fn trials() -> Vec<Trial> {
    trials![
        overlapping_requests_are_recorded_privately_and_play_again,
        what_cannot_be_recorded_is_told,
        an_old_recording_survives_a_run_without_requests,
    ]
}

const RECORDED: &str = r#"name = "Ed"

[[checks]]
id = "connection-1"
title = "The requests of connection 1 are answered"

[[checks.steps]]
send = { client-name = "Ed", op = "clone" }
new-session = "s1"

[[checks.steps]]
send = { code = "(read-line)", op = "eval", session = "$s1" }
as = "r2"
wait = { status = "need-input" }

[[checks.steps]]
connection = "connection-2"
send = { interrupt-id = "$r2", op = "interrupt", session = "$s1" }
"#;

fn overlapping_requests_are_recorded_privately_and_play_again() {
    let (folder, path) = file("ed.toml", "readable by all");
    let (running, port) = Running::listening(&["proxy", "builtin", "-record", &path]);
    let mut one = Line::to(port);
    let clone = one.ask(Message::request("clone").with("client-name", "Ed"));
    let in_session = |request: Message, id| {
        request.with("id", id).with_some("session", clone.get("new-session"))
    };
    one.send(&in_session(Message::eval("(read-line)"), "read"));
    one.until("need-input");
    Line::to(port).ask(in_session(Message::request("interrupt").with("interrupt-id", "read"), "1"));
    one.until("done");
    one.send(&in_session(Message::eval("(read-line)"), "read"));
    one.until("need-input");
    one.ask(in_session(Message::request("stdin").with("stdin", "é\"\n"), "2"));
    one.until("done");
    Line::to(port).ask(Message::eval("1").with("id", "1").with("ns", "$odd"));
    drop(one);
    running.interrupt();

    let script = std::fs::read_to_string(&path).unwrap();
    // From there on, the order of two connections' replies is the scheduler's.
    assert_eq!(&script[..RECORDED.len()], RECORDED);
    assert!(script.contains(r#"ns = "$$odd""#), "{script}");
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        assert_eq!(std::fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    }

    let profile = folder.path().join("proof.toml");
    let text = "extends = \"builtin\"\nscripts = [\"ed.toml\"]\n";
    std::fs::write(&profile, text).unwrap();
    let ran = proof(&["run", profile.to_str().unwrap(), "ed.connection"], &[]);
    for id in ["ed.connection-1", "ed.connection-3"] {
        assert_eq!(ran.result(id).verdict, Verdict::Pass, "{}", ran.printed);
    }
}

fn what_cannot_be_recorded_is_told() {
    let (_folder, path) = file("ed.toml", "");
    let (running, port) = Running::listening(&["serve", "--record", &path]);
    let mut line = Line::to(port);
    let describe = Message::request("describe").with("id", "1");
    let long = "x".repeat(100_000);
    line.ask(describe.clone().with("long", &long));
    line.ask(describe.clone().with("deep", (0..200).fold(Value::NIL, |inner, _| [inner].into())));
    line.ask(describe.with("too-long", "x".repeat(5 << 20)));
    drop(line);
    let ran = running.interrupt();
    ran.ends(0, "lacks 1 of the requests");
    ran.ends(0, "has a request cut short");
    let script = proof::internal::Script::load(path.as_ref()).unwrap();
    let first = script.checks[0].steps[0].send.as_ref().unwrap();
    assert!(first.text("long").unwrap() == long);
}

fn an_old_recording_survives_a_run_without_requests() {
    let (_folder, path) = file("ed.toml", "precious");
    proof(&["serve", "--record", &path], &words(&["true"])).ends(3, "was not written");
    assert_eq!(std::fs::read_to_string(path).unwrap(), "precious");
}
