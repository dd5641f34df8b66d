//! Asking whether a server is still well.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::life::Life;
use super::server::Server;
use crate::wire::{Connections, Message, WireError};

const BRIEF_LOOK: Duration = Duration::from_secs(1);

/// How closely to look at a server's health.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Answers,
    Evaluates,
    /// After a full timeout, when the verdict is settled and a needless restart does no harm.
    Briefly,
}

pub(super) struct Ailment {
    pub text: String,
    /// It has ended or turns clients away, as opposed to keeping them waiting.
    pub is_crash: bool,
}

impl Server {
    /// What is wrong with the server, if it no longer does what it did for the probe.
    pub(super) async fn ailment(&self, life: &Life, look: Look) -> Option<Ailment> {
        let newest_copy = self.copies.as_ref().map_or(0, |copies| copies.counts().latest_up);
        let ailment = self.look_at(life, look).await;
        match &ailment {
            Some(Ailment { text, is_crash: true }) => {
                self.crashes.record(life.number(), text.clone());
            }
            None if newest_copy > life.number() => drop(self.copies_end_each_other.set(false)),
            _ => {}
        }
        ailment
    }

    async fn look_at(&self, life: &Life, look: Look) -> Option<Ailment> {
        if look == Look::Answers && self.has_pulse(life).await {
            return None;
        }
        let mut options = self.options.clone();
        if look == Look::Briefly {
            options.timeout = options.timeout.min(BRIEF_LOOK);
        }
        let (peer, started) = (Connections::new(life.endpoint.clone(), options), Instant::now());
        let error = self.examine(&peer, look).await.err();
        let error = error.filter(|it| !matches!(it, WireError::OutOfResources(_)));
        let timed_out = started.elapsed() >= peer.options().timeout;
        peer.close_all().await;
        self.count_values("a look at the server's health", &peer);
        let symptom = format!("the server stopped serving new connections: {}", error?);
        let text = life.diagnosis(symptom, !timed_out).await;
        Some(Ailment { text, is_crash: !timed_out || life.has_ended() })
    }

    /// If false, the full look is needed.
    async fn has_pulse(&self, life: &Life) -> bool {
        if !self.habits.takes_several_connections {
            return false;
        }
        let mut pulse = life.pulse.lock().await;
        let beat = async {
            let connection = match pulse.take() {
                Some(connection) => connection,
                None => self.peer(life).connect().await.ok()?,
            };
            pulse.insert(connection).request(Message::request("describe")).await.ok()
        };
        matches!(timeout(BRIEF_LOOK, beat).await, Ok(Some(_)))
    }

    async fn examine(&self, peer: &Connections, look: Look) -> Result<(), WireError> {
        let connection = peer.connect().await?;
        match self.profile().snippets.get("value") {
            Some(value) if look != Look::Answers && self.habits.evaluates => {
                connection.session().await?.eval(&value.code).await?;
            }
            _ if self.habits.description.is_some() => {
                connection.request(Message::request("describe")).await?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Whether this copy may have ended only because proof started a later one, as happens with a
    /// command that first kills any earlier server. Two further copies settle that.
    pub(super) async fn was_ended_by_a_copy(&self, number: usize) -> bool {
        let Some(copies) = self.copies.as_ref().filter(|it| it.counts().started > number) else {
            return false;
        };
        let experiment = async || {
            // Two more would be beyond the limit.
            copies.counts().limit.is_none().then_some(())?;
            let earlier = copies.start(copies.launcher.start_another(|_| Ok(()))?).await.ok()?;
            let earlier = Life::of_copy(earlier);
            let was_well = self.look_at(&earlier, Look::Answers).await.is_none();
            let later = copies.start(copies.launcher.start_another(|_| Ok(()))?).await;
            let later = later.map(Life::of_copy);
            let has_ended = self.look_at(&earlier, Look::Answers).await.is_some();
            earlier.stop().await;
            if let Ok(later) = later {
                later.stop().await;
            }
            (was_well && has_ended).then(|| copies.allow_only_one())
        };
        *self.copies_end_each_other.get_or_init(async || experiment().await.is_some()).await
    }
}
