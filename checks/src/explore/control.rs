//! Moves that block a session, and those that end an eval, a session or a connection.

use proof::internal::{Disconnect, Expect, Step, Wait};
use proof::prelude::*;

use super::evals::{Memory, giving};
use super::writer::{Blocker, Unanswered, Writer};
use crate::stdin;

/// Starts an eval in a session that is idle, and waits until it is known to be running.
fn block(w: &mut Writer, repl: usize, code: &str, wait: Wait) {
    if !w.passes(&["robust.sessions-at-once"]) {
        (0..w.repls.len()).for_each(|other| w.finish(other));
    }
    let (label, reads) = (w.label(), matches!(wait, Wait::Status(_)));
    let request = w.address(repl, Message::eval(code));
    w.send(
        w.repls[repl].connection,
        Step { label: Some(label.clone()), wait, ..Step::send(request) },
    );
    w.repls[repl].memory.note_eval();
    w.repls[repl].blocker = Some(Blocker { label, reads });
}

pub fn sleep(w: &mut Writer) -> Option<()> {
    w.require(&["interrupt.survives"])?;
    let Snippet { code, out, .. } = w.survey.snippet("sleep")?;
    let shows_output = w.passes(&["output.streams"]) && !out.is_empty();
    let repl = w.enter();
    w.finish(repl);
    block(w, repl, code, if shows_output { Wait::Out(out.clone()) } else { Wait::Running });
    w.record("sleep");
    Some(())
}

/// The move's session, if what it will read is known.
fn enter_reader(w: &mut Writer) -> Option<usize> {
    w.require(&["stdin.repeated", "stdin.answered"])?;
    let is_unfit = |repl: usize| {
        let session = &w.repls[repl];
        let lost_its_connection = session.home.is_none() && !w.passes(&["stdin.reconnect"]);
        session.input_is_unknown || session.has_orphaned_evals || lost_its_connection
    };
    (!w.current().is_some_and(is_unfit)).then(|| w.enter())
}

fn reading(w: &Writer, line: &str) -> Expect {
    let value = w.survey.snippet("read-line").map(|snippet| snippet.value.replace("proof", line));
    giving(&value.unwrap_or_default())
}

pub fn read(w: &mut Writer) -> Option<()> {
    let code = &w.survey.snippet("read-line")?.code;
    let repl = enter_reader(w)?;
    if w.repls[repl].typed.is_empty() {
        w.finish(repl);
        if !w.passes(&["stdin.reconnect"]) {
            w.repls[repl].connection = w.repls[repl].home?;
        }
        block(w, repl, code, Wait::Status("need-input".to_owned()));
    } else {
        w.enter_queue(true);
        let line = w.repls[repl].typed.pop_front()?;
        let read = Unanswered::new(Message::eval(code), reading(w, &line));
        w.submit(repl, Unanswered { is_stateful: true, ..read });
    }
    w.record("read");
    Some(())
}

fn type_line(w: &mut Writer, repl: usize) -> String {
    let line = w.token();
    let request = w.address(repl, stdin::input(&format!("{line}\n")));
    w.send(w.repls[repl].connection, Step::send(request));
    line
}

pub fn input(w: &mut Writer) -> Option<()> {
    let is_asked =
        |repl: usize| w.repls[repl].blocker.as_ref().is_some_and(|blocker| blocker.reads);
    if let Some(repl) = w.current().filter(|repl| is_asked(*repl)) {
        release(w, repl);
        return Some(());
    }
    w.require(&["stdin.early", "stdin.per-session", "stdin.answered"])?;
    let is_known = enter_reader(w).is_some();
    let repl = w.enter();
    let line = type_line(w, repl);
    if is_known {
        w.repls[repl].typed.push_back(line);
    } else {
        w.repls[repl].input_is_unknown = true;
    }
    w.record("input typed ahead");
    Some(())
}

