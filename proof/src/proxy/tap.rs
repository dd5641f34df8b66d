//! A client's socket that shows [`Traffic`] whatever passes, and changes none of it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::Traffic;
use crate::wire::{Side, Socket};

/// Shared by the two halves.
struct Tap {
    traffic: Traffic,
    number: u32,
}

impl Drop for Tap {
    fn drop(&mut self) {
        self.traffic.log().close(self.number);
    }
}

struct Tapped<T> {
    half: T,
    tap: Arc<Tap>,
}

impl Traffic {
    pub(super) fn tap(&self, socket: Socket) -> Socket {
        let tap = Arc::new(Tap { number: self.log().open(), traffic: self.clone() });
        Socket {
            reader: Box::new(Tapped { half: socket.reader, tap: Arc::clone(&tap) }),
            writer: Box::new(Tapped { half: socket.writer, tap }),
            ..socket
        }
    }
}

impl<T: AsyncRead + Unpin> AsyncRead for Tapped<T> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Self { half, tap } = self.get_mut();
        let before = buf.filled().len();
        let read = ready!(Pin::new(half).poll_read(cx, buf));
        let mut log = tap.traffic.log();
        match (&read, &buf.filled()[before..]) {
            (Err(_), _) => log.was_reset(tap.number),
            (Ok(()), []) => log.client_closed(tap.number),
            (Ok(()), bytes) => log.add_bytes(tap.number, Side::Client, bytes),
        }
        if let Some(excess) = log.excess() {
            buf.set_filled(before);
            return Poll::Ready(Err(io::Error::other(excess)));
        }
        Poll::Ready(read)
    }
}

impl<T: AsyncWrite + Unpin> AsyncWrite for Tapped<T> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { half, tap } = self.get_mut();
        // Locked first, or the client's answer on another connection could be logged before this.
        let mut log = tap.traffic.log();
        let written = Pin::new(half).poll_write(cx, buf);
        log.set_blocked(tap.number, written.is_pending());
        match written {
            Poll::Ready(Ok(count)) => log.add_bytes(tap.number, Side::Server, &buf[..count]),
            Poll::Ready(Err(_)) => log.was_reset(tap.number),
            Poll::Pending => {}
        }
        written
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.half).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.tap.traffic.log().server_closed(self.tap.number);
        Pin::new(&mut self.half).poll_shutdown(cx)
    }
}
