//! Making a conversation as small and as plain as its failure allows.
//!
//! Property-testing libraries assume that a try is cheap and deterministic. Here a try may cost a
//! timeout, and a race needs several.

use tokio::time::Instant;

use super::executor::{Executor, Timeout};
use super::finding::{Failure, requests};
use super::{Framing, Move};
use crate::launch::LaunchError;
use crate::script::Step;

const SIMPLIFICATIONS: [fn(&mut Move); 6] = [
    |one| one.framing = Framing::Whole,
    |one| one.connection = 0,
    |one| one.session = 0,
    |one| one.is_pipelined = false,
    |one| one.variant = 0,
    |one| (one.kind, one.variant) = (0, 0),
];

/// Moves that make the server fail.
#[derive(Clone)]
pub(super) struct Counterexample {
    pub moves: Vec<Move>,
    pub failure: Failure,
}

pub(super) struct Shrinker<'a> {
    executor: &'a mut Executor,
    best: Counterexample,
    /// How often a candidate is played before it counts as passing.
    tries: u32,
    deadline: Instant,
    passing: Vec<Vec<Step>>,
}

impl<'a> Shrinker<'a> {
    pub fn new(
        executor: &'a mut Executor,
        best: Counterexample,
        tries: u32,
        deadline: Instant,
    ) -> Self {
        Self { executor, best, tries, deadline, passing: Vec::new() }
    }

    pub async fn shrink(mut self) -> Result<Counterexample, LaunchError> {
        loop {
            let before = self.best.moves.clone();
            self.drop_what_follows();
            self.remove_moves().await?;
            self.simplify_moves().await?;
            if self.best.moves == before {
                return Ok(self.best);
            }
        }
    }

    /// Moves after the failure can be removed without a try.
    fn drop_what_follows(&mut self) {
        let Counterexample { moves, failure } = &mut self.best;
        let suffices =
            |n: &usize| self.executor.write(&moves[..*n]).steps.starts_with(&failure.steps);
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
                if !self.try_moves(moves).await? {
                    start += size;
                }
            }
            size /= 2;
        }
        Ok(())
    }

    async fn simplify_moves(&mut self) -> Result<(), LaunchError> {
        for simplify in SIMPLIFICATIONS {
            let count = self.best.moves.len();
            for range in std::iter::once(0..count).chain((0..count).map(|at| at..at + 1)) {
                let mut moves = self.best.moves.clone();
                for one in &mut moves[range] {
                    simplify(one);
                }
                self.try_moves(moves).await?;
            }
        }
        Ok(())
    }

    /// Keeps these moves if they send no more requests than the best, and fail in the same way.
    async fn try_moves(&mut self, moves: Vec<Move>) -> Result<bool, LaunchError> {
        let steps = self.executor.write(&moves).steps;
        if steps.starts_with(&self.best.failure.steps) && self.best.failure.rule.is_none()
            || steps == self.best.failure.steps
        {
            self.best.moves = moves;
            return Ok(true);
        }
        let is_longer = requests(&steps) > requests(&self.executor.write(&self.best.moves).steps);
        if is_longer || self.passing.contains(&steps) {
            return Ok(false);
        }
        for _ in (0..self.tries).take_while(|_| Instant::now() < self.deadline) {
            let symptom = &self.best.failure.symptom;
            if let Some(failure) = self.executor.reproduce(&steps, symptom, Timeout::Short).await? {
                self.best = Counterexample { moves, failure };
                return Ok(true);
            }
        }
        self.passing.push(steps);
        Ok(false)
    }
}
