//! Telling the server that proof started from somebody else's on the same port.

use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::listeners::{self, Listener};
use super::{Child, Tree, blocking};

const CONNECT_LIMIT: Duration = Duration::from_millis(500);

/// Who owns a listener that appeared after the launch.
pub(super) enum Owner {
    /// One of the launched processes has it, or the system can't tell.
    Launch,
    /// Perhaps a helper of the command, such as Docker's.
    Unknown,
    Foreign,
}

/// The listeners that are known not to come from one launch.
pub(super) struct ForeignListeners(Vec<Listener>);

impl ForeignListeners {
    /// Call this before the server starts.
    pub fn now() -> Self {
        Self(listeners::all())
    }

    /// Whether a connection to one of `addresses` may reach one of these.
    pub fn are_at(&self, addresses: &[SocketAddr]) -> bool {
        self.0.iter().any(|listener| serves_any(listener, addresses))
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
            Owner::Foreign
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
        let accepts = |address| TcpStream::connect_timeout(address, CONNECT_LIMIT).is_ok();
        match self {
            Self::Tcp(addresses, listeners) if listeners.is_empty() => {
                blocking(|| addresses.iter().any(accepts))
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
