//! Text that isn't plain ASCII comes back exactly as it was.

use proof::prelude::*;

use crate::evidence::{calva, cider, cmdline, conjure, fireplace, nrepl, reports};
use crate::expect::{
    expect_effect, expect_no_error, expect_output, expect_printed, expect_snippet, expect_working,
};
use crate::setup::{assignment, controlled_session, fresh_name, plain_eval};
use crate::{eval, output, stdin};

/// Characters of two, three and four bytes, and a letter with a combining accent.
pub(crate) const NON_ASCII: &str = "é € 😀 日本語 e\u{301}";
/// What means something to bencode, to `format`, or to a regular expression's replacement.
const LOOK_ALIKES: &str = "4:spam i42e le de 100% %s %d $1 ;x";

/// Skips if a euro sign came back as its code point, which is the language's way and no loss.
fn skip_if_escaped(text: &str) -> Outcome {
    if !text.contains('€') && (text.to_lowercase().contains("20ac") || text.contains(",8364,")) {
        return Err(
            Skip::not_offered("the language prints such characters as numbers or escapes").into()
        );
    }
    Ok(())
}

/// A value keeps its non-ASCII characters
///
/// Lengths in bencode count bytes. A server that counts characters derails the whole stream.
#[check(
    symptom = "non-ASCII text is garbled",
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE, cmdline::VALUE, nrepl::UTF8],
)]
pub async fn value(cx: &Context) -> Outcome {
    let Snippet { code, value, .. } = cx.snippet("string").with_text(NON_ASCII);
    let values = cx.session().await?.eval(&code).await?.values();
    skip_if_escaped(&values.concat())?;
    expect_eq!(values, [value], "evaluating {} gave", Value::from(&code));
    Ok(())
}

/// Text that looks like bencode or a format string is just text
///
/// It gets mangled by a server that builds replies by formatting, or finds their ends by searching.
#[check(
    symptom = "some text is garbled",
    rare,
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, reports::CIDER_1677],
)]
pub async fn look_alikes(cx: &Context) -> Outcome {
    expect_snippet(&cx.session().await?, &cx.snippet("string").with_text(LOOK_ALIKES), "").await
}

/// Output keeps its non-ASCII characters
///
/// Output goes through a writer of its own, which may not be UTF-8, or may cut a surrogate pair.
#[check(
    symptom = "non-ASCII output is garbled",
    features = [Output],
    requires = [eval::stdout],
    snippets = [print],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::STDOUT, cmdline::OUTPUT],
)]
pub async fn printed(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for text in [NON_ASCII, "😀", "👩\u{200D}💻 🇳🇴 👍🏽", "é\n", "€😀\n"] {
        expect_printed(cx, &session, text).await?;
    }
    Ok(())
}

/// No character is torn at the edge of an output buffer
///
/// Clients decode each message by itself, so half a character is lost for good.
#[check(
    symptom = "long non-ASCII output is garbled",
    cause = "characters are torn or not UTF-8",
    features = [Output],
    rare,
    requires = [printed, output::large],
    snippets = [print],
    refs = [reports::NREPL_432, cider::STDOUT, calva::STDOUT, conjure::STDOUT, fireplace::UTF8],
)]
pub async fn output_boundary(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    // Whatever the buffer's size up to 8 KB, in bytes or UTF-16 units, one of these straddles it.
    for (shift, character, count) in [("", "€", 2800), ("x", "€", 2800), ("x", "😀", 4100)] {
        expect_printed(cx, &session, &format!("{shift}{}", character.repeat(count))).await?;
    }
    Ok(())
}

