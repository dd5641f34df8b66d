//! Finding out where a server that was just started listens.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::USUAL_PORT_FILE;
use crate::profile::Launch;
use crate::wire::Endpoint;

/// How far the banner may lag behind the usual port file before that file is believed instead.
const BANNER_LAG: Duration = Duration::from_millis(500);

pub(super) struct Discovery {
    host: String,
    given_port: Option<u16>,
    given_socket: Option<PathBuf>,
    port_file: PathBuf,
    /// The profile names the file, so no banner is waited for.
    trusts_file: bool,
    /// When a file left by an earlier run was written.
    stale: Option<SystemTime>,
    file_first_seen: Option<Instant>,
}

impl Discovery {
    /// To be made before the server starts in `folder`.
    pub fn new(launch: &Launch, folder: &Path, scratch: &Path) -> Result<Self, String> {
        let mentions = |placeholder| launch.command.iter().any(|word| word.contains(placeholder));
        let port_file =
            folder.join(launch.port_file.as_deref().unwrap_or(USUAL_PORT_FILE.as_ref()));
        Ok(Self {
            host: launch.host.as_deref().unwrap_or("localhost").to_owned(),
            given_port: mentions("{port}").then(free_port).transpose()?,
            given_socket: mentions("{socket}").then(|| scratch.join("nrepl.sock")),
            trusts_file: launch.port_file.is_some(),
            stale: modified(&port_file),
            port_file,
            file_first_seen: None,
        })
    }

    /// A word of the command, with its placeholders filled in.
    pub fn fill(&self, word: &str) -> String {
        let socket = self.given_socket.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        word.replace("{port}", &self.given_port.unwrap_or_default().to_string())
            .replace("{socket}", &socket)
    }

    /// Where to try now, and the port if it is TCP. `announced` is from the server's output.
    pub fn guess(&mut self, announced: Option<u16>) -> Option<(Endpoint, Option<u16>)> {
        if let Some(socket) = &self.given_socket {
            return Some((Endpoint::Unix(socket.clone()), None));
        }
        let in_file = self.port_in_file();
        let lag = in_file.map(|_| self.file_first_seen.get_or_insert_with(Instant::now).elapsed());
        let found = if self.trusts_file {
            in_file.or(announced)
        } else {
            announced.or(in_file.filter(|_| lag >= Some(BANNER_LAG)))
        };
        let port = self.given_port.or(found)?;
        Some((Endpoint::tcp(&self.host, port), Some(port)))
    }

    fn port_in_file(&self) -> Option<u16> {
        modified(&self.port_file).filter(|time| Some(*time) != self.stale)?;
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
