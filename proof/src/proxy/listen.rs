//! Accepting clients, and passing their bytes to a server.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Traffic, TrafficReport};
use crate::serve::StandIn;
use crate::wire::{Endpoint, Socket, WireError};

/// How long clients have to disconnect at the end of a run.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);
const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
const BUFFER: usize = 64 << 10;

/// What answers the clients.
#[doc(hidden)]
pub enum Backend {
    StandIn(StandIn),
    /// A real server, with one connection for each client. `unreachable` is called if that fails.
    Upstream {
        endpoint: Endpoint,
        unreachable: Box<dyn Fn(WireError) + Send + Sync>,
    },
}

/// A port that clients connect to. Dropping it ends every connection.
pub struct Proxy {
    pub address: SocketAddr,
    traffic: Traffic,
    closing: CancellationToken,
    accepting: JoinHandle<()>,
    _shutdown: DropGuard,
}

type Handler = Box<dyn Fn(Socket) + Send + Sync>;

impl Proxy {
    pub async fn open(
        address: impl ToSocketAddrs,
        backend: Backend,
        traffic: Traffic,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let shutdown = CancellationToken::new();
        let closing = shutdown.child_token();
        let handle: Handler = match backend {
            Backend::StandIn(stand_in) => {
                let server = stand_in.build_until(shutdown.child_token());
                Box::new(move |client| server.accept(client))
            }
            Backend::Upstream { endpoint, unreachable } => {
                relaying(endpoint, unreachable.into(), shutdown.clone())
            }
        };
        Ok(Self {
            address: listener.local_addr()?,
            accepting: tokio::spawn(accept(listener, traffic.clone(), handle, closing.clone())),
            traffic,
            closing,
            _shutdown: shutdown.drop_guard(),
        })
    }

    /// The line that servers print, and that editors look for.
    pub fn banner(&self) -> String {
        let (host, port) = (self.address.ip(), self.address.port());
        format!("nREPL server started on port {port} on host {host} - nrepl://{}", self.address)
    }

    /// Gives the clients a moment to leave, and grades them.
    pub async fn close(mut self) -> TrafficReport {
        self.closing.cancel();
        (&mut self.accepting).await.expect("accepting doesn't panic");
        let deadline = Instant::now() + TIME_TO_LEAVE;
        while self.traffic.has_connections() && Instant::now() < deadline {
            sleep(POLL).await;
        }
        self.abort()
    }

    /// Grades the traffic so far, without waiting.
    pub fn abort(self) -> TrafficReport {
        self.traffic.finish()
    }
}

async fn accept(listener: TcpListener, traffic: Traffic, handle: Handler, end: CancellationToken) {
    let admit = |stream: TcpStream| Socket::tcp(stream).map(|socket| handle(traffic.tap(socket)));
    while let Some(accepted) = end.run_until_cancelled(listener.accept()).await {
        if accepted.and_then(|(stream, _)| admit(stream)).is_err() {
            // Out of file descriptors, most likely, until some client leaves.
            sleep(POLL).await;
        }
    }
    // A quick client may have connected and finished before it was accepted.
    let Ok(listener) = listener.into_std() else { return };
    for stream in listener.incoming().map_while(Result::ok).take(1024) {
        let _ = stream.set_nonblocking(true).and(TcpStream::from_std(stream)).and_then(admit);
    }
}

fn relaying(
    endpoint: Endpoint,
    unreachable: Arc<dyn Fn(WireError) + Send + Sync>,
    shutdown: CancellationToken,
) -> Handler {
    Box::new(move |client| {
        let (endpoint, unreachable) = (endpoint.clone(), Arc::clone(&unreachable));
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(async move {
            match timeout(TIME_TO_CONNECT, endpoint.dial()).await.unwrap_or_else(|e| Err(e.into()))
            {
                Ok(server) => relay(client, server).await,
                Err(error) => unreachable(WireError::connecting(&endpoint, &error)),
            }
        }));
    })
}

/// Each direction ends separately, so that a half-close is passed on.
async fn relay(mut client: Socket, mut server: Socket) {
    tokio::join!(
        pump(&mut client.reader, &mut server.writer),
        pump(&mut server.reader, &mut client.writer)
    );
}

/// A reset is passed on as a normal close, since it would kill some servers and lose unread data.
async fn pump(from: impl AsyncRead + Unpin, mut to: impl AsyncWrite + Unpin) {
    let _ = tokio::io::copy_buf(&mut BufReader::with_capacity(BUFFER, from), &mut to).await;
    let _ = to.shutdown().await;
}
