//! nREPL on the wire: messages, transports, recorded connections and sessions.

mod budget;
mod connection;
#[doc(hidden)]
pub(crate) mod connections;
mod error;
mod event;
mod footprint;
mod hangs;
mod inbox;
mod message;
mod reply;
mod session;
mod tls;
#[doc(hidden)]
pub(crate) mod transport;
mod waiter;

pub(crate) use budget::{Budget, Share, VALUE_OVERHEAD};
pub use connection::{Connection, Pending};
pub(crate) use connections::{ConnectionOptions, Connections};
pub use error::WireError;
pub use event::{Event, EventKind, Seen, Side};
pub(crate) use footprint::{Footprint, Namespace, own_names};
pub(crate) use hangs::Kind as RequestKind;
pub use message::Message;
pub use reply::Reply;
pub use session::Session;
pub(crate) use tls::Tls;
pub(crate) use transport::{Dial, Endpoint, Socket};
