//! What a stand-in server would do as a program, and the quirks in that.

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::{fs, io};

use proof::launch::{Program, USUAL_PORT_FILE};
use proof::serve::Server;
use tempfile::TempDir;

#[derive(Clone, Copy)]
pub struct Habits {
    /// `None` prints no banner.
    announced_host: Option<&'static str>,
    /// Only a claim: nothing listens.
    address: Ipv4Addr,
    /// False ends the server.
    write_port_file: fn(&Path, u16) -> bool,
    removes_port_file: bool,
    obeys_ctrl_c: bool,
}

pub const CLEAN: Habits = Habits {
    announced_host: Some("127.0.0.1"),
    address: Ipv4Addr::LOCALHOST,
    write_port_file: |file, port| write(file, port) | true,
    removes_port_file: true,
    obeys_ctrl_c: true,
};

#[allow(dead_code, reason = "other tests share this file for its clean habits")]
pub const QUIRKS: &[(&str, Habits)] = &[
    ("launch.banner", Habits { announced_host: None, ..CLEAN }),
    ("launch.announced-address", Habits { announced_host: Some("localhost"), ..CLEAN }),
    ("launch.loopback", Habits { address: Ipv4Addr::UNSPECIFIED, ..CLEAN }),
    ("launch.port-file", Habits { write_port_file: |file, _| write(file, 0), ..CLEAN }),
    ("launch.port-file/absent", Habits { write_port_file: |_, _| true, ..CLEAN }),
    (
        "launch.restart",
        Habits { write_port_file: |file, port| file.exists() || write(file, port), ..CLEAN },
    ),
    ("launch.restart/left", Habits { removes_port_file: false, ..CLEAN }),
    ("launch.read-only-dir", Habits { write_port_file: write, ..CLEAN }),
    ("launch.stops", Habits { obeys_ctrl_c: false, ..CLEAN }),
];

fn write(file: &Path, port: u16) -> bool {
    fs::write(file, port.to_string()).is_ok()
}

pub struct Pretence {
    server: Arc<Server>,
    habits: Habits,
    folder: TempDir,
    port: u16,
}

impl Pretence {
    pub fn start(
        server: Arc<Server>,
        habits: Habits,
        prepare: fn(&Path) -> io::Result<()>,
    ) -> Self {
        static PORTS: AtomicU16 = AtomicU16::new(1024);
        let (folder, port) = (tempfile::tempdir().unwrap(), PORTS.fetch_add(1, Ordering::Relaxed));
        prepare(folder.path()).unwrap();
        let pretence = Self { server, habits, folder, port };
        if !(habits.write_port_file)(&pretence.port_file(), port) {
            pretence.server.stop();
        }
        pretence
    }

    fn port_file(&self) -> PathBuf {
        self.folder().join(USUAL_PORT_FILE)
    }
}

impl Program for Pretence {
    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn port(&self) -> Option<u16> {
        Some(self.port)
    }

    fn first_output(&self) -> String {
        let banner = |host| format!("nREPL server started on port {} on host {host}\n", self.port);
        self.habits.announced_host.map(banner).unwrap_or_default()
    }

    fn listens_on(&self) -> Vec<IpAddr> {
        vec![self.habits.address.into()]
    }

    fn type_line(&self, _: &str) {}

    fn interrupt(&self) -> bool {
        if self.habits.obeys_ctrl_c {
            self.server.stop();
            if self.habits.removes_port_file {
                let _ = fs::remove_file(self.port_file());
            }
        }
        true
    }
}
