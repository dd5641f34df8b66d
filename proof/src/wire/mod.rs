//! nREPL on the wire: messages, transports, recorded connections and sessions.

mod budget;
mod connection;
mod event;
mod footprint;
mod inbox;
mod message;
mod patience;
mod peer;
mod reply;
mod session;
mod tls;
mod transport;
mod trouble;

pub(crate) use budget::{Budget, Share, VALUE_OVERHEAD};
pub use connection::{Connection, Pending};
pub(crate) use event::Ledger;
pub use event::{Event, Happening, Seen, Side};
pub(crate) use footprint::{Footprint, Namespace, own_names};
pub use message::Message;
pub use peer::{Manners, Peer};
pub use reply::Reply;
pub use session::Session;
pub use tls::Tls;
pub use transport::{Dial, Endpoint, Socket};
pub use trouble::Trouble;
