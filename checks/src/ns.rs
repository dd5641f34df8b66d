//! The current namespace. Some servers have one for all sessions, so these checks put it back, and
//! those that want it unchanged run alone.

use proof::Client;
use proof::prelude::*;

use crate::evidence::{
    calva, cider, cmdline, conjure, fireplace, nrepl, rebel, reply, reports, spec,
};
use crate::expect::{expect_effect, expect_no_error, shown};
use crate::setup::{fresh_name, given, plain_eval, skip_unless};
use crate::{completion, describe, eval, lookup};

/// A session, its own namespace, and another.
pub(crate) struct Namespaces {
    pub session: Session,
    pub home: String,
    pub away: String,
}

/// The `switch-ns` snippet for this namespace.
pub(crate) fn switch(cx: &Context, name: &str) -> Snippet {
    cx.snippet("switch-ns").with("name", name)
}

/// Runs `body`, and returns to the first namespace however it ends.
pub(crate) async fn visiting(
    cx: &Context,
    body: impl AsyncFnOnce(&Namespaces) -> Outcome,
) -> Outcome {
    let session = cx.session().await?;
    let home = session.request(plain_eval(cx)).await.set_up()?.text("ns");
    let home = home.ok_or_else(|| Skip::prerequisite("a value comes without `ns`"))?;
    let namespaces = Namespaces { session, home, away: format!("proof.{}", fresh_name()) };
    let outcome = body(&namespaces).await;
    if !matches!(outcome, Err(Stop::Wire(_) | Stop::SetUp(_))) {
        namespaces.enter(cx, &namespaces.home).await?;
    }
    outcome
}

impl Namespaces {
    pub async fn enter(&self, cx: &Context, name: &str) -> Outcome<Reply> {
        self.session.eval(switch(cx, name).code).await.set_up()
    }

    /// Makes the other namespace exist, and comes back.
    pub async fn create(&self, cx: &Context) -> Outcome {
        self.enter(cx, &self.away).await?;
        self.enter(cx, &self.home).await?;
        Ok(())
    }
}

fn expect_ns(reply: &Reply, wanted: &str, subject: &str) -> Outcome {
    let ns = reply.messages.iter().rev().find_map(|message| message.get("ns"));
    expect!(ns == Some(&wanted.into()), "{subject} has the `ns` {}, want {wanted:?}", shown(ns));
    Ok(())
}

/// A reply's `ns` is the name of the current namespace
///
/// Clients put it in the prompt, and send it back with the next eval.
#[check(
    symptom = "evals go to a namespace that doesn't exist",
    requires = [eval::ns],
    snippets = [switch_ns, value],
    capabilities = [namespaces],
    refs = [cider::PROMPT_NS, cider::EVAL_NS, calva::PROMPT_NS, calva::EVAL_NS],
)]
pub async fn name(cx: &Context) -> Outcome {
    let session = cx.session().await?;
    let ns = session.request(plain_eval(cx)).await.set_up()?.text("ns");
    let ns = ns.ok_or_else(|| Skip::prerequisite("a value comes without `ns`"))?;
    expect_effect(&session, &switch(cx, &ns), &format!("with {ns:?} as the reply's `ns`, "))
        .await?;
    let description = given(session.request(Message::request("describe")).await)?;
    let aux = description.get("aux").and_then(Value::as_dict);
    if let Some(said) =
        aux.and_then(|aux| aux.get("current-ns")).filter(|said| **said != Value::from(&ns))
    {
        cx.warn(format!("`describe` has the `current-ns` {said}, want the session's, {ns:?}"));
    }
    expect_no_error(
        &session.request(plain_eval(cx).with("ns", &ns)).await?,
        &format!("an eval in {ns}"),
    )
}

/// A switch of namespace lasts
///
/// Otherwise the next definition lands in the old one.
#[check(
    symptom = "the namespace cannot be changed",
    requires = [name],
    refs = [reports::PHEL_2894, cmdline::PROMPT_NS, reply::PROMPT_NS, rebel::PROMPT_NS],
)]
pub async fn switch_lasts(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        let snippet = switch(cx, &namespaces.away);
        namespaces.session.eval(&snippet.code).await?;
        expect_effect(&namespaces.session, &snippet, &format!("after {:?}, ", snippet.code)).await
    })
    .await
}

/// The reply to a switch has the new `ns`
///
/// The prompt comes from it, and CIDER evaluates the next input in the namespace of the prompt.
#[check(
    symptom = "the prompt stays in the old namespace",
    requires = [switch_lasts],
    refs = [cider::PROMPT_NS, calva::PROMPT_NS, cmdline::PROMPT_NS, rebel::PROMPT_NS, nrepl::VALUE_NS, reports::PHEL_2894],
)]
pub async fn switch_reported(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        let away = &namespaces.away;
        expect_ns(&namespaces.enter(cx, away).await?, away, "the reply to a switch")?;
        expect_ns(&namespaces.session.request(plain_eval(cx)).await?, away, "the next reply")
    })
    .await
}

