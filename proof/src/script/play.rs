//! Running steps against a server.

use std::collections::HashMap;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout};

use super::expect::{check_order, shown};
use super::fields::{PLACEHOLDER_KEYS, Placeholder, placeholder};
use super::{Disconnect, Step, Wait};
use crate::bencode::Value;
use crate::check::{Context, Outcome, Skip, Stop};
use crate::expect;
use crate::wire::{Connection, Message, Pending, Reply, WireError};

/// Long enough for the pieces of a split write to be read one by one.
const BETWEEN_PIECES: Duration = Duration::from_millis(20);
/// A server that holds output back gives no sign that an eval has begun. Assume that it has after
/// this long, plus several times the slowest step so far.
const SILENT_START: Duration = Duration::from_secs(1);

/// What clients name when they know of no namespace.
const FIRST_NAMESPACE: &str = "user";

/// Runs the steps in order, and stops at the first that goes wrong. The context's owner
/// cleans up, as for any check.
pub async fn play(cx: &Context, steps: &[Step]) -> Outcome {
    play_within(cx, steps, None).await.map_err(|error| error.stop)
}

/// Where and why a script ended early.
pub struct StepError {
    /// Including the step that failed.
    pub steps_taken: usize,
    pub stop: Stop,
}

/// Like [`play`], but gives up on a reply after `silence_limit` of silence, if that is given.
pub async fn play_within(
    cx: &Context,
    steps: &[Step],
    silence_limit: Option<Duration>,
) -> Result<(), StepError> {
    let mut player = Player {
        cx,
        steps,
        silence_limit,
        connections: HashMap::new(),
        sessions: HashMap::new(),
        requests: HashMap::new(),
        held: None,
        slowest: Duration::ZERO,
    };
    let played = player.take_all().await;
    // The clean-up needs a connection to close the sessions through.
    if player.connections.is_empty() && !player.sessions.is_empty() {
        let _ = cx.connections.connect_ungraded().await;
    }
    played
}

struct Player<'a> {
    cx: &'a Context,
    steps: &'a [Step],
    silence_limit: Option<Duration>,
    connections: HashMap<&'a str, Connection>,
    sessions: HashMap<&'a str, Value>,
    requests: HashMap<&'a str, Pending>,
    /// Requests that are recorded as sent but not yet written, and the name of their connection.
    held: Option<(&'a str, Vec<u8>)>,
    slowest: Duration,
}

impl<'a> Player<'a> {
    async fn take_all(&mut self) -> Result<(), StepError> {
        for (step, number) in self.steps.iter().zip(1..) {
            let offers_any = |ops: &[String]| ops.iter().any(|op| self.cx.offers(op));
            let has = |name: &String| self.cx.profile.has_capability(name);
            if (step.if_op.is_empty() || offers_any(&step.if_op))
                && !offers_any(&step.unless_op)
                && step.if_capability.as_ref().is_none_or(has)
                && !step.unless_capability.as_ref().is_some_and(has)
            {
                let started = Instant::now();
                let error = |stop| StepError {
                    steps_taken: number,
                    stop: with_location(stop, step, number),
                };
                self.take(step, number).await.map_err(error)?;
                self.slowest = self.slowest.max(started.elapsed());
            }
        }
        self.write_held(&[]).await.map_err(|stop| StepError { steps_taken: self.steps.len(), stop })
    }

    async fn take(&mut self, step: &'a Step, number: usize) -> Outcome {
        // The step that was to be joined may have been skipped because an op is missing.
        let is_joinable =
            |(name, _): &(&str, _)| step.send.is_some() && !step.no_id && *name == step.connection;
        if !self.held.as_ref().is_some_and(is_joinable) {
            self.write_held(&[]).await?;
        }
        if let Some(duration) = step.pause {
            sleep(duration).await;
        }
        if let Some(how) = step.disconnect {
            let connection = self.connection(&step.connection).await?;
            self.connections.remove(step.connection.as_str());
            match how {
                Disconnect::Close => connection.close().await,
                Disconnect::Drop => connection.vanish().await,
                Disconnect::Reset => connection.reset().await,
            }
        }
        let pending = match (&step.send, &step.resume) {
            (Some(request), _) => self.send(step, request).await?,
            (_, Some(label)) => Some(saved(&self.requests, label)?.clone()),
            _ => None,
        };
        let Some(pending) = pending.filter(|_| step.waits()) else { return Ok(()) };
        let waiting = self.wait(&step.wait, &pending);
        let reply = match self.silence_limit.filter(|_| step.wait != Wait::Running) {
            Some(limit) => tokio::select! {
                biased;
                reply = waiting => reply?,
                error = silence(&pending, limit) => return Err(error.into()),
            },
            None => waiting.await?,
        };
        if reply.is_error() {
            let report = reply.err();
            let report = Value::from(report.lines().next().unwrap_or_default());
            self.cx.note(format!("step {number} had the status {:?}: {report}", reply.statuses()));
        }
        if let Some(name) = &step.expect.after {
            check_order(&pending, saved(&self.requests, name)?, name)?;
        }
        self.judge(step, step.reads.narrow(reply))
    }

