//! Faults in how a server starts and stops.

use std::net::Ipv4Addr;

use crate::support::program::{Behavior, CLEAN, write};

pub const QUIRKS: &[(&str, Behavior)] = &[
    ("launch.banner", Behavior { banner: "", ..CLEAN }),
    ("launch.banner/stderr", Behavior { banner_is_on_stdout: false, ..CLEAN }),
    ("launch.banner/ipv6", Behavior { banner: "Started nREPL server at ::1:PORT\n", ..CLEAN }),
    (
        "launch.banner/only-calva",
        Behavior { banner: "nREPL server started at 127.0.0.1:PORT\n", ..CLEAN },
    ),
    (
        "launch.announced-address",
        Behavior { banner: "nREPL server started on port PORT\n", ..CLEAN },
    ),
    ("launch.loopback", Behavior { address: Ipv4Addr::UNSPECIFIED, ..CLEAN }),
    ("launch.port-file", Behavior { write_port_file: |file, _| write(file, 0), ..CLEAN }),
    ("launch.port-file/absent", Behavior { write_port_file: |_, _| true, ..CLEAN }),
    (
        "launch.restart",
        Behavior { write_port_file: |file, port| file.exists() || write(file, port), ..CLEAN },
    ),
    ("launch.restart/left", Behavior { removes_port_file: false, ..CLEAN }),
    ("launch.read-only-dir", Behavior { write_port_file: write, ..CLEAN }),
    ("launch.ack", Behavior { acks: false, ..CLEAN }),
    ("launch.stops", Behavior { obeys_ctrl_c: false, ..CLEAN }),
];
