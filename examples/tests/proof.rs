//! Runs proof's checks against this crate's server, along with two of its own.

fn main() -> std::process::ExitCode {
    proof_checks::test_main()
}

mod tally {
    use proof::prelude::*;

    async fn total(session: &Session) -> Outcome<Option<i64>> {
        let reply = session.request(Message::request("tally/total")).await?;
        Ok(reply.get("total").and_then(Value::as_int))
    }

    #[check]
    async fn starts_at_zero(cx: &Context) -> Outcome {
        assert_eq!(total(&cx.session().await?).await?, Some(0));
        Ok(())
    }

    /// The total is the sum of a session's results
    ///
    /// The status bar shows it.
    #[check(requires = [proof_checks::eval::value], ops = ["tally/total"], snippets = [forty])]
    async fn adds_up(cx: &Context) -> Outcome {
        let (session, code) = (cx.session().await?, &cx.snippet("forty").code);
        session.eval(code).await?;
        session.eval(code).await?;
        expect_eq!(
            total(&session).await?,
            Some(80),
            "after evaluating {code:?} twice, the total is"
        );
        Ok(())
    }
}
