//! The client's command: running it, and keeping what it prints.

use std::ffi::OsString;
use std::io;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::launch::Child;

/// On both streams together: room for the largest reply twice over.
pub(super) const MAX_PRINTED: usize = 8 << 20;
/// For a descendant that could not be found, and holds the pipes open.
const LAST_OUTPUT_WAIT: Duration = Duration::from_secs(2);

/// `words` with `{port}` and `{code}` filled in, and the port in `NREPL_PORT`.
pub fn command_for(words: &[OsString], port: u16, code: Option<&str>) -> Command {
    let port = port.to_string();
    let mut words = words.iter().map(|word| match word.to_str() {
        Some(text) => {
            text.replace("{port}", &port).replace("{code}", code.unwrap_or("{code}")).into()
        }
        None => word.clone(),
    });
    let mut command = Command::new(words.next().unwrap_or_default());
    command.args(words).env("NREPL_PORT", &port);
    command
}

pub(super) struct Process {
    child: Child,
    streams: [JoinHandle<Vec<u8>>; 2],
    printed: Arc<AtomicUsize>,
    stop_reading: CancellationToken,
}

impl Process {
    pub fn start(command: Command) -> io::Result<Self> {
        let (child, stdout, stderr) = Child::spawn(command, None)?;
        let (printed, stop_reading) = (Arc::default(), CancellationToken::new());
        let streams = [
            tokio::spawn(collect(stdout, Arc::clone(&printed), stop_reading.clone())),
            tokio::spawn(collect(stderr, Arc::clone(&printed), stop_reading.clone())),
        ];
        Ok(Self { child, streams, printed, stop_reading })
    }

    pub fn exit_status(&self) -> Option<ExitStatus> {
        self.child.exit_status()
    }

    pub fn type_line(&self, line: &str) {
        self.child.type_line(line);
    }

    pub fn has_printed_too_much(&self) -> bool {
        self.printed.load(Ordering::Relaxed) > MAX_PRINTED
    }

    /// Ends it and whatever it started. Gives its standard output and standard error.
    pub async fn finish(self) -> [Vec<u8>; 2] {
        let Self { child, streams: [stdout, stderr], stop_reading, .. } = self;
        tokio::task::spawn_blocking(|| drop(child)).await.expect("stopping doesn't panic");
        tokio::spawn(async move {
            tokio::time::sleep(LAST_OUTPUT_WAIT).await;
            stop_reading.cancel();
        });
        [stdout.await, stderr.await].map(|printed| printed.expect("reading doesn't panic"))
    }
}

async fn collect(
    mut stream: impl AsyncRead + Unpin,
    printed: Arc<AtomicUsize>,
    stop: CancellationToken,
) -> Vec<u8> {
    let (mut kept, mut buffer) = (Vec::new(), vec![0; 64 << 10]);
    while let Some(Ok(count @ 1..)) = stop.run_until_cancelled(stream.read(&mut buffer)).await {
        kept.extend_from_slice(&buffer[..count]);
        if printed.fetch_add(count, Ordering::Relaxed) + count > MAX_PRINTED {
            break;
        }
    }
    kept
}
