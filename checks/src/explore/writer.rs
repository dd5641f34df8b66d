//! What a client knows in the middle of a conversation, and the steps that it has taken.

use std::collections::VecDeque;
use std::time::Duration;

use proof::internal::{Conversation, Expect, Framing, Move, Step, Survey, Wait};
use proof::wire::Message;

use super::control;
use super::evals::Memory;

const CONNECTIONS: [&str; Move::CONNECTIONS] = ["", "second"];
/// Longer than the `print-later` snippet waits, so that its output isn't left for another client.
const LATE_OUTPUT: Duration = Duration::from_millis(150);
/// Nothing acknowledges that a request has been queued, so it is given this long to get there.
const TIME_TO_QUEUE: Duration = Duration::from_millis(25);

pub struct Writer<'a> {
    pub survey: &'a Survey,
    /// The move that is being made.
    pub current_move: Move,
    /// Every session so far, closed ones too. A `repl` elsewhere is an index into this.
    pub repls: Vec<Repl>,
    /// The open sessions, by the numbers that moves have for them.
    pub slots: [Option<usize>; Move::SESSIONS],
    /// Part of each name that it defines, so that conversations can run at the same time.
    pub conversation_number: usize,
    pub has_late_output: bool,
    /// Sessions that are only cloned and closed.
    pub spares: Vec<String>,
    previous_kind: usize,
    conversation: Conversation,
}

#[derive(Default)]
pub struct Repl {
    /// The connection that cloned it, while that lasts.
    pub home: Option<usize>,
    /// The connection that its unanswered requests are on. Across two, no order is promised.
    pub connection: usize,
    pub blocker: Option<Blocker>,
    pub queue: Vec<Unanswered>,
    pub last_eval: Option<String>,
    /// Lines that were sent before any read asked for them.
    pub typed: VecDeque<String>,
    /// An interrupt may have thrown those away, or not.
    pub input_is_unknown: bool,
    /// Evals from a connection that is gone may run at any time.
    pub has_orphaned_evals: bool,
    pub memory: Memory,
}

/// An eval that is known to be running, and that only the client can end.
pub struct Blocker {
    pub label: String,
    pub reads: bool,
}

/// A request, and what must come of it.
#[derive(Default)]
pub struct Unanswered {
    pub request: Message,
    pub expect: Expect,
    /// Its result, or that of other requests, depends on the order in which they run.
    pub is_stateful: bool,
    /// The client waits for its first message, and so knows that it has begun.
    pub is_watched: bool,
    pub label: String,
}

impl Unanswered {
    pub fn new(request: Message, expect: Expect) -> Self {
        Self { request, expect, ..Self::default() }
    }

    pub fn evaluates(&self) -> bool {
        self.request.is_op("eval") || self.request.is_op("load-file")
    }
}

impl Repl {
    pub fn is_idle(&self) -> bool {
        self.blocker.is_none() && self.queue.is_empty()
    }
}

impl<'a> Writer<'a> {
    pub fn new(survey: &'a Survey, conversation_number: usize) -> Self {
        Self {
            survey,
            conversation_number,
            current_move: Move::default(),
            repls: Vec::new(),
            slots: Default::default(),
            has_late_output: false,
            spares: Vec::new(),
            previous_kind: 0,
            conversation: Conversation::default(),
        }
    }

    /// Makes a move, and notes the situation that it was made in.
    pub fn make(&mut self, one: Move, kind: super::Kind) {
        self.current_move = one;
        let state = match self.current().map(|repl| &self.repls[repl]) {
            None => "no session",
            Some(Repl { blocker: Some(Blocker { reads: true, .. }), .. }) => "reading",
            Some(Repl { blocker: Some(_), .. }) => "sleeping",
            Some(Repl { has_orphaned_evals: true, .. } | Repl { home: None, .. }) => "left",
            Some(repl) if repl.is_idle() => "idle",
            Some(_) => "busy",
        };
        if kind(self).is_some() {
            let previous = std::mem::replace(&mut self.previous_kind, one.kind);
            self.conversation.situations.insert((previous, one.kind, state));
        }
        self.conversation.ends.push(self.conversation.steps.len());
    }

