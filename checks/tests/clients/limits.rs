//! What a client can make `proof serve` hold.

use std::io::Write;

use libtest_mimic::Trial;
use proof::wire::Message;

use crate::running::{Line, Running};
use crate::trials;

const MIB: usize = 1 << 20;

pub fn trials() -> Vec<Trial> {
    trials![
        unread_input_is_refused_until_its_session_closes,
        unfinished_requests_are_limited_over_all_connections,
        values_are_limited_in_all,
    ]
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
