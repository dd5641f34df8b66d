//! Several connections to one server, which come, go and stall.

use futures::future::try_join_all;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::expect::{expect_connection, expect_snippet, expect_still_serving, expect_working};
use crate::setup::{controlled_session, given, plain_eval};
use crate::{describe, eval, framing, session};

/// A second connection is served while the first is open
///
/// CIDER opens another connection for a second REPL, and people run other tools beside their
/// editor. A server that takes one at a time leaves them all hanging.
#[check(
    symptom = "a second REPL hangs",
    features = [Connect],
    rare,
    requires = [describe::reply, session::clone],
    refs = [cider::SECOND_CONNECTION, nrepl::CONNECTION_LOOP],
)]
pub async fn concurrent(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    first.control(Message::request("describe")).await.set_up()?;

    let second = expect_connection(cx, "while another connection was open, ").await?;
    let pending = second.send(Message::request("describe")).await?;
    pending.until("`done` on a second connection", Reply::is_done).await?;
    Ok(())
}

const CLIENTS: usize = 4;
const ROUNDS: usize = 10;

/// A client can leave and come back
///
/// Editors restart more often than servers do.
#[check(
    symptom = "cannot reconnect",
    features = [Connect],
    requires = [eval::value],
    snippets = [value],
    refs = [reports::NREPL_299, conjure::ADOPT_SESSION, cider::CLONE, calva::CLONE, fireplace::CLONE],
)]
pub async fn reconnect(cx: &Context) -> Outcome {
    // It leaves its session open, as an editor that quits does.
    let first = cx.session().await?;
    first.request(plain_eval(cx)).await.set_up()?;
    first.connection.close().await;
    expect_still_serving(cx, "after a client left, ").await
}

/// Two connections may use the same ids
///
/// Every CIDER counts its requests from 1.
#[check(
    symptom = "replies go to another editor",
    rare,
    isolation,
    requires = [concurrent, eval::value],
    refs = [cider::ROUTE_BY_ID, cider::SECOND_CONNECTION],
)]
pub async fn same_ids(cx: &Context) -> Outcome {
    let (first, second) = (cx.session().await?, controlled_session(cx).await?);
    let request = plain_eval(cx).with("id", "1");
    let (one, other) = tokio::try_join!(first.request(request.clone()), second.request(request))?;
    let value = cx.snippet("value").value.as_str();
    expect_eq!(
        [one.values(), other.values()],
        [[value], [value]],
        "two evals with the id \"1\" gave"
    );
    Ok(())
}

/// Connections that evaluate at the same time each get their own value
///
/// A server that keeps the result, or where to send it, in one place for all gives a user what
/// somebody else asked for.
#[check(
    symptom = "results go to another REPL",
    rare,
    alone,
    isolation,
    requires = [concurrent, eval::value],
    refs = [cider::SECOND_CONNECTION, cider::VALUE, calva::VALUE, conjure::VALUE],
)]
pub async fn own_values(cx: &Context) -> Outcome {
    let word = |client, round| cx.snippet("string").with_text(&format!("proof{client}x{round}"));
    let mut sessions = Vec::new();
    for client in 0..CLIENTS {
        sessions.push(cx.session().await?);
        given(expect_snippet(&sessions[client], &word(client, 0), "even by itself, ").await)?;
    }
    for round in 1..=ROUNDS {
        let words: Vec<_> = (0..CLIENTS).map(|client| word(client, round)).collect();
        let when = "while other connections evaluated, ";
        let evals = sessions.iter().zip(&words).map(|(it, word)| expect_snippet(it, word, when));
        try_join_all(evals).await?;
    }
    Ok(())
}

/// A client that stalls in the middle of a request holds up no other
///
/// A slow network does that, and so does a debugger stopped in a client.
#[check(
    severity = Warn,
    symptom = "a stalled client freezes the others",
    requires = [concurrent, framing::split_request],
    snippets = [value],
    refs = [nrepl::CONNECTION_LOOP],
)]
pub async fn stalled_neighbour(cx: &Context) -> Outcome {
    let (stalled, other) = (cx.connect().await?, controlled_session(cx).await?);
    let pending = stalled.prepare(Message::request("describe"));
    let bytes = pending.request.encode();
    let (begun, rest) = bytes.split_at(bytes.len() / 2);
    stalled.write(begun).await?;
    // The second time, the server has surely read the half.
    for _ in 0..2 {
        expect_working(cx, &other, "while another client had sent half a request, ").await?;
    }
    stalled.write(rest).await?;
    pending.done().await?;
    Ok(())
}

/// A dozen clients are served at once
///
/// Editors, linters and agents each keep a connection. A small pool of threads runs out.
#[check(
    symptom = "later REPLs hang",
    features = [Connect],
    rare,
    alone,
    requires = [concurrent, eval::value],
    snippets = [value],
    refs = [cider::SECOND_CONNECTION, nrepl::CONNECTION_LOOP],
)]
pub async fn many(cx: &Context) -> Outcome {
    for earlier in 0..12 {
        let session = cx.connect().await?.session().await?;
        expect_working(cx, &session, &format!("with {earlier} other clients connected, ")).await?;
    }
    Ok(())
}
