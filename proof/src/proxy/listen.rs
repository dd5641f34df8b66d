//! Listening for clients.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::relay::relay;
use super::{Traffic, TrafficReport};
use crate::serve::{Server, StandIn};
use crate::wire::{Endpoint, Socket, WireError};

/// What clients are given to leave by themselves at the end of a run.
const TIME_TO_LEAVE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(2);
const TIME_TO_CONNECT: Duration = Duration::from_secs(10);

/// What answers the clients.
#[doc(hidden)]
pub enum Backend {
    StandIn(StandIn),
    /// A server that gets a connection for each client's. `unreachable` hears when it doesn't.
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
    _life: DropGuard,
}

type Handler = Box<dyn Fn(Socket) + Send + Sync>;

impl Proxy {
    pub async fn open(
        address: impl ToSocketAddrs,
        backend: Backend,
        traffic: Traffic,
    ) -> io::Result<Self> {
        let listener = TcpListener::bind(address).await?;
        let life = CancellationToken::new();
        let closing = life.child_token();
        let handle = match backend {
            Backend::StandIn(stand_in) => serving(stand_in.build(), life.clone()),
            Backend::Upstream { endpoint, unreachable } => {
                relaying(endpoint, unreachable.into(), life.clone())
            }
        };
        Ok(Self {
            address: listener.local_addr()?,
            accepting: tokio::spawn(accept(listener, traffic.clone(), handle, closing.clone())),
            traffic,
            closing,
            _life: life.drop_guard(),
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

    /// Grades the clients as they stand.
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
    // A quick client can have come and gone before it was noticed.
    let Ok(listener) = listener.into_std() else { return };
    for stream in listener.incoming().map_while(Result::ok).take(1024) {
        let _ = stream.set_nonblocking(true).and(TcpStream::from_std(stream)).and_then(admit);
    }
}

fn serving(server: Arc<Server>, life: CancellationToken) -> Handler {
    let stopped = Arc::clone(&server);
    tokio::spawn(async move {
        life.cancelled().await;
        stopped.stop();
    });
    Box::new(move |client| server.accept(client))
}

fn relaying(
    endpoint: Endpoint,
    unreachable: Arc<dyn Fn(WireError) + Send + Sync>,
    life: CancellationToken,
) -> Handler {
    Box::new(move |client| {
        let (endpoint, unreachable) = (endpoint.clone(), Arc::clone(&unreachable));
        tokio::spawn(life.clone().run_until_cancelled_owned(async move {
            match timeout(TIME_TO_CONNECT, endpoint.dial()).await.unwrap_or_else(|e| Err(e.into()))
            {
                Ok(server) => relay(client, server).await,
                Err(error) => unreachable(WireError::connecting(&endpoint, &error)),
            }
        }));
    })
}
