//! Telling the server that proof started from somebody else's on the same port.

use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Child;
use super::listeners::{self, Listener};
use super::tree::Tree;

const CONNECT_LIMIT: Duration = Duration::from_millis(500);

/// Whose a listener is that has appeared since the launch.
pub(super) enum Owner {
    /// One of the launched processes has it, or the system doesn't say.
    Launch,
    /// Perhaps a helper of the command, such as Docker's.
    Unknown,
    Stranger,
}

/// The listeners that are known not to come from one launch.
pub(super) struct Strangers(Vec<Listener>);

impl Strangers {
    /// To be made before the server starts.
    pub fn now() -> Self {
        Self(listeners::all())
    }

    /// Whether a connection to one of `addresses` may reach a stranger.
    pub fn are_at(&self, addresses: &[SocketAddr]) -> bool {
        self.0.iter().any(|stranger| serves_any(stranger, addresses))
            && listeners_at(addresses).iter().any(|listener| self.0.contains(listener))
    }

    /// `shared_folder` is where the port was read from, if other REPLs write theirs there too.
    pub fn owner_of(
        &mut self,
        listeners: &[Listener],
        child: &Child,
        shared_folder: Option<&Path>,
    ) -> Owner {
        let Some(pids) = child.with_tree(Tree::pids).flatten() else { return Owner::Launch };
        let is_outside = |listener: &&Listener| !pids.iter().any(|pid| listener.is_held_by(*pid));
        let outside: Vec<_> = listeners.iter().filter(is_outside).collect();
        if shared_folder.is_some_and(|folder| outside.iter().any(|it| it.is_held_in(folder))) {
            self.0.extend(outside);
            Owner::Stranger
        } else if outside.is_empty() && !listeners.is_empty() {
            Owner::Launch
        } else {
            Owner::Unknown
        }
    }
}

pub(super) fn listeners_at(addresses: &[SocketAddr]) -> Vec<Listener> {
    listeners::all().into_iter().filter(|listener| serves_any(listener, addresses)).collect()
}

fn serves_any(listener: &Listener, addresses: &[SocketAddr]) -> bool {
    addresses.iter().any(|it| it.port() == listener.port && listener.serves(it.ip()))
}

/// What a launched server listens on.
pub(super) enum Socket {
    /// There are no listeners for a server on another machine.
    Tcp(Vec<SocketAddr>, Vec<Listener>),
    Unix(PathBuf),
}

impl Socket {
    pub fn is_open(&self) -> bool {
        match self {
            Self::Tcp(addresses, listeners) if listeners.is_empty() => {
                addresses.iter().any(|it| TcpStream::connect_timeout(it, CONNECT_LIMIT).is_ok())
            }
            // Another server may have the port by now.
            Self::Tcp(_, listeners) => listeners::all().iter().any(|it| listeners.contains(it)),
            #[cfg(unix)]
            Self::Unix(path) => std::os::unix::net::UnixStream::connect(path).is_ok(),
            #[cfg(not(unix))]
            Self::Unix(path) => path.exists(),
        }
    }
}
