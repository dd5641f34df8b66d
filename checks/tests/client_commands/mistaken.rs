//! A correct client that can be told to make one mistake. `MISTAKE@OP` makes it only during that
//! request, where `set-up` is an eval of its own.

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
    /// A mistake, and the only request during which it is made.
    occasional: Option<(&'a str, &'a str)>,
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
        occasional: mistake.split_once('@'),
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
        if self.occasional.is_some() || self.makes("streams") {
            self.ask("describe", Message::request("describe"))?.get("ops").ok_or("no ops")?;
            let answer = self.ask("set-up", eval("1"))?;
            answer.get("value").or(answer.get("ex")).ok_or("no outcome")?;
            self.has_failed = false;
        }
        if self.makes("needs-the-jvm") {
            self.ask("set-up", eval("(System/getProperty \"user.dir\")"))?;
            if self.has_failed {
                return Err("could not set up the REPL".into());
            }
        }
        let streams = self.makes("streams") || self.makes("ends-a-line-after-each-piece");
        let stream = streams.then_some(1);
        let request = eval(code).with_some("nrepl.middleware.print/stream?", stream);
        let outcome = self.ask("eval", request);
        if !self.makes("gives-up-quietly")
            || outcome.as_ref().is_err_and(|it| !it.is::<std::io::Error>())
        {
            outcome?;
        }
        print!("{}", self.held);
        if self.makes("leaves-a-read-waiting") {
            self.socket.write_all(&eval("(read-line)").with("id", "read").encode())?;
            return self.next().map(drop);
        }
        self.send_wrongly(eval("nil").with("id", "extra"))?;
        if self.makes("gives-up-quietly") {
            self.socket.write_all(
                &Message::request("close").with("id", "close").with("session", session).encode(),
            )?;
        } else if !self.makes("never-closes") {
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

    /// Shows what comes, and gives the request's replies as one.
    fn ask(&mut self, id: &str, request: Message) -> Outcome<Message> {
        if let Some((mistake, during)) = self.occasional {
            self.mistake = if during == id { mistake } else { "none" };
        }
        let patience = match self.mistake {
            "is-impatient" if id == "eval" => Some(Duration::from_millis(800)),
            "is-impatient" if self.occasional.is_some() => Some(Duration::from_millis(150)),
            "gives-up-quietly" | "gives-up-aloud" => Some(Duration::from_secs(4)),
            _ => None,
        };
        self.socket.set_read_timeout(patience)?;
        if self.makes("drops-what-is-left") {
            self.decoder = Decoder::default();
        }
        let request = request.with("id", id);
        self.send(&request)?;
        let (mut answer, mut asks) = (Message::new(), 0);
        loop {
            let reply = self.next()?;
            let is_ours = reply.text("id").is_some_and(|other| other == id);
            let is_failure = reply.has_status("eval-error");
            self.has_failed |= is_failure;
            let is_ask = reply.has_status("need-input");
            let is_finished =
                !is_ours && reply.text("id").is_some_and(|it| it == "eval" || it == "set-up");
            let has_empty_string = reply.iter().any(|(_, value)| *value == "".into());
            let (is_confused, ends_early) = match self.mistake {
                "knows-every-kind" => (reply.iter().len() == 2, false),
                "stops-at-empty-strings" => (has_empty_string, false),
                "forgets-finished-ids" => (reply.has("out") && is_finished, false),
                "knows-every-key" => (reply.has("timestamp"), false),
                "reads-only-ascii" => (!reply.encode().is_ascii(), false),
                "takes-the-first-reply" => (false, id == "clone"),
                "ends-at-need-input" | "leaves-at-need-input" => (false, is_ask),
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
            if is_ours {
                answer = answer.iter().chain(reply.iter()).collect();
            }
            if is_ask && self.makes("leaves-at-need-input") {
                std::process::exit(1);
            } else if is_ours && (reply.is_done() || ends_early) {
                return Ok(answer);
            } else if is_ask {
                asks += 1;
                self.give_input(&request, asks)?;
            }
        }
    }

    fn send(&mut self, request: &Message) -> Outcome {
        let mut bytes = request.encode();
        if self.makes("measures-code-in-characters")
            && let Some(code) = request.text("code")
        {
            let [right, wrong] = [code.len(), code.chars().count()].map(|n| format!("{n}:{code}"));
            bytes = String::from_utf8(bytes)?.replace(&right, &wrong).into_bytes();
        } else if self.makes("has-an-ascii-locale") {
            bytes.iter_mut().filter(|byte| !byte.is_ascii()).for_each(|byte| *byte = b'?');
        }
        Ok(self.socket.write_all(&bytes)?)
    }

    fn give_input(&mut self, eval: &Message, asks: usize) -> Outcome {
        let answer = match self.mistake {
            "ignores-need-input" => return Ok(()),
            "answers-once" if asks > 1 => return Ok(()),
            "has-no-input" => Message::request("stdin").with("stdin", ""),
            "interrupts-a-read" => {
                println!("there is no input");
                Message::request("interrupt")
            }
            _ => {
                let mut line = String::new();
                std::io::stdin().read_line(&mut line)?;
                Message::request("stdin").with("stdin", line)
            }
        };
        let id = format!("input-{asks}");
        self.send(&answer.with("id", id).with_some("session", eval.get("session")))
    }

    fn show(&mut self, reply: &Message) {
        if reply.has_status("error") && !reply.has("ex") {
            match self.mistake {
                "hides-refusals" => {}
                "knows-one-refusal" if !reply.has_status("namespace-not-found") => {}
                "only-exits-at-refusals" => self.has_failed = true,
                _ => println!("\x1b[31mSorry\x1b[0m"),
            }
        }
        if self.makes("hides-refusals") && reply.is_done() {
            // None of this tells of a refusal, though some of it is new in each run.
            eprintln!(
                "finished in process {}, session {:?}",
                std::process::id(),
                reply.text("session")
            );
        }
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
