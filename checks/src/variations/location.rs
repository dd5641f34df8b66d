//! Where code came from: for "go to definition", and for the place of an error.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure, fireplace, nrepl, reports, spec};
use crate::steps::{fresh_name, given};
use crate::{eval, load_file, session};

const LINE: usize = 440;
const FILE: &str = "proof_located";

fn eval_from_file(code: &str) -> Message {
    Message::eval(code)
        .with("file", format!("/home/user/project/{FILE}"))
        .with("line", LINE as i64)
        .with("column", 3)
}

fn load_with_lines_before(code: &str, lines: usize) -> Message {
    load_file::load(&format!("{}{code}\n", "\n".repeat(lines)))
        .with("file-path", format!("/home/user/project/{FILE}"))
        .with("file-name", FILE)
}

fn has_number(text: &str, number: usize) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == number.to_string())
}

/// What the `function` snippet says of its place, after `request` has defined it.
async fn place_of_function(cx: &Context, request: impl Fn(&str) -> Message) -> Outcome<String> {
    let (session, function) =
        (cx.session().await?, cx.snippet("function").with("name", &fresh_name()));
    if function.usage.is_empty() {
        let explanation = "the `function` snippet has no `use`, code that gives its file and line";
        return Err(Skip::new(proof::check::SkipReason::MissingSnippet, explanation).into());
    }
    session.request(request(&function.code)).await?;
    Ok(session.eval(&function.usage).await?.values().concat())
}

/// A definition knows the `file` of its eval
///
/// Otherwise "go to definition" fails for everything that was evaluated form by form.
#[check(
    area = "eval",
    severity = Fail,
    symptom = "definitions cannot be found",
    requires = [session::persistent],
    snippets = [function],
    refs = [cider::EVAL_LOCATION, cider::JUMP, conjure::EVAL_LOCATION, conjure::DEFINITION, reports::NBB_184, spec::EVAL_LOCATION],
)]
pub async fn location_file(cx: &Context) -> Outcome {
    let place = place_of_function(cx, eval_from_file).await?;
    expect!(
        place.contains(FILE),
        "a function evaluated from the file {FILE} is at {place}, want that file"
    );
    Ok(())
}

/// A definition knows the `line` of its eval
///
/// Otherwise "go to definition" lands at the top of the file.
#[check(
    area = "eval",
    severity = Warn,
    requires = [session::persistent],
    snippets = [function],
    refs = [nrepl::LINE_COLUMN, fireplace::EVAL_LOCATION, reports::BABASHKA_NREPL_67],
)]
pub async fn location_line(cx: &Context) -> Outcome {
    let place = place_of_function(cx, eval_from_file).await?;
    expect!(
        has_number(&place, LINE),
        "a function evaluated from line {LINE} is at {place}, want that line"
    );
    Ok(())
}

/// A loaded definition knows its file and line
///
/// They are what "go to definition" goes by.
#[check(
    area = "load-file",
    severity = Warn,
    requires = [load_file::value, session::persistent],
    snippets = [function],
    refs = [calva::DEFINITION, reports::BABASHKA_NREPL_67],
)]
pub async fn location(cx: &Context) -> Outcome {
    let place = place_of_function(cx, |code| load_with_lines_before(code, LINE - 1)).await?;
    expect!(
        place.contains(FILE) && has_number(&place, LINE),
        "a function on line {LINE} of the file {FILE} is at {}, want that file and line",
        Value::from(&place)
    );
    Ok(())
}

fn expect_line_in(reply: &Reply, line: usize) -> Outcome {
    let err = reply.err();
    expect!(
        has_number(&err, line),
        "the report of an error on line {line} is {}, want that line in it",
        Value::from(&err)
    );
    Ok(())
}

/// A compiler's error names the line in the file, not in the request
///
/// CIDER marks the place that it finds in the report.
#[check(
    area = "eval",
    severity = Warn,
    requires = [super::errors::error_message, eval::error_finishes],
    snippets = [undefined],
    refs = [nrepl::LINE_COLUMN, cider::EVAL_LOCATION],
)]
pub async fn error_location(cx: &Context) -> Outcome {
    expect_line_in(
        &cx.session().await?.request(eval_from_file(&cx.snippet("undefined").code)).await?,
        LINE,
    )
}

/// An error in a loaded file names its line, as of the latest load
///
/// The user has no other way to find it.
#[check(
    area = "load-file",
    severity = Warn,
    requires = [super::errors::error_message, load_file::value, eval::survives_error],
    snippets = [undefined],
    refs = [cider::LOAD_FILE_ERR],
)]
pub async fn error_line(cx: &Context) -> Outcome {
    let (session, code) = (cx.session().await?, &cx.snippet("undefined").code);
    for line in [LINE, LINE + 111] {
        expect_line_in(&session.request(load_with_lines_before(code, line - 1)).await?, line)?;
    }
    Ok(())
}

/// A later error doesn't hold the contents of a loaded file
///
/// A server that takes `file` for a name, as it is in an eval, prints the whole file in each report.
#[check(
    area = "load-file",
    severity = Warn,
    requires = [load_file::value, eval::error_finishes],
    snippets = [undefined, comment, value],
    refs = [reports::BABASHKA_NREPL_67],
)]
pub async fn contents_not_name(cx: &Context) -> Outcome {
    let (session, marker) = (cx.session().await?, fresh_name());
    let contents = format!("{}{marker}\n{}", cx.snippet("comment").code, cx.snippet("value").code);
    given(session.request(load_file::load(&contents)).await)?;
    let err = session.eval(&cx.snippet("undefined").code).await?.err();
    expect!(
        !err.contains(&marker),
        "after a load, the report of an error is {}, want it without the file",
        Value::from(&err)
    );
    Ok(())
}
