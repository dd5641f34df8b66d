//! What a check's exchange looks like when it passes, taken from the stand-in server.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::join_all;

use super::options;
use crate::check::{Check, CheckResult, Stop, TranscriptLine, Verdict, exchange};
use crate::profile::Profile;
use crate::runner::server::{Server, Settings};
use crate::wire::Event;

/// Runs the check on a stand-in of its own. An error says why there is no exchange.
pub(super) async fn passing_exchange(check: &Check) -> Result<Vec<Arc<Event>>, String> {
    let target = options::target(Profile::builtin()).map_err(|error| error.to_string())?;
    let server = Server::start(target, Arc::clone(Profile::builtin()), Settings::default()).await;
    let server = server.map_err(|error| error.to_string())?;
    let cx = server.context();
    let (outcome, observations) = match cx.meets_needs(check) {
        Err(stop) => (Err(stop), Default::default()),
        Ok(()) => cx.run(check).await,
    };
    match outcome {
        Ok(()) if observations.faults.is_empty() => Ok(cx.events()),
        Err(Stop::Skip(skip)) => Err(format!("on proof's stand-in server, {}", skip.explanation)),
        _ => Err("proof's stand-in server doesn't pass it".to_owned()),
    }
}

/// Gives each failure of a bundled check the replies that the request that went wrong should have had.
pub(super) async fn add_wanted(
    results: &mut [CheckResult],
    checks: &[&Check],
    profile: &Profile,
    expected_too: bool,
) {
    let bundled = checks.iter().filter(|check| check.is_bundled() && !check.is_rule());
    let bundled: HashMap<_, _> = bundled.map(|check| (check.id(), check)).collect();
    let add = async |result: &mut CheckResult| {
        let check = bundled.get(&result.id)?;
        // A snippet may hold a request on each line. With other counts, the requests don't pair up.
        let lines =
            |profile: &Profile, name| Some(profile.snippets.get(name)?.code.lines().count());
        let pairs_up =
            check.snippets.iter().all(|it| lines(profile, *it) == lines(Profile::builtin(), *it));
        pairs_up.then_some(())?;
        let passing = TranscriptLine::all(&passing_exchange(check).await.ok()?);
        let (ours, _) = exchange(&result.transcript, result.subject_request())?;
        let (theirs, replies) = exchange(&passing, result.subject_request())?;
        // A server that lacks an op is sent other requests than the stand-in is.
        let op =
            |request: &str| Some(request.rsplit_once("op: \"")?.1.split('"').next()?.to_owned());
        (op(ours) == op(theirs))
            .then(|| result.wanted = replies.into_iter().map(str::to_owned).collect())
    };
    let is_shown = |result: &&mut CheckResult| {
        result.verdict == Verdict::Fail && (expected_too || result.is_unexpected())
    };
    join_all(results.iter_mut().filter(is_shown).map(&add)).await;
}
