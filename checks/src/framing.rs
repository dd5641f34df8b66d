//! The same request, in every shape that it may have on the wire.

use std::time::Duration;

use proof::bencode::encode_entries;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports, spec};
use crate::expect::{expect_working, shown};
use crate::setup::{controlled_session, plain_eval, with_control};
use crate::{eval, output, text};

/// Nothing shows that a server has read a piece, so each is given this long to be read by itself.
const BETWEEN_PIECES: Duration = Duration::from_millis(8);

/// A session for pieces, with `plain` as its control. Rules don't grade it: what a server makes of
/// a stream that it has garbled depends on how its reads fell, and is the same defect.
async fn session_for_pieces(cx: &Context, plain: Message) -> Outcome<Session> {
    with_control(&cx.connect_ungraded().await?, plain).await
}

/// Sends a request in pieces that end at the offsets which `cuts` finds in its bytes.
async fn in_pieces(
    session: &Session,
    request: Message,
    cuts: impl Fn(&[u8]) -> Vec<usize>,
) -> Outcome<Reply> {
    let pending = session.connection.prepare(session.address(request));
    let bytes = pending.request.encode();
    let mut start = 0;
    for end in cuts(&bytes) {
        session.connection.write(&bytes[start..end]).await?;
        tokio::time::sleep(BETWEEN_PIECES).await;
        start = end;
    }
    session.connection.write(&bytes[start..]).await?;
    Ok(pending.done().await?)
}

fn expect_plain_value(cx: &Context, reply: &Reply, request: &str) -> Outcome {
    expect_eq!(reply.values(), [cx.snippet("value").value.as_str()], "{request} gave");
    Ok(())
}

/// A request that arrives in pieces is put together
///
/// TCP may cut anywhere, and does cut anything large, or anything that goes through a tunnel.
#[check(
    symptom = "requests get lost",
    rare,
    requires = [eval::value],
    snippets = [value],
    refs = [reports::JANK_743, reports::CURSIVE_680],
)]
pub async fn split_request(cx: &Context) -> Outcome {
    let request = plain_eval(cx).with("column", 12);
    let cuts = |bytes: &[u8]| {
        let after = |text: &[u8]| {
            bytes.windows(text.len()).position(|window| window == text).unwrap_or(0) + text.len()
        };
        // Before a key, inside a key, a string, an integer and a length, and before the end.
        vec![
            1,
            after(b"4:co"),
            after(b"4:code") + 3,
            after(b"columni1"),
            after(b"7:session") + 1,
            bytes.len() - 1,
        ]
    };
    let reply = in_pieces(&session_for_pieces(cx, plain_eval(cx)).await?, request, cuts).await?;
    expect_plain_value(cx, &reply, "an eval sent in seven pieces")
}

/// A character that arrives in pieces is put together
///
/// A server that decodes each read as text garbles it, or loses count of the bytes.
#[check(
    symptom = "text is garbled",
    rare,
    requires = [split_request, text::value],
    refs = [reports::JANK_743, spec::BENCODE],
)]
pub async fn split_character(cx: &Context) -> Outcome {
    let snippet = cx.snippet("string").with_text("😀");
    let session = session_for_pieces(cx, Message::eval(&snippet.code)).await?;
    let inside =
        |bytes: &[u8]| (0..bytes.len()).filter(|at| (0x80..0xC0).contains(&bytes[*at])).collect();
    let reply = in_pieces(&session, Message::eval(&snippet.code), inside).await?;
    expect_eq!(
        reply.values(),
        [snippet.value],
        "with its character cut into bytes, {:?} gave",
        snippet.code
    );
    Ok(())
}

/// A request of 80 KB is read whole
///
/// Editors send whole files, and one read seldom holds more than 64 KB.
#[check(
    symptom = "large requests get lost",
    rare,
    requires = [split_request],
    snippets = [value],
    refs = [reports::JANK_743, reports::CURSIVE_680],
)]
pub async fn large_request(cx: &Context) -> Outcome {
    let request = plain_eval(cx).with("proof/padding", "x".repeat(80 << 10));
    expect_plain_value(cx, &cx.session().await?.request(request).await?, "an eval padded to 80 KB")
}

/// Requests that arrive in one read are all answered
///
/// Editors send several without waiting, as when they connect, and TCP joins them.
#[check(
    symptom = "requests get lost",
    requires = [eval::value],
    snippets = [value],
    refs = [cider::PIPELINING, calva::PIPELINING, conjure::PIPELINING, fireplace::PIPELINING],
)]
pub async fn joined_requests(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    let requests =
        [Message::request("clone"), Message::request("clone"), session.address(plain_eval(cx))];
    let pending = requests.map(|request| session.connection.prepare(request));
    session
        .connection
        .write(&pending.each_ref().map(|pending| pending.request.encode()).concat())
        .await?;
    for pending in &pending {
        pending.until("`done`, after three requests in one write,", Reply::is_done).await?;
    }
    expect_plain_value(cx, &pending[2].so_far(), "the last of three requests in one write")
}

