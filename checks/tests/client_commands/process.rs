//! Running the `proof` binary, and reading its report.

use std::io::{BufRead, BufReader, Read};
use std::net::TcpStream;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use proof::{CheckResult, Verdict};
use tempfile::TempDir;

pub use crate::support::PROOF;
use crate::support::{assert_has, program_in};

pub struct Ran {
    pub code: Option<i32>,
    /// Standard output, then standard error.
    pub printed: String,
    pub results: Vec<CheckResult>,
}

impl Ran {
    pub fn result(&self, id: &str) -> &CheckResult {
        let result = self.results.iter().find(|result| result.id == id);
        result.unwrap_or_else(|| panic!("there is no result for {id}:\n{}", self.printed))
    }

    /// Such as "utf8 fail, close warn".
    pub fn faults(&self) -> String {
        let faults = self.results.iter().filter(|result| result.verdict > Verdict::Skip);
        let shown = |it: &CheckResult| format!("{} {}", it.id.replace("client.", ""), it.verdict);
        faults.map(shown).collect::<Vec<_>>().join(", ")
    }

    #[track_caller]
    pub fn ends(&self, code: i32, saying: &str) {
        assert_eq!(self.code, Some(code), "{}", self.printed);
        assert_has(&self.printed, &[saying]);
    }
}

/// The words that start one of this program's clients.
pub fn client(kind: &str, name: &str, code: &str) -> Vec<String> {
    let program = std::env::current_exe().unwrap().display().to_string();
    [&program, kind, name, "{port}", code].map(str::to_owned).to_vec()
}

/// A `proof` that has been started.
pub struct Running {
    child: Child,
    stdout: Option<BufReader<ChildStdout>>,
    folder: TempDir,
}

impl Running {
    pub fn start(flags: &[&str], command: &[String], stdout: Stdio) -> Self {
        let folder = tempfile::Builder::new().prefix("my café ").tempdir().unwrap();
        let mut child = program_in(folder.path(), PROOF)
            .args(flags)
            .args(["--json", "report.json"])
            .args(command.first().map(|_| "--"))
            .args(command)
            .stdin(Stdio::null())
            .stdout(stdout)
            .stderr(std::fs::File::create(folder.path().join("stderr")).unwrap())
            .spawn()
            .unwrap();
        Self { stdout: child.stdout.take().map(BufReader::new), child, folder }
    }

    /// One with no command, and the port that it announces.
    pub fn listening(flags: &[&str]) -> (Self, u16) {
        let mut running = Self::start(flags, &[], Stdio::piped());
        let mut banner = String::new();
        running.stdout.as_mut().unwrap().read_line(&mut banner).unwrap();
        let port = banner.trim_end().rsplit(':').next().unwrap().parse().unwrap();
        let wanted = format!("port {port} on host 127.0.0.1 - nrepl://127.0.0.1:{port}\n");
        assert_eq!(banner, format!("nREPL server started on {wanted}"));
        (running, port)
    }

    /// As Ctrl-C would.
    pub fn interrupt(self) -> Ran {
        let kill = format!("kill -INT {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        self.wait()
    }

    pub fn wait(mut self) -> Ran {
        let mut printed = Vec::new();
        if let Some(stdout) = &mut self.stdout {
            stdout.read_to_end(&mut printed).unwrap();
        }
        let code = self.child.wait().unwrap().code();
        let read = |name| std::fs::read(self.folder.path().join(name)).unwrap_or_default();
        printed.extend(read("stderr"));
        let report = serde_json::from_slice::<proof::internal::Report>(&read("report.json"));
        let results = report.map(|report| report.results).unwrap_or_default();
        Ran { code, printed: String::from_utf8_lossy(&printed).into_owned(), results }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub fn proof(flags: &[&str], command: &[String]) -> Ran {
    Running::start(flags, command, Stdio::piped()).wait()
}

pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|word| (*word).to_owned()).collect()
}

/// A file that lasts as long as its folder.
pub fn file(name: &str, text: &str) -> (TempDir, String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    (folder, path.display().to_string())
}

/// A test's own end of a connection.
pub struct Line {
    pub socket: TcpStream,
    decoder: proof::bencode::Decoder,
}

impl Line {
    pub fn to(port: u16) -> Self {
        let socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Self { socket, decoder: Default::default() }
    }

    pub fn send(&mut self, request: &proof::wire::Message) {
        std::io::Write::write_all(&mut self.socket, &request.encode()).unwrap();
    }

    /// The next message with this status.
    pub fn until(&mut self, status: &str) -> proof::wire::Message {
        loop {
            match self.decoder.next_frame().unwrap() {
                Some(frame) if frame.value.as_dict().unwrap().has_status(status) => {
                    return frame.value.as_dict().unwrap().clone();
                }
                Some(_) => {}
                None => {
                    let mut bytes = [0; 4096];
                    let count = self.socket.read(&mut bytes).unwrap();
                    assert_ne!(count, 0, "the connection ended before {status}");
                    self.decoder.push(&bytes[..count]);
                }
            }
        }
    }

    pub fn ask(&mut self, request: proof::wire::Message) -> proof::wire::Message {
        self.send(&request);
        self.until("done")
    }

    pub fn clone_session(&mut self) -> String {
        let reply = self.ask(proof::wire::Message::request("clone").with("id", "clone"));
        reply.text("new-session").unwrap().into_owned()
    }
}
