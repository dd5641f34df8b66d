use std::time::Duration;

use humantime::format_duration;

use crate::bencode::DecodeError;

/// Why an exchange with a server could not go on.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Trouble {
    #[error("could not connect to {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error("TLS failed: {0}")]
    Tls(String),
    #[error("waited the full timeout of {} for {awaited}", format_duration(*timeout))]
    Timeout { awaited: String, timeout: Duration },
    /// A wait that was cut short because a control showed the server to be quick.
    #[error("waited {:.1} s for {awaited}; the plain request, sent again as a control, took {} ms", waited.as_secs_f64(), control.as_millis())]
    Hung { awaited: String, waited: Duration, control: Duration },
    #[error(
        "{awaited} came only once more bytes were sent, and then their request got no answer in turn"
    )]
    Stuck { awaited: String },
    #[error("{how} while proof was waiting for {awaited}")]
    Disconnected { awaited: String, how: String },
    #[error(
        "the server sent something that is not bencode ({error}) while proof was waiting for {awaited}"
    )]
    Undecodable { awaited: String, error: DecodeError },
    #[error("`clone` gave no `new-session`, want the id of a session")]
    NoSession,
}
