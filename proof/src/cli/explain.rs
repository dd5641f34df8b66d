//! `proof explain`

use std::sync::Arc;

use clap::Args;

use super::{Exit, Fatal, options, output};
use crate::check::{Check, Findings, Stop, TranscriptLine, Verdict, client_checks, incident};
use crate::profile::{Profile, nearest};
use crate::report::explanation;
use crate::runner::server::{Server, Settings};
use crate::script::suite;
use crate::wire::{Event, Side};

#[derive(Args)]
pub(super) struct Explain {
    /// The check's ID
    id: String,
    /// Also know the checks of this profile's `client-profiles` and `scripts`
    #[arg(long)]
    profile: Option<String>,
}

impl Explain {
    pub fn execute(self) -> Result<Exit, Fatal> {
        let profile = self.profile.as_deref().map(Profile::load).transpose()?;
        let checks = suite(&profile.unwrap_or_default())?;
        let all = [checks.clone(), client_checks()?, incident::ALL.to_vec()].concat();
        let check = all.iter().find(|check| check.id() == self.id).ok_or_else(|| {
            let ids: Vec<_> = all.iter().map(|check| check.id()).collect();
            let hint = nearest(&self.id, ids.iter().map(String::as_str));
            format!("no check has the ID {:?}{hint}\n`proof list` names them all", self.id)
        })?;
        let exchange = super::runtime()?.block_on(async {
            let profile = Profile::load("builtin")?;
            let server =
                Server::start(options::target(&profile)?, Arc::new(profile), Settings::default())
                    .await?;
            let events = if incident::named(&self.id).is_some() {
                Err("it is watched for during every other check".to_owned())
            } else if check.is_rule() {
                graded_by(check, &checks, &server).await
            } else if check.side == Side::Client {
                Err("it is played to a client of yours, by `proof client`".to_owned())
            } else {
                passing_exchange(check, &server).await
            };
            Ok::<_, Fatal>(events.map(|events| TranscriptLine::all(&events)))
        })?;
        output::print(&explanation(check, &exchange))?;
        Ok(Exit::Fine)
    }
}

async fn passing_exchange(check: &Check, server: &Server) -> Result<Vec<Arc<Event>>, String> {
    let cx = server.context();
    let (outcome, observations) = match cx.meets_needs(check) {
        Err(stop) => (Err(stop), Default::default()),
        Ok(()) => cx.run(check).await,
    };
    let events = cx.events();
    cx.close_all().await;
    match outcome {
        Ok(()) if observations.faults.is_empty() => Ok(events),
        Err(Stop::Skip(skip)) => Err(format!("on proof's stand-in server, {}", skip.explanation)),
        _ => Err("proof's stand-in server doesn't pass it".to_owned()),
    }
}

/// The exchange of the first check in which the rule finds something to grade.
async fn graded_by(
    rule: &Check,
    checks: &[&Check],
    server: &Server,
) -> Result<Vec<Arc<Event>>, String> {
    for check in checks.iter().filter(|check| !check.is_rule()) {
        if let Ok(events) = passing_exchange(check, server).await
            && Findings::of(rule, None, &events).into_result(rule).verdict == Verdict::Pass
        {
            return Ok(events);
        }
    }
    Err("no check has traffic that this rule applies to".to_owned())
}
