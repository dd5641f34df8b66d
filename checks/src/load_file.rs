//! `load-file`: evaluating a whole buffer.

use proof::prelude::*;

use crate::eval::{self, LINE, Place, expect_line_in};
use crate::evidence::{calva, cider, conjure, reports, spec};
use crate::expect::{
    expect_effect, expect_no_error, expect_output, expect_working, grade_error, shown,
};
use crate::ns::{self, switch, visiting};
use crate::setup::{
    SourceFile, assignment, fresh_name, given, reports_error, require_field, skip_unless,
};
use crate::{describe, framing, session, text};

pub(crate) fn load(contents: &str) -> Message {
    Message::request("load-file")
        .with("file", contents)
        .with("file-path", "/home/user/project/proof")
        .with("file-name", "proof")
}

/// Loading a file gives the value of its last form
///
/// Editors show it, and CIDER marks the buffer as loaded when it arrives. The contents come in
/// `file`; the path need not exist on the server. Another value is a warning.
#[check(
    symptom = "loading a file shows no result",
    features = [LoadFile],
    requires = [describe::ops_dict, eval::value],
    ops = [load_file],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE],
)]
pub async fn value(cx: &Context) -> Outcome {
    let code = &cx.snippet("value").code;
    let reply = cx.session().await?.request(load(code)).await?;
    expect_no_error(&reply, &format!("loading {code:?}"))?;
    let (values, value) = (reply.values(), &cx.snippet("value").value);
    let problem = format!("loading {code:?} gave {values:?}, want {value:?} last");
    expect!(!values.is_empty(), "{problem}");
    if values.last() != Some(value) {
        cx.warn(problem);
    }
    Ok(())
}

/// A failed load has `eval-error`, `ex` and `err`
///
/// CIDER, Calva and Conjure each look for a different one. Without it, the load seems to have worked.
#[check(
    symptom = "a failed load looks fine",
    cause = "errors are not reported as clients expect",
    features = [LoadFile, Errors],
    requires = [describe::ops_dict, eval::error_finishes],
    ops = [load_file],
    refs = [cider::EVAL_ERROR, calva::EX, conjure::STDERR, cider::LOAD_FILE_ERR],
)]
pub async fn error(cx: &Context) -> Outcome {
    let (file, raise) = (SourceFile::new()?, cx.optional_snippet("raise"));
    let code =
        raise.map_or_else(|| cx.snippet("throw").clone(), |it| it.with_text("out of cheese")).code;
    let session = cx.session().await?;
    let reply = session.request(file.load(&code, 1)?).await?;
    grade_error(cx, &reply, None, "a failed load");
    if let Some(value) = reply.get("value").filter(|_| reports_error(&reply)) {
        cx.warn(format!("a failed load gave the value {value}, want none"));
    }
    // What an eval's report lacks as well is for `eval.error-message`.
    let has_message = |reply: &Reply| reply.err().contains("out of cheese");
    if !reply.err().is_empty() && !has_message(&reply) && has_message(&session.eval(&code).await?) {
        let problem = format!(
            "a failed load gave the `err` {}, want the exception's message in it",
            Value::from(reply.err())
        );
        cx.breaks([cider::CLIENT, conjure::CLIENT], problem);
    }
    Ok(())
}

/// A file that doesn't compile fails to load, as one that throws does
///
/// A compiler reports its errors by another route, which a server may not have covered.
#[check(
    symptom = "a failed load looks fine",
    cause = "errors are not reported as clients expect",
    features = [LoadFile, Errors],
    requires = [value, eval::survives_error],
    refs = [cider::EVAL_ERROR, calva::EX, conjure::STDERR, cider::LOAD_FILE_ERR],
)]
pub async fn compiler_error(cx: &Context) -> Outcome {
    let (session, code) = (cx.session().await?, &cx.snippet("undefined").code);
    skip_unless(
        session.eval(code).await.set_up()?.is_error(),
        "`undefined` is no error in an eval",
    )?;
    let usual = session.request(load(&cx.snippet("throw").code)).await.set_up()?;
    let file = SourceFile::new()?;
    let reply = session.request(file.load(code, 1)?).await?;
    skip_unless(reports_error(&usual), "even a file that throws shows no sign of an error")?;
    grade_error(cx, &reply, Some(&usual), "a load that doesn't compile");
    Ok(())
}

