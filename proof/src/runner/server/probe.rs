//! Finding out, before any check runs, how this server may be treated. No check is graded
//! here, but a crash or a wrong value counts as it does at any other time.

use std::time::Duration;

use futures::future::try_join_all;
use tokio::time::timeout;

use crate::profile::{Profile, Snippet};
use crate::snippets::is_per_session;
use crate::wire::{Connection, Connections, Message, Session, WireError};

/// What a second connection is given before it is thought to be waiting for the first to end.
const SECOND_CONNECTION_WAIT: Duration = Duration::from_millis(150);

/// Tells a value that is always wrong from one that is wrong by chance.
const VALUE_TRIES: usize = 4;

/// What the probe saw of a server.
#[derive(Clone, Debug, Default)]
pub(super) struct Traits {
    /// The reply to `describe`, if there was one.
    pub description: Option<Message>,
    /// A cloned session evaluates the `value` snippet.
    pub evaluates: bool,
    /// It gave the snippet's value, at least once.
    pub gives_value: bool,
    /// As the server printed it.
    pub version: Option<String>,
    pub takes_several_connections: bool,
    /// No state, namespace or output was seen to pass from one connection's session to another's.
    pub keeps_connections_apart: bool,
    pub closes_sessions: bool,
}

/// Fails only if the server can't be reached.
pub(super) async fn probe(
    connections: &Connections,
    profile: &Profile,
) -> Result<Traits, WireError> {
    let connection = connections.connect().await?;
    let mut traits = Traits::default();
    // Whatever stops the probe, a check will meet and report it.
    let observed = observe(connections, &connection, profile, &mut traits).await;
    connections.close_all().await;
    match observed {
        // A server rejects a client's certificate only after the client has finished its handshake.
        Err(refusal @ WireError::Tls(_)) if traits.description.is_none() => Err(refusal),
        Err(shortage @ WireError::OutOfResources(_)) => Err(shortage),
        _ => Ok(traits),
    }
}

async fn observe(
    connections: &Connections,
    first: &Connection,
    profile: &Profile,
    traits: &mut Traits,
) -> Result<(), WireError> {
    let [value, version, state, stdout] =
        ["value", "version", "session-state", "stdout"].map(|name| profile.snippets.get(name));
    let description = first.request(Message::request("describe")).await?;
    let entries = description.messages.iter().flat_map(|message| message.iter());
    traits.description = Some(entries.collect());

    let second = connections.connect().await?;
    traits.takes_several_connections = is_served_alongside(first, &second).await?;

    let session = first.session().await?;
    let mut sessions = vec![session.clone()];
    let evaluations = async {
        if let Some(value) = value {
            for _ in 0..VALUE_TRIES {
                traits.gives_value = session.eval(&value.code).await?.values() == [&*value.value];
                traits.evaluates = true;
                if traits.gives_value {
                    break;
                }
            }
        }
        if let Some(version) = version {
            traits.version = session.eval(&version.code).await?.values().pop();
        }
        if let (Some(state), true) = (state, traits.takes_several_connections) {
            sessions.push(second.session().await?);
            traits.keeps_connections_apart = are_apart(&sessions[0], &sessions[1], state, stdout)
                .await?
                && have_own_namespaces(&sessions[0], &sessions[1], profile).await?;
        }
        Ok(())
    };
    let evaluated: Result<(), WireError> = evaluations.await;
    session.control(Message::request("describe")).await?;
    try_join_all(sessions.iter().map(|session| session.request(Message::request("close")))).await?;
    traits.closes_sessions = true;
    if !traits.takes_several_connections {
        // Its turn comes when the first has left. Leaving before that would meet it with a reset.
        first.close().await;
        second.until("the reply to `describe`", |received| !received.is_empty()).await?;
    }
    evaluated
}

async fn is_served_alongside(first: &Connection, second: &Connection) -> Result<bool, WireError> {
    let pending = second.send(Message::request("describe")).await?;
    if let Ok(answer) = timeout(SECOND_CONNECTION_WAIT, pending.done()).await {
        return Ok(answer.is_ok());
    }
    // A server that is merely slow answers the older request by the time it answers this one.
    first.request(Message::request("describe")).await?;
    Ok(pending.so_far().is_done())
}

async fn are_apart(
    one: &Session,
    other: &Session,
    state: &Snippet,
    stdout: Option<&Snippet>,
) -> Result<bool, WireError> {
    let keeps_state = is_per_session(state, one, other).await?;
    let heard_before = other.connection.received().len();
    if let Some(stdout) = stdout {
        one.eval(&stdout.code).await?;
    }
    Ok(keeps_state
        && !other.connection.received()[heard_before..].iter().any(|message| message.has("out")))
}

async fn have_own_namespaces(
    one: &Session,
    other: &Session,
    profile: &Profile,
) -> Result<bool, WireError> {
    let snippet =
        profile.snippets.get("switch-ns").filter(|_| profile.has_capability("namespaces"));
    let Some(switch) = snippet else { return Ok(true) };
    let away = switch.with("name", "proof.probe");
    let home = one.eval(&away.usage).await?.text("ns");
    one.eval(&away.code).await?;
    let is_shared = other.eval(&away.usage).await?.values().contains(&away.value);
    if let Some(home) = home.filter(|_| is_shared) {
        one.eval(switch.with("name", &home).code).await?;
    }
    Ok(!is_shared)
}

pub(super) fn tidy_version(printed: &str) -> Option<String> {
    let unquoted = ['"', '\'']
        .iter()
        .find_map(|quote| printed.trim().strip_prefix(*quote)?.strip_suffix(*quote));
    let text =
        unquoted.map_or(printed.to_owned(), |text| text.replace("\\n", " ").replace("\\\"", "\""));
    let version: String =
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(200).collect();
    Some(version).filter(|version| !version.is_empty() && version != "nil")
}
