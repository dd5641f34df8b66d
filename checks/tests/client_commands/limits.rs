//! How much memory a client can make proof use.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use libtest_mimic::Trial;
use proof::wire::Message;

use super::broken::BROKEN;
use super::process::{Line, Running, client};
use crate::support::command;
use crate::{trial, trials};

const MIB: usize = 1 << 20;
/// A debug build's own code takes some 13 MiB more.
const MOST_MIB: usize = if cfg!(debug_assertions) { 288 } else { 256 };

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        unread_input_is_refused_until_its_session_closes,
        unfinished_requests_are_limited_over_all_connections,
        values_are_limited_in_all,
    ];
    trials.push(trial(module_path!(), "peak_memory", peak_memory).with_ignored_flag(true));
    trials
}

/// Needs Linux, and a minute.
fn peak_memory() {
    for how in BROKEN.iter().map(|(how, ..)| *how).chain(["hoarding"]) {
        for words in [&["serve"][..], &["proxy", "builtin"], &["client"]] {
            let mut proof = command(&std::env::temp_dir(), words);
            proof.args(["--timeout", "3s", "--"]).args(client("broken", how, "{code}"));
            proof.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
            let (mut child, mut peak) = (proof.spawn().unwrap(), 0);
            while let Some(so_far) = peak_mib(child.id()) {
                peak = so_far;
                std::thread::sleep(Duration::from_millis(1));
            }
            println!("{how}: {} {peak} MiB", words[0]);
            assert_eq!(child.wait().unwrap().code(), Some(1), "{words:?} with {how}");
            assert!((1..MOST_MIB).contains(&peak), "{words:?} with {how} took {peak} MiB");
        }
    }
}

fn peak_mib(pid: u32) -> Option<usize> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<usize>().ok()? / 1024)
}

fn unread_input_is_refused_until_its_session_closes() {
    let (_running, port) = Running::listening(&["serve"]);
    let mut line = Line::to(port);
    let pieces_taken = |line: &mut Line| {
        let session = line.clone_session();
        let input = Message::request("stdin").with("session", &session);
        let input = input.with("stdin", "x".repeat(10 * MIB));
        let taken = (0..20).position(|_| line.ask(input.clone()).has_status("stdin-error"));
        line.ask(Message::request("close").with("session", &session));
        taken
    };
    assert_eq!([pieces_taken(&mut line), pieces_taken(&mut line)], [Some(8); 2]);
}

fn unfinished_requests_are_limited_over_all_connections() {
    let (_running, port) = Running::listening(&["serve"]);
    let request = Message::request("describe").with("padding", "x".repeat(60 * MIB)).encode();
    let (most, last) = request.split_at(request.len() - 1);
    let mut first = Line::to(port);
    first.socket.write_all(most).unwrap();
    assert!(Line::to(port).socket.write_all(most).is_err(), "both requests were read");
    first.socket.write_all(last).unwrap();
    assert!(first.until("done").has("ops"));
}

fn values_are_limited_in_all() {
    let (_running, port) = Running::listening(&["serve"]);
    let mut line = Line::to(port);
    let definitions: String = (0..12).map(|n| format!("(def x{n} (str x \"{n}\"))")).collect();
    line.send(&Message::eval(format!("(def x \"{}\") {definitions}", "x".repeat(10 * MIB))));
    let class = line.until("eval-error").text("ex").unwrap().into_owned();
    assert_eq!(class, "class java.lang.OutOfMemoryError");
}
