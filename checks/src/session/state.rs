//! What a session remembers for its user.

use proof::prelude::*;

use crate::eval;
use crate::evidence::reports;
use crate::expect::{expect_effect, expect_no_error, expect_snippet, expect_working};

/// The latest three results can be referred to
///
/// Users build on them at the prompt.
#[check(severity = Warn, requires = [eval::value], refs = [reports::BABASHKA_NREPL_25])]
pub async fn history(cx: &Context) -> Outcome {
    let (session, history) = (cx.session().await?, cx.snippet("history"));
    for code in history.code.lines() {
        session.eval(code).await?;
    }
    expect_effect(
        &session,
        history,
        &format!("after {:?}, each in an eval of its own, ", history.code),
    )
    .await
}

/// The latest exception can be referred to
///
/// It is how a user, or an editor's command, gets at the stack trace.
#[check(
    symptom = "no stack traces",
    rare,
    requires = [eval::survives_error],
    refs = [reports::BABASHKA_NREPL_25],
)]
pub async fn last_error(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    session.eval(&cx.snippet("throw").code).await.set_up()?;
    expect_working(cx, &session, "after an error, ").await?;
    expect_snippet(&session, cx.snippet("last-error"), "after an error and another eval, ").await
}

/// The REPL's settings can be set, and stay set
///
/// Users and editors set them once, in an eval of their own. A server has to keep each of them.
#[check(
    symptom = "REPL settings do not stick",
    rare,
    requires = [eval::value],
    refs = [reports::BABASHKA_NREPL_25, reports::NREPL_33],
)]
pub async fn settable_vars(cx: &Context) -> Outcome {
    let (session, setting) = (cx.session().await?, cx.snippet("set-var"));
    expect_no_error(
        &session.eval(&setting.code).await?,
        &format!("evaluating {:?}", setting.code),
    )?;
    expect_effect(&session, setting, &format!("after {:?}, ", setting.code)).await?;
    // The second time puts the setting back.
    for code in cx.optional_snippet("toggles").iter().flat_map(|toggles| toggles.code.lines()) {
        let (first, second) = (session.eval(code).await?, session.eval(code).await?);
        // A dialect need not have every setting, nor let it be set.
        if first.is_error()
            && (!cx.has_capability("java") || first.err().contains("Unable to resolve"))
        {
            continue;
        }
        expect_no_error(&first, &format!("evaluating {code:?}"))?;
        let values = first.values();
        expect!(
            values != second.values(),
            "evaluating {code:?} gave {values:?} twice, want the setting to last"
        );
    }
    Ok(())
}
