//! Code and values of every shape.

use std::time::Duration;

use proof::prelude::*;

use crate::evidence::{calva, cider, cmdline, conjure, fireplace, reply, reports};
use crate::expect::{
    expect_effect, expect_no_error, expect_snippet, expect_value, expect_working, skip_if_abridged,
};
use crate::output::{LONGEST_LITERAL, numbered};
use crate::setup::{assignment, controlled_session, fresh_name, given, require_several_values};
use crate::{eval, framing, load_file, session};

const TIME_TO_FINISH: Duration = Duration::from_millis(200);

async fn expect_nothing_happens(cx: &Context, codes: &[&str]) -> Outcome {
    let session = controlled_session(cx).await?;
    for code in codes {
        expect_no_error(&session.eval(*code).await?, &format!("evaluating {code:?}"))?;
    }
    expect_working(cx, &session, "afterwards, ").await
}

/// Empty and blank code is no error
///
/// Users press Enter at an empty prompt, and REPLy begins by evaluating nothing.
#[check(
    symptom = "an empty line is an error",
    rare,
    requires = [eval::value],
    snippets = [value],
    refs = [reply::EMPTY_CODE, reports::PHEL_2895],
)]
pub async fn empty(cx: &Context) -> Outcome {
    expect_nothing_happens(cx, &["", " ", "\n"]).await
}

/// Code that is only a comment is no error
///
/// Users evaluate regions, and a region may hold nothing else.
#[check(severity = Warn, requires = [empty], snippets = [value], refs = [reports::PHEL_2895])]
pub async fn only_comment(cx: &Context) -> Outcome {
    let comment = &cx.snippet("comment").code;
    expect_nothing_happens(cx, &[comment, &format!("{comment}\n")]).await
}

/// Line ends and comments around a form change nothing
///
/// Editors send the text as it is in the buffer: with a final newline, with CRLF, or with a
/// comment that would swallow a closing bracket put after it.
#[check(
    symptom = "some code gives no result, or two",
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE],
)]
pub async fn surroundings(cx: &Context) -> Outcome {
    let (session, Snippet { code, value, .. }) =
        (controlled_session(cx).await?, cx.snippet("value"));
    let mut codes =
        vec![format!("{code}\n"), format!("\n\n{code} \n\n"), format!("\r\n{code}\r\n")];
    if let Some(Snippet { code: comment, .. }) = cx.optional_snippet("comment") {
        codes.extend([format!("{comment}\n{code}"), format!("{code} {comment}")]);
    }
    for code in codes {
        expect_value(&session, &code, value, "").await?;
    }
    Ok(())
}

/// Evaluates each line of a snippet by itself, and wants the matching one of its `values`.
async fn expect_each_line(cx: &Context, snippet: &Snippet) -> Outcome {
    let (lines, values) = (snippet.code.lines().count(), snippet.values.len());
    if lines != values {
        return Err(Stop::Error(format!(
            "the snippet has {lines} lines and {values} `values`, want one for each"
        )));
    }
    let session = cx.session().await?;
    for (code, value) in snippet.code.lines().zip(&snippet.values) {
        let values = session.eval(code).await?.values();
        let problem = format!("evaluating {} gave {values:?}, want [{value:?}]", Value::from(code));
        expect!(values.last() == Some(value), "{problem}");
        if values.len() > 1 {
            // Calva shows only the last.
            cx.breaks([cider::CLIENT, conjure::CLIENT, fireplace::CLIENT], problem);
        }
    }
    Ok(())
}

/// Nil, false, zero and empty things are values too
///
/// A server that tests for truth sends nothing for them, or takes them for the end of the code.
#[check(
    symptom = "some results are missing",
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE, cmdline::VALUE],
)]
pub async fn empty_values(cx: &Context) -> Outcome {
    expect_each_line(cx, cx.snippet("empty-values")).await
}

/// A nested or compound form gives one value, printed as the language prints it
///
/// Compilers take a top-level block apart, and that must not show.
#[check(
    symptom = "some results are wrong",
    rare,
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE],
)]
pub async fn compound(cx: &Context) -> Outcome {
    expect_each_line(cx, cx.snippet("compound")).await
}

/// A value of 48 KB arrives whole
///
/// Only a client's quota may cut a value, or the language's printer if it says so.
#[check(
    symptom = "long results are cut",
    rare,
    requires = [framing::large_request],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE],
)]
pub async fn large_value(cx: &Context) -> Outcome {
    let Snippet { code, value, .. } = cx.snippet("string").with_text(&numbered(LONGEST_LITERAL));
    let values = cx.session().await?.eval(&code).await?.values();
    skip_if_abridged(&values.concat(), &value)?;
    expect_eq!(values, [value], "evaluating {} gave", Value::from(&code));
    Ok(())
}

