use std::io;
use std::time::Duration;

use humantime::format_duration;

use super::Endpoint;
use super::tls::is_tls_error;
use crate::bencode::DecodeError;

/// ENFILE, EMFILE and ENOBUFS, for which `io::ErrorKind` has no names.
const SHORTAGES: &[i32] = if cfg!(windows) {
    &[4, 10024, 10055]
} else if cfg!(target_os = "linux") {
    &[23, 24, 105]
} else {
    &[23, 24, 55]
};

/// Why an exchange with a server could not go on.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields mean")]
pub enum WireError {
    /// No connection could be made.
    #[error("could not connect to {address}: {cause}")]
    Unreachable { address: String, cause: String },
    /// proof lacks file descriptors, memory or local ports. It says nothing about the server.
    #[error("proof ran out of resources: {0}; raise `ulimit -n`, or lower --test-threads")]
    OutOfResources(String),
    /// The TLS handshake failed, or one side rejected a record.
    #[error("TLS failed: {0}")]
    Tls(String),
    /// What was `awaited` didn't come within the `timeout`.
    #[error("waited the full timeout of {} for {awaited}", format_duration(*timeout))]
    Timeout { awaited: String, timeout: Duration },
    /// The wait ended early, because the server answered a `control` request quickly.
    #[error("waited {:.1} s for {awaited}; the plain request, sent again as a control, took {} ms", waited.as_secs_f64(), control.as_millis())]
    Hung { awaited: String, waited: Duration, control: Duration },
    /// The wait ended early, because such a request has had the full timeout, and none has finished.
    #[error("waited {:.1} s for {awaited}; an earlier one got the full timeout, and none has ever finished", waited.as_secs_f64())]
    HungAgain { awaited: String, waited: Duration },
    /// The server handles a request only after further bytes arrive.
    #[error("{awaited} came only after proof sent another request, and that one got no reply")]
    Stuck { awaited: String },
    /// The connection ended during a wait.
    #[error("{how} while proof was waiting for {awaited}")]
    Disconnected { awaited: String, how: String },
    /// The server sent bytes that are not bencode.
    #[error(
        "the server sent something that is not bencode ({error}) while proof was waiting for {awaited}"
    )]
    Undecodable { awaited: String, error: DecodeError },
    /// The reply to `clone` named no session.
    #[error("`clone` gave no `new-session`, want the id of a session")]
    NoSession,
}

impl WireError {
    /// Classifies a failure to connect to `endpoint`.
    pub(crate) fn connecting(endpoint: &Endpoint, error: &io::Error) -> Self {
        if is_tls_error(error) {
            return Self::Tls(error.to_string());
        }
        Self::shortage(error).unwrap_or_else(|| Self::Unreachable {
            address: endpoint.to_string(),
            cause: error.to_string(),
        })
    }

    /// [`OutOfResources`](Self::OutOfResources), if that is what the error means.
    pub fn shortage(error: &io::Error) -> Option<Self> {
        use io::ErrorKind::{AddrInUse, AddrNotAvailable, OutOfMemory};
        let is_shortage = matches!(error.kind(), OutOfMemory | AddrInUse | AddrNotAvailable)
            || error.raw_os_error().is_some_and(|code| SHORTAGES.contains(&code));
        is_shortage.then(|| Self::OutOfResources(error.to_string()))
    }
}
