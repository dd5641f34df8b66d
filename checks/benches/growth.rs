//! Each command, and the codec, at a usual size and at ten times it, against the stand-in server.
//!
//! Exits with 1 if ten times the input takes more than fifteen times as long.

use std::fs;
use std::hint::black_box;
use std::path::Path;
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use proof::bencode::Decoder;
use proof::wire::Message;

const PROOF: &str = env!("CARGO_BIN_EXE_proof");
const ROUNDS: usize = 3;
const MOST_GROWTH: f64 = 15.0;

/// Writes its input for a size into a folder, and gives what to time.
type Job = fn(&Path, usize) -> Box<dyn Fn()>;

const JOBS: &[(&str, usize, Job)] = &[
    ("`run`: checks", 250, |folder, count| {
        write_checks(folder, count, "3");
        proof(folder, "own.", 0)
    }),
    ("`run` with three reports: failing checks", 250, |folder, count| {
        write_checks(folder, count, "4");
        proof(folder, "own. --json r.json --junit r.xml --html r.html", 1)
    }),
    ("`run --bless`: failing checks", 250, |folder, count| {
        let (owned, bless) = (folder.to_owned(), proof(folder, "own. --bless", 0));
        Box::new(move || {
            write_checks(&owned, count, "4");
            bless();
        })
    }),
    ("`--list`: checks", 250, |folder, count| {
        write_checks(folder, count, "3");
        proof(folder, "--list", 0)
    }),
    ("`replay`: requests", 1000, |folder, count| replay(folder, &eval("(+ 1 2)").repeat(count))),
    ("`replay`: lines of output", 5000, |folder, count| {
        replay(folder, &eval(&format!("(dotimes [i {count}] (println i))")))
    }),
    ("`replay`: KB sent and returned", 1000, |folder, size| {
        replay(folder, &eval(&format!("\"{}\"", "x".repeat(size * 1000))))
    }),
    ("`serve`: requests", 1000, |folder, count| served(folder, "serve", count)),
    ("`proxy --record`: requests", 1000, |folder, count| {
        served(folder, "proxy builtin --record recorded.toml", count)
    }),
    ("`repro --script`: steps", 250, |folder, count| {
        write_checks(folder, 0, "");
        write_script(folder, &(eval("(+ 1 2)").repeat(count) + "expect.value = '4'\n"));
        proof(folder, "repro own.long --script", 0)
    }),
    ("`diff`: checks that changed", 250, |folder, count| {
        for (value, code) in [("3", 0), ("4", 1)] {
            write_checks(folder, count, value);
            proof(folder, &format!("own. --json {value}.json"), code)();
        }
        proof(folder, "diff 3.json 4.json", 1)
    }),
    ("`matrix`: reports", 10, |folder, count| matrix(folder, count, "")),
    ("`matrix --html`: reports", 10, |folder, count| matrix(folder, count, "--html")),
    ("Encoding and decoding: messages", 100_000, |_, count| {
        let message = Message::status(["done"]).with("id", "proof-1-1").with("out", "a line\n");
        Box::new(move || {
            let mut decoder = Decoder::default();
            for _ in 0..count {
                decoder.push(&message.encode());
                black_box(decoder.next_frame().unwrap().unwrap());
            }
        })
    }),
];

/// Those whose input has no size.
const FIXED: &[&str] = &[
    "version",
    "list",
    "completions bash",
    "explain eval.value",
    "snippets --profile builtin",
    "--profile builtin",
];

fn proof(folder: &Path, arguments: &str, code: i32) -> Box<dyn Fn()> {
    let (folder, arguments) = (folder.to_owned(), arguments.to_owned());
    Box::new(move || {
        let mut command = Command::new(PROOF);
        let words =
            arguments.split_whitespace().map(|word| if word == "proof" { PROOF } else { word });
        command.args(words).current_dir(&folder).stdout(Stdio::null());
        let output = command.env_remove("PROOF_PROFILE").output().unwrap();
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "proof {arguments}: {complaint}");
    })
}

fn eval(code: &str) -> String {
    format!("[[checks.steps]]\nsend = {{ op = 'eval', code = '{code}' }}\n")
}

/// A profile with checks that want this value of `(+ 1 2)`.
fn write_checks(folder: &Path, count: usize, value: &str) {
    let check = |number| {
        format!("[[checks]]\nid = 'n{number}'\n{}expect.value = '{value}'\n", eval("(+ 1 2)"))
    };
    fs::write(folder.join("own.toml"), (0..count).map(check).collect::<String>()).unwrap();
    fs::write(folder.join("proof.toml"), "extends = 'builtin'\nscripts = ['own.toml']\n").unwrap();
}

fn write_script(folder: &Path, steps: &str) {
    fs::write(folder.join("own.toml"), format!("[[checks]]\nid = 'long'\n{steps}")).unwrap();
}

fn replay(folder: &Path, steps: &str) -> Box<dyn Fn()> {
    write_script(folder, steps);
    proof(folder, "replay own.toml --profile builtin", 0)
}

/// A command for clients, with `replay` as its client.
fn served(folder: &Path, command: &str, count: usize) -> Box<dyn Fn()> {
    write_script(folder, &eval("(+ 1 2)").repeat(count));
    let client = "proof replay own.toml --profile builtin --address 127.0.0.1:{port} --disruptive";
    proof(folder, &format!("{command} -- {client}"), 0)
}

fn matrix(folder: &Path, count: usize, flags: &str) -> Box<dyn Fn()> {
    proof(folder, "--profile builtin --json r.json", 0)();
    let report = fs::read_to_string(folder.join("r.json")).unwrap();
    let mut arguments = format!("matrix {flags}");
    for number in 0..count {
        let renamed = report.replace("\"builtin\"", &format!("\"server-{number}\""));
        fs::write(folder.join(format!("{number}.json")), renamed).unwrap();
        arguments += &format!(" {number}.json");
    }
    proof(folder, &arguments, 0)
}

/// The best of some rounds, in milliseconds.
fn time(prepare: impl Fn(&Path) -> Box<dyn Fn()>) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let job = prepare(folder.path());
    let round = |_| {
        let started = Instant::now();
        job();
        started.elapsed()
    };
    (0..ROUNDS).map(round).min().unwrap().as_secs_f64() * 1000.0
}

fn main() -> ExitCode {
    println!("| Job | Usual size | Time | At ten times it | Growth |\n|---|---|---|---|---|");
    let mut is_linear = true;
    for &(name, size, job) in JOBS {
        let [usual, large] = [size, size * 10].map(|size| time(|folder| job(folder, size)));
        println!("| {name} | {size} | {usual:.0} ms | {large:.0} ms | {:.1}× |", large / usual);
        is_linear &= large / usual <= MOST_GROWTH;
    }
    for arguments in FIXED {
        println!("| `{arguments}` | | {:.0} ms | | |", time(|folder| proof(folder, arguments, 0)));
    }
    ExitCode::from(u8::from(!is_linear))
}