    async fn connection(&mut self, name: &'a str) -> Outcome<Connection> {
        if !self.connections.contains_key(name) {
            // Replies to a request without an id have no id either, which would break wire rules.
            let connection = if self.steps.iter().any(|step| step.no_id && step.connection == name)
            {
                self.cx.connections.connect_ungraded().await?
            } else {
                self.cx.connect().await?
            };
            self.connections.insert(name, connection);
        }
        Ok(self.connections[name].clone())
    }

    async fn send(&mut self, step: &'a Step, request: &Message) -> Outcome<Option<Pending>> {
        let request = self.filled_in(step, request.clone())?;
        let connection = self.connection(&step.connection).await?;
        if step.no_id {
            connection.send_verbatim(request).await?;
            return Ok(None);
        }
        let pending = connection.prepare(request);
        let (_, bytes) = self.held.get_or_insert((&step.connection, Vec::new()));
        bytes.extend(pending.request.encode());
        if !step.join {
            self.write_held(&step.split).await?;
        }
        self.requests.extend(step.label.as_deref().map(|label| (label, pending.clone())));
        Ok(Some(pending))
    }

    fn filled_in(&self, step: &Step, mut request: Message) -> Outcome<Message> {
        let Self { sessions, requests, .. } = self;
        for key in PLACEHOLDER_KEYS {
            let value = match (placeholder(&request, key), key) {
                (None, _) => continue,
                (Some(Placeholder::Escaped(text)), _) => Some(text.into()),
                (Some(Placeholder::Name(name)), "session") => Some(saved(sessions, &name)?.clone()),
                (Some(Placeholder::Name(name)), "ns") => {
                    saved(requests, &name)?.so_far().text("ns").map(Value::from)
                }
                (Some(Placeholder::Name(name)), _) => Some(saved(requests, &name)?.id.clone()),
            };
            request = request.without(key).with_some(key, value);
        }
        if let Some((name, is_use)) = step.snippet_part() {
            let snippet =
                self.cx.optional_snippet(name).ok_or_else(|| Skip::missing_snippet(name))?;
            let usual = if request.is_op("load-file") { "file" } else { "code" };
            let code = if is_use { &snippet.usage } else { &snippet.code };
            request.set(step.into.as_deref().unwrap_or(usual), code);
        }
        Ok(self.in_own_namespace(step, request))
    }

    /// In somebody's live REPL, proof's namespace stands in for the one that sessions begin in.
    fn in_own_namespace(&self, step: &Step, request: Message) -> Message {
        let Some(own) = self.cx.connections.options().own_namespace() else { return request };
        let is_harmless = step.snippet.as_deref() == Some("value");
        let is_outside = match request.text("ns") {
            Some(ns) => ns == FIRST_NAMESPACE,
            // A session has been moved already.
            None => {
                !request.has("session") && (request.is_op("eval") || request.is_op("load-file"))
            }
        };
        if is_outside && !is_harmless { request.with("ns", own) } else { request }
    }

    async fn write_held(&mut self, cuts: &[usize]) -> Outcome {
        let Some((name, bytes)) = self.held.take() else { return Ok(()) };
        let connection = &self.connections[name];
        let mut start = 0;
        for &cut in cuts {
            if start < cut && cut < bytes.len() {
                connection.write(&bytes[start..cut]).await?;
                sleep(BETWEEN_PIECES).await;
                start = cut;
            }
        }
        Ok(connection.write(&bytes[start..]).await?)
    }