    /// Clones a session before everything else, so that no request comes between two moves.
    pub fn clone_at_start(&mut self, name: &str) {
        let step =
            Step { new_session: Some(name.to_owned()), ..Step::send(Message::request("clone")) };
        self.conversation.steps.insert(0, step);
        self.conversation.ends.iter_mut().for_each(|end| *end += 1);
    }

    /// Whether the first connection has lasted from the start.
    pub fn has_first_connection(&self) -> bool {
        self.conversation.steps.iter().all(|step| step.disconnect.is_none())
    }

    pub fn passes(&self, ids: &[&str]) -> bool {
        ids.iter().all(|id| self.survey.passes(id))
    }

    pub fn require(&self, ids: &[&str]) -> Option<()> {
        self.passes(ids).then_some(())
    }

    pub fn record(&mut self, feature: &'static str) {
        self.conversation.features.insert(feature);
    }

    /// A number that no earlier request of the conversation has had.
    pub fn number(&self) -> usize {
        self.conversation.steps.len() + 1
    }

    /// A word that shows which request a value or some output belongs to.
    pub fn token(&self) -> String {
        format!("proof{}", self.number())
    }

    /// The connection that the move asks for, if the server takes several.
    pub fn connection(&self) -> usize {
        if self.passes(&["connection.concurrent"]) { self.current_move.connection } else { 0 }
    }

    pub fn push(&mut self, connection: usize, step: Step) {
        if connection > 0 {
            self.record("second connection");
        }
        let connection = CONNECTIONS[connection].to_owned();
        self.conversation.steps.push(Step { connection, ..step });
    }

    pub fn has_used(&self, connection: usize) -> bool {
        let mut steps = self
            .conversation
            .steps
            .iter()
            .filter(|step| step.send.is_some() || step.disconnect.is_some());
        let last = steps.rfind(|step| step.connection == CONNECTIONS[connection]);
        last.is_some_and(|step| step.disconnect.is_none())
    }

    /// Sends the move's own request, framed as the move says.
    pub fn send(&mut self, connection: usize, mut step: Step) {
        let may_join = self.passes(&["framing.joined-requests"]);
        let may_split = self.passes(&["framing.split-request"]);
        match (std::mem::take(&mut self.current_move.framing), self.conversation.steps.last_mut()) {
            (Framing::Split(at), _) if may_split => {
                step.split = vec![at];
                self.record("split write");
            }
            (Framing::Joined, Some(last))
                if may_join
                    && last.wait == Wait::Nothing
                    && last.split.is_empty()
                    && last.connection == CONNECTIONS[connection] =>
            {
                last.join = true;
                self.record("joined write");
            }
            _ => {}
        }
        self.push(connection, step);
    }

    pub fn address(&self, repl: usize, request: Message) -> Message {
        request.with("session", format!("$s{}", repl + 1))
    }

    pub fn label(&self) -> String {
        format!("r{}", self.number())
    }

    /// Clones a session for the move, from `parent` if there is one.
    pub fn open(&mut self, parent: Option<usize>) -> usize {
        let (repl, mut request) = (self.repls.len(), Message::request("clone"));
        let mut connection = self.connection();
        if let Some(parent) = parent {
            (request, connection) = (self.address(parent, request), self.repls[parent].connection);
        }
        self.push(
            connection,
            Step { new_session: Some(format!("s{}", repl + 1)), ..Step::send(request) },
        );
        let memory = if parent.is_some() { Memory::unknown() } else { Memory::default() };
        self.repls.push(Repl { home: Some(connection), connection, memory, ..Repl::default() });
        self.slots[self.current_move.session] = Some(repl);
        if repl > 0 {
            self.record("second session");
        }
        repl
    }

    /// The move's session, if it has been cloned.
    pub fn current(&self) -> Option<usize> {
        self.slots[self.current_move.session]
    }

    /// The move's session, ready for a request.
    pub fn enter(&mut self) -> usize {
        self.finish_conflicts(self.current());
        let repl = self.current().unwrap_or_else(|| self.open(None));
        if self.repls[repl].is_idle() && self.passes(&["session.across-connections"]) {
            self.repls[repl].connection = self.connection();
        }
        repl
    }

