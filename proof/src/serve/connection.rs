//! The server's side of a connection: bytes to requests, and replies to bytes.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::time::{Instant, sleep, sleep_until};
use tokio_util::sync::CancellationToken;

use super::{Next, Notice, Request, Server};
use crate::bencode::{Decoder, Frame, Value};
use crate::wire::{Message, Share, Socket, VALUE_OVERHEAD};

/// The server stops reading requests while more than this is waiting to be sent.
const BACKLOG: usize = 8 << 20;
/// It also stops reading while the requests in progress take up this much memory.
const MAX_IN_PROGRESS: u32 = 32 << 20;
/// Roughly what a request takes up beyond its values.
const REQUEST_OVERHEAD: usize = 8 << 10;
/// What a queued write takes up beyond its bytes.
const WRITE_OVERHEAD: usize = 80;

enum Outgoing {
    Bytes { bytes: Vec<u8>, piece: usize, pause: Duration },
    Pause(Duration),
    NotBefore(Instant),
    HangUp,
}

/// The stand-in server's side of a client's connection.
#[derive(Clone)]
pub struct Link {
    /// The number of the connection, counted from 1.
    pub number: u32,
    /// The server that it is connected to.
    pub server: Arc<Server>,
    writes: mpsc::UnboundedSender<(Outgoing, Share)>,
    unsent: watch::Sender<usize>,
    shutdown: CancellationToken,
}

impl Link {
    /// Encodes a message, passes the bytes through the layers, and writes them.
    pub fn send(&self, message: &Message) {
        let mut writes = vec![message.encode()];
        for layer in &self.server.layers {
            layer.outgoing(self, message, &mut writes);
        }
        for bytes in writes {
            self.write(bytes);
        }
    }

    /// One write to the socket. After the client has left, it is lost.
    pub fn write(&self, bytes: Vec<u8>) {
        self.write_in_pieces(bytes, usize::MAX, Duration::ZERO);
    }

    /// Writes of at most `piece` bytes, with a pause after each.
    pub fn write_in_pieces(&self, bytes: Vec<u8>, piece: usize, pause: Duration) {
        self.queue(Outgoing::Bytes { bytes, piece: piece.max(1), pause });
    }

    /// Pauses between the previous write and the next.
    pub fn pause(&self, pause: Duration) {
        self.queue(Outgoing::Pause(pause));
    }

    /// Delays the next write until this long from now. Unlike pauses, delays don't add up.
    pub fn delay(&self, delay: Duration) {
        self.queue(Outgoing::NotBefore(Instant::now() + delay));
    }

    /// Closes the connection, once what was written has gone out.
    pub fn hang_up(&self) {
        self.queue(Outgoing::HangUp);
    }

    fn queue(&self, outgoing: Outgoing) {
        let size = outgoing.size();
        let Some(memory) = self.server.memory.share(size) else { return self.shutdown.cancel() };
        self.unsent.send_if_modified(|unsent| {
            if self.writes.send((outgoing, memory)).is_ok() {
                *unsent += size;
            }
            false
        });
    }

    fn notify(&self, notice: Notice) {
        for layer in &self.server.layers {
            layer.notice(self, notice);
        }
    }

    async fn read(&self, mut reader: impl AsyncRead + Unpin) -> Notice {
        let mut decoder = Decoder::default();
        let in_progress = Arc::new(Semaphore::new(MAX_IN_PROGRESS as usize));
        let mut unsent = self.unsent.subscribe();
        // What has come since the last whole request.
        let (mut memory, mut values_counted) = (self.server.memory.empty_share(), 0);
        loop {
            let mut bytes = Vec::with_capacity(32 << 10);
            match reader.read_buf(&mut bytes).await {
                Ok(0) => return Notice::Closed,
                Ok(_) => {}
                Err(_) => return Notice::Reset,
            }
            for layer in &self.server.layers {
                layer.incoming(self, &mut bytes);
            }
            decoder.push(&bytes);
            let mut uncounted = bytes.len();
            loop {
                let frame = decoder.next_frame();
                uncounted += (decoder.values_decoded() - values_counted) * VALUE_OVERHEAD;
                values_counted = decoder.values_decoded();
                let overhead = if matches!(frame, Ok(Some(_))) { REQUEST_OVERHEAD } else { 0 };
                if !memory.grow(std::mem::take(&mut uncounted) + overhead) {
                    return Notice::BadFrame;
                }
                let message = match frame {
                    Ok(Some(Frame { value: Value::Dict(message), .. })) => message,
                    Ok(None) => break,
                    _ => return Notice::BadFrame,
                };
                let memory = std::mem::replace(&mut memory, self.server.memory.empty_share());
                let size =
                    u32::try_from(memory.size()).unwrap_or(u32::MAX).min(MAX_IN_PROGRESS / 2);
                // Unconstrained, so that requests which came in one read are taken up together.
                let permit = tokio::task::coop::unconstrained(async {
                    let _ = unsent.wait_for(|unsent| *unsent <= BACKLOG).await;
                    Arc::clone(&in_progress).acquire_many_owned(size).await
                });
                let permit = permit.await.expect("never closed");
                Next::outermost(&self.server)
                    .run(Request::new(message, self.clone()).holding(permit, memory));
            }
        }
    }

    async fn flush(
        &self,
        mut queued: mpsc::UnboundedReceiver<(Outgoing, Share)>,
        mut writer: impl AsyncWrite + Unpin,
    ) {
        while let Some((outgoing, memory)) = queued.recv().await {
            match outgoing {
                Outgoing::Bytes { bytes, piece, pause } => {
                    for piece in bytes.chunks(piece) {
                        if writer.write_all(piece).await.is_err() {
                            return;
                        }
                        if !pause.is_zero() {
                            sleep(pause).await;
                        }
                    }
                }
                Outgoing::Pause(pause) => sleep(pause).await,
                Outgoing::NotBefore(time) if time > Instant::now() => sleep_until(time).await,
                Outgoing::NotBefore(_) => {}
                Outgoing::HangUp => break,
            }
            self.unsent.send_if_modified(|unsent| {
                let was_backed_up = *unsent > BACKLOG;
                *unsent -= memory.size();
                was_backed_up
            });
        }
        let _ = writer.shutdown().await;
    }
}

impl Outgoing {
    fn size(&self) -> usize {
        WRITE_OVERHEAD + if let Self::Bytes { bytes, .. } = self { bytes.capacity() } else { 0 }
    }
}

impl Server {
    /// Serves a connection in the background.
    pub fn accept(self: &Arc<Self>, socket: Socket) {
        let (writes, queued) = mpsc::unbounded_channel();
        let number = self.links_made.fetch_add(1, Ordering::Relaxed) + 1;
        let shutdown = self.shutdown.child_token();
        let link = Link {
            number,
            server: Arc::clone(self),
            writes,
            unsent: watch::Sender::default(),
            shutdown: shutdown.clone(),
        };
        link.notify(Notice::Opened);
        tokio::spawn(shutdown.run_until_cancelled_owned(async move {
            let reading = async {
                link.notify(link.read(socket.reader).await);
                link.hang_up();
            };
            let writing = async {
                link.flush(queued, socket.writer).await;
                link.unsent.send_replace(0);
            };
            tokio::join!(reading, writing);
        }));
    }
}
