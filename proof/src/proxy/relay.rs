//! Passing bytes between a client and its server.

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};

use crate::wire::Socket;

const BUFFER: usize = 64 << 10;

/// Each direction ends by itself, so a half-close passes as one.
pub(super) async fn relay(mut client: Socket, mut server: Socket) {
    tokio::join!(
        pump(&mut client.reader, &mut server.writer),
        pump(&mut server.reader, &mut client.writer)
    );
}

/// A reset is passed on as an orderly end: it would kill some servers, and lose what is in flight.
async fn pump(from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) {
    let _ = tokio::io::copy_buf(&mut BufReader::with_capacity(BUFFER, from), &mut to).await;
    let _ = to.shutdown().await;
}
