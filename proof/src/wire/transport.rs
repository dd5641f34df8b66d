//! The ways of reaching a server.

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, ready};
use std::time::Duration;
use std::{fmt, io};

use futures::future::BoxFuture;
use socket2::SockRef;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpStream, lookup_host};

use super::Tls;

/// An open connection, whatever carries it.
pub struct Socket {
    pub reader: Box<dyn AsyncRead + Send + Unpin>,
    pub writer: Box<dyn AsyncWrite + Send + Unpin>,
    /// Makes dropping the socket abort the connection instead of ending it in order.
    pub arm_reset: Box<dyn Fn() + Send + Sync>,
}

impl Socket {
    /// For a stream that can't be reset.
    pub fn new(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self { reader: Box::new(reader), writer: Box::new(writer), arm_reset: Box::new(|| ()) }
    }

    pub fn tcp(stream: TcpStream) -> io::Result<Self> {
        stream.set_nodelay(true)?;
        let resets = Arc::new(AtomicBool::new(false));
        let socket = Self::new(Tcp { stream, resets: Arc::clone(&resets) });
        Ok(Self { arm_reset: Box::new(move || resets.store(true, Ordering::Relaxed)), ..socket })
    }
}

/// A transport of your own. It displays as its address.
pub trait Dial: fmt::Display + Send + Sync {
    fn dial(&self) -> BoxFuture<'_, io::Result<Socket>>;

    /// The transport that this one runs over, if it begins with a handshake of its own.
    fn carrier(&self) -> Option<Endpoint> {
        None
    }
}

/// Where a server listens.
#[derive(Clone)]
pub enum Endpoint {
    /// `host:port`
    Tcp(String),
    Unix(PathBuf),
    Custom(Arc<dyn Dial>),
}

impl Endpoint {
    pub fn tcp(host: &str, port: u16) -> Self {
        let is_bare_ipv6 = host.contains(':') && !host.starts_with('[');
        Self::Tcp(if is_bare_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") })
    }

    #[must_use]
    pub fn secured_by(self, tls: Option<&Tls>) -> Self {
        tls.map_or(self.clone(), |tls| tls.around(self))
    }

    /// The same place without TLS.
    pub(super) fn bare(&self) -> Self {
        match self {
            Self::Custom(transport) => transport.carrier().unwrap_or_else(|| self.clone()),
            _ => self.clone(),
        }
    }

    pub async fn dial(&self) -> io::Result<Socket> {
        match self {
            Self::Tcp(address) => Socket::tcp(dial_tcp(address).await?),
            Self::Unix(path) => dial_unix(path).await,
            Self::Custom(transport) => transport.dial().await,
        }
    }
}

/// Tries each address of the host. On a machine without IPv6, `::1` fails with the same error as a
/// lack of local ports, so the error of any other address is preferred.
async fn dial_tcp(address: &str) -> io::Result<TcpStream> {
    let mut failure = None;
    for address in lookup_host(address).await? {
        match TcpStream::connect(address).await {
            Ok(stream) => return Ok(stream),
            Err(error) if failure.is_some() && error.kind() == io::ErrorKind::AddrNotAvailable => {}
            Err(error) => failure = Some(error),
        }
    }
    Err(failure.unwrap_or_else(|| io::Error::other("the host has no address")))
}

#[cfg(unix)]
async fn dial_unix(path: &Path) -> io::Result<Socket> {
    Ok(Socket::new(tokio::net::UnixStream::connect(path).await?))
}

#[cfg(not(unix))]
async fn dial_unix(_: &Path) -> io::Result<Socket> {
    Err(io::Error::other("this system has no Unix sockets"))
}

impl std::str::FromStr for Endpoint {
    type Err = String;

    fn from_str(address: &str) -> Result<Self, String> {
        if let Some(path) = address.strip_prefix("unix:").or(address.strip_prefix("nrepl+unix:")) {
            return Ok(Self::Unix(path.into()));
        }
        let bare = address.strip_prefix("nrepl://").unwrap_or(address);
        let (host, port) = bare.rsplit_once(':').unwrap_or(("", bare));
        match port.parse() {
            Ok(port) => Ok(Self::tcp(if host.is_empty() { "localhost" } else { host }, port)),
            Err(_) => Err(format!("{address:?} is not an address, want HOST:PORT or unix:PATH")),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tcp(address) => f.write_str(address),
            Self::Unix(path) => write!(f, "unix:{}", path.display()),
            Self::Custom(transport) => transport.fmt(f),
        }
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Acknowledges what arrives at once. Servers that write a reply in several small packets hold
/// the later ones back until the first is acknowledged, which Linux delays by 40 ms.
struct Tcp {
    stream: TcpStream,
    /// Whether dropping it aborts the connection.
    resets: Arc<AtomicBool>,
}

impl Drop for Tcp {
    fn drop(&mut self) {
        if self.resets.load(Ordering::Relaxed) {
            // It fails only if the connection is gone already.
            let _ = SockRef::from(&self.stream).set_linger(Some(Duration::ZERO));
        }
    }
}

impl AsyncRead for Tcp {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        ready!(Pin::new(&mut self.stream).poll_read(cx, buf))?;
        // The option doesn't stick, and failing to set it only costs time.
        #[cfg(target_os = "linux")]
        let _ = self.stream.set_quickack(true);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Tcp {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
