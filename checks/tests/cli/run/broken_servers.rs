//! Whatever a server sends, a run ends by itself, names the cause, and writes sound reports.

use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;
use std::time::Duration;

use crate::support::{project, proof};

#[track_caller]
fn fails_naming(cause: &str, serve: fn(&mut TcpStream) -> io::Result<()>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            thread::spawn(move || serve(&mut stream));
        }
    });
    let folder = project("extends = 'builtin'\nname = \"]]> <b> \\u001b[31m \\u0000\"");
    // A server that falls silent is judged by the timeout, and the others before it.
    let timeout = if cause.contains("timeout") { "200ms" } else { "60s" };
    let flags =
        ["--address", &address, "--timeout", timeout, "--json", "r.json", "--junit", "r.xml"];
    let ran = proof(folder.path(), &[&flags[..], &["--exact", "describe.reply"]].concat());
    assert_eq!(ran.code, Some(1), "{}{}", ran.stdout, ran.stderr);
    assert!(ran.stdout.contains(cause), "{cause:?} is not in {}", ran.stdout);
    assert!(!ran.stdout.contains(['\x1b', '\0']) && !ran.stderr.contains(['\x1b', '\0']));
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    roxmltree::Document::parse(&read("r.xml")).unwrap();
    serde_json::from_str::<serde_json::Value>(&read("r.json")).unwrap();
}

fn for_ever(
    stream: &mut TcpStream,
    opening: &[u8],
    repeated: &[u8],
    pause: Duration,
) -> io::Result<()> {
    stream.read_exact(&mut [0])?;
    stream.write_all(opening)?;
    loop {
        stream.write_all(repeated)?;
        thread::sleep(pause);
    }
}

#[test]
fn silence() {
    fails_naming("the full timeout of 200ms", |stream| io::copy(stream, &mut io::sink()).map(drop));
}

#[test]
fn never_reading() {
    fails_naming("the full timeout of 200ms", |_| {
        thread::sleep(Duration::from_secs(60));
        Ok(())
    });
}

#[test]
fn http() {
    fails_naming("not bencode", |stream| {
        for_ever(stream, b"HTTP/1.1 400 \x1b[31m]]>\0", b"\r\n", Duration::from_millis(20))
    });
}

#[test]
fn dripping() {
    fails_naming("the full timeout of 200ms", |stream| {
        for_ever(stream, b"d3:out99999:", b"x", Duration::from_millis(20))
    });
}

#[test]
fn endless_nesting() {
    fails_naming("256", |stream| for_ever(stream, b"d1:a", &[b'l'; 1024], Duration::ZERO));
}

#[test]
fn a_huge_length() {
    fails_naming("MiB", |stream| {
        for_ever(stream, b"d3:out99999999999999:", b"x", Duration::from_millis(20))
    });
}

#[test]
fn a_flood() {
    fails_naming("flooded", |stream| {
        let message = format!("d3:out60000:{}e", "x".repeat(60_000));
        for_ever(stream, b"", message.as_bytes(), Duration::ZERO)
    });
}

#[cfg(unix)]
#[test]
fn a_server_that_fills_its_own_output_is_not_held_up() {
    let script = format!("yes proof | head -c 3000000; exec \"{}\" serve", crate::support::PROOF);
    let folder =
        project(&format!("extends = 'builtin'\nlaunch.command = ['sh', '-c', '{script}']"));
    let ran = proof(folder.path(), &["--exact", "eval.value"]);
    assert_eq!(ran.code, Some(0), "{}{}", ran.stdout, ran.stderr);
}
