//! A correct client that can be told to make one mistake.

use std::collections::VecDeque;
use std::error::Error;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::ExitCode;
use std::time::Duration;

use proof::bencode::{Decoder, Value, encode_entries};
use proof::wire::Message;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

struct Client<'a> {
    mistake: &'a str,
    socket: TcpStream,
    decoder: Decoder,
    inbox: VecDeque<Message>,
    /// Held back, by the clients that collect before they print.
    held: String,
    lines_shown: usize,
    has_failed: bool,
}

pub fn main(mistake: &str, port: &str, code: &str) -> ExitCode {
    let socket = TcpStream::connect(format!("127.0.0.1:{port}")).unwrap();
    socket.set_nodelay(true).unwrap();
    let mut client = Client {
        mistake,
        socket,
        decoder: Decoder::default(),
        inbox: VecDeque::new(),
        held: String::new(),
        lines_shown: 0,
        has_failed: false,
    };
    let outcome = client.converse(code).inspect_err(|error| eprintln!("{error}"));
    ExitCode::from(u8::from(outcome.is_err() || client.has_failed))
}

impl Client<'_> {
    fn makes(&self, mistake: &str) -> bool {
        self.mistake == mistake
    }

    fn converse(&mut self, code: &str) -> Outcome {
        let clone = self.ask("clone", Message::request("clone"))?;
        let session = clone.get("new-session").ok_or("no session")?;
        let eval = |code| Message::eval(code).with("session", session);
        if self.makes("needs-the-jvm") {
            self.ask("set-up", eval("(System/getProperty \"user.dir\")"))?;
            if self.has_failed {
                return Err("could not set up the REPL".into());
            }
        }
        if self.makes("is-impatient") {
            self.socket.set_read_timeout(Some(Duration::from_millis(800)))?;
        }
        let streams = self.makes("streams") || self.makes("ends-a-line-after-each-piece");
        let stream = streams.then_some(1);
        self.ask("eval", eval(code).with_some("nrepl.middleware.print/stream?", stream))?;
        print!("{}", self.held);
        if self.makes("leaves-a-read-waiting") {
            self.socket.write_all(&eval("(read-line)").with("id", "read").encode())?;
            return self.next().map(drop);
        }
        self.send_wrongly(eval("nil").with("id", "extra"))?;
        if !self.makes("never-closes") {
            self.ask("close", Message::request("close").with("session", session))?;
        }
        if self.makes("counts-characters") {
            self.socket.write_all("d4:code1:é2:id1:x2:op4:evale".as_bytes())?;
        } else if self.makes("sends-a-list") {
            self.socket.write_all(b"l4:evale")?;
        }
        Ok(())
    }

    fn send_wrongly(&mut self, eval: Message) -> Outcome {
        let (bytes, requests) = match self.mistake {
            "leaves-keys-unsorted" => (encode_entries(eval.iter().rev()), 1),
            "omits-an-id" => (eval.without("id").encode(), 1),
            "reuses-an-id" => (eval.encode().repeat(2), 2),
            "sends-a-line-as-text" => (eval.with("line", "1").encode(), 1),
            "omits-the-code" => (eval.without("code").encode(), 1),
            "assumes-an-op" => (eval.with("op", "classpath").encode(), 1),
            _ => return Ok(()),
        };
        self.socket.write_all(&bytes)?;
        for _ in 0..requests {
            while !self.next()?.is_done() {}
        }
        Ok(())
    }

    /// Shows what comes, and gives the last reply.
    fn ask(&mut self, id: &str, request: Message) -> Outcome<Message> {
        self.socket.write_all(&request.with("id", id).encode())?;
        loop {
            let reply = self.next()?;
            let is_ours = reply.text("id").is_some_and(|other| other == id);
            let is_failure = reply.has_status("eval-error");
            self.has_failed |= is_failure;
            let has_empty_string = reply.iter().any(|(_, value)| *value == "".into());
            let (is_confused, ends_early) = match self.mistake {
                "knows-every-kind" => (reply.iter().len() == 2, false),
                "stops-at-empty-strings" => (has_empty_string, false),
                "forgets-finished-ids" => (id == "close" && reply.has("out"), false),
                "stops-at-any-status" => (false, reply.has("status") && !is_failure),
                "stops-at-eval-error" => (false, is_failure),
                "searches-for-done" => (false, reply.encode().windows(6).any(|it| it == b"4:done")),
                _ => (false, false),
            };
            if is_confused {
                return Err(format!("did not expect {reply}").into());
            }
            if id != "close" {
                self.show(&reply);
            }
            let is_ours = is_ours || self.makes("ignores-ids");
            if is_ours && (reply.is_done() || ends_early) {
                return Ok(reply);
            }
        }
    }

    fn show(&mut self, reply: &Message) {
        if let Some(out) = reply.text("out") {
            self.lines_shown += 1;
            match self.mistake {
                "drops-a-backlog" if self.lines_shown > 10_000 => {}
                "ends-a-line-after-each-out" => println!("{}", out.trim_end()),
                _ => print!("{out}"),
            }
        }
        if let Some(err) = reply.text("err") {
            match self.mistake {
                "drops-err" => {}
                "reads-only-the-status" if reply.has_status("error") => {}
                "shows-only-the-class" | "waits-for-eval-error" => self.held += &err,
                _ => eprint!("{err}"),
            }
        }
        if self.makes("waits-for-eval-error") && reply.has("ex") != reply.has_status("eval-error")
            || matches!(self.mistake, "shows-only-the-class" | "has-one-outcome") && reply.has("ex")
        {
            self.held.clear();
        }
        let Some(value) = reply.text("value") else { return };
        if self.makes("shows-only-the-class") || self.makes("waits-for-eval-error") {
            eprint!("{}", std::mem::take(&mut self.held));
        }
        match self.mistake {
            "shows-nothing" => {}
            "looks-for-done-first" if reply.is_done() => {}
            "keeps-the-last-value" => self.held = value.into_owned(),
            "has-one-outcome" => self.held += &value,
            "assumes-latin-1" => println!("{}", value.bytes().map(char::from).collect::<String>()),
            "has-a-fixed-buffer" => println!("{}", &value[..value.len().min(64 << 10)]),
            "streams" => print!("{value}"),
            _ => println!("{value}"),
        }
    }

    fn next(&mut self) -> Outcome<Message> {
        while self.inbox.is_empty() {
            let mut bytes = vec![0; 64 << 10];
            let count = self.socket.read(&mut bytes)?;
            bytes.truncate(count);
            let is_in_reply = self.decoder.finish().is_err();
            match self.mistake {
                "waits-at-the-end" if count == 0 => std::thread::park(),
                "waits-for-the-rest" if count == 0 && is_in_reply => std::thread::park(),
                _ if count == 0 => return Err("the server hung up".into()),
                "expects-whole-replies" if is_in_reply => return Err("half a reply".into()),
                "decodes-each-read-as-text" => {
                    bytes = String::from_utf8_lossy(&bytes).into_owned().into_bytes();
                }
                _ => {}
            }
            self.decoder.push(&bytes);
            while let Some(frame) = self.decoder.next_frame()? {
                if self.makes("wants-sorted-keys") && !frame.irregularities.is_empty() {
                    return Err(frame.irregularities[0].to_string().into());
                } else if self.makes("keeps-one-reply-a-read") {
                    self.inbox.clear();
                }
                let Value::Dict(reply) = frame.value else { return Err("not a dict".into()) };
                self.inbox.push_back(reply);
            }
        }
        Ok(self.inbox.pop_front().expect("the loop has filled it"))
    }
}
