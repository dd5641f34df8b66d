//! The options of nREPL's print middleware, which editors send to every server.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports};
use crate::expect::{expect_status, expect_value, fault_for, has_ex, shown};
use crate::setup::{controlled_session, given, plain_eval, skip_unless, unknown_namespace};
use crate::{eval, text};

/// Each with the editors that name it by default.
const EDITORS_PRINTERS: [(&str, &[Client]); 4] = [
    ("cider.nrepl.pprint/pprint", &[calva::CLIENT, conjure::CLIENT]),
    ("cider.nrepl.pprint/clojure-pprint", &[cider::CLIENT]),
    ("cider.nrepl.pprint/fipp-pprint", &[fireplace::CLIENT]),
    ("cider.nrepl.pprint/pr", &[cider::CLIENT]),
];
const NREPLS_PRINTER: &str = "nrepl.util.print/pprint";
const NO_PRINTER: &str = "nrepl.middleware.print/error";
const TRUNCATED: &str = "nrepl.middleware.print/truncated";
const CHUNK: u32 = 16;

fn key(option: &str) -> String {
    format!("nrepl.middleware.print/{option}")
}

/// A session, and what `wide-value` gives in it without options.
struct Wide {
    session: Session,
    request: Message,
    plain: String,
}

impl Wide {
    async fn open(cx: &Context) -> Outcome<Self> {
        let (session, request) =
            (cx.session().await?, Message::eval(&cx.snippet("wide-value").code));
        let plain = session.request(request.clone()).await.set_up()?.values().concat();
        skip_unless(
            plain.len() >= 100,
            format!("`wide-value` gave {plain:?}, not 100 characters or more"),
        )?;
        Ok(Self { session, request, plain })
    }

    async fn with(&self, options: impl IntoIterator<Item = (&str, Value)>) -> Outcome<Reply> {
        let add = |request: Message, (option, value)| request.with(&key(option), value);
        Ok(self.session.request(options.into_iter().fold(self.request.clone(), add)).await?)
    }

    async fn with_printer(&self, printer: &str) -> Outcome<Reply> {
        self.with([
            ("print", printer.into()),
            ("options", Dict::new().with("right-margin", 40).into()),
        ])
        .await
    }

    async fn expect_whole_with(&self, printer: &str) -> Outcome {
        let bare = |text: &str| text.replace(|c: char| !c.is_alphanumeric(), "");
        let value = self.with_printer(printer).await?.values().concat();
        // A printer has its own layout, and may tag what it prints.
        expect!(
            bare(&value).contains(&bare(&self.plain)),
            "with the printer {printer}, the value is {}, want all of {} in it",
            Value::from(&value),
            Value::from(&self.plain),
        );
        Ok(())
    }
}

/// The value arrives with each editor's printer
///
/// They name their printer whether or not the server has it.
#[check(
    symptom = "no result with pretty printing on",
    requires = [eval::value],
    snippets = [wide_value],
    refs = [cider::PRINT_OPTIONS, calva::PRINT_OPTIONS, conjure::PRINT_OPTIONS, fireplace::PRINT_OPTIONS, reports::BABASHKA_NREPL_18],
)]
pub async fn editors_printers(cx: &Context) -> Outcome {
    let wide = Wide::open(cx).await?;
    for (printer, senders) in EDITORS_PRINTERS {
        // fireplace names its printer only to a server with `info`.
        let is_sent = senders != [fireplace::CLIENT] || cx.offers("info");
        let plain_values = async {
            let text = cx.optional_snippet("string").map(|string| string.with_text("a b"));
            for Snippet { code, value, .. } in text.iter().chain([cx.snippet("value")]) {
                let request = Message::eval(code).with(&key("print"), printer);
                let printed = wide.session.request(request).await?.values().concat();
                // Pretty printers end with a newline.
                expect_eq!(printed.trim_end(), value, "with the printer {printer}, {code:?} gave");
            }
            Ok(())
        };
        match wide.expect_whole_with(printer).await.and(plain_values.await) {
            Err(Stop::Violation(problem)) => {
                fault_for(cx, if is_sent { senders } else { &[] }, problem)
            }
            other => other?,
        }
    }
    Ok(())
}