/// Ends the eval that blocks a session, if there is one, in the usual way.
pub fn release(w: &mut Writer, repl: usize) {
    match w.repls[repl].blocker.take() {
        Some(Blocker { label, reads: true }) => {
            let line = type_line(w, repl);
            w.wait_for(&label, reading(w, &line));
        }
        Some(Blocker { label, .. }) => {
            send_interrupt(w, repl, w.repls[repl].connection, Some(&label));
            await_interrupted(w, repl, label);
        }
        None => {}
    }
}

fn send_interrupt(w: &mut Writer, repl: usize, connection: usize, label: Option<&str>) {
    let id = label.map(|label| format!("${label}"));
    let request = w.address(repl, Message::request("interrupt").with_some("interrupt-id", id));
    w.send(connection, Step::send(request));
    let keeps_state = w.passes(&["interrupt.keeps-state"]);
    let session = &mut w.repls[repl];
    // A terminal drops what was typed ahead at Ctrl-C, so a server may too.
    session.input_is_unknown |= !std::mem::take(&mut session.typed).is_empty();
    if session.input_is_unknown || !keeps_state {
        let stateful = session.queue.iter_mut().filter(|queued| queued.is_stateful);
        stateful.for_each(|queued| queued.expect = Expect::default());
    }
    if !keeps_state {
        session.memory = Memory::unknown();
    }
}

fn await_interrupted(w: &mut Writer, repl: usize, label: String) {
    let status =
        Vec::from_iter(w.require(&["interrupt.status"]).map(|()| "interrupted".to_owned()));
    w.wait_for(&label, Expect { status, ..Expect::default() });
    w.repls[repl].last_eval = Some(label);
}

fn may_interrupt_blocker(w: &Writer, repl: usize) -> bool {
    let session = &w.repls[repl];
    session
        .blocker
        .as_ref()
        .is_some_and(|blocker| !blocker.reads || w.passes(&["stdin.interrupted"]))
        && (session.queue.is_empty() || w.passes(&["interrupt.queued"]))
}

pub fn interrupt(w: &mut Writer) -> Option<()> {
    w.require(&["interrupt.survives", "interrupt.other-session"])?;
    let repl = w.enter();
    let (own, variant) = (w.repls[repl].connection, w.current_move.variant % 4);
    let has_no_id = variant % 2 == 1 && w.passes(&["interrupt.no-id"]);
    let checks_ids = w.passes(&["interrupt.id-mismatch", "interrupt.too-late"]);
    let session = &w.repls[repl];
    let ended = session.last_eval.clone().filter(|_| session.queue.is_empty() && checks_ids);
    // A read that is queued behind it could be waiting for what an interrupt may drop.
    if session.queue.iter().any(|queued| queued.is_stateful) && session.blocker.is_none() {
        return None;
    }

    if session.blocker.is_some() && (variant != 2 || ended.is_none()) {
        may_interrupt_blocker(w, repl).then_some(())?;
        let label = w.repls[repl].blocker.take()?.label;
        let from_anywhere = w.passes(&["interrupt.other-connection"]);
        let connection = if from_anywhere { w.connection() } else { own };
        send_interrupt(w, repl, connection, (!has_no_id).then_some(&label));
        await_interrupted(w, repl, label);
        w.record("interrupt");
    } else if let Some(ended) = ended.filter(|_| !has_no_id) {
        send_interrupt(w, repl, own, Some(&ended));
        w.record("late interrupt");
    } else if session.queue.is_empty() {
        w.require(&["interrupt.idle"])?;
        send_interrupt(w, repl, own, None);
        w.record("idle interrupt");
    } else {
        (checks_ids && w.passes(&["interrupt.queued"])).then_some(())?;
        // It may be stopped at any point or not at all, but it must end, and harm no other.
        let victim = w.repls[repl].queue.iter_mut().find(|queued| queued.evaluates())?;
        victim.expect = Expect::default();
        let label = victim.label.clone();
        send_interrupt(w, repl, own, Some(&label));
        w.record("racing interrupt");
    }
    Some(())
}

/// Copies another session into the move's place, if that is free.
pub fn clone(w: &mut Writer) -> Option<()> {
    w.require(&["session.clone-apart"])?;
    let parent = w.slots.iter().flatten().copied().find(|repl| w.repls[*repl].blocker.is_none())?;
    w.current().is_none().then_some(())?;
    w.finish_conflicts(None);
    w.open(Some(parent));
    w.record("clone of a session");
    Some(())
}

