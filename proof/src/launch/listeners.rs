//! The TCP sockets on which this machine listens.
//!
//! They come from /proc on Linux and from `netstat` elsewhere, which both list every user's. The
//! `listeners` crate omits other users', so proof could take a stranger's server for its own, and
//! `netstat2` needs libclang to build.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::path::Path;
use std::process::Command;

use super::blocking;

const LISTENING: &str = "0A";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Listener {
    pub address: IpAddr,
    pub port: u16,
    /// Tells it from a later one on the same port. Only Linux gives it.
    inode: Option<u64>,
}

impl Listener {
    /// Whether a connection to `address` may end up here.
    pub fn serves(&self, address: IpAddr) -> bool {
        let is_local = || address.is_loopback() || TcpListener::bind((address, 0)).is_ok();
        let takes_any =
            self.address.is_unspecified() && (self.address.is_ipv6() || address.is_ipv4());
        self.address == address
            || takes_any && is_local()
            || address.is_unspecified() && self.address.is_loopback()
    }

    pub fn is_held_by(&self, pid: i32) -> bool {
        let Some(inode) = self.inode else { return false };
        let socket = format!("socket:[{inode}]");
        let mut files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        files
            .any(|file| fs::read_link(file.path()).is_ok_and(|target| target == Path::new(&socket)))
    }

    /// Whether a process that has `folder` as its working directory holds it.
    pub fn is_held_in(&self, folder: &Path) -> bool {
        let Ok(folder) = folder.canonicalize() else { return false };
        let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
        processes
            .filter(|process| {
                fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == folder)
            })
            .filter_map(|process| process.file_name().to_str()?.parse().ok())
            .any(|pid| self.is_held_by(pid))
    }
}

/// Empty if the system can't list them.
pub(super) fn all() -> Vec<Listener> {
    if cfg!(target_os = "linux") {
        return in_linux_tables();
    }
    let table = blocking(|| Command::new("netstat").arg("-an").output()).map(|it| it.stdout);
    String::from_utf8_lossy(&table.unwrap_or_default()).lines().filter_map(netstat_row).collect()
}

/// Empty if the system can't list them.
pub(super) fn on_port(port: u16) -> Vec<IpAddr> {
    all().iter().filter(|it| it.port == port).map(|it| it.address).collect()
}

fn in_linux_tables() -> Vec<Listener> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().flat_map(File::open);
    let rows = |table| BufReader::new(table).lines().skip(1).map_while(Result::ok);
    // Listeners come first, and the connections after them can be very many.
    tables.flat_map(|table| rows(table).map_while(|row| linux_row(&row))).collect()
}

fn linux_row(row: &str) -> Option<Listener> {
    let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] =
        row.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (address, port) = local.split_once(':')?;
    // Each 32 bits are printed as a number in the machine's byte order.
    let word =
        |start| Some(u32::from_str_radix(address.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let v4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    let address = v4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()?;
    let port = u16::from_str_radix(port, 16).ok()?;
    Some(Listener { address: address.to_canonical(), port, inode: inode.parse().ok() })
}

/// A row from macOS, a BSD or Windows. The state is not read, since Windows translates it.
fn netstat_row(row: &str) -> Option<Listener> {
    let [protocol, .., local, "*.*" | "0.0.0.0:0" | "[::]:0", state] =
        row.split_whitespace().collect::<Vec<_>>()[..]
    else {
        return None;
    };
    let (address, port) = local.rsplit_once(['.', ':'])?;
    let address: IpAddr = match (address, protocol) {
        ("*", "tcp4") => Ipv4Addr::UNSPECIFIED.into(),
        ("*", _) => Ipv6Addr::UNSPECIFIED.into(),
        _ => address.trim_matches(['[', ']']).parse().ok()?,
    };
    (protocol.to_lowercase().starts_with("tcp") && state != "CLOSED").then_some(Listener {
        address: address.to_canonical(),
        port: port.parse().ok()?,
        inode: None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_listener_is_found_by_its_port() {
        let address = std::net::Ipv4Addr::LOCALHOST;
        let listener = std::net::TcpListener::bind((address, 0)).unwrap();
        assert_eq!(super::on_port(listener.local_addr().unwrap().port()), [address]);
    }

    #[test]
    fn netstat_rows_are_read() {
        for (row, listener) in [
            ("tcp4   0   0  127.0.0.1.7888   *.*   LISTEN", Some("127.0.0.1 7888")),
            ("tcp46  0   0  *.7888           *.*   LISTEN", Some(":: 7888")),
            ("tcp6   0   0  ::1.7888         *.*   LISTEN", Some("::1 7888")),
            ("tcp6   0   0  ::ffff:127.0.0.1.7888  *.*  LISTEN", Some("127.0.0.1 7888")),
            ("tcp4   0   0  127.0.0.1.7888   127.0.0.1.50000   ESTABLISHED", None),
            ("udp4   0   0  *.5353           *.*", None),
            ("  TCP    [::1]:7888     [::]:0      ABHÖREN", Some("::1 7888")),
            ("  TCP    0.0.0.0:7888   0.0.0.0:0   LISTENING", Some("0.0.0.0 7888")),
        ] {
            let read = super::netstat_row(row).map(|it| format!("{} {}", it.address, it.port));
            assert_eq!(read.as_deref(), listener, "{row}");
        }
    }
}
