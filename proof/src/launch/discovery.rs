//! Finding out where a server that was just started listens.

use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::USUAL_PORT_FILE;
use super::command::Resolved;
use super::secrets::Expanded;
use crate::wire::Endpoint;

/// After the usual port file appears, wait this long for the banner before using the file.
const BANNER_LAG: Duration = Duration::from_millis(500);

/// Where the server may be listening.
pub(super) struct Candidate {
    pub endpoint: Endpoint,
    /// `None` on a Unix socket.
    pub port: Option<u16>,
    pub is_from_file: bool,
}

impl Candidate {
    /// Empty for a Unix socket, or a host that is not known.
    pub async fn addresses(&self) -> Vec<SocketAddr> {
        let Endpoint::Tcp(address) = &self.endpoint else { return Vec::new() };
        tokio::net::lookup_host(address).await.into_iter().flatten().collect()
    }
}

pub(super) struct Discovery {
    host: String,
    given_port: Option<u16>,
    given_socket: Option<PathBuf>,
    port_file: PathBuf,
    /// The profile names the file, so no banner is waited for.
    trusts_file: bool,
    /// The modification time of a port file that another server wrote.
    stale: Option<SystemTime>,
    /// The modification time of the port file at the last read.
    written: Option<SystemTime>,
    file_first_seen: Option<Instant>,
}

impl Discovery {
    /// Call this before the server starts in `folder`.
    pub fn new(launch: &Resolved, folder: &Path, scratch: &Path) -> Result<Self, String> {
        let Resolved { command, written: launch, .. } = launch;
        let mentions = |placeholder| command.iter().any(|word| word.expose().contains(placeholder));
        let port_file =
            folder.join(launch.port_file.as_deref().unwrap_or(USUAL_PORT_FILE.as_ref()));
        Ok(Self {
            host: launch.host.as_deref().unwrap_or("localhost").to_owned(),
            given_port: mentions("{port}").then(free_port).transpose()?,
            given_socket: mentions("{socket}").then(|| scratch.join("nrepl.sock")),
            trusts_file: launch.port_file.is_some(),
            stale: modified(&port_file),
            written: None,
            port_file,
            file_first_seen: None,
        })
    }

    /// A word of the command, with its placeholders filled in.
    pub fn fill(&self, word: &Expanded) -> Expanded {
        let socket = self.given_socket.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        let port = self.given_port.unwrap_or_default().to_string();
        Expanded::new(word.expose().replace("{port}", &port).replace("{socket}", &socket))
    }

    /// Where to try now. `announced` is the port that the server printed.
    pub fn candidate(&mut self, announced: Option<u16>) -> Option<Candidate> {
        if let Some(socket) = &self.given_socket {
            let endpoint = Endpoint::Unix(socket.clone());
            return Some(Candidate { endpoint, port: None, is_from_file: false });
        }
        let in_file = self.port_in_file();
        let lag = in_file.map(|_| self.file_first_seen.get_or_insert_with(Instant::now).elapsed());
        let found = if self.trusts_file {
            in_file.or(announced)
        } else {
            announced.or(in_file.filter(|_| lag >= Some(BANNER_LAG)))
        };
        let port = self.given_port.or(found)?;
        let is_from_file = self.given_port.is_none() && announced != Some(port);
        Some(Candidate {
            endpoint: Endpoint::tcp(&self.host, port),
            port: Some(port),
            is_from_file,
        })
    }

    /// Ignores the port file until it is written again.
    pub fn reject_file(&mut self) {
        self.stale = self.written;
    }

    fn port_in_file(&mut self) -> Option<u16> {
        self.written = modified(&self.port_file);
        self.written.filter(|time| Some(*time) != self.stale)?;
        std::fs::read_to_string(&self.port_file).ok()?.trim().parse().ok()
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

fn free_port() -> Result<u16, String> {
    let address =
        TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).and_then(|listener| listener.local_addr());
    address
        .map(|address| address.port())
        .map_err(|error| format!("could not find a free port: {error}"))
}
