//! proof's own lack of resources is never blamed on the server.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{fmt, io};

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use proof::internal::{Dial, Endpoint, Profile, Server, Socket, Target};
use proof::serve::StandIn;
use proof::{Program, Stop};
use proof_checks::{connection, robust};

/// The same on Linux and macOS.
const EMFILE: i32 = 24;

/// A way to a server that fails once so many connections have been made.
struct Scarce {
    server: Endpoint,
    left: AtomicUsize,
    error: fn() -> io::Error,
}

impl Dial for Scarce {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>> {
        match self.left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| it.checked_sub(1)) {
            Ok(_) => self.server.dial().boxed(),
            Err(_) => ready(Err((self.error)())).boxed(),
        }
    }
}

impl fmt::Display for Scarce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.server.fmt(f)
    }
}

/// How each check that blames a refused connection ends, if its second connection fails so.
async fn stops(error: fn() -> io::Error) -> Vec<Stop> {
    let stand_in = StandIn::default().listen("127.0.0.1:0").await.unwrap();
    let scarce = Arc::new(Scarce { server: stand_in.endpoint(), left: usize::MAX.into(), error });
    let target = Target::Running(Endpoint::Custom(scarce.clone()));
    let server =
        Server::start(target, Arc::new(Profile::load("builtin").unwrap()), Default::default())
            .await
            .unwrap();
    let mut stops = Vec::new();
    for check in
        [&connection::concurrent::CHECK, &robust::bad_frames::CHECK, &robust::leaves_early::CHECK]
    {
        scarce.left.store(1, Ordering::Relaxed);
        stops.push(server.context().run(check).await.0.unwrap_err());
    }
    stops
}

#[tokio::test]
async fn a_shortage_is_an_error_and_a_refusal_a_violation() {
    let shortages: [fn() -> io::Error; _] = [
        || io::Error::from_raw_os_error(EMFILE),
        || io::ErrorKind::OutOfMemory.into(),
        || io::ErrorKind::AddrNotAvailable.into(),
    ];
    for shortage in shortages {
        let stops = stops(shortage).await;
        assert!(stops.iter().all(|stop| matches!(stop, Stop::Error(_))), "{stops:?}");
    }
    let stops = stops(|| io::ErrorKind::ConnectionRefused.into()).await;
    assert!(stops.iter().all(|stop| matches!(stop, Stop::Violation(_))), "{stops:?}");
}