pub fn close(w: &mut Writer) -> Option<()> {
    w.require(&["session.close-one"])?;
    let repl = w.enter();
    if w.repls[repl].is_idle() || !w.passes(&["session.close-busy"]) {
        w.finish(repl);
    } else {
        w.record("busy at close");
    }
    // A client that closes a session has given up on its requests, so none is owed a `done`.
    w.repls[repl].blocker = None;
    w.repls[repl].queue.clear();
    // A server may close the socket with its last session.
    let connection = w.repls[repl].connection;
    let is_neighbour = |other: &usize| *other != repl && w.repls[*other].home == Some(connection);
    if !w.slots.iter().flatten().any(is_neighbour) {
        w.push(connection, Step::send(Message::request("clone")));
    }
    w.send(w.repls[repl].connection, Step::send(w.address(repl, Message::request("close"))));
    w.slots[w.current_move.session] = None;
    w.record("close");
    Some(())
}

/// Clones or closes a session beside the move's, which goes on as it was.
pub fn spare(w: &mut Writer) -> Option<()> {
    w.require(&["session.close-one"])?;
    (w.has_first_connection() && w.current_move.connection == 0).then_some(())?;
    let repl = w.enter();
    (w.repls[repl].home == Some(0)).then_some(())?;
    let name = format!("spare{}", w.number());
    if w.current_move.variant.is_multiple_of(2) {
        w.send(
            0,
            Step { new_session: Some(name.clone()), ..Step::send(Message::request("clone")) },
        );
        w.spares.push(name);
        w.record("clone");
    } else {
        if w.spares.is_empty() {
            w.clone_at_start(&name);
        }
        let session = format!("${}", w.spares.pop().unwrap_or(name));
        w.send(0, Step::send(Message::request("close").with("session", session)));
        w.record("close");
    }
    Some(())
}

pub fn disconnect(w: &mut Writer) -> Option<()> {
    let connection = w.connection();
    (w.survey.may_disrupt && w.has_used(connection)).then_some(())?;
    w.require(&["connection.reconnect"])?;
    let may_leave_early = w.passes(&["robust.leaves-early"]);
    let (how, feature) = match w.current_move.variant % 3 {
        1 if may_leave_early => (Disconnect::Drop, Some("dropped socket")),
        2 if w.passes(&["robust.reset"]) => (Disconnect::Reset, Some("reset")),
        _ => (Disconnect::Close, None),
    };
    let sessions_last = w.passes(&["session.across-connections"]);
    let on_it: Vec<_> =
        (0..w.repls.len()).filter(|repl| w.repls[*repl].connection == connection).collect();
    for &repl in &on_it {
        let may_stay_blocked = sessions_last
            && w.repls[repl].queue.is_empty()
            && may_interrupt_blocker(w, repl)
            && w.passes(&["robust.disconnect"]);
        let may_stay_busy = may_leave_early && !w.survey.fails("robust.unwritable-reply");
        if !may_stay_busy || w.repls[repl].blocker.is_some() && !may_stay_blocked {
            w.finish(repl);
        }
    }
    w.push(connection, Step { disconnect: Some(how), ..Step::default() });
    ["disconnect"].into_iter().chain(feature).for_each(|feature| w.record(feature));

    for session in &mut w.repls {
        session.home.take_if(|home| *home == connection);
    }
    for repl in on_it {
        let session = &mut w.repls[repl];
        session.has_orphaned_evals |= !std::mem::take(&mut session.queue).is_empty();
        session.last_eval.take_if(|_| session.has_orphaned_evals);
        if let Some(blocker) = session.blocker.take() {
            // A server may end a read when its client goes, or leave it to take the next line.
            session.input_is_unknown |= blocker.reads;
            send_interrupt(w, repl, connection, Some(&blocker.label));
        }
        if !sessions_last {
            w.slots.iter_mut().filter(|slot| **slot == Some(repl)).for_each(|slot| *slot = None);
        }
    }
    Some(())
}