    /// Finishes the work of other sessions, if this server is known to mishandle it beside `repl`.
    pub fn finish_conflicts(&mut self, repl: Option<usize>) {
        let crosses =
            ["output.own-connection", "output.own-request"].map(|id| self.survey.fails(id));
        for other in (0..self.repls.len()).filter(|other| Some(*other) != repl) {
            let blocks =
                self.repls[other].blocker.is_some() && !self.passes(&["robust.sessions-at-once"]);
            if blocks || crosses.contains(&true) {
                self.finish(other);
            }
        }
    }

    /// Whether evals that are sent back to back run in that order.
    fn keeps_order(&self) -> bool {
        self.passes(&["eval.back-to-back"]) && !self.survey.fails("eval.no-overtaking")
    }

    fn must_go_alone(&self, is_stateful: bool) -> bool {
        !self.passes(&["framing.joined-requests"])
            || self.survey.fails("eval.waits-its-turn")
            || is_stateful && !self.keeps_order()
    }

    /// Like [`enter`](Self::enter), and ends what the request must not queue behind.
    pub fn enter_queue(&mut self, is_stateful: bool) -> usize {
        let repl = self.enter();
        let needs_interrupt =
            self.repls[repl].blocker.as_ref().is_some_and(|blocker| !blocker.reads);
        if self.must_go_alone(is_stateful) || needs_interrupt && !self.passes(&["interrupt.queued"])
        {
            self.finish(repl);
        }
        repl
    }

    /// Sends a request that ends by itself once it has its turn.
    pub fn submit(&mut self, repl: usize, mut new: Unanswered) {
        let keeps_order = self.keeps_order();
        let is_pipelined = self.current_move.is_pipelined && !self.must_go_alone(new.is_stateful);
        new.label = self.label();
        let session = &mut self.repls[repl];
        if new.evaluates() {
            let mut earlier = session.queue.iter().filter(|earlier| earlier.evaluates());
            let before = earlier.rfind(|earlier| keeps_order || earlier.is_watched);
            let blocker = session.blocker.as_ref().map(|blocker| &blocker.label);
            new.expect.after = before.map(|before| &before.label).or(blocker).cloned();
            session.last_eval = Some(new.label.clone());
            session.memory.note_eval();
        }
        let (connection, is_idle, is_blocked) =
            (session.connection, session.is_idle(), session.blocker.is_some());
        let request = self.address(repl, new.request.clone());
        let step = Step { label: Some(new.label.clone()), ..Step::send(request) };
        if is_idle && !is_pipelined {
            return self.send(connection, Step { expect: new.expect, ..step });
        }
        new.is_watched &= !is_blocked;
        self.send(
            connection,
            Step { wait: if new.is_watched { Wait::Reply } else { Wait::Nothing }, ..step },
        );
        self.record(if is_blocked { "queued" } else { "pipelined" });
        self.repls[repl].queue.push(new);
        match (is_pipelined, is_blocked) {
            (false, true) => self.pause(TIME_TO_QUEUE),
            (false, false) => self.finish(repl),
            (true, _) => {}
        }
    }

    fn pause(&mut self, duration: Duration) {
        self.conversation.steps.push(Step { pause: Some(duration), ..Step::default() });
    }

    pub fn wait_for(&mut self, label: &str, expect: Expect) {
        self.conversation.steps.push(Step { expect, ..Step::resume(label) });
    }

    /// Waits until every request of the session is answered.
    pub fn finish(&mut self, repl: usize) {
        control::release(self, repl);
        for Unanswered { label, expect, .. } in std::mem::take(&mut self.repls[repl].queue) {
            self.wait_for(&label, expect);
        }
    }

    pub fn conclude(mut self) -> Conversation {
        self.current_move = Move::default();
        (0..self.repls.len()).for_each(|repl| control::release(&mut self, repl));
        (0..self.repls.len()).for_each(|repl| self.finish(repl));
        if self.has_late_output {
            self.pause(LATE_OUTPUT);
        }
        self.conversation
    }
}
