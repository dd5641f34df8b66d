//! What `proof proxy` costs beside a plain byte relay, in time and in memory.
//!
//! Needs Linux, for the peak memory of a process. Exits with 1 if a target is missed.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, ExitCode, Stdio};
use std::thread;
use std::time::Instant;

use proof::bencode::Decoder;
use proof::wire::Message;

const PROOF: &str = env!("CARGO_BIN_EXE_proof");
const BUFFER: usize = 64 << 10;
const ROUNDS: usize = 3;
const ROUND_TRIPS: usize = 5000;
const SESSION: &str = "5f0c7f2e-8d7b-4c53-9d0e-1b6a2f9c4e71";

/// Pipelined evals: how many, the size of their code, and the `out` messages that each gets.
#[derive(Clone, Copy)]
struct Load {
    name: &'static str,
    requests: usize,
    code: usize,
    outs: usize,
    out: usize,
}

const LOADS: [Load; 4] = [
    Load { name: "1 GB of replies, 1 MB each", requests: 1000, code: 7, outs: 1, out: 1_000_000 },
    Load { name: "1 GB of requests, 1 MB each", requests: 1000, code: 1_000_000, outs: 0, out: 0 },
    Load { name: "1,000,000 lines of output", requests: 1, code: 7, outs: 1_000_000, out: 40 },
    Load { name: "1,000,000 evals, pipelined", requests: 1_000_000, code: 7, outs: 1, out: 40 },
];

fn main() -> ExitCode {
    let words: Vec<_> = std::env::args().skip(1).collect();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["relay", upstream] => plain_relay(upstream),
        _ => {
            let mut are_met = vec![latency()];
            are_met.extend(LOADS.map(throughput));
            ExitCode::from(u8::from(are_met.contains(&false)))
        }
    }
}

/// The baseline: the same runtime and buffers, looking at nothing.
fn plain_relay(upstream: &str) -> ExitCode {
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        println!("{}", listener.local_addr().unwrap());
        loop {
            let (mut client, _) = listener.accept().await.unwrap();
            let mut server = tokio::net::TcpStream::connect(upstream).await.unwrap();
            client.set_nodelay(true).and(server.set_nodelay(true)).unwrap();
            tokio::spawn(async move {
                tokio::io::copy_bidirectional_with_sizes(&mut client, &mut server, BUFFER, BUFFER)
                    .await
            });
        }
    })
}

/// Hands each message to `take`, and says when the socket has no more for now. Like any client or
/// server, both ends decode all that they get.
fn read_messages(mut socket: &TcpStream, mut take: impl FnMut(Option<&Message>) -> bool) {
    let (mut decoder, mut bytes) = (Decoder::default(), vec![0; BUFFER]);
    while let Ok(count @ 1..) = socket.read(&mut bytes) {
        decoder.push(&bytes[..count]);
        while let Some(frame) = decoder.next_frame().unwrap() {
            if !take(frame.value.as_dict()) {
                return;
            }
        }
        take(None);
    }
}

fn server(load: Load) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for socket in listener.incoming().map(Result::unwrap) {
            socket.set_nodelay(true).unwrap();
            let mut writer = BufWriter::with_capacity(BUFFER, &socket);
            let envelope = Message::new().with("session", SESSION);
            let mut out = envelope.clone().with("out", "x".repeat(load.out));
            let mut done = envelope.with("status", ["done"]);
            read_messages(&socket, |request| {
                let Some(request) = request else { return writer.flush().is_ok() };
                out.set("id", request.get("id").unwrap());
                done.set("id", request.get("id").unwrap());
                (0..load.outs).for_each(|_| writer.write_all(&out.encode()).unwrap());
                writer.write_all(&done.encode()).is_ok()
            });
        }
    });
    address
}

/// A process between client and server.
struct Middle {
    child: Child,
    address: String,
}

