//! The server's side of a connection: bytes to requests, and replies to bytes.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use super::{Next, Notice, Request, Server};
use crate::bencode::{Decoder, Frame, Value};
use crate::wire::{Message, Socket};

/// A client that lets this much pile up unread is cut off.
const MAX_UNSENT: usize = 128 << 20;
/// What a queued write takes up beyond its bytes.
const WRITE_OVERHEAD: usize = 64;

/// A client's connection.
#[derive(Clone)]
pub struct Link {
    pub number: u32,
    pub server: Arc<Server>,
    /// `None` hangs up, after the writes before it.
    writes: mpsc::UnboundedSender<Option<Vec<u8>>>,
    unsent: Arc<AtomicUsize>,
    life: CancellationToken,
}

impl Link {
    /// Encodes a message, lets the layers at its bytes, and writes those.
    pub fn send(&self, message: &Message) {
        let mut writes = vec![message.encode()];
        self.server.layers.iter().for_each(|layer| layer.outgoing(self, message, &mut writes));
        writes.into_iter().for_each(|bytes| self.write(bytes));
    }

    /// One write to the socket. After the client has left, it is lost.
    pub fn write(&self, bytes: Vec<u8>) {
        if self.unsent.fetch_add(bytes.len() + WRITE_OVERHEAD, Ordering::Relaxed) > MAX_UNSENT {
            self.life.cancel();
        } else {
            let _ = self.writes.send(Some(bytes));
        }
    }

    /// Closes the connection, once what was written has gone out.
    pub fn hang_up(&self) {
        let _ = self.writes.send(None);
    }

    fn notify(&self, notice: Notice) {
        self.server.layers.iter().for_each(|layer| layer.notice(self, notice));
    }

    async fn read(&self, mut reader: impl AsyncRead + Unpin) -> Notice {
        let mut decoder = Decoder::default();
        loop {
            let mut bytes = Vec::with_capacity(32 << 10);
            match reader.read_buf(&mut bytes).await {
                Ok(0) => return Notice::Closed,
                Ok(_) => {
                    self.server.layers.iter().for_each(|layer| layer.incoming(self, &mut bytes))
                }
                Err(_) => return Notice::Reset,
            }
            decoder.push(&bytes);
            while let Some(frame) = decoder.next_frame().transpose() {
                let Ok(Frame { value: Value::Dict(message), .. }) = frame else {
                    return Notice::BadFrame;
                };
                Next::outermost(&self.server).run(Request::new(message, self.clone()));
            }
        }
    }

    async fn flush(
        &self,
        mut writes: mpsc::UnboundedReceiver<Option<Vec<u8>>>,
        mut writer: impl AsyncWrite + Unpin,
    ) {
        while let Some(Some(bytes)) = writes.recv().await {
            self.unsent.fetch_sub(bytes.len() + WRITE_OVERHEAD, Ordering::Relaxed);
            if writer.write_all(&bytes).await.is_err() {
                return;
            }
        }
        let _ = writer.shutdown().await;
    }
}

impl Server {
    /// Serves a connection in the background.
    pub fn accept(self: &Arc<Self>, socket: Socket) {
        let (writes, queued) = mpsc::unbounded_channel();
        let number = self.links_made.fetch_add(1, Ordering::Relaxed) + 1;
        let life = self.life.child_token();
        let link = Link {
            number,
            server: Arc::clone(self),
            writes,
            unsent: Arc::default(),
            life: life.clone(),
        };
        link.notify(Notice::Opened);
        tokio::spawn(life.run_until_cancelled_owned(async move {
            let reading = async {
                link.notify(link.read(socket.reader).await);
                link.hang_up();
            };
            tokio::join!(reading, link.flush(queued, socket.writer));
        }));
    }
}