/// The value arrives with a printer that doesn't exist
///
/// The printer is a user's setting, and nREPL falls back to its own.
#[check(
    severity = Warn,
    requires = [editors_printers],
    snippets = [wide_value],
    refs = [reports::BABASHKA_NREPL_18],
)]
pub async fn unknown_printer(cx: &Context) -> Outcome {
    Wide::open(cx).await?.expect_whole_with(&format!("{}/printer", unknown_namespace())).await
}

/// A pretty printer keeps to the margin, or the server says that it has none
///
/// Otherwise the user's setting silently does nothing.
#[check(
    severity = Warn,
    cause = "print options are ignored",
    alone,
    requires = [editors_printers],
    snippets = [wide_value],
    capabilities = [clojure],
    refs = [reports::BABASHKA_NREPL_18, cider::PRINT_OPTIONS],
)]
pub async fn pretty(cx: &Context) -> Outcome {
    let wide = Wide::open(cx).await?;
    skip_unless(wide.plain.contains(' '), "`wide-value` has no place for a line break")?;
    let mut narrowest = None;
    for printer in EDITORS_PRINTERS.map(|(printer, _)| printer).into_iter().chain([NREPLS_PRINTER])
    {
        let reply = wide.with_printer(printer).await?;
        if !reply.has_status(NO_PRINTER) {
            let width = reply.values().concat().lines().map(str::len).max();
            narrowest = narrowest.into_iter().chain(width).min();
        }
    }
    let width = narrowest.ok_or_else(|| {
        Skip::not_offered("the server says that it has none of the editors' printers")
    })?;
    expect!(
        width <= 40,
        "with a `right-margin` of 40, the best printer gave a line of {width} characters"
    );
    Ok(())
}

/// A streamed value's chunks join to the whole
///
/// CIDER's REPL and fireplace ask for streaming with every eval, and join what comes. A server
/// that ignores the option gets a warning.
#[check(
    symptom = "results are garbled",
    cause = "print options are ignored",
    requires = [eval::value],
    snippets = [wide_value],
    refs = [cider::STREAMED_VALUE, fireplace::PRINT_OPTIONS, fireplace::SPLIT_VALUES, nrepl::STREAMED_VALUE],
)]
pub async fn stream(cx: &Context) -> Outcome {
    let wide = Wide::open(cx).await?;
    let reply =
        wide.with([("stream?", "1".into()), ("buffer-size", i64::from(CHUNK).into())]).await?;
    let chunks = reply.values();
    expect_eq!(chunks.concat(), wide.plain, "streamed, the value is");
    if reply.messages.iter().filter(|it| it.has("value")).rev().skip(1).any(|it| it.has("ns")) {
        cx.breaks(
            [fireplace::CLIENT],
            "a chunk before the last has `ns`, which ends a value; want it after them",
        );
    }
    if chunks.len() == 1 {
        cx.warn(format!(
            "with a `buffer-size` of {CHUNK}, the value came in one piece, want chunks"
        ));
    }
    Ok(())
}

/// No character of a streamed value is torn between chunks
///
/// Clients decode each chunk by itself.
#[check(
    symptom = "non-ASCII results are garbled",
    cause = "characters are torn or not UTF-8",
    rare,
    requires = [stream, text::value],
    refs = [cider::STREAMED_VALUE, fireplace::UTF8, reports::NREPL_432],
)]
pub async fn stream_text(cx: &Context) -> Outcome {
    let snippet = cx.snippet("string").with_text(&"😀€".repeat(CHUNK as usize));
    let request = Message::eval(&snippet.code)
        .with(&key("stream?"), "1")
        .with(&key("buffer-size"), i64::from(CHUNK));
    let chunks = cx.session().await?.request(request).await?.values();
    expect_eq!(chunks.concat(), snippet.value, "streamed, the value is");
    skip_unless(chunks.len() > 1, "the value came in one piece")
}