async fn expect_loaded_value(cx: &Context, request: Message, subject: &str) -> Outcome {
    let values = cx.session().await?.request(request).await?.values();
    let value = &cx.snippet("value").value;
    expect!(values.last() == Some(value), "loading {subject} gave {values:?}, want {value:?} last");
    Ok(())
}

/// Loading a file defines what is in it, and loading it again replaces that
///
/// Edit and load is the usual way of working on a file. What counts is the text in the request, since
/// the buffer may be newer than the file on disk.
#[check(
    symptom = "loading a file has no effect",
    features = [LoadFile],
    requires = [value, eval::redefine],
    snippets = [assign],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE, reports::PHEL_2898],
)]
pub async fn defines(cx: &Context) -> Outcome {
    let (session, name, file) = (cx.session().await?, fresh_name(), SourceFile::new()?);
    for number in [1, 2] {
        let snippet = assignment(cx, &name, number);
        let statements = [&assignment(cx, &name, 0).code, &snippet.code, &cx.snippet("value").code];
        let contents = (cx.join(&statements.map(String::as_str)) + "\n").replace('\n', "\r\n");
        // The second time, the buffer has changes that are not saved.
        let request = file.load(&assignment(cx, &name, 1).code, 1)?;
        session.request(request.with("file", &contents)).await?;
        expect_effect(&session, &snippet, &format!("after loading {contents:?}, ")).await?;
    }
    Ok(())
}

/// A file with a constant can be loaded twice
///
/// Where a name may be declared only once, the server has to make room for it again.
#[check(
    symptom = "a file loads only once",
    features = [LoadFile],
    disruptive,
    requires = [value],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE],
)]
pub async fn twice(cx: &Context) -> Outcome {
    let (session, file) = (cx.session().await?, SourceFile::new()?);
    let code = cx.snippet("constant").with("name", &fresh_name()).code;
    given(expect_no_error(&session.request(file.load(&code, 1)?).await?, "loading a constant"))?;
    expect_no_error(
        &session.request(file.load(&code, 2)?).await?,
        &format!("loading {code:?} again"),
    )
}

/// A file of several forms gives one value
///
/// An editor shows each value that it gets, so a long file floods it.
#[check(
    severity = Warn,
    features = [LoadFile],
    requires_pass = [value],
    refs = [reports::BABASHKA_NREPL_43, cider::LOAD_FILE_VALUE],
)]
pub async fn one_value(cx: &Context) -> Outcome {
    let Snippet { code, values, .. } = cx.snippet("multiple");
    require_field(&values.concat(), "multiple", "values")?;
    let reply = cx.session().await?.request(load(code)).await?;
    expect_eq!(reply.values(), Vec::from_iter(values.last().cloned()), "loading {code:?} gave");
    Ok(())
}

/// A file without forms loads quietly
///
/// Every new file begins so, and a server then has no last value to send.
#[check(
    symptom = "loading an empty file is an error",
    features = [LoadFile],
    rare,
    requires = [value],
    refs = [reports::NREPL_422, cider::DICT_GET, conjure::DICT],
)]
pub async fn empty(cx: &Context) -> Outcome {
    // What isn't a message is this check's to report, so the rules don't see it.
    let session = cx.connect_ungraded().await?.session().await.set_up()?;
    session.control(load(&cx.snippet("value").code)).await.set_up()?;
    let comment = cx.optional_snippet("comment").map(|comment| format!("{}\n", comment.code));
    for contents in comment.into_iter().chain(["\n", ""].map(String::from)) {
        let subject = format!("loading {contents:?}");
        expect_no_error(&session.request(load(&contents)).await?, &subject)?;
        let events = cx.events();
        let stray = events
            .iter()
            .filter_map(|event| event.frame())
            .map(|frame| &frame.value)
            .find(|value| value.as_dict().is_none());
        expect!(stray.is_none(), "{subject} sent the frame {}, want only dicts", shown(stray));
    }
    Ok(())
}

