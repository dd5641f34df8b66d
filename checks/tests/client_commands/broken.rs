//! Programs that are hardly clients at all. None of them ends by itself, unless it is cut off.

use std::io::{self, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::thread;
use std::time::Duration;

/// Each with the cause that `proxy` and `serve` name, and the one that `client` does.
pub const BROKEN: &[(&str, &str, &str)] = &[
    ("silent", "connected, but sent nothing", "connected, but sent nothing"),
    (
        "http",
        "starts no bencode value, at \"GET / HTTP",
        "starts no bencode value, at \"GET / HTTP",
    ),
    ("dripping", "in the middle of a request", "in the middle of a request"),
    ("nesting", "nesting beyond the limit of 256", "nesting beyond the limit of 256"),
    ("huge-length", "a string beyond the limit of 64 MiB", "a string beyond the limit of 64 MiB"),
    ("flooding", "still sending requests", "flooded the server with more than"),
    ("never-reading", "stopped reading the replies", "stopped reading the replies"),
    ("filling-stdout", "connected, but sent nothing", "printed more than 8 MiB"),
];

pub fn main(how: &str, port: &str) -> ExitCode {
    let mut socket = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    if misbehave(how, &mut socket).is_ok() {
        loop {
            thread::park();
        }
    }
    ExitCode::FAILURE
}

fn misbehave(how: &str, socket: &mut TcpStream) -> io::Result<()> {
    match how {
        "silent" => Ok(()),
        "http" => socket.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"),
        "huge-length" => socket.write_all(b"d4:code99999999999:"),
        "dripping" => {
            socket.write_all(b"d4:code60000000:")?;
            loop {
                socket.write_all(b" ")?;
                thread::sleep(Duration::from_millis(50));
            }
        }
        "nesting" => loop {
            socket.write_all(&[b'l'; 4096])?;
        },
        "flooding" => {
            let mut replies = socket.try_clone()?;
            thread::spawn(move || io::copy(&mut replies, &mut io::sink()));
            (0..).try_for_each(|id: u64| {
                let requests = format!("d2:idi{id}e2:op5:cloneed4:code1:12:idi-{id}1e2:op4:evale");
                socket.write_all(requests.as_bytes())
            })
        }
        // Replies of 16 MB in all, which is more than the sockets between hold.
        "never-reading" => (0..16).try_for_each(|id| {
            let code = format!("(apply str (repeat 1000 \"{}\"))", "x".repeat(1000));
            socket.write_all(&proof::wire::Message::eval(code).with("id", id).encode())
        }),
        "hoarding" => hoard(socket),
        "filling-stdout" => loop {
            io::stdout().write_all(&[b'x'; 64 << 10])?;
            thread::sleep(Duration::from_millis(1));
        },
        _ => panic!("there is no broken client {how:?}"),
    }
}

/// Makes the server hold as much as it will: values, unread input, and unfinished requests.
fn hoard(socket: &mut TcpStream) -> io::Result<()> {
    let megabyte = "x".repeat(1 << 20);
    for id in 0..200 {
        let code = format!("(do (def x{id} \"{megabyte}\") nil)");
        socket.write_all(&proof::wire::Message::eval(code).with("id", id).encode())?;
    }
    let mut others = Vec::new();
    for _ in 0..8 {
        let mut other = TcpStream::connect(socket.peer_addr()?)?;
        let start = other.write_all(b"d4:code60000000:");
        // The server cuts some of them off.
        let _ = start.and_then(|()| (0..45).try_for_each(|_| other.write_all(megabyte.as_bytes())));
        others.push(other);
    }
    loop {
        thread::park();
    }
}
