//! What a server prints: read for as long as it runs, so that it never blocks on a full pipe.

use std::collections::VecDeque;

use regex::Regex;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};
use tokio::sync::watch;
use tokio_util::io::InspectReader;

/// A longer line is matched in pieces, and kept without its middle.
const LONGEST_LINE: usize = 4096;
const LINES_KEPT: usize = 20;
const HEAD_KEPT: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Output {
    /// The first bytes, including an unfinished line.
    pub head: Vec<u8>,
    /// The same, of standard output alone.
    pub stdout_head: Vec<u8>,
    tail: VecDeque<String>,
    /// From the first line that matched the port pattern.
    pub port: Option<u16>,
    pub streams_ended: usize,
}

impl Output {
    pub fn tail(&self) -> String {
        Vec::from(self.tail.clone()).join("\n")
    }
}

pub(super) async fn collect(
    stream: impl AsyncRead + Unpin,
    is_stdout: bool,
    pattern: Regex,
    output: watch::Sender<Output>,
) {
    let keep = |bytes: &[u8]| {
        output.send_modify(|output| {
            let heads = [Some(&mut output.head), is_stdout.then_some(&mut output.stdout_head)];
            for head in heads.into_iter().flatten() {
                head.extend(bytes.iter().take(HEAD_KEPT - head.len()));
            }
        });
    };
    let mut stream = BufReader::new(InspectReader::new(stream, keep));
    let (mut line, mut piece) = (Vec::new(), Vec::new());
    loop {
        piece.clear();
        let read = (&mut stream).take(LONGEST_LINE as u64).read_until(b'\n', &mut piece).await;
        let has_ended = !matches!(read, Ok(1..));
        line.extend(&piece);
        if line.len() > LONGEST_LINE {
            // The mark also lets a secret that is cut here be recognised.
            line.splice(LONGEST_LINE / 2..line.len() - LONGEST_LINE / 2, "…".bytes());
        }
        output.send_modify(|output| {
            output.port = output.port.or_else(|| port_in(&text_of(&piece), &pattern));
            if piece.ends_with(b"\n") || has_ended && !line.is_empty() {
                if output.tail.len() == LINES_KEPT {
                    output.tail.pop_front();
                }
                output.tail.push_back(text_of(&std::mem::take(&mut line)));
            }
            output.streams_ended += usize::from(has_ended);
        });
        if has_ended {
            return;
        }
    }
}

fn text_of(line: &[u8]) -> String {
    String::from_utf8_lossy(line).trim_end_matches(['\r', '\n']).to_owned()
}

fn port_in(line: &str, pattern: &Regex) -> Option<u16> {
    let groups = pattern.captures(line)?;
    groups.name("port").or(groups.get(1))?.as_str().parse().ok()
}
