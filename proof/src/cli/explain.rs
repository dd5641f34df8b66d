//! `proof explain`

use std::sync::Arc;

use clap::Args;

use super::stand_in::passing_exchange;
use super::{Exit, Fatal, output};
use crate::check::{Check, Findings, TranscriptLine, Verdict, client_checks, incident};
use crate::profile::{Profile, nearest};
use crate::report::{explanation, op_explanation};
use crate::script::suite;
use crate::wire::{Event, Side};

#[derive(Args)]
pub(super) struct Explain {
    /// A check's ID, or an op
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
        let runtime = super::runtime()?;
        let text = match all.iter().find(|check| check.id() == self.id) {
            Some(check) => Some(runtime.block_on(explain_check(check, &checks))),
            None => runtime.block_on(explain_op(&self.id, &checks)),
        };
        let text = text.ok_or_else(|| {
            let ids: Vec<_> = all.iter().map(|check| check.id()).collect();
            let ops = checks.iter().flat_map(|check| check.ops).copied();
            let hint = nearest(&self.id, ids.iter().map(String::as_str).chain(ops));
            format!(
                "no check has the ID {:?}, or tests such an op{hint}\n`proof list` names them all",
                self.id
            )
        })?;
        output::print(&text).map(|()| Exit::Fine)
    }
}

async fn explain_check(check: &Check, checks: &[&Check]) -> String {
    let is_graded = |events: &[Arc<Event>]| {
        Findings::of(check, None, events).into_result(check).verdict == Verdict::Pass
    };
    let events = if incident::named(&check.id()).is_some() {
        Err("it is watched for during every other check".to_owned())
    } else if check.is_rule() {
        let none = || "no check has traffic that this rule applies to".to_owned();
        first_exchange(checks, is_graded).await.ok_or_else(none)
    } else if check.side == Side::Client {
        Err("it is played to a client of yours, by `proof client`".to_owned())
    } else {
        passing_exchange(check).await
    };
    explanation(check, &events.map(|events| TranscriptLine::all(&events)))
}

/// `None` unless some check sends the op.
async fn explain_op(op: &str, checks: &[&Check]) -> Option<String> {
    let name = op.trim_start_matches("cider/");
    let is_about = |check: &&Check| {
        check.ops.contains(&name)
            || check.area() == name
            || check.name == name
            || check.name.split('-').next() == Some(name)
    };
    let mut checks: Vec<_> = checks.iter().copied().filter(is_about).collect();
    checks.retain(|check| check.client().is_none() && !check.is_rule());
    let sends_it = |events: &[Arc<Event>]| {
        let mut ops = events.iter().filter_map(|event| event.message()?.text("op"));
        ops.any(|op| op.trim_start_matches("cider/") == name)
    };
    let events = first_exchange(&checks, sends_it).await?;
    Some(op_explanation(op, &checks, &Ok(TranscriptLine::all(&events))))
}

async fn first_exchange(
    checks: &[&Check],
    suits: impl Fn(&[Arc<Event>]) -> bool,
) -> Option<Vec<Arc<Event>>> {
    for check in checks.iter().filter(|check| !check.is_rule()) {
        if let Ok(events) = passing_exchange(check).await
            && suits(&events)
        {
            return Some(events);
        }
    }
    None
}
