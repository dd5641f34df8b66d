//! Where code came from: for "go to definition", and for the place of an error.

use proof::prelude::*;

use crate::evidence::{cider, conjure, fireplace, nrepl, reports, spec};
use crate::setup::{fresh_name, require_field};
use crate::{eval, session};

pub(crate) const LINE: usize = 440;
pub(crate) const FILE: &str = "proof_located";

fn eval_from_file(code: &str) -> Message {
    Message::eval(code)
        .with("file", format!("/home/user/project/{FILE}"))
        .with("line", LINE as i64)
        .with("column", 3)
}

pub(crate) fn has_number(text: &str, number: usize) -> bool {
    text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == number.to_string())
}

/// What the `function` snippet says of its place, after `request` has defined it.
pub(crate) async fn place_of_function(
    cx: &Context,
    request: impl Fn(&str) -> Message,
) -> Outcome<String> {
    let (session, function) =
        (cx.session().await?, cx.snippet("function").with("name", &fresh_name()));
    require_field(&function.usage, "function", "use")?;
    session.request(request(&function.code)).await?;
    Ok(session.eval(&function.usage).await?.values().concat())
}

/// A definition knows the `file` of its eval
///
/// Otherwise "go to definition" fails for everything that was evaluated form by form.
#[check(
    symptom = "definitions cannot be found",
    cause = "the `file` and `line` of code are ignored",
    features = [Definition],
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
    severity = Warn,
    cause = "the `file` and `line` of code are ignored",
    features = [Definition],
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

pub(crate) fn expect_line_in(reply: &Reply, line: usize) -> Outcome {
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
    severity = Warn,
    cause = "the `file` and `line` of code are ignored",
    features = [Errors],
    requires = [eval::error_message, eval::error_finishes],
    refs = [nrepl::LINE_COLUMN, cider::EVAL_LOCATION],
)]
pub async fn error_location(cx: &Context) -> Outcome {
    expect_line_in(
        &cx.session().await?.request(eval_from_file(&cx.snippet("undefined").code)).await?,
        LINE,
    )
}