/// Defining a name again replaces it
///
/// Editing a function and evaluating it again is how a REPL is used.
#[check(
    symptom = "edits have no effect",
    requires = [session::persistent],
    snippets = [assign],
    refs = [reports::PHEL_2898, cider::VALUE, calva::VALUE, conjure::VALUE],
)]
pub async fn redefine(cx: &Context) -> Outcome {
    let (session, name) = (cx.session().await?, fresh_name());
    // The first code comes again, in case the server remembers what it has compiled.
    for number in [1, 2, 1] {
        let snippet = assignment(cx, &name, number);
        session.eval(&snippet.code).await?;
        expect_effect(&session, &snippet, &format!("after {:?}, ", snippet.code)).await?;
    }
    Ok(())
}

/// All of several forms run, in order, even those after a nil
///
/// Users evaluate regions and whole buffers.
#[check(
    symptom = "only part of a region runs",
    cause = "only a part of the code is evaluated or answered",
    rare,
    requires = [redefine],
    snippets = [assign],
    refs = [reports::NBB_294, cider::VALUE, conjure::VALUE],
)]
pub async fn side_effects(cx: &Context) -> Outcome {
    let (session, name) = (cx.session().await?, fresh_name());
    let (first, last) = (assignment(cx, &name, 1), assignment(cx, &name, 2));
    let between = cx.optional_snippet("empty-values").and_then(|empty| empty.code.lines().next());
    let code = cx.join(&[&[&*first.code], between.as_slice(), &[&last.code]].concat());
    session.eval(&code).await?;
    // A server that says `done` too early gets the time to run the rest.
    if session.eval(&last.usage).await?.values() != [last.value.as_str()] {
        tokio::time::sleep(TIME_TO_FINISH).await;
    }
    expect_effect(&session, &last, &format!("after {code:?}, ")).await
}

/// Every form gives its value, even a nil, and even when two are equal
///
/// A client can't tell which form a missing value belongs to.
#[check(
    symptom = "results are missing",
    cause = "only a part of the code is evaluated or answered",
    rare,
    requires = [eval::multiple_forms, empty_values],
    refs = [fireplace::VALUE, cider::VALUE, conjure::VALUE],
)]
pub async fn every_value(cx: &Context) -> Outcome {
    let (empty, plain) = (cx.snippet("empty-values"), cx.snippet("value"));
    require_several_values(cx)?;
    let code = cx.join(&Vec::from_iter(empty.code.lines().chain([&*plain.code; 2])));
    let wanted = [empty.values.clone(), vec![plain.value.clone(); 2]].concat();
    expect_eq!(cx.session().await?.eval(&code).await?.values(), wanted, "evaluating {code:?} gave");
    Ok(())
}

/// Reader conditionals are allowed
///
/// Editors send the forms of `.cljc` files as they are.
#[check(
    symptom = "code from .cljc files fails",
    rare,
    requires = [eval::value],
    refs = [reports::ARCADIA_338, cider::VALUE, conjure::VALUE],
)]
pub async fn reader_conditional(cx: &Context) -> Outcome {
    expect_snippet(&cx.session().await?, cx.snippet("reader-conditional"), "").await
}

/// The reader's special syntax works
///
/// A server that reads code itself, or prints it and reads it again, has to know all of it.
#[check(
    symptom = "some valid code fails",
    rare,
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE],
)]
pub async fn reader_syntax(cx: &Context) -> Outcome {
    expect_each_line(cx, cx.snippet("syntax")).await
}

/// Code is read with what earlier code has set up, even in the same request
///
/// An alias is made at the top of a file and used below it, so forms must be read one at a time.
#[check(
    symptom = "aliased keywords fail",
    rare,
    requires = [eval::value],
    refs = [cider::VALUE, calva::VALUE, conjure::VALUE, fireplace::VALUE],
)]
pub async fn reader_state(cx: &Context) -> Outcome {
    let (session, template) = (cx.session().await?, cx.snippet("reader-state"));
    let first = template.with("name", &fresh_name());
    given(expect_no_error(&session.eval(&first.code).await.set_up()?, "`reader-state`"))?;
    expect_effect(&session, &first, &format!("after {:?}, ", first.code)).await?;

    let requests: [fn(&str) -> Message; 2] = [|code| Message::eval(code), load_file::load];
    for request in requests.into_iter().take(if cx.offers("load-file") { 2 } else { 1 }) {
        let Snippet { code, usage, .. } = template.with("name", &fresh_name());
        let request = request(&cx.join(&[&code, &usage]));
        expect_no_error(&session.request(request.clone()).await?, &request.to_string())?;
    }
    Ok(())
}
