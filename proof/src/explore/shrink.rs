//! Making a conversation as small and as plain as its failure allows.
//!
//! A property-testing library would take each try to be cheap and to give the same answer twice.
//! Here one may cost a timeout, and a race needs several.

use tokio::time::Instant;

use super::finding::{Failure, requests};
use super::stage::{Patience, Stage};
use super::{Framing, Move};
use crate::launch::LaunchError;
use crate::script::Step;

const PLAINER: [fn(&mut Move); 6] = [
    |one| one.framing = Framing::Whole,
    |one| one.connection = 0,
    |one| one.session = 0,
    |one| one.is_pipelined = false,
    |one| one.variant = 0,
    |one| (one.kind, one.variant) = (0, 0),
];

/// Moves, and how they went wrong.
#[derive(Clone)]
pub(super) struct Suspect {
    pub moves: Vec<Move>,
    pub failure: Failure,
}

pub(super) struct Shrinker<'a> {
    stage: &'a mut Stage,
    best: Suspect,
    /// How often a candidate is played before it is taken to be harmless.
    tries: u32,
    deadline: Instant,
    harmless: Vec<Vec<Step>>,
}

impl<'a> Shrinker<'a> {
    pub fn new(stage: &'a mut Stage, best: Suspect, tries: u32, deadline: Instant) -> Self {
        Self { stage, best, tries, deadline, harmless: Vec::new() }
    }

    pub async fn shrink(mut self) -> Result<Suspect, LaunchError> {
        loop {
            let before = self.best.moves.clone();
            self.drop_what_follows();
            self.remove_moves().await?;
            self.make_plainer().await?;
            if self.best.moves == before {
                return Ok(self.best);
            }
        }
    }

    /// Moves that come after the failure need no try.
    fn drop_what_follows(&mut self) {
        let Suspect { moves, failure } = &mut self.best;
        let suffices = |n: &usize| self.stage.write(&moves[..*n]).steps.starts_with(&failure.steps);
        let needed = (1..moves.len()).find(suffices);
        moves.truncate(needed.unwrap_or(moves.len()));
    }

    async fn remove_moves(&mut self) -> Result<(), LaunchError> {
        let mut size = self.best.moves.len().div_ceil(2);
        while size > 0 {
            let mut start = 0;
            while start + size <= self.best.moves.len() {
                let mut moves = self.best.moves.clone();
                moves.drain(start..start + size);
                if !self.adopt(moves).await? {
                    start += size;
                }
            }
            size /= 2;
        }
        Ok(())
    }

    async fn make_plainer(&mut self) -> Result<(), LaunchError> {
        for plainer in PLAINER {
            let count = self.best.moves.len();
            for range in std::iter::once(0..count).chain((0..count).map(|at| at..at + 1)) {
                let mut moves = self.best.moves.clone();
                moves[range].iter_mut().for_each(plainer);
                self.adopt(moves).await?;
            }
        }
        Ok(())
    }

    /// Takes these moves for the best, if they are no longer and go wrong in the same way.
    async fn adopt(&mut self, moves: Vec<Move>) -> Result<bool, LaunchError> {
        let steps = self.stage.write(&moves).steps;
        if steps.starts_with(&self.best.failure.steps) && self.best.failure.rule.is_none()
            || steps == self.best.failure.steps
        {
            self.best.moves = moves;
            return Ok(true);
        }
        let is_longer = requests(&steps) > requests(&self.stage.write(&self.best.moves).steps);
        if is_longer || self.harmless.contains(&steps) {
            return Ok(false);
        }
        for _ in (0..self.tries).take_while(|_| Instant::now() < self.deadline) {
            let failure = self.stage.play(&steps, Patience::Short).await?;
            if let Some(failure) = failure.filter(|it| it.symptom == self.best.failure.symptom) {
                self.best = Suspect { moves, failure };
                return Ok(true);
            }
        }
        self.harmless.push(steps);
        Ok(false)
    }
}