/// A file of 80 KB loads
///
/// That is more than the JVM takes as a string literal, which trips a server that wraps it in code.
#[check(
    symptom = "large files do not load",
    features = [LoadFile],
    rare,
    requires = [framing::large_request],
    requires_pass = [value],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE, reports::CURSIVE_680],
)]
pub async fn large(cx: &Context) -> Outcome {
    let line = cx.optional_snippet("comment").map_or("", |comment| &comment.code);
    let padding = format!("{line:<999}\n").repeat(80);
    expect_loaded_value(
        cx,
        load(&format!("{padding}{}", cx.snippet("value").code)),
        "a file padded to 80 KB",
    )
    .await
}

/// A file's path and contents may have any characters
///
/// A server that pastes them into code breaks on quotes, backslashes and accents.
#[check(
    symptom = "some files do not load",
    features = [LoadFile],
    rare,
    requires = [text::value],
    requires_pass = [value],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE],
)]
pub async fn odd_text(cx: &Context) -> Outcome {
    let (path, Snippet { code, value, .. }) =
        (r#"C:\Users\José\new "项目"\é"#, cx.snippet("string").with_text(text::NON_ASCII));
    let reply = cx
        .session()
        .await?
        .request(load(&code).with("file-path", path).with("file-name", "é"))
        .await?;
    expect_eq!(reply.values().last(), Some(&value), "loading {code:?} from {path:?} gave");
    Ok(())
}

/// `file-path` and `file-name` are optional
///
/// A buffer that was never saved has neither.
#[check(severity = Warn, requires_pass = [value], refs = [spec::LOAD_FILE])]
pub async fn no_path(cx: &Context) -> Outcome {
    let request = load(&cx.snippet("value").code).without("file-path").without("file-name");
    expect_loaded_value(cx, request, "a file without a path").await
}

/// What a file prints while it loads arrives
///
/// Loading often takes another path through the server than an eval.
#[check(
    symptom = "a file's output is lost",
    features = [LoadFile],
    requires = [value, eval::stdout],
    refs = [cider::STDOUT, calva::STDOUT, conjure::STDOUT],
)]
pub async fn printed(cx: &Context) -> Outcome {
    let Snippet { code, out, .. } = cx.snippet("stdout");
    let session = cx.session().await?;
    expect_output(cx, &session, load(code), ("out", out)).await?;
    // If an eval loses standard error too, that is for `eval.stderr`.
    match cx.optional_snippet("stderr") {
        Some(Snippet { code, err, .. }) if session.eval(code).await.set_up()?.err() == *err => {
            expect_output(cx, &session, load(code), ("err", err)).await
        }
        _ => Ok(()),
    }
}

/// A load stops at the first error, and the session goes on
///
/// What follows depends on what failed, and its value would make the load look fine.
#[check(
    severity = Warn,
    features = [LoadFile],
    requires = [defines, eval::survives_error],
    snippets = [assign, value],
    refs = [cider::LOAD_FILE_VALUE, cider::LOAD_FILE_ERR],
)]
pub async fn stops_at_error(cx: &Context) -> Outcome {
    let (session, name) = (cx.session().await?, fresh_name());
    let (before, after) = (assignment(cx, &name, 1), assignment(cx, &name, 2));
    let contents = cx.join(&[&before.code, &cx.snippet("throw").code, &after.code]);
    // A language that reads the file as one block may undo what came before the error.
    if cx.gives_one_value() {
        session.eval(&before.code).await.set_up()?;
    }
    session.request(load(&contents)).await?;
    expect_working(cx, &session, "after a failed load, ").await?;
    expect_effect(&session, &before, &format!("after loading {contents:?}, ")).await
}

