//! Moves whose requests end by themselves, and what must come of each.

use proof::internal::{Expect, Move, Step};
use proof::prelude::*;

use super::writer::{Unanswered, Writer};
use crate::load_file::load;

/// Enough for a connection to be cut in the middle of them.
const MANY_LINES: &str = "50";

/// What a session must remember, for each of [`STORES`].
#[derive(Default)]
pub struct Memory([Held; 3]);

#[derive(Clone, Default)]
enum Held {
    /// It has stored nothing, so it must not show what another session has.
    #[default]
    Nothing,
    Is(Snippet),
    Unknown,
}

/// The ways to leave something in a session: a name, a snippet, and the checks that it works.
const STORES: [(&str, &str, &[&str]); 3] = [
    ("namespace", "switch-ns", &["ns.per-session", "ns.survives-error"]),
    ("session state", "session-state", &["session.isolated"]),
    ("definition", "assign", &["eval.redefine"]),
];
const NAMESPACE: usize = 0;
const LAST_VALUE: usize = 1;
const DEFINITION: usize = 2;

impl Memory {
    pub fn unknown() -> Self {
        Self([const { Held::Unknown }; 3])
    }

    /// The `session-state` snippet may be about the last value, which any eval replaces.
    pub fn note_eval(&mut self) {
        if let Held::Is(_) = self.0[LAST_VALUE] {
            self.0[LAST_VALUE] = Held::Unknown;
        }
    }
}

/// The value alone, with nobody else's output.
pub fn giving(value: &str) -> Expect {
    Expect { value: Some(value.to_owned()), out: Some(String::new()), ..Expect::default() }
}

/// Code, and what must come of it.
type Task = (String, Expect);

fn a_value(w: &Writer) -> Option<Task> {
    let unique = w.survey.snippet("string").filter(|_| w.passes(&["text.value"]));
    let snippet = unique.or(w.survey.snippet("value"))?.with_text(&w.token());
    Some((snippet.code, giving(&snippet.value)))
}

fn some_output(w: &Writer) -> Option<Task> {
    w.require(&["eval.stdout"])?;
    let print = w.survey.snippet("print").or(w.survey.snippet("stdout"))?;
    let Snippet { code, out, .. } = print.with_text(&w.token());
    Some((code, Expect { out: Some(out), ..Expect::default() }))
}

fn some_error_output(w: &Writer) -> Option<Task> {
    w.require(&["eval.stderr"])?;
    let Snippet { code, err, .. } = w.survey.snippet("print-err")?.with_text(&w.token());
    Some((code, Expect { err: Some(err), out: Some(String::new()), ..Expect::default() }))
}

fn an_exception(w: &Writer) -> Option<Task> {
    w.require(&["eval.survives-error"])?;
    let expect = Expect {
        values: w.require(&["eval.error-no-value"]).map(|()| Vec::new()),
        status: Vec::from_iter(w.require(&["eval.error-status"]).map(|()| "eval-error".to_owned())),
        ..Expect::default()
    };
    Some((w.survey.snippet("throw")?.code.clone(), expect))
}

/// `task` is asked twice, since making room in the session changes the token.
fn run(w: &mut Writer, op: fn(&str) -> Message, task: fn(&Writer) -> Option<Task>) -> Option<()> {
    task(w)?;
    let repl = w.enter_queue(false);
    let (code, expect) = task(w)?;
    w.submit(repl, Unanswered::new(op(&code), expect));
    Some(())
}

fn eval(w: &mut Writer, feature: &'static str, task: fn(&Writer) -> Option<Task>) -> Option<()> {
    run(w, |code| Message::eval(code), task).map(|()| w.record(feature))
}

pub fn value(w: &mut Writer) -> Option<()> {
    if w.current_move.variant % 4 == 3 && w.passes(&["eval.every-value"]) {
        return eval(w, "several forms", |w| {
            let Snippet { code, values, .. } = w.survey.snippet("multiple")?.clone();
            Some((code, Expect { values: Some(values), ..Expect::default() }))
        });
    }
    run(w, |code| Message::eval(code), a_value)
}

pub fn print(w: &mut Writer) -> Option<()> {
    match w.current_move.variant % 6 {
        3 => eval(w, "error output", some_error_output),
        4 => eval(w, "much output", |w| {
            w.require(&["output.many-lines"])?;
            Some((w.survey.snippet("count")?.with("number", MANY_LINES).code, Expect::default()))
        }),
        5 => eval(w, "late output", |w| {
            w.require(&["output.late-id"])?;
            Some((w.survey.snippet("print-later")?.with_text(&w.token()).code, Expect::default()))
        })
        .map(|()| w.has_late_output = true),
        _ => eval(w, "output", some_output),
    }
}

pub fn throw(w: &mut Writer) -> Option<()> {
    eval(w, "exception", an_exception)
}

pub fn load_file(w: &mut Writer) -> Option<()> {
    w.require(&["load-file.value"])?;
    match w.current_move.variant % 3 {
        1 if w.passes(&["load-file.printed"]) => {
            run(w, load, some_output).map(|()| w.record("output"))
        }
        2 if w.passes(&["load-file.error"]) => {
            run(w, load, an_exception).map(|()| w.record("exception"))
        }
        _ => run(w, load, a_value),
    }?;
    w.record("load-file");
    Some(())
}

pub fn without_session(w: &mut Writer) -> Option<()> {
    w.require(&["session.ephemeral"])?;
    w.finish_conflicts(None);
    let (code, expect) = a_value(w)?;
    w.send(w.connection(), Step { expect, ..Step::send(Message::eval(code)) });
    w.record("no session");
    Some(())
}

