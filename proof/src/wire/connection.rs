use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::hangs::Kind;
use super::inbox::{self, Inbox};
use super::waiter::Waiter;
use super::{Event, EventKind, Message, Reply, Seen, Side, Socket, WireError};
use crate::bencode::{Frame, Value};

/// When draining, this much silence is taken to mean that nothing more is coming.
const SILENCE: Duration = Duration::from_millis(100);
const LONGEST_DRAIN: Duration = Duration::from_secs(1);

/// A connection to the server that records every frame. Clones share it.
#[derive(Clone)]
pub struct Connection {
    pub(super) state: Arc<ConnectionState>,
    pub(super) waiter: Arc<Waiter>,
}

pub(super) struct ConnectionState {
    number: u32,
    requests_sent: AtomicU32,
    pub has_timed_out: AtomicBool,
    inbox: watch::Sender<Inbox>,
    open: Mutex<Option<OpenSocket>>,
}

struct OpenSocket {
    writer: Box<dyn AsyncWrite + Send + Unpin>,
    arm_reset: Box<dyn Fn() + Send + Sync>,
    reading: AbortOnDropHandle<()>,
}

impl Connection {
    pub(super) fn new(socket: Socket, waiter: Arc<Waiter>) -> Self {
        let number = waiter.options.connections_made.fetch_add(1, Ordering::Relaxed) + 1;
        let recorded = waiter.options.recorded.empty_share();
        let inbox = watch::Sender::new(Inbox::new(number, waiter.epoch, recorded));
        let reading =
            AbortOnDropHandle::new(tokio::spawn(inbox::read_into(inbox.clone(), socket.reader)));
        let open = Mutex::new(Some(OpenSocket {
            writer: socket.writer,
            arm_reset: socket.arm_reset,
            reading,
        }));
        let (requests_sent, has_timed_out) = Default::default();
        let state = Arc::new(ConnectionState { number, requests_sent, has_timed_out, inbox, open });
        if let Some(footprint) = &waiter.options.footprint {
            footprint.add_connection(&state);
        }
        Self { state, waiter }
    }

    /// Sends a request and waits for its `done`.
    pub async fn request(&self, request: Message) -> Result<Reply, WireError> {
        self.send(request).await?.done().await
    }

    /// Sends a request without waiting. It is given an id unless it has one.
    pub async fn send(&self, request: Message) -> Result<Pending, WireError> {
        let pending = self.prepare(request);
        self.write(&pending.request.encode()).await?;
        Ok(pending)
    }

    /// Records a request as sent, but doesn't send it. [`write`](Self::write) its bytes yourself,
    /// for example in pieces, or together with another request.
    pub fn prepare(&self, request: Message) -> Pending {
        let id = request.get("id").cloned().unwrap_or_else(|| {
            let count = self.state.requests_sent.fetch_add(1, Ordering::Relaxed) + 1;
            format!("proof-{}-{count}", self.state.number).into()
        });
        let request = request.with("id", &id);
        if let Some(footprint) = &self.waiter.options.footprint {
            footprint.add_names_in(&request);
        }
        self.state.inbox.send_modify(|inbox| {
            inbox.replies.insert(id.clone(), Reply::to(request.clone()));
            inbox.record(Side::Client, sent(request.clone()));
        });
        Pending { connection: self.clone(), id, request }
    }

    /// Sends a message exactly as it is, with no id added.
    pub async fn send_verbatim(&self, message: Message) -> Result<(), WireError> {
        let bytes = message.encode();
        self.state.inbox.send_modify(|inbox| inbox.record(Side::Client, sent(message)));
        self.write(&bytes).await
    }

    /// Sends bytes that are not a request.
    pub async fn send_garbage(&self, bytes: &[u8]) -> Result<(), WireError> {
        let garbage = EventKind::Garbage(Value::Bytes(bytes.to_vec().into()));
        self.state.inbox.send_modify(|inbox| inbox.record(Side::Client, garbage));
        self.write(bytes).await
    }

    /// Writes the bytes of [prepared](Self::prepare) requests.
    pub async fn write(&self, bytes: &[u8]) -> Result<(), WireError> {
        let awaited = "the server to read a request";
        let limit = self.waiter.options.timeout;
        let writing = async {
            let mut open = self.state.open.lock().await;
            let writer = &mut open.as_mut().ok_or(std::io::ErrorKind::NotConnected)?.writer;
            writer.write_all(bytes).await?;
            writer.flush().await
        };
        match timeout(limit, writing).await {
            Ok(Ok(())) => Ok(()),
            Ok(Err(error)) => Err(self.state.inbox.borrow().error(awaited).unwrap_or_else(|| {
                let how = format!("the connection broke ({})", error.kind());
                WireError::Disconnected { awaited: awaited.to_owned(), how }
            })),
            Err(_) => self.note_timeout(Err(WireError::Timeout {
                awaited: awaited.to_owned(),
                timeout: limit,
            })),
        }
    }

    /// Every message that the server has sent on this connection.
    pub fn received(&self) -> Vec<Seen> {
        self.state.inbox.borrow().received.clone()
    }

    /// Waits until the messages received satisfy `ready`. `awaited` completes "waited for …".
    pub async fn until(
        &self,
        awaited: &str,
        ready: impl Fn(&[Seen]) -> bool + Sync,
    ) -> Result<(), WireError> {
        let arrival = self.watch(awaited, |inbox| ready(&inbox.received));
        let latest = || self.state.inbox.borrow().received.last().cloned();
        self.note_timeout(self.waiter.wait(awaited, arrival, latest, || None).await)
    }

