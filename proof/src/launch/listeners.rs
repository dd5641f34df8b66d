//! The addresses on which this machine listens.

use std::net::IpAddr;

const LISTENING: &str = "0A";

/// Empty on a system without Linux's tables of sockets.
pub(super) fn on_port(port: u16) -> Vec<IpAddr> {
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(std::fs::read_to_string);
    tables
        .iter()
        .flatten()
        .flat_map(|table| table.lines())
        .filter_map(|row| listener(row, port))
        .collect()
}

fn listener(row: &str, port: u16) -> Option<IpAddr> {
    let [_, local, _, LISTENING, ..] = row.split_whitespace().collect::<Vec<_>>()[..] else {
        return None;
    };
    let address = local.strip_suffix(&format!(":{port:04X}"))?;
    // Each 32 bits are printed as a number in the machine's byte order.
    let word =
        |start| Some(u32::from_str_radix(address.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..address.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let v4 = <[u8; 4]>::try_from(&bytes[..]).map(IpAddr::from);
    Some(v4.or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from)).ok()?.to_canonical())
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::net::{Ipv4Addr, TcpListener};

    #[test]
    fn a_listener_is_found_by_its_port() {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        assert_eq!(super::on_port(listener.local_addr().unwrap().port()), [Ipv4Addr::LOCALHOST]);
    }
}