    async fn wait(&self, wait: &Wait, pending: &Pending) -> Outcome<Reply> {
        match wait {
            Wait::Nothing => Ok(pending.so_far()),
            Wait::Done => Ok(pending.done().await?),
            Wait::Reply => {
                Ok(pending.until("a message", |reply| !reply.messages.is_empty()).await?)
            }
            Wait::Status(status) => {
                before_done(pending, &format!("`{status}`"), |reply| reply.has_status(status)).await
            }
            Wait::Out(text) => {
                let awaited = format!("the output {text:?}");
                before_done(pending, &awaited, |reply| reply.out().contains(text)).await
            }
            Wait::Running => {
                let sign =
                    pending.until("output", |reply| reply.is_done() || reply.get("out").is_some());
                match timeout(SILENT_START + self.slowest * 5, sign).await {
                    Err(_) | Ok(Ok(_) | Err(WireError::Timeout { .. })) => {}
                    Ok(Err(error)) => return Err(error.into()),
                }
                let ended =
                    || Skip::prerequisite("an eval that was to keep running ended by itself");
                Ok(Some(pending.so_far()).filter(|reply| !reply.is_done()).ok_or_else(ended)?)
            }
        }
    }

    fn judge(&mut self, step: &'a Step, reply: Reply) -> Outcome {
        if let Some(name) = &step.new_session {
            let (id, found) = (reply.text("new-session"), shown(reply.get("new-session")));
            let id = id.ok_or_else(|| {
                Stop::Violation(format!(
                    "`new-session` is {found}, want a string that is not empty"
                ))
            })?;
            self.sessions.insert(name, id.into());
        }
        // A snippet's expected results apply only to the whole reply.
        let is_whole = matches!(step.wait, Wait::Done) || step.into.is_some();
        let snippet = step.snippet_part().filter(|_| is_whole);
        step.check(&reply, snippet.and_then(|(name, _)| self.cx.optional_snippet(name)))
    }
}

/// Ends once nothing at all has come on the request's connection for `limit`.
async fn silence(pending: &Pending, limit: Duration) -> WireError {
    let heard = || pending.connection.received().last().map(|message| message.event().at);
    let (mut last, mut since) = (heard(), Instant::now());
    while since.elapsed() < limit {
        sleep(limit / 10).await;
        if heard() != last {
            (last, since) = (heard(), Instant::now());
        }
    }
    let timeout = Duration::from_millis(limit.as_millis().try_into().unwrap_or(u64::MAX));
    WireError::Timeout { awaited: format!("the reply to {}", pending.request), timeout }
}

async fn before_done(
    pending: &Pending,
    awaited: &str,
    has_come: impl Fn(&Reply) -> bool + Sync,
) -> Outcome<Reply> {
    let reply = pending.until(awaited, |reply| has_come(reply) || reply.is_done()).await?;
    expect!(has_come(&reply), "the reply ended with {:?}, want {awaited} first", reply.statuses());
    Ok(reply)
}

fn saved<'a, T>(names: &'a HashMap<&'a str, T>, name: &str) -> Outcome<&'a T> {
    let unsaved = || Stop::Error(format!("no step that ran has saved anything as {name:?}"));
    names.get(name).ok_or_else(unsaved)
}

/// Adds the step's number and its `why` to the message.
fn with_location(mut stop: Stop, step: &Step, number: usize) -> Stop {
    let action = step.send.as_ref().and_then(|request| request.text("op"));
    let action = action.map(String::from).or_else(|| step.resume.clone());
    let place = action.map_or(format!("step {number}"), |op| format!("step {number} ({op})"));
    let why = if step.why.is_empty() { String::new() } else { format!("\n{}", step.why) };
    match &mut stop {
        Stop::Violation(problem) => *problem = format!("at {place}, {problem}{why}"),
        Stop::Error(problem) => *problem = format!("at {place}, {problem}"),
        Stop::Wire(
            WireError::Timeout { awaited, .. }
            | WireError::Disconnected { awaited, .. }
            | WireError::Undecodable { awaited, .. },
        ) => *awaited += &format!(", at step {number}{why}"),
        _ => {}
    }
    stop
}
