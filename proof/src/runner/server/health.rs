//! Asking whether a server still works.

use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::Instant;
use tracing::debug;

use super::Server;
use super::instance::Instance;
use crate::check::{Check, Outcome, Stop};
use crate::wire::{Connections, Message, WireError};

const BRIEF_TIMEOUT: Duration = Duration::from_secs(1);

/// How much is asked of the server.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum HealthCheck {
    Describe,
    Eval,
    /// An eval with a short timeout. It follows a hang, when a needless restart does no harm.
    BriefEval,
}

pub struct HealthError {
    pub text: String,
    /// It has ended or turns clients away, as opposed to keeping them waiting.
    pub is_crash: bool,
}

impl Server {
    pub(super) fn health_check_after(&self, check: &Check, outcome: &Outcome) -> HealthCheck {
        match outcome {
            Err(Stop::Wire(WireError::Timeout { .. })) if self.starter.is_some() => {
                HealthCheck::BriefEval
            }
            Err(Stop::Wire(_) | Stop::SetUp(_) | Stop::Error(_)) => HealthCheck::Eval,
            _ if check.disruptive => HealthCheck::Eval,
            _ => HealthCheck::Describe,
        }
    }

    /// After a check without trouble, an answered `close` says enough of a server that is slow to
    /// take a connection.
    pub(super) fn can_spare_health_check(&self, instance: &Instance) -> bool {
        self.spares_health_checks.load(Ordering::Relaxed) && !instance.has_ended()
    }

    /// What is wrong with the server, if it no longer does what it did for the probe.
    pub(super) async fn health_error(
        &self,
        instance: &Instance,
        kind: HealthCheck,
    ) -> Option<HealthError> {
        let newest_copy = self.starter.as_ref().map_or(0, |starter| starter.counts().latest_up);
        let error = self.check_health(instance, kind).await;
        match &error {
            Some(HealthError { text, is_crash }) => {
                debug!(copy = instance.number, ?kind, is_crash, "a health check failed");
                if *is_crash {
                    self.crashes.record(instance.number, text.clone());
                }
            }
            None if newest_copy > instance.number => {
                let _ = self.copies_end_each_other.set(false);
            }
            None => {}
        }
        error
    }

    async fn check_health(&self, instance: &Instance, kind: HealthCheck) -> Option<HealthError> {
        let mut options = self.options.clone();
        if kind == HealthCheck::BriefEval {
            options.timeout = options.timeout.min(BRIEF_TIMEOUT);
        }
        let connections = Connections::new(instance.endpoint.clone(), options);
        let started = Instant::now();
        let error = self.ask(&connections, kind).await.err();
        let error = error.filter(|it| !matches!(it, WireError::OutOfResources(_)));
        let timed_out = started.elapsed() >= connections.options().timeout;
        connections.close_all().await;
        let values = self.values_in("a health check", &connections.events());
        self.values.lock().expect("never poisoned").merge(&values);
        let symptom = format!("the server stopped serving new connections: {}", error?);
        let text = instance.diagnosis(symptom, !timed_out).await;
        Some(HealthError { text, is_crash: !timed_out || instance.has_ended() })
    }

    async fn ask(&self, connections: &Connections, kind: HealthCheck) -> Result<(), WireError> {
        let connection = connections.connect().await?;
        match self.profile.snippets.get("value") {
            Some(value) if kind != HealthCheck::Describe && self.traits.evaluates => {
                connection.session().await?.eval(&value.code).await?;
            }
            _ if self.traits.description.is_some() => {
                connection.request(Message::request("describe")).await?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether this copy may have ended only because proof started a later one, as happens with a
    /// command that first kills any earlier server. Two further copies settle that.
    pub(super) async fn was_ended_by_a_copy(&self, number: usize) -> bool {
        let Some(starter) = self.starter.as_ref().filter(|it| it.counts().started > number) else {
            return false;
        };
        let start =
            async || Some(starter.start(starter.launcher.start_another(|_| Ok(()))?, None).await);
        let experiment = async || {
            // Two more would be beyond the limit.
            starter.counts().limit.is_none().then_some(())?;
            let earlier = start().await?.ok()?;
            let worked = self.check_health(&earlier, HealthCheck::Describe).await.is_none();
            let later = start().await?;
            let has_ended = self.check_health(&earlier, HealthCheck::Describe).await.is_some();
            earlier.stop().await;
            if let Ok(later) = later {
                later.stop().await;
            }
            debug!(worked, has_ended, "tried whether a new copy ends the one before it");
            (worked && has_ended).then(|| starter.allow_only_one())
        };
        *self.copies_end_each_other.get_or_init(async || experiment().await.is_some()).await
    }
}
