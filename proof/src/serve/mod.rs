//! The stand-in server behind `proof serve`, the `builtin` profile and proof's own tests.
//!
//! It is correct by default. Misbehaviour is added around it as [`Layer`]s.

mod clojure;
mod connection;
mod eval;
mod input;
pub mod layer;
mod ops;
mod presets;
mod printing;
mod request;
mod scenarios;
mod session;
mod tooling;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::AtomicU32;
use std::sync::{Arc, Weak};
use std::time::Duration;
use std::{fmt, io};

pub use connection::Link;
use futures::FutureExt;
use futures::future::BoxFuture;
pub use layer::{Layer, Next, Notice};
pub use presets::{PRESETS, Preset, ScenarioError};
pub use request::{ReplState, Request};
pub use scenarios::{SCENARIOS, Scenario};
use socket2::SockRef;
use tokio::net::{TcpListener, TcpStream, ToSocketAddrs};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::launch::{LaunchError, Launcher, Program, Starting};
use crate::wire::{Budget, Dial, Endpoint, Socket, WireError};

/// What all of a server's requests, unsent replies and unread input may take up.
const MAX_HELD: usize = 96 << 20;
const ACCEPT_PAUSE: Duration = Duration::from_millis(2);

/// A builder of stand-in servers. The default is a correct server.
#[derive(Clone, Default)]
pub struct StandIn {
    layers: Vec<Arc<dyn Fn() -> Box<dyn Layer> + Send + Sync>>,
}

impl StandIn {
    /// Adds a layer inside those added so far. Each server gets one of its own from `make`.
    #[must_use]
    pub fn with(mut self, make: impl Fn() -> Box<dyn Layer> + Send + Sync + 'static) -> Self {
        self.layers.push(Arc::new(make));
        self
    }

    /// A server without a port. Give it connections with [`Server::accept`].
    #[doc(hidden)]
    pub fn build(&self) -> Arc<Server> {
        self.build_until(CancellationToken::new())
    }

    pub(crate) fn build_until(&self, shutdown: CancellationToken) -> Arc<Server> {
        Arc::new(Server {
            layers: self.layers.iter().map(|make| make()).collect(),
            ops: ops::Ops::default(),
            memory: Budget::new(MAX_HELD),
            links_made: AtomicU32::new(0),
            shutdown,
            tasks: TaskTracker::new(),
        })
    }

    /// A server that listens until the result is dropped.
    pub async fn listen(&self, address: impl ToSocketAddrs) -> io::Result<Listening> {
        let listener = Arc::new(TcpListener::bind(address).await?);
        let (address, server) = (listener.local_addr()?, self.build());
        let listening =
            Listening { address, listener: Arc::downgrade(&listener), server: Arc::clone(&server) };
        listening.server.spawn(async move {
            loop {
                match listener.accept().await.and_then(|(stream, _)| Socket::tcp(stream)) {
                    Ok(socket) => server.accept(socket),
                    // Out of file descriptors, most likely, until some client leaves.
                    Err(_) => tokio::time::sleep(ACCEPT_PAUSE).await,
                }
            }
        });
        Ok(listening)
    }
}

/// One stand-in server, with its sessions and definitions.
#[doc(hidden)]
pub struct Server {
    layers: Vec<Box<dyn Layer>>,
    ops: ops::Ops,
    memory: Budget,
    links_made: AtomicU32,
    shutdown: CancellationToken,
    tasks: TaskTracker,
}

impl Server {
    /// Ends every connection and every eval, as a crash would.
    pub fn stop(&self) {
        self.shutdown.cancel();
    }

    /// Whether [`stop`](Self::stop) has been called.
    pub fn is_stopped(&self) -> bool {
        self.shutdown.is_cancelled()
    }

    /// Runs a task, and cancels it when the server stops.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.shutdown.clone().run_until_cancelled_owned(task));
    }
}

/// A stand-in server on a TCP port. Dropping it stops the server.
#[doc(hidden)]
pub struct Listening {
    /// Where it listens.
    pub address: SocketAddr,
    listener: Weak<TcpListener>,
    server: Arc<Server>,
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.server.stop();
    }
}

impl Program for Listening {
    fn stop(&self) {
        self.server.stop();
    }

    fn endpoint(&self) -> Endpoint {
        Endpoint::Custom(Arc::new(OwnPort {
            address: self.address,
            listener: self.listener.clone(),
            server: Arc::downgrade(&self.server),
        }))
    }

    fn exit(&self) -> Option<String> {
        self.server.is_stopped().then(|| "crashed".to_owned())
    }
}

/// How proof reaches its own stand-in. Both ends use proof's file descriptors, so dialling accepts
/// too: a connection that could not be accepted would otherwise look like a server that hangs.
struct OwnPort {
    address: SocketAddr,
    listener: Weak<TcpListener>,
    server: Weak<Server>,
}

impl OwnPort {
    fn accept_waiting(&self) -> io::Result<()> {
        let (Some(listener), Some(server)) = (self.listener.upgrade(), self.server.upgrade())
        else {
            return Ok(());
        };
        loop {
            let accepted = SockRef::from(&*listener).accept().and_then(|(socket, _)| {
                socket.set_nonblocking(true)?;
                Socket::tcp(TcpStream::from_std(socket.into())?)
            });
            match accepted {
                Ok(socket) => server.accept(socket),
                Err(error) if WireError::shortage(&error).is_some() => return Err(error),
                Err(_) => return Ok(()),
            }
        }
    }
}

impl Dial for OwnPort {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>> {
        async {
            let stream = TcpStream::connect(self.address).await?;
            self.accept_waiting()?;
            Socket::tcp(stream)
        }
        .boxed()
    }
}

impl fmt::Display for OwnPort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)
    }
}

impl Launcher for StandIn {
    fn start(&self) -> Starting<'_> {
        let failed = |error| LaunchError(format!("could not start the stand-in server: {error}"));
        async move {
            let listening = self.listen((Ipv4Addr::LOCALHOST, 0)).await.map_err(failed)?;
            Ok(Arc::new(listening) as Arc<dyn Program>)
        }
        .boxed()
    }

    fn describe(&self) -> String {
        "proof's stand-in server".to_owned()
    }
}
