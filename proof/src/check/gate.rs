//! Whether a check runs, given what came of its prerequisites.

use super::{Check, CheckResult, Skip, SkipReason, Verdict};

/// Gives the result of a prerequisite, direct or not. A rule has none yet.
pub type Earlier<'a> = &'a dyn Fn(&Check) -> Option<&'a CheckResult>;

#[doc(hidden)]
pub enum Gate {
    Run,
    Skip(Skip),
    /// Run it, but report this skip in place of a warning or a failure.
    RunButExcuse(Skip),
    /// Run it in spite of this skip. A failure is then only a warning, and no rule grades its traffic.
    RunButWarn(Skip),
}

/// A check runs if its prerequisites passed or warned, and it has no `unmet_need`.
pub fn usual(check: &Check, earlier: Earlier<'_>, unmet_need: Option<Skip>) -> Gate {
    let blocked = check.requires.iter().find_map(|prerequisite| {
        let result = earlier(prerequisite)?;
        let must_pass = check.requires_pass.iter().any(|other| other.id() == result.id);
        match result.verdict {
            Verdict::Pass => None,
            Verdict::Skip => Some(Skip {
                reason: result.skip_reason?,
                explanation: result.details.join("; "),
                blocked_by: result.blocked_by.clone(),
                missing: result.missing.clone(),
            }),
            // What works at times must not hide what its dependants would show.
            _ if !must_pass && (result.verdict == Verdict::Warn || result.flaky.is_some()) => None,
            _ => Some(Skip::behind(result)),
        }
    });
    blocked.or(unmet_need).map_or(Gate::Run, Gate::Skip)
}

impl Skip {
    /// For a check whose prerequisite went wrong.
    pub(crate) fn behind(prerequisite: &CheckResult) -> Self {
        let (what, is_known) = match prerequisite.verdict {
            Verdict::Error => ("could not run", false),
            Verdict::Warn => ("has a warning", true),
            Verdict::Fail => ("failed", true),
            Verdict::Pass | Verdict::Skip => ("doesn't work for this client", true),
        };
        Self {
            reason: SkipReason::Prerequisite,
            explanation: format!("it needs {}, which {what}", prerequisite.id),
            blocked_by: Vec::from_iter(is_known.then(|| prerequisite.id.clone())),
            missing: None,
        }
    }
}
