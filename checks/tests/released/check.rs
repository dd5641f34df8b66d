use proof::prelude::*;

/// A session still evaluates code after an error
///
/// Editors keep one session per REPL, so a typo would cost the user that REPL.
#[check(
    area = "mine",
    requires = [proof_checks::eval::value],
    snippets = [throw, value],
    symptom = "a typo ends the REPL",
)]
async fn survives_error(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    session.eval(&cx.snippet("throw").code).await.set_up()?;

    let sum = cx.snippet("value");
    let reply = session.eval(&sum.code).await?;
    expect_eq!(reply.values(), [sum.value.as_str()], "after an error, {:?} gave", sum.code);
    Ok(())
}

fn main() {}
