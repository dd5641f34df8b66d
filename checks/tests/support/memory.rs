//! A stand-in server reached through memory. With no sockets to wait for, a paused clock may jump.

use std::io::Write;
use std::net::TcpStream;
use std::path::Path;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};
use std::{fmt, io};

use futures::FutureExt;
use futures::future::{BoxFuture, ready};
use proof::Program;
use proof::internal::{Dial, Launcher, Socket, Starting};
use proof::serve::{Server, StandIn};
use proof::wire::Message;
use tokio::io::{AsyncRead, ReadBuf};

use super::program::{Behavior, CLEAN, FakeProgram};

/// The most that one read returns, as on a real socket.
const BUFFER: usize = 64 << 10;

pub struct InMemory(pub StandIn, pub Behavior);

impl From<StandIn> for InMemory {
    fn from(stand_in: StandIn) -> Self {
        Self(stand_in, CLEAN)
    }
}

pub struct Dialer(pub Arc<Server>);

impl Launcher for InMemory {
    fn start(&self) -> Starting<'_> {
        self.start_another(|_| Ok(())).unwrap()
    }

    fn start_another(&self, prepare: fn(&Path) -> io::Result<()>) -> Option<Starting<'_>> {
        let program = move || FakeProgram::start(self.0.build(), self.1, prepare);
        Some(async move { Ok(Arc::new(program()) as Arc<dyn Program>) }.boxed())
    }

    fn start_acking(&self, port: u16) -> Option<Starting<'_>> {
        let program = FakeProgram::start(self.0.build(), self.1, |_| Ok(()));
        if self.1.acks {
            let ack = Message::request("ack").with("port", i64::from(program.port()?));
            TcpStream::connect(("127.0.0.1", port)).unwrap().write_all(&ack.encode()).unwrap();
        }
        Some(ready(Ok(Arc::new(program) as Arc<dyn Program>)).boxed())
    }

    fn describe(&self) -> String {
        "a stand-in server in memory".to_owned()
    }
}

impl Dial for Dialer {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>> {
        if self.0.is_stopped() {
            return ready(Err(io::ErrorKind::ConnectionRefused.into())).boxed();
        }
        let (ours, theirs) = tokio::io::duplex(BUFFER);
        let (theirs, reset) = (Socket::new(theirs), Arc::new(AtomicBool::new(false)));
        let reader = Box::new(Resettable { reader: theirs.reader, reset: Arc::clone(&reset) });
        self.0.accept(Socket { reader, ..theirs });
        let arm_reset = Box::new(move || reset.store(true, Ordering::Relaxed));
        ready(Ok(Socket { arm_reset, ..Socket::new(ours) })).boxed()
    }
}

impl fmt::Display for Dialer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("memory")
    }
}

struct Resettable {
    reader: Box<dyn AsyncRead + Send + Unpin>,
    reset: Arc<AtomicBool>,
}

impl AsyncRead for Resettable {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if self.reset.load(Ordering::Relaxed) {
            return Poll::Ready(Err(io::ErrorKind::ConnectionReset.into()));
        }
        Pin::new(&mut self.reader).poll_read(cx, buf)
    }
}
