//! Running one command with bounded time and output, and leaving no process behind.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use crate::limits::OUTPUT_BYTES;
use crate::text;

/// How long processes get to end after being asked to.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

pub struct Finished {
    /// `None` if it was stopped.
    pub status: Option<ExitStatus>,
    /// Standard output and error as they came, less the middle if that was too much.
    pub output: String,
    pub truncated: bool,
}

#[derive(Default)]
struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    truncated: bool,
}

impl Capture {
    fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(OUTPUT_BYTES / 2 - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(OUTPUT_BYTES / 2);
        self.truncated |= excess > 0;
        self.tail.drain(..excess);
    }

    fn text(&mut self) -> String {
        let (head, tail) = (&self.head[..], &*self.tail.make_contiguous());
        if !self.truncated {
            return text::decode(&[head, tail].concat()).into_owned();
        }
        // Whole lines only: half of a secret would not be recognised.
        let head = &head[..head.iter().rposition(|&byte| byte == b'\n').unwrap_or(0)];
        let tail = &tail[tail.iter().position(|&byte| byte == b'\n').unwrap_or(tail.len())..];
        text::decode(&[head, b"\n[output cut here]", tail].concat()).into_owned()
    }
}

pub fn run(
    mut command: Command,
    timeout: Duration,
    interrupt: &AtomicBool,
) -> io::Result<Finished> {
    let (mut reader, writer) = io::pipe()?;
    command.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn()?;
    // It holds the pipe's writing end.
    drop(command);

    let capture = Arc::new(Mutex::new(Capture::default()));
    let (shared, (closed, wait_for_close)) = (capture.clone(), mpsc::channel::<()>());
    thread::spawn(move || {
        let mut buffer = [0; 16 << 10];
        while let Ok(length @ 1..) = reader.read(&mut buffer) {
            shared.lock().expect("no holder panics").push(&buffer[..length]);
        }
        drop(closed);
    });

    let status = wait(child.as_mut(), timeout, || interrupt.load(Ordering::Relaxed));
    end_tree(child.as_mut(), matches!(status, Ok(Some(_))));
    // A daemon that got away may hold the pipe open for ever.
    let _ = wait_for_close.recv_timeout(GRACE);
    let mut capture = capture.lock().expect("no holder panics");
    Ok(Finished { status: status?, output: capture.text(), truncated: capture.truncated })
}

fn wait(
    child: &mut dyn ChildWrapper,
    timeout: Duration,
    stop: impl Fn() -> bool,
) -> io::Result<Option<ExitStatus>> {
    let started = Instant::now();
    loop {
        // The wrapper would wait for the whole group.
        let status = child.inner_mut().try_wait()?;
        if status.is_some() || stop() || started.elapsed() >= timeout {
            return Ok(status);
        }
        thread::sleep(POLL);
    }
}

/// Errors are ignored: they say that a process has ended already.
#[cfg(unix)]
fn end_tree(child: &mut dyn ChildWrapper, exited: bool) {
    use rustix::process::{Pid, Signal, kill_process};

    let strays = if exited { Vec::new() } else { descendants(child.id()) };
    let signal = |child: &dyn ChildWrapper, signal: Signal| {
        let _ = child.signal(signal.as_raw());
        for pid in strays.iter().filter_map(|&pid| Pid::from_raw(pid as i32)) {
            let _ = kill_process(pid, signal);
        }
    };
    if !exited {
        signal(child, Signal::TERM);
        let _ = wait(child, GRACE, || false);
    }
    signal(child, Signal::KILL);
    let _ = child.inner_mut().wait();
}

/// Finds also those that left the process group. Empty where there is no Linux `/proc`.
#[cfg(unix)]
fn descendants(root: u32) -> Vec<u32> {
    let parent_of = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry.ok()?;
        let pid: u32 = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        let parent: u32 =
            text::decode(&stat).rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?;
        Some((pid, parent))
    };
    let mut others: Vec<_> =
        std::fs::read_dir("/proc").into_iter().flatten().filter_map(parent_of).collect();
    let mut found = vec![root];
    while let Some(at) = others.iter().position(|(_, parent)| found.contains(parent)) {
        found.push(others.swap_remove(at).0);
    }
    found.split_off(1)
}

#[cfg(windows)]
fn end_tree(child: &mut dyn ChildWrapper, _exited: bool) {
    let _ = child.kill();
}
