//! What a stand-in server would do as a program.

use std::net::{IpAddr, Ipv4Addr};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU16, Ordering};
use std::{fs, io};

use proof::Program;
use proof::internal::{Endpoint, USUAL_PORT_FILE};
use proof::serve::Server;
use tempfile::TempDir;

use super::memory::Dialer;

#[derive(Clone, Copy)]
pub struct Behavior {
    /// With `PORT` in the place of the port.
    pub banner: &'static str,
    pub banner_is_on_stdout: bool,
    /// The address that it reports. Nothing really listens there.
    pub address: Ipv4Addr,
    /// If this returns false, the server stops.
    pub write_port_file: fn(&Path, u16) -> bool,
    pub removes_port_file: bool,
    pub obeys_ctrl_c: bool,
    pub acks: bool,
}

pub const CLEAN: Behavior = Behavior {
    banner: "nREPL server started on port PORT on host 127.0.0.1\n",
    banner_is_on_stdout: true,
    address: Ipv4Addr::LOCALHOST,
    write_port_file: |file, port| {
        write(file, port);
        true
    },
    removes_port_file: true,
    obeys_ctrl_c: true,
    acks: true,
};

pub fn write(file: &Path, port: u16) -> bool {
    fs::write(file, port.to_string()).is_ok()
}

pub struct FakeProgram {
    server: Arc<Server>,
    behavior: Behavior,
    folder: TempDir,
    port: u16,
}

impl FakeProgram {
    pub fn start(
        server: Arc<Server>,
        behavior: Behavior,
        prepare: fn(&Path) -> io::Result<()>,
    ) -> Self {
        static PORTS: AtomicU16 = AtomicU16::new(1024);
        let (folder, port) = (tempfile::tempdir().unwrap(), PORTS.fetch_add(1, Ordering::Relaxed));
        prepare(folder.path()).unwrap();
        let program = Self { server, behavior, folder, port };
        if !(behavior.write_port_file)(&program.port_file(), port) {
            program.server.stop();
        }
        program
    }

    fn port_file(&self) -> PathBuf {
        self.folder.path().join(USUAL_PORT_FILE)
    }
}

impl Program for FakeProgram {
    fn endpoint(&self) -> Endpoint {
        Endpoint::Custom(Arc::new(Dialer(Arc::clone(&self.server))))
    }

    fn stop(&self) {
        self.server.stop();
    }

    fn exit(&self) -> Option<String> {
        self.server.is_stopped().then(|| "crashed".to_owned())
    }

    fn folder(&self) -> Option<&Path> {
        Some(self.folder.path())
    }

    fn port(&self) -> Option<u16> {
        Some(self.port)
    }

    fn first_output(&self) -> String {
        self.behavior.banner.replace("PORT", &self.port.to_string())
    }

    fn first_stdout(&self) -> String {
        if self.behavior.banner_is_on_stdout { self.first_output() } else { String::new() }
    }

    fn listens_on(&self) -> Vec<IpAddr> {
        vec![self.behavior.address.into()]
    }

    fn interrupt(&self) -> bool {
        if self.behavior.obeys_ctrl_c {
            self.server.stop();
            if self.behavior.removes_port_file {
                let _ = fs::remove_file(self.port_file());
            }
        }
        true
    }
}
