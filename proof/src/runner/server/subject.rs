//! What the runner asks of a server.

use super::Server;
use crate::check::{Check, CheckResult, Outcome, SkipReason, Stop};
use crate::runner::{Attempt, Events, RunEvent, Subject, Tested, apply_baseline, apply_expected};

impl Subject for Server {
    const HIDES_TRAFFIC: SkipReason = SkipReason::Disruptive;

    fn events(&self) -> &Events {
        &self.events
    }

    fn meets_needs(&self, check: &Check) -> Outcome {
        match (self.context().meets_needs(check), self.held_back(check)) {
            (Ok(()), Some(held_back)) => Err(held_back.into()),
            // A check's gate may let it run without a capability, so the harm has to come first.
            (Err(Stop::Skip(skip)), Some(held_back))
                if skip.reason == SkipReason::MissingCapability =>
            {
                Err(held_back.into())
            }
            (outcome, _) => outcome,
        }
    }

    fn waits_for_all(&self, check: &Check) -> bool {
        self.settings.threads == 1 || self.could_lose_server(check)
    }

    async fn attempt(
        &self,
        check: &'static Check,
        rules: &[&'static Check],
        rank: usize,
        alone: bool,
    ) -> Result<Attempt, String> {
        let mut lease = self.lease(rank, alone).await?;
        if check.own_copy && !alone && self.may_run_copies(2) {
            lease.step_aside();
        }
        self.events.emit(RunEvent::Started { id: check.id() });
        let (copy, exclusive) = (lease.instance.number, lease.is_exclusive);
        tracing::debug!(id = check.id(), copy, exclusive, "leased");
        Ok(self.make_attempt(check, rules, &mut lease).await)
    }

    fn halt(&self) {
        self.pool.state().threads = 0;
    }

    fn stop_sharing(&self, why: &str) {
        if std::mem::take(&mut self.pool.state().allows_sharing) {
            tracing::debug!("checks no longer share a copy, since {why}");
        }
    }

    async fn supervise(&self, checks_left: impl Fn() -> usize + Send) {
        self.add_copies(checks_left).await;
    }

    async fn incidents(&self, tested: &[&Tested], fails_isolation: bool) -> Vec<CheckResult> {
        let crashes = self.unowned_crashes(tested).await;
        // Without isolation, what ran beside other checks shows only that defect again.
        let mut values = self.probe_values.clone();
        if !fails_isolation {
            values.merge(&self.values.lock().expect("never poisoned"));
        }
        let attempts = tested.iter().flat_map(|it| &it.graded);
        for attempt in attempts.filter(|it| !(fails_isolation && it.was_shared)) {
            values.merge(&attempt.values);
        }
        crashes.into_iter().chain(values.into_result()).collect()
    }

    fn finish(&self, check: &Check, result: &mut CheckResult) {
        let expected = &self.profile.expected_failures;
        apply_expected(result, expected, self.version().as_deref());
        if let Some(baseline) = &self.profile.baseline {
            apply_baseline(result, check, baseline);
        }
        result.server_log = self.scrubbed(&result.server_log);
        let lines = result.transcript.iter_mut().map(|line| &mut line.text);
        for text in result.details.iter_mut().chain(&mut result.notes).chain(lines) {
            *text = self.scrubbed(text);
        }
    }
}