/// A request's keys may come in any order
///
/// Bencode wants them sorted, but Calva and Conjure don't sort them.
#[check(
    symptom = "requests are refused",
    requires = [eval::value],
    snippets = [value],
    refs = [calva::UNSORTED_KEYS, conjure::UNSORTED_KEYS],
)]
pub async fn unsorted_keys(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    let pending = session.connection.prepare(session.address(plain_eval(cx)));
    session.connection.write(&encode_entries(pending.request.iter().rev())).await?;
    expect_plain_value(cx, &pending.done().await?, "an eval with its keys in descending order")
}

/// Keys that the server doesn't know are ignored, whatever they hold
///
/// Editors add options for middleware that may not be there, nested and empty ones among them.
#[check(
    symptom = "requests are refused",
    requires = [eval::value],
    snippets = [value],
    refs = [cider::PRINT_OPTIONS, cider::NIL_AS_LIST, calva::PRINT_OPTIONS, conjure::PRINT_OPTIONS],
)]
pub async fn unknown_keys(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    let nested =
        Dict::new().with("list", ["a", "4:spam", "e"]).with("dict", Dict::new().with("zero", 0));
    for extra in [Value::from(""), Value::NIL, Dict::new().into(), nested.into()] {
        let reply = session.request(plain_eval(cx).with("proof/extra", &extra)).await?;
        expect_plain_value(cx, &reply, &format!("an eval with {extra} under an unknown key"))?;
    }
    Ok(())
}

/// Negative and large integers are read
///
/// They are valid bencode, and a timestamp or a limit easily needs more than 32 bits.
#[check(
    severity = Warn,
    requires = [eval::value],
    snippets = [value],
    refs = [spec::BENCODE, reports::JANK_743],
)]
pub async fn integers(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    for number in [-1_i64, 1 << 40] {
        let reply = session.request(plain_eval(cx).with("proof/number", number)).await?;
        expect_plain_value(cx, &reply, &format!("an eval with {number} under an unknown key"))?;
    }
    Ok(())
}

/// An option that is nil does no harm
///
/// Bencode has no nil, and CIDER writes it as an empty list. The request may be refused, but not
/// left unanswered.
#[check(
    severity = Warn,
    symptom = "a nil option hangs the request",
    disruptive,
    requires = [eval::value],
    snippets = [value],
    refs = [reports::CIDER_4186],
)]
pub async fn nil_options(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    for key in ["nrepl.middleware.print/stream?", "nrepl.middleware.print/options", "file", "ns"] {
        session.request(plain_eval(cx).with(key, Value::NIL)).await?;
        expect_working(cx, &session, &format!("after an empty list as `{key}`, ")).await?;
    }
    Ok(())
}

/// The `id` in the `done` of an eval that was sent with this one, or with none.
async fn id_echoed(cx: &Context, id: Option<Value>) -> Outcome<Option<Value>> {
    let connection = cx.connect_ungraded().await?;
    let session = connection.session().await.set_up()?;
    session.control(plain_eval(cx)).await.set_up()?;
    let earlier = connection.received();
    let ends_it = |message: &Seen| {
        message.is_done()
            && !earlier.iter().any(|old| old.has("id") && old.get("id") == message.get("id"))
    };
    connection.send_verbatim(session.address(plain_eval(cx)).with_some("id", id)).await?;
    connection.until("`done`", |received| received[earlier.len()..].iter().any(ends_it)).await?;
    Ok(connection.received()[earlier.len()..]
        .iter()
        .find(|m| ends_it(m))
        .and_then(|done| done.get("id").cloned()))
}

/// An id comes back as it was sent, even an integer or odd text
///
/// To the server it is opaque, and a client compares it exactly.
#[check(
    severity = Warn,
    requires = [eval::value],
    snippets = [value],
    refs = [spec::ID, nrepl::RESPONSE_FOR],
)]
pub async fn odd_ids(cx: &Context) -> Outcome {
    for id in [Value::from("007"), Value::from("é 4:id\"\n"), Value::from(7)] {
        let echoed = id_echoed(cx, Some(id.clone())).await?;
        expect!(
            echoed.as_ref() == Some(&id),
            "the id {id} came back as {}, want it unchanged",
            shown(echoed.as_ref())
        );
        cx.close_all().await;
    }
    Ok(())
}

/// A request without an id is answered without one
///
/// The id is optional, and an empty list in its place is no id that a client can look up.
#[check(
    severity = Warn,
    requires = [eval::value],
    snippets = [value],
    refs = [nrepl::RESPONSE_FOR, reports::NBB_294],
)]
pub async fn no_id(cx: &Context) -> Outcome {
    let echoed = id_echoed(cx, None).await?;
    expect!(echoed.is_none(), "the reply's `id` is {}, want no such key", shown(echoed.as_ref()));
    Ok(())
}

/// Two sessions that print at once on one connection don't tear or swap each other's replies
///
/// CIDER's two sessions share a socket. Writes to it that aren't whole ruin the stream.
#[check(
    symptom = "output is lost or mixed up",
    features = [Output],
    rare,
    requires = [output::many_lines, joined_requests],
    snippets = [count, value],
    refs = [reports::NREPL_132, cider::TOOLING_SESSION],
)]
pub async fn whole_frames(cx: &Context) -> Outcome {
    let first = cx.session().await?;
    let second = first.connection.session().await.set_up()?;
    tokio::try_join!(
        output::expect_count(cx, &first, 100),
        output::expect_count(cx, &second, 101)
    )?;
    expect_working(cx, &first, "afterwards, ").await
}
