//! The model behind `proof explore`: the kinds of move, and the checks that must pass for each.

mod control;
mod evals;
mod writer;

use proof::internal::{Conversation, Model, Move, Survey};

use self::writer::Writer;

/// A move gives `None` where the server, its profile or the conversation so far doesn't allow it.
type Kind = fn(&mut Writer) -> Option<()>;

const KINDS: &[Kind] = &[
    evals::value,
    evals::print,
    evals::throw,
    evals::load_file,
    evals::without_session,
    evals::slow,
    evals::remember,
    evals::recall,
    evals::tooling,
    control::sleep,
    control::read,
    control::input,
    control::interrupt,
    control::clone,
    control::close,
    control::disconnect,
    control::spare,
];

/// `slow`, `sleep` and `disconnect`, by their places in [`KINDS`].
const SLOW_KINDS: &[usize] = &[5, 9, 15];

/// An eval that gives a value, prints, throws, defines, recalls or has no session; a load; each op
/// of tooling; `stdin`; `interrupt`; `clone` and `close`.
#[rustfmt::skip]
const QUICK: &[(usize, usize)] = &[
    (0, 0), (1, 0), (2, 0), (6, 2), (7, 2), (4, 0), (3, 0),
    (8, 0), (8, 1), (8, 2), (8, 3), (8, 4), (8, 5),
    (11, 0), (12, 1), (16, 0), (16, 1),
];

const CONSULTS: &[&str] = &[
    "completion.complete",
    "completion.completions",
    "completion.missing-arguments",
    "connection.concurrent",
    "connection.reconnect",
    "describe.reply",
    "eval.back-to-back",
    "eval.error-no-value",
    "eval.error-status",
    "eval.every-value",
    "eval.no-overtaking",
    "eval.redefine",
    "eval.stderr",
    "eval.stdout",
    "eval.survives-error",
    "eval.value",
    "eval.waits-its-turn",
    "framing.joined-requests",
    "framing.split-request",
    "interrupt.id-mismatch",
    "interrupt.idle",
    "interrupt.keeps-state",
    "interrupt.no-id",
    "interrupt.other-connection",
    "interrupt.other-session",
    "interrupt.queued",
    "interrupt.status",
    "interrupt.survives",
    "interrupt.too-late",
    "load-file.error",
    "load-file.printed",
    "load-file.value",
    "lookup.lookup",
    "lookup.missing-arguments",
    "ns.per-session",
    "ns.survives-error",
    "op.unknown",
    "output.late-id",
    "output.many-lines",
    "output.own-connection",
    "output.own-request",
    "output.streams",
    "robust.disconnect",
    "robust.leaves-early",
    "robust.reset",
    "robust.sessions-at-once",
    "robust.unwritable-reply",
    "session.across-connections",
    "session.clone-apart",
    "session.close-busy",
    "session.close-one",
    "session.ephemeral",
    "session.isolated",
    "session.list",
    "stdin.answered",
    "stdin.early",
    "stdin.interrupted",
    "stdin.per-session",
    "stdin.reconnect",
    "stdin.repeated",
    "text.value",
];

const KEEPS_APART: &[&str] =
    &["robust.sessions-at-once", "session.isolated", "ns.per-session", "output.own-connection"];

fn write(survey: &Survey, moves: &[Move], conversation_number: usize) -> Conversation {
    let mut writer = Writer::new(survey, conversation_number);
    for &one in moves {
        writer.make(one, KINDS[one.kind]);
    }
    evals::recall_all(&mut writer);
    writer.conclude()
}

proof::internal::inventory::submit! {
    Model {
        consults: CONSULTS,
        needs: "eval.value",
        keeps_apart: KEEPS_APART,
        kinds: KINDS.len(),
        slow_kinds: SLOW_KINDS,
        quick: QUICK,
        write,
    }
}
