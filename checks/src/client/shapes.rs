//! Situations about messages: the legal ways in which servers answer an eval.

use std::time::Duration;

use proof::prelude::*;

use super::evidence::*;
use super::framing::{joined_replies, plain, split_replies};
use super::other_requests::{among_strays, beside, change_replies};
use super::replies::{done, err, eval_error, ex, out, value, value_then_done};
use crate::evidence::{cider, conjure, nrepl, reports, spec};

/// Gives a client time to exit, if it wrongly takes a reply for the last one.
const SHORT_PAUSE: Duration = Duration::from_millis(100);
const TIMESTAMP: &str = "2001-02-03 04:05:06";

/// `out` and `err` are shown, before the value
///
/// Text on standard error is no failure: warnings and logs go there.
#[situation(
    requires = [joined_replies],
    seen_in = "every server",
    refs = [spec::OUTPUT, nrepl::OUTPUT_BEFORE_VALUE],
)]
pub fn output(scene: &mut Scene) {
    let [first, second] = ["the first `out`", "the second `out`"].map(|role| scene.marker(role));
    let warning = scene.marker("the `err`");
    for reply in [out(&first), out(&second), err(&warning)] {
        scene.reply(reply);
    }
    value_then_done(scene);
}

/// A line of output may be spread over several messages
///
/// A client that ends a line after each `out` breaks the user's words apart.
#[situation(
    severity = Warn,
    requires = [output],
    seen_in = "Basilisp, nbb and hy-nrepl for the newline, nREPL for long lines",
    refs = [spec::OUTPUT],
)]
pub fn split_output(scene: &mut Scene) {
    let line = scene.marker("the line of output") + "\n";
    line.chars().for_each(|c| scene.reply(Message::new().with("out", c.to_string())));
    value_then_done(scene);
}

/// Each of several values is shown
///
/// There is one for each form in the code, so the first value doesn't end the eval.
#[situation(requires = [joined_replies], seen_in = "nREPL, nbb", refs = [reports::NREPL_147])]
pub fn several_values(scene: &mut Scene) {
    let first = scene.marker("the first value");
    scene.reply(value(first));
    scene.pause(SHORT_PAUSE);
    value_then_done(scene);
}

/// The value may share a message with `done`
///
/// A client that acts on only one key of a message loses the value, or never finishes.
#[situation(requires = [plain], seen_in = "nrepl-python", refs = [reports::CIDER_3869])]
pub fn value_with_done(scene: &mut Scene) {
    let marker = scene.marker("the value");
    scene.reply(value(marker).with("status", ["done"]));
}

/// A value that the client asked to have streamed is put together
///
/// With `nrepl.middleware.print/stream?`, each `value` is a piece, cut wherever a buffer filled.
#[situation(requires = [joined_replies], seen_in = "nREPL", refs = [nrepl::STREAMED_VALUE])]
pub fn streamed_value(scene: &mut Scene) {
    scene.only_if(
        |eval| eval.get("nrepl.middleware.print/stream?").is_some_and(|flag| *flag != Value::NIL),
        "the client didn't ask for values to be streamed",
    );
    let marker = scene.marker("the value");
    let (start, end) = marker.split_at(marker.len() / 2);
    [start, end].into_iter().for_each(|piece| scene.reply(Message::new().with("value", piece)));
    scene.reply(Message::new().with("ns", "user"));
    scene.reply(done());
}

/// A message may hold nothing but `id` and `session`
///
/// A client that expects every message to be of a known kind stops at it.
#[situation(requires = [joined_replies], seen_in = "jank", refs = [spec::DONE])]
pub fn empty_message(scene: &mut Scene) {
    change_replies(scene, |request, reply| {
        let empty = request.evaluates().then(|| beside(&reply, &Message::new()));
        empty.into_iter().chain([reply]).collect()
    });
    scene.reply(Message::new());
    value_then_done(scene);
}

