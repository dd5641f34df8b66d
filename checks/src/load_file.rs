//! `load-file`: evaluating a whole buffer.

use proof::prelude::*;

use crate::evidence::{calva, cider, conjure};
use crate::steps::shown;
use crate::{describe, eval};

pub(crate) fn load(contents: &str) -> Message {
    Message::request("load-file")
        .with("file", contents)
        .with("file-path", "/home/user/project/proof")
        .with("file-name", "proof")
}

/// Loading a file gives the value of its last form
///
/// Editors show it, and CIDER marks the buffer as loaded when it arrives. The contents come in
/// `file`; the path need not exist on the server.
#[check(
    severity = Fail,
    symptom = "loading a file shows no result",
    requires = [describe::ops_dict, eval::value],
    ops = [load_file],
    snippets = [value],
    refs = [cider::LOAD_FILE_VALUE, calva::LOAD_FILE, conjure::LOAD_FILE],
)]
pub async fn value(cx: &Context) -> Outcome {
    let Snippet { code, value, .. } = cx.snippet("value");
    let values = cx.session().await?.request(load(code)).await?.values();
    expect!(values.last() == Some(value), "loading {code:?} gave {values:?}, want {value:?} last");
    Ok(())
}

/// A failed load has `eval-error`, `ex` and `err`
///
/// CIDER, Calva and Conjure each look for a different one. Without it, the load seems to have worked.
#[check(
    severity = Fail,
    symptom = "a failed load looks fine",
    requires = [describe::ops_dict, eval::error_finishes],
    ops = [load_file],
    snippets = [throw],
    refs = [cider::EVAL_ERROR, calva::EX, conjure::STDERR, cider::LOAD_FILE_ERR],
)]
pub async fn error(cx: &Context) -> Outcome {
    let reply = cx.session().await?.request(load(&cx.snippet("throw").code)).await?;
    if !reply.has_status("eval-error") {
        cx.fault(
            &[cider::EVAL_ERROR],
            format!(
                "a load that throws had the status {:?}, want \"eval-error\" in it",
                reply.statuses()
            ),
        );
    }
    if reply.text("ex").is_none() {
        cx.fault(
            &[calva::EX],
            format!("after a load that throws, `ex` is {}, want a string", shown(reply.get("ex"))),
        );
    }
    if reply.err().is_empty() {
        cx.fault(
            &[conjure::STDERR, cider::LOAD_FILE_ERR],
            "a load that throws sent no `err`, want a report of the exception",
        );
    }
    Ok(())
}