/// Loading a file leaves the session in its own namespace
///
/// Otherwise the REPL silently moves, or its prompt says that it has.
#[check(
    severity = Warn,
    symptom = "loading a file moves the REPL",
    features = [LoadFile],
    alone,
    requires = [value, ns::switch_lasts],
    refs = [reports::BABASHKA_NREPL_43, cider::PROMPT_NS],
)]
pub async fn keeps_ns(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        let contents = cx.join(&[&switch(cx, &namespaces.away).code, &cx.snippet("value").code]);
        let reply = namespaces.session.request(load(&contents)).await?;
        let has_run = reply.values().last() == Some(&cx.snippet("value").value);
        skip_unless(has_run, "a file that switches namespace didn't load to its end")?;
        expect_effect(
            &namespaces.session,
            &switch(cx, &namespaces.home),
            "after loading another namespace, ",
        )
        .await?;
        let foreign = reply
            .messages
            .iter()
            .filter_map(|message| message.text("ns"))
            .find(|ns| *ns != namespaces.home);
        expect!(
            foreign.is_none(),
            "the reply's `ns` is {:?}, want the session's own or none",
            foreign.unwrap_or_default()
        );
        Ok(())
    })
    .await
}

/// A loaded definition knows its file and line
///
/// They are what "go to definition" goes by. On a server with no op to ask, it is a warning.
#[check(
    symptom = "definitions cannot be found",
    cause = "the `file` and `line` of code are ignored",
    features = [Definition],
    requires = [value, session::persistent],
    snippets = [function],
    refs = [cider::JUMP, conjure::DEFINITION, calva::DEFINITION, reports::BABASHKA_NREPL_51, reports::BABASHKA_NREPL_67],
)]
pub async fn location(cx: &Context) -> Outcome {
    let file = SourceFile::new()?;
    for place in Place::all(cx, |code| file.load(code, LINE)).await? {
        place.grade_file(cx, &file, "loaded from");
        place.grade_line(cx, "loaded from");
    }
    Ok(())
}

/// An error in a loaded file names its line, as of the latest load
///
/// The user has no other way to find it.
#[check(
    severity = Warn,
    cause = "the `file` and `line` of code are ignored",
    features = [LoadFile],
    requires = [value, eval::survives_error],
    refs = [cider::LOAD_FILE_ERR],
)]
pub async fn error_line(cx: &Context) -> Outcome {
    let (session, code) = (cx.session().await?, &cx.snippet("undefined").code);
    let file = SourceFile::new()?;
    for line in [LINE, LINE + 111] {
        expect_line_in(&session.request(file.load(code, line)?).await?, line)?;
    }
    Ok(())
}

/// A later error doesn't hold the contents of a loaded file
///
/// A server that takes `file` for a name, as it is in an eval, prints the whole file in each report.
#[check(
    severity = Warn,
    requires = [value, eval::error_finishes],
    refs = [reports::BABASHKA_NREPL_67],
)]
pub async fn contents_not_name(cx: &Context) -> Outcome {
    let (session, marker) = (cx.session().await?, fresh_name());
    let contents = format!("{}{marker}\n{}", cx.snippet("comment").code, cx.snippet("value").code);
    given(session.request(load(&contents)).await)?;
    let err = session.eval(&cx.snippet("undefined").code).await?.err();
    skip_unless(!err.is_empty(), "`undefined` gave no `err`")?;
    expect!(
        !err.contains(&marker),
        "after a load, the report of an error is {}, want it without the file",
        Value::from(&err)
    );
    Ok(())
}
