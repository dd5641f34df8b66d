//! What is special about the checks of a client's script, for the sake of the clients table.

use crate::check::{Check, CheckResult, Earlier, Gate, Skip, SkipReason, Verdict};

/// What a client must get through to be of any use.
#[derive(Clone, Copy, PartialEq)]
pub enum Essential {
    Connect,
    Eval,
}

impl Essential {
    /// What a client's own check shows, going by its name.
    pub fn of(check: &Check) -> Option<Self> {
        match check.client().and(Some(check.name))? {
            "connect" => Some(Self::Connect),
            "eval" | "repl" => Some(Self::Eval),
            _ => None,
        }
    }
}

/// For an essential check, whatever its verdict: the IDs of the checks whose faults keep the client
/// from getting through it. `None` if that is not known.
pub fn stopped_by(check: &Check, result: &CheckResult) -> Option<Vec<String>> {
    Essential::of(check)?;
    match result.unreported.unwrap_or(result.verdict) {
        _ if !result.blocked_by.is_empty() => Some(result.blocked_by.clone()),
        Verdict::Skip | Verdict::Error => None,
        Verdict::Warn | Verdict::Fail if result.flaky.is_none() => Some(vec![check.id()]),
        _ => {
            let required = check.requires.iter().map(|other| other.id());
            Some(required.filter(|id| result.broken_rules.contains(id)).collect())
        }
    }
}

/// A client's check skips only for prerequisites that failed, since the client has its own way round
/// what a server doesn't offer. An essential one runs even then, unless the failure already shows
/// what would come of it.
pub(super) fn gate(check: &Check, earlier: Earlier<'_>, unmet_need: Option<Skip>) -> Gate {
    let client = check.client().expect("it is a client's check");
    let is_essential = Essential::of(check).is_some();
    let is_connect = |other| Essential::of(other) == Some(Essential::Connect);
    let mut obstacles = obstacles(check, earlier);
    // A check of what several clients need may have failed only for the others.
    obstacles.retain(|(other, result)| {
        let is_cited = other.dependants().contains(&client) && !is_connect(other);
        !is_cited
            || result.verdict == Verdict::Error
            || result.breaks.iter().any(|it| it == client.id)
    });
    let decisive = obstacles
        .iter()
        .find(|(other, _)| !is_essential || is_connect(other) || other.symptom == check.symptom);
    if let Some((other, result)) = decisive {
        let skip = Skip::behind(result);
        let blocked_by = stopped_by(other, result).unwrap_or(skip.blocked_by);
        return Gate::Skip(Skip { blocked_by, ..skip });
    }
    match (unmet_need, obstacles.iter().find(|(_, result)| result.verdict == Verdict::Fail)) {
        (Some(skip), _) if is_essential && skip.reason == SkipReason::MissingCapability => {
            Gate::RunButWarn(skip)
        }
        (Some(skip), _) => Gate::Skip(skip),
        (None, Some((_, failed))) => Gate::RunButExcuse(Skip::behind(failed)),
        (None, None) => Gate::Run,
    }
}

/// The prerequisites that went wrong, looking through those that skipped because of them.
fn obstacles<'a>(check: &Check, earlier: Earlier<'a>) -> Vec<(&'static Check, &'a CheckResult)> {
    let mut found = Vec::new();
    for other in check.requires {
        let Some(result) = earlier(other) else { continue };
        if result.verdict >= Verdict::Fail && result.flaky.is_none()
            || stopped_by(other, result).is_some_and(|causes| !causes.is_empty())
        {
            found.push((*other, result));
        } else if result.skip_reason == Some(SkipReason::Prerequisite) {
            found.extend(obstacles(other, earlier));
        }
    }
    found
}