/// An eval that takes a moment, so that what follows finds its session busy.
pub fn slow(w: &mut Writer) -> Option<()> {
    w.require(&["eval.waits-its-turn"])?;
    let request = Message::eval(&w.survey.snippet("print-then-wait")?.code);
    // One at a time, or the last in a queue of them would seem to hang.
    if w.repls.iter().flat_map(|repl| &repl.queue).any(|earlier| earlier.request == request) {
        return None;
    }
    w.current_move.is_pipelined = true;
    let repl = w.enter_queue(false);
    w.submit(repl, Unanswered { request, is_watched: true, ..Unanswered::default() });
    w.record("slow eval");
    Some(())
}

/// The store that the move is about, its snippet, and a session that is ready to use it.
fn enter_store(w: &mut Writer) -> Option<(usize, Snippet, usize)> {
    let usable: Vec<_> = (0..STORES.len()).filter(|store| w.passes(STORES[*store].2)).collect();
    let store = usable[w.current_move.variant.checked_rem(usable.len())?];
    let snippet = w.survey.snippet(STORES[store].1)?.clone();
    if w.current().is_some_and(|repl| w.repls[repl].has_orphaned_evals) {
        return None;
    }
    w.record(STORES[store].0);
    Some((store, snippet, w.enter_queue(true)))
}

/// Each session has a namespace and a variable of its own.
fn named_for(w: &Writer, snippet: &Snippet, store: usize, repl: usize) -> Snippet {
    let noun = if store == NAMESPACE { "space" } else { "var" };
    snippet.with("name", &format!("proof{noun}{}x{}", repl + 1, w.conversation_number))
}

fn submit_stateful(w: &mut Writer, repl: usize, code: &str, expect: Expect) {
    w.submit(
        repl,
        Unanswered { is_stateful: true, ..Unanswered::new(Message::eval(code), expect) },
    );
}

pub fn remember(w: &mut Writer) -> Option<()> {
    let (store, snippet, repl) = enter_store(w)?;
    let snippet = named_for(w, &snippet, store, repl).with("number", &w.number().to_string());
    submit_stateful(w, repl, &snippet.code, Expect::default());
    let memory = &mut w.repls[repl].memory.0;
    memory[store] = Held::Is(snippet);
    if store == NAMESPACE {
        memory[DEFINITION] = Held::Unknown;
    }
    Some(())
}

pub fn recall(w: &mut Writer) -> Option<()> {
    let (store, snippet, repl) = enter_store(w)?;
    match w.repls[repl].memory.0[store].clone() {
        Held::Is(held) => submit_stateful(w, repl, &held.usage, giving(&held.value)),
        Held::Nothing if store != DEFINITION => {
            let others = (0..w.repls.len()).map(|other| named_for(w, &snippet, store, other).value);
            let mut not_values: Vec<_> = others.collect();
            not_values.dedup();
            submit_stateful(w, repl, &snippet.usage, Expect { not_values, ..Expect::default() });
        }
        // There is nothing to show, so it stores something for a later move.
        _ => remember(w)?,
    }
    Some(())
}

/// Whatever happened in between, each session still has what it stored.
pub fn recall_all(w: &mut Writer) {
    for (session, store) in (0..Move::SESSIONS).flat_map(|it| [(it, NAMESPACE), (it, DEFINITION)]) {
        let Some(repl) = w.slots[session].filter(|repl| !w.repls[*repl].has_orphaned_evals) else {
            continue;
        };
        w.current_move = Move { session, connection: w.repls[repl].connection, ..Move::default() };
        if let Held::Is(_) = w.repls[repl].memory.0[store] {
            w.enter_queue(true);
        }
        // Making room may have taken an interrupt.
        if let Held::Is(held) = w.repls[repl].memory.0[store].clone() {
            submit_stateful(w, repl, &held.usage, giving(&held.value));
        }
    }
}

pub fn tooling(w: &mut Writer) -> Option<()> {
    let about = |op, field, snippet| {
        Some(Message::request(op).with(field, &w.survey.snippet(snippet)?.code))
    };
    let having = |key: &str| Expect { keys: vec![vec![key.to_owned()]], ..Expect::default() };
    let refused = Expect { status: vec!["unknown-op".to_owned()], ..Expect::default() };
    // Without an `ns` a server need not find the name, so little of the reply is known.
    let answered = Expect { not_status: vec!["unknown-op".to_owned()], ..Expect::default() };
    let completes = "completion.missing-arguments";
    let all = [
        (&["describe.reply"][..], "describe", Some(Message::request("describe")), having("ops")),
        (&["op.unknown"], "unknown op", Some(Message::request("proof-no-such-op")), refused),
        (
            &["session.list"],
            "ls-sessions",
            Some(Message::request("ls-sessions")),
            having("sessions"),
        ),
        (
            &["completion.completions", completes],
            "completions",
            about("completions", "prefix", "completion"),
            answered.clone(),
        ),
        (
            &["completion.complete", completes],
            "complete",
            about("complete", "prefix", "completion"),
            answered.clone(),
        ),
        (
            &["lookup.lookup", "lookup.missing-arguments"],
            "lookup",
            about("lookup", "sym", "lookup"),
            answered,
        ),
    ];
    let usable = all.into_iter().filter(|(checks, ..)| w.passes(checks));
    let mut usable: Vec<_> = usable
        .filter_map(|(_, feature, request, expect)| Some((feature, request?, expect)))
        .collect();
    let (feature, request, expect) =
        usable.swap_remove(w.current_move.variant.checked_rem(usable.len())?);
    let repl = w.enter_queue(false);
    w.submit(repl, Unanswered::new(request, Expect { out: Some(String::new()), ..expect }));
    w.record(feature);
    Some(())
}