/// A string, a list or a dict may be empty, and a number zero
///
/// A decoder that takes those for the end of the message loses its place.
#[situation(requires = [joined_replies], seen_in = "nREPL, nrepl-python", refs = [spec::BENCODE])]
pub fn empty_fields(scene: &mut Scene) {
    change_replies(scene, |_, reply| vec![with_empty_fields(reply).with("comment", "")]);
    let marker = scene.marker("the value");
    scene.reply(Message::new().with("out", ""));
    scene.reply(with_empty_fields(value(marker)));
    scene.reply(done());
}

fn with_empty_fields(reply: Message) -> Message {
    let empty = Message::new().with("column", 0).with("info", Value::NIL).with("meta", Dict::new());
    empty.iter().chain(reply.iter()).collect()
}

/// Unknown keys and statuses are passed over
///
/// Middleware adds its own. Only the status `done` ends a request, wherever in the list it stands.
#[situation(
    requires = [joined_replies],
    seen_in = "cider-nrepl, Babashka, nrepl-python",
    refs = [NODE_CLIENT_7, spec::DONE],
)]
pub fn unknown_keys(scene: &mut Scene) {
    change_replies(scene, |request, reply| {
        let state = (request.evaluates() && reply.is_done()).then(|| beside(&reply, &state()));
        let statuses = ["proof/unheard-of".into()].into_iter().chain(reply.statuses());
        let statuses = reply.is_done().then(|| Value::from_iter(statuses.map(String::from)));
        let reply = reply.with_some("status", statuses).with("changed-namespaces", changes());
        state.into_iter().chain([reply.with("timestamp", TIMESTAMP)]).collect()
    });
    scene.reply(state());
    scene.pause(SHORT_PAUSE);
    let marker = scene.marker("the value");
    scene.reply(value(marker).with("timestamp", TIMESTAMP));
    scene.reply(Message::status(["proof/unheard-of", "done"]));
}

fn state() -> Message {
    Message::status(["state"]).with("changed-namespaces", changes())
}

fn changes() -> Dict {
    Dict::new().with("user", Dict::new().with("names", ["a", "b"]).with("count", 2))
}

/// Any request may have several replies
///
/// Here the answer to `clone`, `describe` or `close` follows an empty message and an unknown status,
/// and `done` comes by itself. nREPL's own client reads only the first reply to `clone`, so servers
/// can't do this yet, and it is only a warning.
#[situation(
    severity = Warn,
    requires = [empty_message, unknown_keys],
    seen_in = "no known server, but the draft spec allows it",
    refs = [spec::DONE],
)]
pub fn several_replies(scene: &mut Scene) {
    change_replies(scene, |request, reply| {
        if request.evaluates() {
            return vec![reply];
        }
        let end = Message::new().with_some("status", reply.get("status"));
        let [empty, state, end] = [Message::new(), state(), end].map(|it| beside(&reply, &it));
        vec![empty, state, reply.without("status"), end]
    });
    value_then_done(scene);
}

/// A message with another id, or with none, doesn't answer a request
///
/// A `done` may belong to an eval that was interrupted from this connection, and output to another
/// session. A client that takes the next message for its answer loses the real one.
#[situation(
    severity = Warn,
    requires = [empty_message, split_replies],
    seen_in = "nREPL, Babashka",
    refs = [reports::NREPL_498, spec::ID, spec::LATE_OUTPUT],
)]
pub fn stray_done(scene: &mut Scene) {
    scene.layer(among_strays);
    scene.reply(done().with("id", "proof-another-request"));
    scene.pause(SHORT_PAUSE);
    value_then_done(scene);
}

/// Output after `done` does no harm
///
/// A thread that the code started prints under the eval's id. A client that exits at `done` need
/// not show that, but one that is still reading must not trip over it.
#[situation(
    severity = Warn,
    requires = [joined_replies],
    seen_in = "nREPL",
    refs = [CALVA_218, CIDER_4150, spec::LATE_OUTPUT],
)]
pub fn late_output(scene: &mut Scene) {
    change_replies(scene, |request, reply| {
        let is_due = request.evaluates() && reply.is_done();
        let late = is_due.then(|| beside(&reply, &out("printed after done")));
        [reply].into_iter().chain(late).collect()
    });
    value_then_done(scene);
    scene.reply(out("printed after done"));
}

