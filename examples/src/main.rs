//! An nREPL server for a language of sums. Each line is one, such as `1 + 2`, and each session
//! keeps a running total, which the `tally/total` op reports.

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use proof::bencode::{Decoder, Dict, Value};
use proof::wire::Message;

const OPS: [&str; 5] = ["clone", "close", "describe", "eval", "tally/total"];

#[derive(Default)]
struct Sessions {
    totals: HashMap<String, i64>,
    cloned: u64,
}

fn main() -> io::Result<()> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    println!(
        "nREPL server started on port {} on host {} - nrepl://{address}",
        address.port(),
        address.ip()
    );
    let sessions = Arc::new(Mutex::new(Sessions::default()));
    for stream in listener.incoming().flatten() {
        let sessions = Arc::clone(&sessions);
        std::thread::spawn(move || serve(stream, &sessions));
    }
    Ok(())
}

fn serve(mut stream: TcpStream, sessions: &Mutex<Sessions>) -> io::Result<()> {
    let (mut decoder, mut buffer) = (Decoder::default(), [0; 8192]);
    while let length @ 1.. = stream.read(&mut buffer)? {
        decoder.push(&buffer[..length]);
        while let Some(frame) = decoder.next_frame().map_err(io::Error::other)? {
            let request = frame.value.as_dict().ok_or(io::ErrorKind::InvalidData)?;
            let replies = answer(request, &mut sessions.lock().expect("never poisoned"));
            for reply in replies {
                let reply = reply
                    .with_some("id", request.get("id"))
                    .with_some("session", request.get("session"));
                stream.write_all(&reply.encode())?;
            }
        }
    }
    Ok(())
}

fn answer(request: &Message, sessions: &mut Sessions) -> Vec<Message> {
    let done = Message::status(["done"]);
    let refusal = |status| Message::status(["done", "error", status]);
    let session = request.text("session").unwrap_or_default().into_owned();
    let mut ephemeral = 0;
    let total = match sessions.totals.get_mut(&session) {
        Some(total) => total,
        None if session.is_empty() => &mut ephemeral,
        None => return vec![refusal("unknown-session")],
    };
    let reply = match request.text("op").unwrap_or_default().as_ref() {
        "clone" => {
            let inherited = *total;
            sessions.cloned += 1;
            let id = format!("session-{}", sessions.cloned);
            sessions.totals.insert(id.clone(), inherited);
            done.with("new-session", id)
        }
        "close" => {
            sessions.totals.remove(&session);
            Message::status(["done", "session-closed"])
        }
        "describe" => {
            let version = Dict::new().with("version-string", env!("CARGO_PKG_VERSION"));
            done.with("ops", OPS.into_iter().map(|op| (op, Dict::new())).collect::<Dict>())
                .with("versions", Dict::new().with("tally", version))
        }
        "eval" => match request.get("code").and_then(Value::as_text) {
            Some(code) => return [evaluate(&code, total), vec![done]].concat(),
            None => refusal("no-code"),
        },
        "tally/total" => done.with("total", *total),
        op => refusal("unknown-op").with("op", op),
    };
    vec![reply]
}

fn evaluate(code: &str, total: &mut i64) -> Vec<Message> {
    let mut replies = Vec::new();
    for line in code.lines().filter(|line| !line.trim().is_empty()) {
        let add = |sum: i64, term: &str| sum.checked_add(term.trim().parse().ok()?);
        let Some(sum) = line.split('+').try_fold(0, add) else {
            replies.push(Message::new().with("err", format!("{line:?} is not a sum\n")));
            replies.push(Message::status(["eval-error"]).with("ex", "NotASum"));
            break;
        };
        *total = total.saturating_add(sum);
        replies.push(Message::new().with("value", sum.to_string()));
    }
    replies
}
