//! What a situation is given.

use std::time::Duration;

use super::markers::Markers;
use crate::serve::{Layer, StandIn};
use crate::wire::Message;

/// How the server answers the client's eval in one situation. Other requests go to the stand-in
/// server. Each reply is given the `id` and `session` of the eval, unless it has its own.
pub struct Scene {
    pub(crate) markers: Markers,
    pub(crate) steps: Vec<Step>,
    pub(crate) server: StandIn,
    pub(crate) may_fail: bool,
    pub(crate) condition: Option<Condition>,
    pub(crate) code_suffix: &'static str,
    pub(crate) lines_to_read: usize,
    pub(crate) is_refused: bool,
    /// Opt-in, and the client may give up with an exit code.
    pub(crate) is_slow: bool,
    pub(crate) extra_time: Duration,
    pub(crate) covered_rule: Option<&'static str>,
}

pub(crate) enum Step {
    Reply(Message),
    Write {
        replies: Vec<Message>,
        piece: usize,
        pause: Duration,
    },
    Pause(Duration),
    /// After the first half of a reply, if there is one.
    HangUp(Option<Message>),
}

#[derive(Clone, Copy)]
pub(crate) struct Condition {
    pub holds: fn(&Message) -> bool,
    pub otherwise: &'static str,
}

impl Scene {
    pub(crate) fn new() -> Self {
        Self {
            markers: Markers::new(),
            steps: Vec::new(),
            server: StandIn::default(),
            may_fail: false,
            condition: None,
            code_suffix: "",
            lines_to_read: 0,
            is_refused: false,
            is_slow: false,
            extra_time: Duration::ZERO,
            covered_rule: None,
        }
    }

    /// A unique word to put in a reply. The client must print it whole, and after the markers that
    /// were made before it. `role` names it in a failure: "the value".
    pub fn marker(&mut self, role: &'static str) -> String {
        self.marker_around(role, "")
    }

    /// A marker with `text` inside it.
    pub fn marker_around(&mut self, role: &'static str, text: &str) -> String {
        self.markers.add(role, text)
    }

    /// The code that the client is given.
    pub fn code(&self) -> String {
        self.markers.code()
    }

    /// Gives the client this text too, straight after the [`code`](Self::code).
    pub fn end_code_with(&mut self, text: &'static str) {
        self.code_suffix = text;
    }

    /// Before any reply, the eval reads this many lines. At each `need-input`, a line is typed on
    /// the client's standard input. A client that ends the eval instead must tell its user.
    pub fn read_lines(&mut self, count: usize) {
        self.lines_to_read = count;
    }

    /// Ends the eval with this status, `done` and `error`, and no text. The client must tell its
    /// user: by its exit code, or with a word that it doesn't print for a bare `done`.
    pub fn refuse(&mut self, status: &str) {
        (self.is_refused, self.may_fail) = (true, true);
        self.reply(Message::status([status, "done", "error"]));
    }

    /// Sends a reply.
    pub fn reply(&mut self, reply: Message) {
        self.steps.push(Step::Reply(reply));
    }

    /// Sends replies as one run of bytes, in writes of at most `piece` with a pause after each.
    pub fn write(&mut self, replies: impl Into<Vec<Message>>, piece: usize, pause: Duration) {
        self.steps.push(Step::Write { replies: replies.into(), piece, pause });
    }

    /// Sends nothing for this long.
    pub fn pause(&mut self, pause: Duration) {
        self.steps.push(Step::Pause(pause));
    }

    /// A pause so long that the situation runs only if the user asks for it. The client may give
    /// up, if its exit code is then not 0.
    pub fn long_pause(&mut self, pause: Duration) {
        self.is_slow = true;
        self.allow_more_time(pause);
        self.pause(pause);
    }

    /// Adds to the client's time limit, for time that the server takes.
    pub fn allow_more_time(&mut self, time: Duration) {
        self.extra_time += time;
    }

    /// Closes the connection. The client may then exit with any code.
    pub fn hang_up(&mut self) {
        self.may_fail = true;
        self.steps.push(Step::HangUp(None));
    }

    /// The same, half-way through a reply.
    pub fn hang_up_within(&mut self, reply: Message) {
        self.may_fail = true;
        self.steps.push(Step::HangUp(Some(reply)));
    }

    /// The eval fails, so the client may exit with any code.
    pub fn allow_any_exit_code(&mut self) {
        self.may_fail = true;
    }

    /// Puts a layer around the server. It sees every request, and what [`reply`](Self::reply) sends.
    pub fn layer(&mut self, make: impl Fn() -> Box<dyn Layer> + Send + Sync + 'static) {
        self.server = std::mem::take(&mut self.server).with(make);
    }

    /// If the situation fails, the rule with this ID doesn't report the same defect again.
    pub fn covers_rule(&mut self, id: &'static str) {
        self.covered_rule = Some(id);
    }

    /// Skips, with the reason `otherwise`, a client whose eval request is not like this.
    pub fn only_if(&mut self, holds: fn(&Message) -> bool, otherwise: &'static str) {
        self.condition = Some(Condition { holds, otherwise });
    }
}