/// The report of an exception is shown
///
/// It comes as `err`, before the status `eval-error`. The client may exit with any code.
#[situation(requires = [output], seen_in = "nREPL", refs = [nrepl::EVAL_ERROR, spec::EX])]
pub fn error(scene: &mut Scene) {
    scene.allow_any_exit_code();
    let report = scene.marker("the report");
    for reply in [err(&report), eval_error(), done()] {
        scene.reply(reply);
    }
}

/// An exception may come in one message with `done`
///
/// A client that acts on only one key or one status loses the report, or never finishes.
#[situation(
    requires = [error],
    seen_in = "jank and Basilisp for `done`, nrepl-python for `err`",
    refs = [NREPL_HX_71, CALVA_1413],
)]
pub fn error_with_done(scene: &mut Scene) {
    scene.allow_any_exit_code();
    let report = scene.marker("the report") + "\n";
    scene.reply(ex().with("err", report).with("status", ["eval-error", "error", "done"]));
}

/// An exception may come without `eval-error`
///
/// Then there is only `ex`, and a client that waits for a value or that status has neither.
#[situation(requires = [error], seen_in = "nbb, squint, let-go", refs = [spec::EX])]
pub fn error_without_status(scene: &mut Scene) {
    scene.allow_any_exit_code();
    let report = scene.marker("the report");
    for reply in [err(&report), ex(), done()] {
        scene.reply(reply);
    }
}

/// The report of an exception may follow `eval-error`
///
/// A client that stops at that status tells its user that something failed, but not what.
#[situation(requires = [error], seen_in = "hy-nrepl", refs = [NODE_CLIENT_7, spec::DONE])]
pub fn err_after_error(scene: &mut Scene) {
    scene.allow_any_exit_code();
    scene.reply(eval_error());
    scene.pause(SHORT_PAUSE);
    let report = scene.marker("the report");
    for reply in [err(&report), done()] {
        scene.reply(reply);
    }
}

/// An exception may follow a value
///
/// One form succeeded and the next didn't. A client that has room for only one outcome hides the other.
#[situation(
    requires = [error, several_values],
    seen_in = "nREPL, nbb",
    refs = [CLOJURE_MCP_111, reports::NREPL_147],
)]
pub fn value_then_error(scene: &mut Scene) {
    scene.allow_any_exit_code();
    let [first, report] = ["the value", "the report"].map(|role| scene.marker(role));
    for reply in [value(first), err(&report), eval_error(), done()] {
        scene.reply(reply);
    }
}

/// A refusal that is only a status is shown
///
/// `namespace-not-found` comes with no `err` and no `ex`. A client that shows only text lets its
/// user think that the code ran. Any message will do, and so will an exit code other than 0.
#[situation(
    requires = [joined_replies],
    seen_in = "nREPL",
    refs = [CIDER_1118, cider::NAMESPACE_NOT_FOUND, conjure::NAMESPACE_NOT_FOUND],
)]
pub fn refusal(scene: &mut Scene) {
    scene.refuse("namespace-not-found");
}

/// The loss of a session is shown
///
/// Any connection can close a session, and its evals then get only `unknown-session` and `error`.
/// A client that knows just one refusal by name hides this one.
#[situation(
    requires = [refusal],
    seen_in = "nREPL",
    refs = [nrepl::SESSION_LOOKUP, conjure::UNKNOWN_SESSION],
)]
pub fn lost_session(scene: &mut Scene) {
    scene.only_if(|eval| eval.has("session"), "the client's eval has no session to lose");
    scene.refuse("unknown-session");
}

/// Each `need-input` is answered
///
/// Code that reads waits for ever unless the client sends `stdin`, even an empty one for the end of
/// input. A client may instead interrupt the eval or close the session, if it tells its user.
#[situation(
    requires = [unknown_keys],
    seen_in = "nREPL",
    refs = [nrepl::NEED_INPUT, cider::NEED_INPUT, spec::STDIN],
)]
pub fn reads_input(scene: &mut Scene) {
    scene.only_if(|eval| eval.has("session"), "the client's eval has no session to send input to");
    scene.covers_rule("client.need-input");
    scene.read_lines(2);
    value_then_done(scene);
}