/// Output keeps its control characters
///
/// Progress bars need their carriage returns, and tables their tabs.
#[check(
    symptom = "some output is garbled",
    features = [Output],
    rare,
    requires = [eval::stdout],
    snippets = [print],
    refs = [reports::CIDER_1677, cider::STDOUT, calva::STDOUT, conjure::STDOUT],
)]
pub async fn control_chars(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    for text in ["a\tb", "\x1b[31mred\x1b[0m", "back\\slash \\n \"quoted\"", LOOK_ALIKES] {
        expect_printed(cx, &session, text).await?;
    }
    for text in ["10%\r20%\r", "a\r\nb"] {
        match expect_printed(cx, &session, text).await {
            // CIDER itself turns returns into newlines.
            Err(Stop::Violation(problem)) => cx.breaks([calva::CLIENT, conjure::CLIENT], problem),
            other => other?,
        }
    }
    Ok(())
}

/// Standard error keeps its lines and its non-ASCII characters
///
/// It has a writer of its own, with bugs of its own.
#[check(
    symptom = "stderr is garbled",
    features = [Output],
    rare,
    requires = [eval::stderr],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR, fireplace::STDERR],
)]
pub async fn stderr(cx: &Context) -> Outcome {
    let text = format!("one\n\n{NON_ASCII}\ntwo");
    let Snippet { code, err, .. } = cx.snippet("print-err").with_text(&text);
    expect_output(cx, &cx.session().await?, Message::eval(code), ("err", &err)).await
}

/// The report of an exception keeps its non-ASCII characters
///
/// Messages quote the user's data.
#[check(
    symptom = "error messages are garbled",
    features = [Errors],
    rare,
    requires = [eval::error_message],
    snippets = [raise],
    refs = [cider::STDERR, calva::STDERR, conjure::STDERR],
)]
pub async fn exception(cx: &Context) -> Outcome {
    let message = "é € 😀 100%s";
    let reply = eval::raise(cx, message).await?;
    skip_if_escaped(&reply.err())?;
    eval::expect_message(cx, &reply, message)
}

/// Input keeps its non-ASCII characters
///
/// Otherwise the code reads something that the user didn't type.
#[check(
    symptom = "typed input is garbled",
    features = [Input],
    rare,
    requires = [value, stdin::roundtrip],
    snippets = [read_line],
    refs = [cider::STDIN, calva::STDIN, conjure::STDIN],
)]
pub async fn input(cx: &Context) -> Outcome {
    stdin::expect_line(cx, &cx.session().await?, &[&format!("{NON_ASCII}\n")], NON_ASCII).await
}

/// A name may have non-ASCII letters
///
/// People name things in their own language.
#[check(
    severity = Warn,
    requires = [value, eval::redefine],
    snippets = [assign],
    refs = [nrepl::UTF8],
)]
pub async fn name(cx: &Context) -> Outcome {
    let (session, snippet) =
        (cx.session().await?, assignment(cx, &format!("{}é", fresh_name()), 7));
    if session.eval(&snippet.code).await?.is_error() {
        return Err(Skip::not_offered("the language has no such names").into());
    }
    expect_effect(&session, &snippet, &format!("after {:?}, ", snippet.code)).await
}

/// An eval's `file` may have spaces, backslashes, quotes and non-ASCII characters
///
/// Editors send the buffer's path with every eval. A server that pastes it into code breaks on these.
#[check(
    symptom = "evals fail in some folders",
    rare,
    requires = [eval::value],
    refs = [cider::EVAL_LOCATION, calva::EVAL_LOCATION, conjure::EVAL_LOCATION, fireplace::EVAL_LOCATION],
)]
pub async fn file_path(cx: &Context) -> Outcome {
    let session = controlled_session(cx).await?;
    for path in
        ["/home/José/my 项目/100%/proof", r"C:\Users\new\proof", "*cider-repl \"a\":b(clj)*"]
    {
        let reply = session
            .request(plain_eval(cx).with("file", path).with("line", 1).with("column", 1))
            .await?;
        let subject = format!("an eval from the file {path:?}");
        expect_no_error(&reply, &subject)?;
        expect_eq!(reply.values(), [cx.snippet("value").value.as_str()], "{subject} gave");
    }
    expect_working(cx, &session, "afterwards, ").await
}