/// A value beyond the quota is cut, and says so
///
/// The quota is all that keeps an endless value from freezing the editor.
#[check(
    severity = Warn,
    cause = "print options are ignored",
    requires = [eval::value],
    snippets = [wide_value],
    refs = [conjure::PRINT_OPTIONS, cider::PRINT_OPTIONS],
)]
pub async fn quota(cx: &Context) -> Outcome {
    let wide = Wide::open(cx).await?;
    let reply = wide.with([("quota", 20.into())]).await?;
    let value = reply.values().concat();
    expect!(
        (1..=20).contains(&value.len()) && wide.plain.starts_with(&value),
        "with a quota of 20, the value is {}, want its first 20 characters",
        Value::from(&value),
    );
    expect_status(&reply, TRUNCATED, "an eval whose value was cut")
}

/// Print options hold for one request only
///
/// If a quota sticks, later results are cut without anybody having asked. Editors repeat their
/// options in every eval, so they don't notice.
#[check(
    severity = Warn,
    symptom = "later results are cut",
    requires = [stream],
    refs = [nrepl::STREAMED_VALUE],
)]
pub async fn options_temporary(cx: &Context) -> Outcome {
    let wide = Wide::open(cx).await?;
    let options = [("quota", 20.into()), ("stream?", "1".into()), ("buffer-size", 8.into())];
    let has_effect = wide.with(options).await?.values() != [wide.plain.as_str()];
    skip_unless(has_effect, "the server ignores print options")?;
    expect_value(
        &wide.session,
        &cx.snippet("wide-value").code,
        &wide.plain,
        "after an eval with print options, ",
    )
    .await
}

/// The value arrives whichever fields are named to be printed
///
/// Tools name fields of their own there, which a reply may not have.
#[check(severity = Warn, requires = [eval::value], snippets = [value], refs = [nrepl::PRINT_KEYS])]
pub async fn keys(cx: &Context) -> Outcome {
    // No editor sends the option, so no rule may blame an editor's trouble on these replies.
    let session = cx.connect_ungraded().await?.session().await.set_up()?;
    given(session.control(plain_eval(cx)).await)?;
    for keys in [Value::from(["value"]), Value::from(["value", "proof"])] {
        let values = session.request(plain_eval(cx).with(&key("keys"), &keys)).await?.values();
        expect_eq!(
            values,
            [cx.snippet("value").value.as_str()],
            "with the `keys` {keys}, an eval gave"
        );
    }
    Ok(())
}

/// An exception is reported whatever the options for it, and printed on request
///
/// A tool that shows exceptions itself asks for them as data. A server may ignore that.
#[check(
    severity = Warn,
    features = [Errors],
    requires = [eval::error_report, eval::survives_error],
    snippets = [value],
    refs = [nrepl::CAUGHT],
)]
pub async fn caught(cx: &Context) -> Outcome {
    let (session, throw) =
        (controlled_session(cx).await?, Message::eval(&cx.snippet("throw").code));
    for (option, value) in
        [("print?", "1".to_owned()), ("caught", format!("{}/handler", unknown_namespace()))]
    {
        let reply = session
            .request(throw.clone().with(&format!("nrepl.middleware.caught/{option}"), value))
            .await?;
        expect!(
            has_ex(&reply),
            "with the option `{option}`, an eval that throws sent no `ex`, want one"
        );
        let printed = reply.get("nrepl.middleware.caught/throwable");
        expect!(
            printed.is_none_or(Value::is_string),
            "the `throwable` is {}, want it printed",
            shown(printed)
        );
    }
    Ok(())
}
