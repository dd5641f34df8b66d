//! One attempt of a check: its trial, then the server's health, and whose fault is what went wrong.

use std::sync::atomic::Ordering;

use super::Server;
use super::health::HealthError;
use super::instance::Instance;
use super::pool::Lease;
use super::trial::Trial;
use crate::check::{Check, CheckResult, Verdict};
use crate::profile::State;
use crate::runner::retry::Sign;
use crate::runner::{Attempt, Subject};

impl Server {
    pub(super) async fn make_attempt(
        &self,
        check: &Check,
        rules: &[&Check],
        lease: &mut Lease,
    ) -> Attempt {
        let instance = &lease.instance.clone();
        let follows_unchecked = instance.is_unchecked.load(Ordering::Relaxed);
        let trial = self.run_trial(check, rules, lease).await;
        let health_error = self.health_error_after(&trial, lease).await;
        let Trial { mut attempt, may_be_disturbed, was_refused, timed_out, suspects, .. } = trial;
        let Attempt { result, summary, stopped_in_set_up, .. } = &mut attempt;

        let is_down = health_error.is_some();
        let saw_crash = health_error.as_ref().is_some_and(|error| error.is_crash);
        // The check before it may be what took the server down.
        let was_shared = lease.was_shared() || is_down && follows_unchecked;
        let has_ended = saw_crash || lease.is_aside && instance.has_ended();
        let is_void = was_refused || has_ended && self.was_ended_by_a_copy(instance.number).await;
        let is_mistake = !is_down && self.blame_profile(&suspects, instance, result).await;
        summary.sign = match summary.sign {
            _ if is_mistake => Sign::Fine,
            _ if is_void => Sign::Void,
            _ if saw_crash => Sign::Incident,
            Sign::Fine if is_down => Sign::Timeout,
            sign => sign,
        };
        summary.is_doubtful = (was_shared || lease.is_aside)
            && !is_mistake
            && (may_be_disturbed || saw_crash || is_down && summary.sign == Sign::Timeout);
        if check.isolation && result.verdict == Verdict::Fail {
            self.stop_sharing("a check of isolation failed");
        }
        if let Some(error) = health_error {
            self.take_down(instance, error, was_shared, result);
            result.blame(check.dependants());
        } else if !was_shared && !lease.is_aside {
            self.options.hangs.add(timed_out);
        }
        // A second try could only show it to be flaky, which matters for a new failure.
        summary.is_settled = !was_shared
            && !*stopped_in_set_up
            && (result.verdict == Verdict::Warn || self.is_expected(check));
        if is_mistake {
            attempt.findings.clear();
        }
        Attempt { killed_server: is_down && !was_shared, was_shared, saw_crash, ..attempt }
    }

    async fn health_error_after(&self, trial: &Trial, lease: &Lease) -> Option<HealthError> {
        let instance = &lease.instance;
        if lease.is_aside || instance.is_stopped() {
            return None;
        }
        let is_spared = trial.is_calm && self.can_spare_health_check(instance);
        let error =
            if is_spared { None } else { self.health_error(instance, trial.health_check).await };
        instance.is_unchecked.store(is_spared, Ordering::Relaxed);
        error
    }

    /// Takes an instance out of use. A check that had it to itself fails for that.
    fn take_down(
        &self,
        instance: &Instance,
        HealthError { text, is_crash }: HealthError,
        was_shared: bool,
        result: &mut CheckResult,
    ) {
        self.crashes.add_running_check(instance.number, &result.id, &result.transcript);
        if was_shared {
            self.spares_health_checks.store(false, Ordering::Relaxed);
            instance.mark_down(format!("while several checks ran, {text}"));
            self.stop_sharing("the server went down while several checks ran");
            result.details.push(text);
        } else {
            let headline = text.lines().next().unwrap_or_default();
            instance.mark_down(format!("after {}, {headline}", result.id));
            result.verdict = result.verdict.min(Verdict::Warn);
            result.conclude(Verdict::Fail, text);
            result.ending = Some(if is_crash { State::Crash } else { State::Hang });
            result.spares.clear();
            // However rare its cause, a crash costs the user the whole REPL.
            result.rare &= !is_crash;
        }
    }
}
