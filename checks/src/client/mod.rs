//! What is asked of clients: rules for their requests, and situations for their handling of replies.

pub mod evidence;
pub mod framing;
mod other_requests;
pub mod replies;
pub mod rules;
pub mod server_limits;
pub mod shapes;

use std::io;

use proof::Background;
use proof::internal::{Backend, client_rules};
use proof::serve::StandIn;

proof::area!();

/// `proof serve` for the tests of a client that is written in Rust.
///
/// ```
/// use std::io::{Read, Write};
///
/// let server = proof_checks::client::serve(proof::serve::StandIn::like("nbb")?)?;
///
/// let mut socket = std::net::TcpStream::connect(server.address)?;
/// socket.write_all(b"d2:op8:describee")?;
/// socket.read_exact(&mut [0])?;
/// drop(socket);
///
/// let failures: Vec<_> = server.finish().into_iter().filter(|it| it.is_unexpected()).collect();
/// assert_eq!(failures[0].id, "client.id");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn serve(stand_in: StandIn) -> io::Result<Background> {
    let rules = client_rules().map_err(io::Error::other)?;
    Background::start(Backend::StandIn(stand_in), rules)
}
