//! Recording what clients send, as a script that can be played against any server.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::path::Path;

use super::recent::weight;
use crate::bencode::Value;
use crate::script::{Case, Script, Step, Wait, literal};
use crate::wire::{Event, Message, Side};

/// Well below the size limit for reading a script.
pub const MAX_RECORDING: usize = 12 << 20;

/// A script that is being recorded. Each connection is a check, unless it uses another's session.
///
/// A request waits for its `done` if the client did. Otherwise it is named, and awaited at the
/// point where its `done` or `need-input` came, so that overlapping requests overlap again.
#[derive(Default)]
pub struct Recording {
    client_name: Option<String>,
    /// Each with its connection.
    steps: Vec<(u32, Step)>,
    /// By connection, oldest first: each request's id, and the index of its step.
    unfinished: HashMap<u32, Vec<(Option<Value>, usize)>>,
    /// Each with its name in the script, and the connection that cloned it.
    sessions: HashMap<Value, (String, u32)>,
    /// A connection, and an older one whose check it belongs to.
    joined: HashMap<u32, u32>,
    is_one_check: bool,
    size: usize,
    left_out: usize,
}

impl Recording {
    /// A recording in which all connections belong to one check.
    pub fn of_one_check() -> Self {
        Self { is_one_check: true, ..Self::default() }
    }

    pub fn add(&mut self, event: &Event) {
        match (event.from, event.message()) {
            (Side::Client, Some(request)) if self.fits(event, request) => {
                self.request(event.connection, request);
            }
            (Side::Client, Some(_)) => self.left_out += 1,
            (Side::Server, Some(reply)) if self.size <= MAX_RECORDING => {
                self.reply(event.connection, reply);
            }
            _ => {}
        }
    }

    /// How many requests came beyond [`MAX_RECORDING`], or were nested too deeply for TOML.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    fn fits(&mut self, event: &Event, request: &Message) -> bool {
        if self.size > MAX_RECORDING {
            return false;
        }
        let steps = vec![Step::send(literal(request.clone()))];
        let checks = vec![Case { id: "trial".to_owned(), steps, ..Case::default() }];
        let text = Script { checks, ..Script::default() }.to_toml();
        self.size += text.len().max(weight(event));
        self.size <= MAX_RECORDING && Script::parse("", &text).is_ok()
    }

    fn request(&mut self, connection: u32, request: &Message) {
        self.client_name =
            self.client_name.take().or(request.text("client-name").map(String::from));
        let mut sent = literal(request.clone().without("id"));
        if let Some(session) = request.get("session").filter(|session| session.is_string()) {
            sent.set("session", format!("${}", self.session(connection, session)));
        }
        if request.is_op("interrupt")
            && let Some(eval) = self.interrupted(request, sent.get("session"))
        {
            let step = &mut self.steps[eval].1;
            if step.wait == Wait::Nothing {
                step.wait = Wait::Running;
            }
            let label = self.label(eval);
            if request.has("interrupt-id") {
                sent.set("interrupt-id", format!("${label}"));
            }
        }
        let id = request.get("id").cloned();
        self.unfinished.entry(connection).or_default().push((id, self.steps.len()));
        self.steps.push((connection, Step { wait: Wait::Nothing, ..Step::send(sent) }));
    }

    /// The step of the eval that an interrupt is aimed at.
    fn interrupted(&self, interrupt: &Message, session: Option<&Value>) -> Option<usize> {
        let named = interrupt.get("interrupt-id");
        let is_aimed_at = |(id, index): &&(Option<Value>, usize)| {
            let request = self.steps[*index].1.send.as_ref();
            request.is_some_and(|request| request.get("session") == session)
                && session.is_some()
                && named.is_none_or(|named| id.as_ref() == Some(named))
        };
        self.unfinished.values().flatten().filter(is_aimed_at).map(|(_, index)| *index).min()
    }

    /// The session's name in the script. Adds a `clone` step if it is older than the recording.
    fn session(&mut self, connection: u32, id: &Value) -> String {
        if !self.sessions.contains_key(id) {
            let new_session = Some(self.name_session(connection, id));
            self.steps
                .push((connection, Step { new_session, ..Step::send(Message::request("clone")) }));
        }
        let (name, owner) = self.sessions[id].clone();
        let (one, other) = (self.check_of(owner), self.check_of(connection));
        if one != other {
            self.joined.insert(one.max(other), one.min(other));
        }
        name
    }

    fn name_session(&mut self, connection: u32, id: &Value) -> String {
        let name = format!("s{}", self.sessions.len() + 1);
        self.sessions.insert(id.clone(), (name.clone(), connection));
        name
    }

    fn check_of(&self, mut connection: u32) -> u32 {
        if self.is_one_check {
            return self.steps.first().map_or(connection, |(first, _)| *first);
        }
        while let Some(older) = self.joined.get(&connection) {
            connection = *older;
        }
        connection
    }

    fn reply(&mut self, connection: u32, reply: &Message) {
        let Some(unfinished) = self.unfinished.get_mut(&connection) else { return };
        // Servers answer a request that had no id with none, or with one that they make up.
        let place = |id| unfinished.iter().position(|(other, _)| other.as_ref() == id);
        let Some(place) = place(reply.get("id")).or_else(|| place(None)) else { return };
        let (index, wait) = if reply.is_done() {
            (unfinished.remove(place).1, Wait::Done)
        } else if reply.has_status("need-input") {
            (unfinished[place].1, Wait::Status("need-input".to_owned()))
        } else if reply.has("new-session") {
            (unfinished[place].1, Wait::Reply)
        } else {
            return;
        };
        let new_session = reply.get("new-session").map(|id| self.name_session(connection, id));
        let is_latest = self.steps[index + 1..]
            .iter()
            .all(|(other, _)| self.check_of(*other) != self.check_of(connection));
        if is_latest && self.steps[index].1.wait == Wait::Nothing {
            let step = &mut self.steps[index].1;
            (step.wait, step.new_session) = (wait, new_session);
        } else {
            let step = Step { wait, new_session, ..Step::resume(&self.label(index)) };
            self.size += size_of::<Step>();
            self.steps.push((connection, step));
        }
    }

    fn label(&mut self, index: usize) -> String {
        self.steps[index].1.label.get_or_insert_with(|| format!("r{}", index + 1)).clone()
    }

    /// `None` if no request was recorded.
    pub fn into_script(self) -> Option<Script> {
        let mut checks = BTreeMap::<_, Vec<_>>::new();
        for (connection, mut step) in self.steps.clone() {
            let check = self.check_of(connection);
            if check != connection && step.send.is_some() {
                step.connection = format!("connection-{connection}");
            }
            checks.entry(check).or_default().push(step);
        }
        let name = self.client_name.unwrap_or_else(|| "Recorded client".to_owned());
        let case = |(connection, steps)| Case {
            id: format!("connection-{connection}"),
            title: format!("The requests of connection {connection} are answered"),
            steps,
            ..Case::default()
        };
        let checks: Vec<_> = checks.into_iter().map(case).collect();
        (!checks.is_empty()).then(|| Script { name, checks, ..Script::default() })
    }
}

/// Atomically writes a file that only its owner can read.
pub fn write_privately(path: &Path, contents: &str) -> io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    draft.write_all(contents.as_bytes())?;
    draft.persist(path)?;
    Ok(())
}
