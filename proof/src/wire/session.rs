use super::{Connection, Message, Pending, Reply, WireError};
use crate::bencode::Value;

/// A session, used through one connection.
#[derive(Clone)]
#[non_exhaustive]
pub struct Session {
    /// The connection that its requests are sent on.
    pub connection: Connection,
    /// The id that `clone` returned.
    pub id: Value,
}

impl Connection {
    /// Clones a fresh session.
    pub async fn session(&self) -> Result<Session, WireError> {
        self.session_from(&self.request(Message::request("clone")).await?)
    }

    /// The session that a reply to `clone` announces.
    pub fn session_from(&self, reply: &Reply) -> Result<Session, WireError> {
        let id = reply.text("new-session").ok_or(WireError::NoSession)?;
        Ok(Session { connection: self.clone(), id: id.into() })
    }
}

impl Session {
    /// Stands in for a session on a server that can't clone: its requests name none.
    pub(crate) fn none(connection: Connection) -> Self {
        Self { connection, id: Value::NIL }
    }

    /// Evaluates `code` and waits for `done`.
    pub async fn eval(&self, code: impl Into<Value>) -> Result<Reply, WireError> {
        self.request(Message::eval(code)).await
    }

    /// Sends a request in this session and waits for its `done`.
    pub async fn request(&self, request: Message) -> Result<Reply, WireError> {
        self.connection.request(self.address(request)).await
    }

    /// Sends a request in this session without waiting.
    pub async fn send(&self, request: Message) -> Result<Pending, WireError> {
        self.connection.send(self.address(request)).await
    }

    /// `request` with this session's id.
    pub fn address(&self, request: Message) -> Message {
        request.with_some("session", Some(&self.id).filter(|id| **id != Value::NIL))
    }

    /// The same session, used through another connection.
    pub fn on(&self, connection: &Connection) -> Session {
        Session { connection: connection.clone(), id: self.id.clone() }
    }
}