    fn note_timeout(&self, waited: Result<(), WireError>) -> Result<(), WireError> {
        use WireError::{Hung, HungAgain, Stuck, Timeout};
        if let Err(Timeout { .. } | Hung { .. } | HungAgain { .. } | Stuck { .. }) = waited {
            self.state.has_timed_out.store(true, Ordering::Relaxed);
        }
        waited
    }

    async fn watch(&self, awaited: &str, ready: impl Fn(&Inbox) -> bool) -> Result<(), WireError> {
        let mut changes = self.state.inbox.subscribe();
        let inbox = changes.wait_for(|inbox| ready(inbox) || inbox.ending.is_some()).await;
        let inbox = inbox.expect("the connection holds the sender");
        inbox.error(awaited).filter(|_| !ready(&inbox)).map_or(Ok(()), Err)
    }

    /// Whether neither side has ended it.
    pub fn is_open(&self) -> bool {
        self.state.inbox.borrow().ending.is_none()
    }

    /// Closes gracefully: stops writing, reads what is left, then closes. Closing with replies
    /// unread would send a reset, which kills some servers.
    pub async fn close(&self) {
        if let Some(open) = self.state.open.lock().await.as_mut() {
            self.state.inbox.send_modify(|inbox| inbox.leaving = true);
            // It fails only if the connection is gone already.
            let _ = timeout(LONGEST_DRAIN, open.writer.shutdown()).await;
        }
        self.linger().await;
        self.release("proof closed the connection").await;
    }

    /// Drops the socket at once, as the system does when an editor quits.
    pub async fn vanish(&self) {
        self.release("proof dropped the connection").await;
    }

    /// Aborts the connection with a TCP reset, as when an editor is killed with replies unread.
    pub async fn reset(&self) {
        if let Some(open) = self.state.open.lock().await.as_ref() {
            (open.arm_reset)();
        }
        self.release("proof reset the connection").await;
    }

    /// Waits for late messages, until the server is silent or disconnects.
    pub async fn linger(&self) {
        let deadline = Instant::now() + LONGEST_DRAIN;
        let mut changes = self.state.inbox.subscribe();
        while self.is_open() && Instant::now() < deadline {
            let limit = deadline.min(Instant::now() + SILENCE);
            let Ok(_) = timeout_at(limit, changes.changed()).await else { break };
        }
    }

    async fn release(&self, how: &str) {
        let Some(mut open) = self.state.open.lock().await.take() else { return };
        self.state.inbox.send_modify(|inbox| inbox.close(Side::Client, how.to_owned()));
        // The socket closes only once the reading task has let go of its half.
        open.reading.abort();
        let _ = (&mut open.reading).await;
    }

    pub(super) fn events(&self) -> Vec<Arc<Event>> {
        self.state.inbox.borrow().events.clone()
    }

    pub(super) fn event_count(&self) -> usize {
        self.state.inbox.borrow().events.len()
    }

    /// Requests that have had no `done`.
    pub(super) fn unfinished(&self) -> Vec<Message> {
        let inbox = self.state.inbox.borrow();
        let unfinished = inbox.replies.values().filter(|reply| !reply.is_done());
        unfinished.map(|reply| reply.request.clone()).collect()
    }
}

fn sent(request: Message) -> EventKind {
    EventKind::Frame(Frame { value: request.into(), irregularities: Vec::new() })
}

/// A request that was sent, and whose reply can be awaited.
#[derive(Clone)]
#[non_exhaustive]
pub struct Pending {
    /// The connection that it was sent on.
    pub connection: Connection,
    /// Its `id`.
    pub id: Value,
    /// The request as it was sent, with its `id`.
    pub request: Message,
}

impl Pending {
    /// Waits for `done`.
    pub async fn done(&self) -> Result<Reply, WireError> {
        let kind = || Some(Kind::of(&self.connection.state.inbox.borrow().replies[&self.id]));
        self.wait("`done`", Reply::is_done, kind).await
    }

    /// Waits until the reply satisfies `ready`. `awaited` completes "waited for …".
    pub async fn until(
        &self,
        awaited: &str,
        ready: impl Fn(&Reply) -> bool + Sync,
    ) -> Result<Reply, WireError> {
        self.wait(awaited, ready, || None).await
    }

    async fn wait(
        &self,
        awaited: &str,
        ready: impl Fn(&Reply) -> bool + Sync,
        kind: impl Fn() -> Option<Kind>,
    ) -> Result<Reply, WireError> {
        let Connection { state, waiter } = &self.connection;
        let request = self.request.clone().without("id").without("session");
        let awaited = format!("{awaited} in reply to {request}");
        let arrival = self.connection.watch(&awaited, |inbox| ready(&inbox.replies[&self.id]));
        let latest = || state.inbox.borrow().replies[&self.id].messages.last().cloned();
        self.connection.note_timeout(waiter.wait(&awaited, arrival, latest, kind).await)?;
        let reply = self.so_far();
        let footprint = waiter.options.footprint.as_ref();
        if let Some(moving) = footprint.and_then(|it| it.enter_namespace(&self.connection, &reply))
        {
            moving.await?;
        }
        Ok(reply)
    }

    /// What has arrived until now.
    pub fn so_far(&self) -> Reply {
        self.connection.state.inbox.borrow().replies[&self.id].clone()
    }
}
