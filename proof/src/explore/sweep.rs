//! Conversations that between them hold every short sequence of quick moves.

use std::collections::HashSet;

use fastrand::Rng;

use super::Move;

/// The longest sequences that are all covered.
pub const LENGTH: usize = 4;
/// Longer conversations spend less on connecting, but take longer to shrink.
const MOVES: usize = 64;

/// A sequence, as places in the list of quick moves.
type Sequence = Vec<usize>;

pub(super) struct Sweep {
    quick: Vec<Move>,
    rng: Rng,
    /// The sequences of any length up to [`LENGTH`] that are in some conversation already.
    taken: HashSet<Sequence>,
    /// The longest ones that may not be, in a random order.
    left: Vec<Sequence>,
    /// The longest ones that were played to their end.
    played: HashSet<Sequence>,
    /// Those that are known to go wrong, and would cut each conversation short.
    avoided: Vec<Sequence>,
}

impl Sweep {
    pub fn new(quick: Vec<Move>, seed: u64) -> Self {
        let (mut rng, mut left) = (Rng::with_seed(!seed), vec![Sequence::new()]);
        for _ in 0..LENGTH {
            let longer =
                |start: Sequence| (0..quick.len()).map(move |next| [&start[..], &[next]].concat());
            left = left.into_iter().flat_map(longer).collect();
        }
        rng.shuffle(&mut left);
        let (taken, played, avoided) = Default::default();
        Self { quick, rng, taken, left, played, avoided }
    }

    /// How many of the longest sequences were played, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.played.len(), self.quick.len().pow(LENGTH as u32))
    }

    /// `None` once every sequence has been taken.
    pub fn draw(&mut self) -> Option<Vec<Move>> {
        let mut drawn = Sequence::new();
        while drawn.len() < MOVES {
            let Some(more) =
                self.best_next(&drawn).map(|next| vec![next]).or_else(|| self.any_left(&drawn))
            else {
                break;
            };
            for next in more {
                drawn.push(next);
                self.taken.extend(
                    (1..=LENGTH.min(drawn.len())).map(|n| drawn[drawn.len() - n..].to_vec()),
                );
            }
        }
        (!drawn.is_empty()).then(|| drawn.into_iter().map(|place| self.quick[place]).collect())
    }

    /// The move that completes the shortest new sequence, so that a slow server gets every pair
    /// and triple first.
    fn best_next(&mut self, drawn: &[usize]) -> Option<usize> {
        let mut places = Vec::from_iter(0..self.quick.len());
        self.rng.shuffle(&mut places);
        let mut last = drawn[drawn.len().saturating_sub(LENGTH - 1)..].to_vec();
        let novelty = |next: usize| {
            last.push(next);
            let shortest = (1..=last.len()).find(|n| !self.taken.contains(&last[last.len() - n..]));
            let shortest = shortest.filter(|_| !self.is_avoided(&last));
            last.pop();
            Some((shortest?, next))
        };
        Some(places.into_iter().filter_map(novelty).min_by_key(|(length, _)| *length)?.1)
    }

    fn any_left(&mut self, drawn: &[usize]) -> Option<Sequence> {
        while self.left.last().is_some_and(|it| self.taken.contains(it) || self.is_avoided(it)) {
            self.left.pop();
        }
        // If it can't follow, it begins the next conversation.
        let follows = !self.is_avoided(&[drawn, self.left.last()?].concat());
        self.left.pop_if(|_| follows)
    }

    fn is_avoided(&self, sequence: &[usize]) -> bool {
        self.avoided.iter().any(|bad| sequence.windows(bad.len()).any(|part| part == bad))
    }

    fn places(&self, moves: &[Move]) -> Option<Sequence> {
        moves.iter().map(|one| self.quick.iter().position(|quick| quick == one)).collect()
    }

    /// Records that only the first `reached` of a conversation's moves were played. The sequences
    /// that begin after those are drawn again.
    pub fn record(&mut self, moves: &[Move], reached: usize) {
        let places = self.places(moves).expect("it drew them");
        self.played.extend(places[..reached].windows(LENGTH).map(<[_]>::to_vec));
        for sequence in places[reached..].windows(LENGTH).filter(|it| !self.played.contains(*it)) {
            self.taken.remove(sequence);
            self.left.push(sequence.to_vec());
        }
    }

    pub fn avoid(&mut self, moves: &[Move]) {
        self.avoided.extend(self.places(moves).filter(|it| (1..=LENGTH).contains(&it.len())));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_sequence_is_drawn_with_few_to_spare_unless_it_is_avoided() {
        let quick = Vec::from_iter((0..7).map(|kind| Move { kind, ..Move::default() }));
        for (seed, avoided, wanted) in [(1, &[][..], 2401), (2, &quick[..1], 1296)] {
            let (mut sweep, mut drawn) = (Sweep::new(quick.clone(), seed), 0);
            sweep.avoid(avoided);
            while let Some(moves) = sweep.draw() {
                sweep.record(&moves, moves.len());
                drawn += moves.len();
            }
            assert_eq!(sweep.progress(), (wanted, 2401));
            assert!(drawn < wanted * 3 / 2, "{drawn} moves");
        }
    }
}
