//! A session's standard input.

use std::collections::VecDeque;

use tokio::sync::watch;

/// Characters, and `None` wherever the client signalled the end of input.
#[derive(Clone, Default)]
pub(super) struct Input(watch::Sender<VecDeque<Option<char>>>);

impl Input {
    /// Empty text is the end of input, for one read.
    pub fn push(&self, text: &str) {
        self.0.send_modify(|queue| {
            if text.is_empty() {
                queue.push_back(None)
            } else {
                queue.extend(text.chars().map(Some))
            }
        });
    }

    /// The next line, calling `ask` whenever a whole one isn't there yet.
    pub async fn read_line(&self, ask: impl Fn()) -> Option<String> {
        let mut changes = self.0.subscribe();
        loop {
            let mut line = None;
            self.0.send_if_modified(|queue| {
                line = take_line(queue);
                false
            });
            match line {
                Some(line) => return line,
                None => ask(),
            }
            changes.changed().await.expect("this holds the sender");
        }
    }
}

fn take_line(queue: &mut VecDeque<Option<char>>) -> Option<Option<String>> {
    let end = queue.iter().position(|next| matches!(next, None | Some('\n')))?;
    let line: String = queue.drain(..end).flatten().collect();
    // The end of input that follows some text is still there for the next read.
    if queue[0].is_none() && !line.is_empty() {
        return Some(Some(line));
    }
    Some(queue.pop_front()?.map(|_| line.strip_suffix('\r').unwrap_or(&line).to_owned()))
}