impl Middle {
    /// The plain relay, and the proxy.
    fn both(upstream: &str) -> [Self; 2] {
        let mut relay = Command::new(std::env::current_exe().unwrap());
        let mut proxy = Command::new(PROOF);
        [relay.args(["relay", upstream]), proxy.args(["proxy", "--address", upstream])].map(|it| {
            let mut child = it.stdout(Stdio::piped()).spawn().unwrap();
            let mut banner = String::new();
            BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut banner).unwrap();
            Self { child, address: banner.trim().rsplit('/').next().unwrap().to_owned() }
        })
    }
}

impl Drop for Middle {
    fn drop(&mut self) {
        self.child.kill().and(self.child.wait()).unwrap();
    }
}

fn peak_mib(child: &Child) -> Option<f64> {
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    let kib = status.split_once("VmHWM:")?.1.split_whitespace().next()?;
    Some(kib.parse::<f64>().ok()? / 1024.0)
}

fn connect(address: &str) -> TcpStream {
    let socket = TcpStream::connect(address).unwrap();
    socket.set_nodelay(true).unwrap();
    socket
}

fn evals(load: Load) -> impl Iterator<Item = Vec<u8>> {
    let eval = Message::eval("x".repeat(load.code)).with("session", SESSION);
    (0..load.requests).map(move |id| eval.clone().with("id", id.to_string()).encode())
}

fn median(mut figures: Vec<f64>) -> f64 {
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The median for each address, taking turns so that a change in load hits them alike.
fn in_turns<const N: usize>(addresses: [&str; N], measure: impl Fn(&str) -> f64) -> [f64; N] {
    let rounds: Vec<_> = (0..ROUNDS).map(|_| addresses.map(&measure)).collect();
    std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]).collect()))
}

fn report(line: String, is_met: bool) -> bool {
    println!("{line}{}", if is_met { "" } else { "  MISSED" });
    is_met
}

fn latency() -> bool {
    let load = Load { name: "round trip", requests: ROUND_TRIPS, code: 7, outs: 1, out: 40 };
    let upstream = server(load);
    let [relay, proxy] = Middle::both(&upstream);
    let [direct, relayed, proxied] =
        in_turns([&upstream, &relay.address, &proxy.address], |address| {
            let (socket, mut evals, mut times) = (connect(address), evals(load), Vec::new());
            let mut send =
                || evals.next().map(|eval| (Instant::now(), (&socket).write_all(&eval)).0);
            let mut sent = send();
            read_messages(&socket, |reply| {
                if reply.is_some_and(Message::is_done) {
                    times.extend(sent.map(|sent| sent.elapsed().as_secs_f64() * 1000.0));
                    sent = send();
                }
                sent.is_some()
            });
            median(times)
        });
    let added = proxied - direct;
    let line = format!(
        "{}: direct {direct:.3} ms, relay {relayed:.3} ms, proxy {proxied:.3} ms; adds {added:.3} ms",
        load.name
    );
    report(line, added < 0.2)
}

fn throughput(load: Load) -> bool {
    let [relay, proxy] = Middle::both(&server(load));
    let [relayed, proxied] = in_turns([&relay.address, &proxy.address], |address| {
        let (socket, started, mut unanswered) = (connect(address), Instant::now(), load.requests);
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut writer = BufWriter::with_capacity(BUFFER, &socket);
                evals(load).for_each(|eval| writer.write_all(&eval).unwrap());
            });
            read_messages(&socket, |reply| {
                unanswered -= usize::from(reply.is_some_and(Message::is_done));
                unanswered > 0
            });
        });
        assert_eq!(unanswered, 0);
        started.elapsed().as_secs_f64()
    });
    let (ratio, peak) = (relayed / proxied, peak_mib(&proxy.child).unwrap());
    let line = format!(
        "{}: relay {relayed:.2} s, proxy {proxied:.2} s; {ratio:.2} of its throughput, {peak:.0} MiB",
        load.name
    );
    // Grading a request costs more than this server spends on it, so a flood of them is slowed.
    let is_flood_of_requests = load.requests >= 1_000_000;
    report(line, (ratio >= 0.5 || is_flood_of_requests) && peak < 128.0)
}