/// An eval runs in the namespace that it names
///
/// Editors name the buffer's with every eval.
#[check(
    symptom = "code runs in the wrong namespace",
    cause = "the `ns` of a request is mishandled",
    requires = [switch_lasts],
    refs = [cider::EVAL_NS, calva::EVAL_NS, conjure::EVAL_NS, fireplace::EVAL_NS, spec::EVAL_NS],
)]
pub async fn request_honoured(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        namespaces.create(cx).await?;
        let Snippet { usage, value, .. } = switch(cx, &namespaces.away);
        let reply =
            namespaces.session.request(Message::eval(&usage).with("ns", &namespaces.away)).await?;
        expect_eq!(reply.values(), [value], "with `ns` naming another namespace, {usage:?} gave");
        Ok(())
    })
    .await
}

/// An eval that names a namespace leaves the session's own alone
///
/// Otherwise evaluating in a buffer moves the REPL to that buffer's namespace.
#[check(
    severity = Warn,
    cause = "the `ns` of a request is mishandled",
    alone,
    requires = [request_honoured],
    refs = [spec::EVAL_NS, reports::NREPL_171],
)]
pub async fn request_temporary(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        namespaces.create(cx).await?;
        namespaces.session.request(plain_eval(cx).with("ns", &namespaces.away)).await?;
        expect_effect(
            &namespaces.session,
            &switch(cx, &namespaces.home),
            "after an eval in another namespace, ",
        )
        .await
    })
    .await
}

/// An exception leaves the namespace as it was
///
/// Otherwise a typo sends the user back to where the session began.
#[check(
    symptom = "an error resets the namespace",
    features = [Errors],
    rare,
    requires = [switch_lasts, eval::survives_error],
    refs = [cmdline::PROMPT_NS, reply::PROMPT_NS],
)]
pub async fn survives_error(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        namespaces.enter(cx, &namespaces.away).await?;
        namespaces.session.eval(&cx.snippet("throw").code).await?;
        expect_effect(&namespaces.session, &switch(cx, &namespaces.away), "after an error, ").await
    })
    .await
}

/// Each session has a namespace of its own
///
/// Otherwise a switch in one REPL moves every other whose evals name no `ns`.
#[check(
    symptom = "REPLs move each other's namespace",
    cause = "session ids are ignored",
    rare,
    alone,
    isolation,
    requires = [switch_lasts],
    refs = [reports::PHEL_2906],
)]
pub async fn per_session(cx: &Context) -> Outcome {
    visiting(cx, async |namespaces| {
        let other = namespaces.session.connection.session().await.set_up()?;
        namespaces.enter(cx, &namespaces.away).await?;
        expect_effect(&other, &switch(cx, &namespaces.home), "after a switch in another session, ")
            .await
    })
    .await
}

/// Completion and lookup go by the request's `ns`, and know qualified names
///
/// The session stays in one namespace while the user moves from buffer to buffer. Missing a
/// qualified name is a warning, since a server may know only the namespaces that were required.
#[check(
    symptom = "no completion or docs in other namespaces",
    features = [Completion, Documentation],
    rare,
    alone,
    requires = [switch_lasts, describe::ops_dict],
    capabilities = [clojure],
    refs = [cider::COMPLETE, cider::INFO, conjure::COMPLETIONS, conjure::INFO, calva::COMPLETE, calva::INFO],
)]
pub async fn tooling(cx: &Context) -> Outcome {
    visiting(cx, async |Namespaces { session, home, away }| {
        let name = fresh_name();
        session.eval(switch(cx, away).code).await.set_up()?;
        session.eval(cx.snippet("function").with("name", &name).code).await.set_up()?;
        let ask = async |symbol: &str, ns: &str| {
            let mut found = Vec::new();
            for request in completion::requests(cx, &symbol[..symbol.len() - 1]).unwrap_or_default()
            {
                let names =
                    completion::candidates(&session.request(request.clone().with("ns", ns)).await?);
                let is_found = names.unwrap_or_default().iter().any(|it| it == symbol);
                found.push((
                    completion::senders_of(cx, &request),
                    request,
                    Feature::Completion,
                    is_found,
                ));
            }
            for (request, senders) in lookup::requests_by_client(cx, symbol) {
                let reply = session.request(request.clone().with("ns", ns)).await?;
                found.push((
                    senders,
                    request,
                    Feature::Documentation,
                    lookup::description(&reply).is_some(),
                ));
            }
            Ok::<_, Stop>(found)
        };
        // What isn't found even from within is for the checks of those ops to report.
        let within = ask(&name, away).await?;
        skip_unless(
            within.iter().any(|(.., is_found)| *is_found),
            "no op finds a function that was just defined",
        )?;
        session.eval(switch(cx, home).code).await.set_up()?;
        for (symbol, ns) in [(name.clone(), away), (format!("{away}/{name}"), home)] {
            for ((senders, request, feature, is_found), (.., works)) in
                ask(&symbol, ns).await?.into_iter().zip(&within)
            {
                if *works && !is_found {
                    let problem = format!(
                        "from the namespace {home}, {} didn't find {symbol}, want it found",
                        request.with("ns", ns)
                    );
                    cx.warn(&problem);
                    let is_cited = |it: &Client| {
                        ns == away && [cider::CLIENT, calva::CLIENT, conjure::CLIENT].contains(it)
                    };
                    senders
                        .into_iter()
                        .filter(is_cited)
                        .for_each(|it| cx.breaks_only(feature, [it], &problem));
                }
            }
        }
        Ok(())
    })
    .await
}
