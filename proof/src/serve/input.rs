//! A session's standard input.

use std::collections::VecDeque;
use std::task::Poll;

use tokio::sync::watch;

use crate::wire::{Budget, Share};

/// Roughly what a piece of input takes up beyond its text.
const PIECE_OVERHEAD: usize = 96;

/// The text of one request. Empty text is the end of input, for one read.
struct Piece {
    text: String,
    already_read: usize,
    _memory: Share,
}

#[derive(Default)]
struct Queue {
    pieces: VecDeque<Piece>,
    /// The pieces of an unfinished line. They hold no newline.
    begun: Vec<Piece>,
}

#[derive(Clone, Default)]
pub(super) struct Input(watch::Sender<Queue>);

impl Input {
    /// False if there is no memory left for it.
    pub fn push(&self, text: &str, memory: &Budget) -> bool {
        let Some(_memory) = memory.share(text.len() + PIECE_OVERHEAD) else { return false };
        let piece = Piece { text: text.to_owned(), already_read: 0, _memory };
        self.0.send_modify(|queue| queue.pieces.push_back(piece));
        true
    }

    /// The next line, calling `ask` whenever a whole one isn't there yet.
    pub async fn read_line(&self, ask: impl Fn()) -> Option<String> {
        let mut changes = self.0.subscribe();
        loop {
            let mut line = Poll::Pending;
            self.0.send_if_modified(|queue| {
                line = queue.take_line();
                false
            });
            match line {
                Poll::Ready(line) => return line,
                Poll::Pending => ask(),
            }
            changes.changed().await.expect("this holds the sender");
        }
    }
}

impl Piece {
    fn unread(&self) -> &str {
        &self.text[self.already_read..]
    }
}

impl Queue {
    /// `Ready(None)` is the end of input.
    fn take_line(&mut self) -> Poll<Option<String>> {
        let joined = |begun: &mut Vec<Piece>| -> String {
            std::mem::take(begun).iter().map(Piece::unread).collect()
        };
        loop {
            let Some(piece) = self.pieces.front_mut() else { return Poll::Pending };
            if piece.text.is_empty() {
                // The end of input that follows some text is still there for the next read.
                let line = Some(joined(&mut self.begun)).filter(|line| !line.is_empty());
                self.pieces.pop_front_if(|_| line.is_none());
                return Poll::Ready(line);
            }
            if let Some((end, _)) = piece.unread().split_once('\n') {
                let line = joined(&mut self.begun) + end;
                piece.already_read += end.len() + 1;
                self.pieces.pop_front_if(|piece| piece.unread().is_empty());
                return Poll::Ready(Some(line.strip_suffix('\r').unwrap_or(&line).to_owned()));
            }
            self.begun.extend(self.pieces.pop_front());
        }
    }
}
