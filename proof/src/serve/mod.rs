//! The stand-in server behind `proof serve`, the `builtin` profile and proof's own tests.
//!
//! It is clean by default. Misbehaviour is put around it as [`Layer`]s.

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

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;

pub use connection::Link;
use futures::FutureExt;
use futures::future::BoxFuture;
pub use layer::{Layer, Next, Notice};
pub use presets::{PRESETS, Preset, ScenarioError};
pub use request::{ReplState, Request};
pub use scenarios::{SCENARIOS, Scenario};
use tokio::net::{TcpListener, ToSocketAddrs};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::launch::{Instance, LaunchError, Launcher};
use crate::wire::{Budget, Endpoint, Socket};

/// What all of a server's requests, unsent replies and unread input may take up.
const MAX_HELD: usize = 96 << 20;

/// A recipe for stand-in servers.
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

    /// A server that is handed its connections.
    pub fn build(&self) -> Arc<Server> {
        Arc::new(Server {
            layers: self.layers.iter().map(|make| make()).collect(),
            ops: ops::Ops::default(),
            memory: Budget::new(MAX_HELD),
            links_made: AtomicU32::new(0),
            life: CancellationToken::new(),
            tasks: TaskTracker::new(),
        })
    }

    /// A server that listens until the result is dropped.
    pub async fn listen(&self, address: impl ToSocketAddrs) -> io::Result<Listening> {
        let listener = TcpListener::bind(address).await?;
        let listening = Listening { address: listener.local_addr()?, server: self.build() };
        let server = Arc::clone(&listening.server);
        listening.server.spawn(async move {
            loop {
                // An error here concerns one connection, which the client has given up already.
                if let Ok(socket) =
                    listener.accept().await.and_then(|(stream, _)| Socket::tcp(stream))
                {
                    server.accept(socket);
                }
            }
        });
        Ok(listening)
    }
}

/// One stand-in server, with its sessions and definitions.
pub struct Server {
    layers: Vec<Box<dyn Layer>>,
    ops: ops::Ops,
    memory: Budget,
    links_made: AtomicU32,
    life: CancellationToken,
    tasks: TaskTracker,
}

impl Server {
    /// Ends every connection and every eval, as a crash would.
    pub fn stop(&self) {
        self.life.cancel();
    }

    pub fn is_stopped(&self) -> bool {
        self.life.is_cancelled()
    }

    /// Runs a task for no longer than the server lives.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.life.clone().run_until_cancelled_owned(task));
    }
}

pub struct Listening {
    pub address: SocketAddr,
    server: Arc<Server>,
}

impl Drop for Listening {
    fn drop(&mut self) {
        self.server.stop();
    }
}

impl Instance for Listening {
    fn endpoint(&self) -> Endpoint {
        Endpoint::Tcp(self.address.to_string())
    }

    fn exit(&self) -> Option<String> {
        self.server.is_stopped().then(|| "crashed".to_owned())
    }
}

impl Launcher for StandIn {
    fn start(&self) -> BoxFuture<'_, Result<Box<dyn Instance>, LaunchError>> {
        let listening = self.listen((Ipv4Addr::LOCALHOST, 0));
        async {
            match listening.await {
                Ok(listening) => Ok(Box::new(listening) as Box<dyn Instance>),
                Err(error) => {
                    Err(LaunchError(format!("could not start the stand-in server: {error}")))
                }
            }
        }
        .boxed()
    }

    fn describe(&self) -> String {
        "proof's stand-in server".to_owned()
    }
}
