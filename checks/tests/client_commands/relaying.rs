//! The proxy as a pipe.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;

use libtest_mimic::Trial;
use proof::wire::Message;

use super::process::{Line, Running};
use crate::trials;

pub fn trials() -> Vec<Trial> {
    trials![
        any_bytes_and_half_closes_pass_both_ways,
        a_client_is_not_blamed_for_what_its_server_does,
        a_server_that_is_gone_is_named,
    ]
}

/// A proxy, a client of it, and the server's end of that client's connection.
fn connected() -> (Running, Line, TcpStream) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    let (running, port) = Running::listening(&["proxy", "-address", &address]);
    (running, Line::to(port), server.accept().unwrap().0)
}

fn any_bytes_and_half_closes_pass_both_ways() {
    let long = Message::eval("é".repeat(500_000)).with("id", "1").encode();
    let bytes = [b"d2:op8:describe2:idi007ee".to_vec(), long, (0..=255).collect()].concat();
    let say = |mut socket: &TcpStream| {
        socket.write_all(&bytes).unwrap();
        socket.shutdown(Shutdown::Write).unwrap();
    };
    let hear = |mut socket: &TcpStream| {
        let mut heard = Vec::new();
        socket.read_to_end(&mut heard).unwrap();
        assert!(heard == bytes, "{} bytes came for {}", heard.len(), bytes.len());
    };
    for client_is_first in [true, false] {
        let (running, Line { socket: client, .. }, server) = connected();
        let (first, second) = if client_is_first { (&client, &server) } else { (&server, &client) };
        thread::scope(|scope| {
            scope.spawn(|| (say(first), hear(first)));
            (hear(second), say(second))
        });
        assert_eq!(running.interrupt().faults(), "bencode fail, canonical warn");
    }
}

fn a_client_is_not_blamed_for_what_its_server_does() {
    let clone = Message::request("clone").with("id", "1");
    let cloned = Message::status(["done"]).with("id", "1").with("new-session", "s").encode();

    let (running, mut line, mut server) = connected();
    line.send(&clone);
    server.read_exact(&mut clone.encode()).unwrap();
    server.write_all(&cloned).unwrap();
    drop(server);
    line.socket.read_to_end(&mut Vec::new()).unwrap();
    drop(line);
    assert_eq!(running.interrupt().faults(), "", "the server hung up with a session open");

    let (running, mut line, mut server) = connected();
    for _ in 0..2 {
        let mut garbled = [b"?".as_slice(), &cloned].concat();
        line.send(&clone);
        server.read_exact(&mut clone.encode()).unwrap();
        server.write_all(&garbled).unwrap();
        line.socket.read_exact(&mut garbled).unwrap();
    }
    drop((line, server));
    assert_eq!(running.interrupt().faults(), "", "the server's `done` could not be decoded");
}

fn a_server_that_is_gone_is_named() {
    // Bound but not listening, so that nothing else can take the port.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let (running, port) = Running::listening(&["proxy", "--address", &address]);
    assert_eq!(Line::to(port).socket.read(&mut [0]).unwrap(), 0);
    running.interrupt().ends(2, &format!("could not connect to {address}"));
}
