//! The running copies of the server, and whose turn it is on which.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::life::Life;

/// A check is merely waiting when it has been silent for this many times the quickest check.
const QUICKEST_TO_IDLE: u32 = 6;
const LEAST_IDLE: Duration = Duration::from_millis(8);
const MOST_IDLE: Duration = Duration::from_millis(200);

/// Clones share it.
#[derive(Clone)]
pub(super) struct Pool(Arc<Mutex<State>>);

/// Those who wait, by rank.
type Queue = BTreeMap<usize, oneshot::Sender<Turn>>;

#[derive(Default)]
pub(super) struct State {
    /// The most turns at one time.
    pub threads: usize,
    pub allows_sharing: bool,
    pub turns_ended: usize,
    idle_after: Duration,
    seats: Vec<Seat>,
    seats_made: usize,
    /// These may pass the loners. There are only so many checks, so nobody starves.
    sharers: Queue,
    loners: Queue,
    spare_is_starting: bool,
}

struct Seat {
    number: usize,
    life: Arc<Life>,
    inside: usize,
    /// Those inside who keep the server busy. Waits overlap, but work doesn't: it slows a server
    /// with a global lock, and brings any nearer to its timeouts.
    working: usize,
    exclusive: bool,
    entries: usize,
}

/// Leave to use one life of the server.
pub(super) struct Turn {
    pub life: Arc<Life>,
    /// Set only if every life is down. This one is then held alone, to be [replaced](Self::replace).
    pub why_down: Option<String>,
    /// Nobody else can come in.
    pub is_alone: bool,
    pool: Pool,
    seat: usize,
    entry: usize,
    found_company: bool,
    is_working: bool,
}

impl Pool {
    pub fn new(life: Life) -> Self {
        let mut state = State { threads: 1, idle_after: MOST_IDLE, ..State::default() };
        state.add(life);
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("never poisoned")
    }

    /// Makes a change, and lets in whoever it has made room for.
    pub fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let admitted: Vec<_> = std::iter::from_fn(|| state.admit(self)).collect();
        // A turn that nobody waits for any more is dropped, which needs the lock.
        drop(state);
        admitted.into_iter().for_each(|(waiter, turn)| drop(waiter.send(turn)));
    }

    /// Waits for a turn. Lower ranks go first, and no two who wait may have the same.
    pub async fn turn(&self, rank: usize, alone: bool) -> Turn {
        let (waiter, turn) = oneshot::channel();
        self.change(|state| drop(state.queue(alone).insert(rank, waiter)));
        turn.await.expect("the pool keeps each waiter until its turn")
    }

    /// Adds the life that `starting` gives. False if it gives none.
    pub async fn add_spare(&self, starting: impl Future<Output = Option<Life>>) -> bool {
        self.change(|state| state.spare_is_starting = true);
        let spare = starting.await;
        let is_added = spare.is_some();
        self.change(|state| {
            state.spare_is_starting = false;
            if let Some(life) = spare {
                state.add(life);
            }
        });
        is_added
    }
}

impl State {
    /// Never empty.
    pub fn lives(&self) -> Vec<Arc<Life>> {
        self.seats.iter().map(|seat| Arc::clone(&seat.life)).collect()
    }

    pub fn has_a_queue(&self) -> bool {
        !(self.sharers.is_empty() && self.loners.is_empty())
    }

    pub fn has_a_well_life(&self) -> bool {
        self.seats.iter().any(Seat::is_well)
    }

    fn add(&mut self, life: Life) {
        self.seats_made += 1;
        self.seats.push(Seat {
            number: self.seats_made,
            life: Arc::new(life),
            inside: 0,
            working: 0,
            exclusive: false,
            entries: 0,
        });
    }

    fn queue(&mut self, alone: bool) -> &mut Queue {
        if alone { &mut self.loners } else { &mut self.sharers }
    }

    fn admit(&mut self, pool: &Pool) -> Option<(oneshot::Sender<Turn>, Turn)> {
        let mut heads = [false, true].map(|alone| Some((*self.queue(alone).keys().next()?, alone)));
        heads.sort();
        heads.into_iter().flatten().find_map(|(rank, alone)| {
            let turn = self.enter(alone, pool)?;
            Some((self.queue(alone).remove(&rank).expect("it is the head"), turn))
        })
    }

    fn enter(&mut self, alone: bool, pool: &Pool) -> Option<Turn> {
        // Judged once, since a life can end at any moment.
        let down: BTreeMap<_, _> =
            self.seats.iter().filter_map(|it| Some((it.number, it.life.why_down()?))).collect();
        let all_are_down = down.len() == self.seats.len();
        let is_usable = |seat: &Seat| all_are_down || !down.contains_key(&seat.number);
        self.seats.retain(|seat| seat.inside > 0 || is_usable(seat));
        let in_use: usize = self.seats.iter().map(|seat| seat.inside).sum();
        if in_use >= self.threads || all_are_down && self.spare_is_starting {
            return None;
        }
        let exclusive = alone || all_are_down || !self.allows_sharing;
        let has_room =
            |seat: &Seat| seat.inside == 0 || seat.working == 0 && !exclusive && !seat.exclusive;
        let open = self.seats.iter_mut().filter(|seat| is_usable(seat) && has_room(seat));
        let seat = open.min_by_key(|seat| seat.inside)?;
        seat.inside += 1;
        seat.working += 1;
        seat.entries += 1;
        seat.exclusive = exclusive;
        Some(Turn {
            life: Arc::clone(&seat.life),
            why_down: down.get(&seat.number).cloned(),
            is_alone: exclusive || self.threads == 1,
            pool: pool.clone(),
            seat: seat.number,
            entry: seat.entries,
            found_company: seat.inside > 1,
            is_working: true,
        })
    }

    fn seat(&mut self, number: usize) -> &mut Seat {
        self.seats.iter_mut().find(|seat| seat.number == number).expect("kept while it is in use")
    }
}

impl Seat {
    fn is_well(&self) -> bool {
        self.life.why_down().is_none()
    }
}

impl Turn {
    /// Runs a check, and lets others share its life whenever its `traffic` stops growing.
    pub async fn run<T>(
        &mut self,
        check: impl Future<Output = T>,
        traffic: impl Fn() -> usize,
    ) -> T {
        let started = Instant::now();
        let giving_way = async {
            loop {
                let (before, idle_after) = (traffic(), self.pool.state().idle_after);
                sleep(idle_after).await;
                self.set_working(traffic() > before);
            }
        };
        let outcome = tokio::select! {
            outcome = check => outcome,
            never = giving_way => never,
        };
        if traffic() > 0 {
            let idle_after = LEAST_IDLE.max(started.elapsed() * QUICKEST_TO_IDLE);
            let mut state = self.pool.state();
            state.idle_after = state.idle_after.min(idle_after);
        }
        self.set_working(false);
        outcome
    }

    fn set_working(&mut self, is_working: bool) {
        if std::mem::replace(&mut self.is_working, is_working) != is_working {
            self.pool.change(|state| {
                let working = &mut state.seat(self.seat).working;
                *working = if is_working { *working + 1 } else { *working - 1 };
            });
        }
    }

    pub fn had_company(&self) -> bool {
        self.found_company || self.pool.state().seat(self.seat).entries != self.entry
    }

    pub fn replace(&mut self, life: Life) {
        self.life = Arc::new(life);
        self.pool.change(|state| state.seat(self.seat).life = Arc::clone(&self.life));
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        self.pool.change(|state| {
            let seat = state.seat(self.seat);
            seat.inside -= 1;
            seat.working -= usize::from(self.is_working);
            state.turns_ended += 1;
        });
    }
}
