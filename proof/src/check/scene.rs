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

    /// Skips, with the reason `otherwise`, a client whose eval request is not like this.
    pub fn only_if(&mut self, holds: fn(&Message) -> bool, otherwise: &'static str) {
        self.condition = Some(Condition { holds, otherwise });
    }
}
