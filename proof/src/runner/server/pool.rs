//! The running instances of the server, and which check may use which.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::instance::Instance;

/// A check is idle after a silence of this many times the fastest check's duration.
const IDLE_FACTOR: u32 = 6;
const MIN_IDLE: Duration = Duration::from_millis(8);
const MAX_IDLE: Duration = Duration::from_millis(200);

/// Clones share it.
#[derive(Clone)]
pub struct Pool(Arc<Mutex<State>>);

/// Those who wait, by rank.
type Queue = BTreeMap<usize, oneshot::Sender<Lease>>;

#[derive(Default)]
pub struct State {
    /// The most leases at one time.
    pub threads: usize,
    pub allows_sharing: bool,
    pub leases_ended: usize,
    idle_after: Duration,
    slots: Vec<Slot>,
    slots_made: usize,
    /// Shared checks may overtake exclusive ones. Their number is finite, so nobody starves.
    shared: Queue,
    exclusive: Queue,
    is_growing: bool,
}

/// A place for one instance, which a restart replaces.
struct Slot {
    number: usize,
    instance: Arc<Instance>,
    leases: usize,
    /// The leases that are not idle. Waits overlap, but work doesn't: it slows a server with a
    /// global lock, and brings any nearer to its timeouts.
    working: usize,
    /// The leases that have [stepped aside](Lease::step_aside). They are not among `leases`.
    aside: usize,
    is_exclusive: bool,
    leases_given: usize,
}

/// A lease on one server instance.
pub struct Lease {
    pub instance: Arc<Instance>,
    /// Set only if every instance is down. The lease is then exclusive, so that its holder can
    /// [replace](Self::replace) the instance.
    pub why_down: Option<String>,
    pub is_exclusive: bool,
    pub is_aside: bool,
    pool: Pool,
    slot: usize,
    /// The slot's `leases_given`, if this was its only lease at the start.
    began_alone_at: Option<usize>,
    is_working: bool,
}

impl Pool {
    pub fn new(instance: Instance, threads: usize) -> Self {
        let mut state = State { threads, idle_after: MAX_IDLE, ..State::default() };
        state.add(instance);
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().expect("never poisoned")
    }

    /// Makes a change, and grants the leases that it has made room for.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let granted: Vec<_> = std::iter::from_fn(|| state.grant_next(self)).collect();
        // A lease that nobody waits for any more is dropped, which needs the lock.
        drop(state);
        for (waiter, lease) in granted {
            let _ = waiter.send(lease);
        }
    }

    /// Waits for a lease. Lower ranks go first, and no two who wait may have the same.
    pub async fn lease(&self, rank: usize, exclusive: bool) -> Lease {
        let (waiter, lease) = oneshot::channel();
        self.change(|state| {
            state.queue(exclusive).insert(rank, waiter);
        });
        lease.await.expect("the pool keeps each waiter until it has its lease")
    }

    /// Adds the instance that `starting` gives. False if it gives none.
    pub async fn grow(&self, starting: impl Future<Output = Option<Instance>>) -> bool {
        self.change(|state| state.is_growing = true);
        let instance = starting.await;
        let is_added = instance.is_some();
        self.change(|state| {
            state.is_growing = false;
            if let Some(instance) = instance {
                state.add(instance);
            }
        });
        is_added
    }
}

impl State {
    /// Never empty.
    pub fn instances(&self) -> Vec<Arc<Instance>> {
        self.slots.iter().map(|slot| Arc::clone(&slot.instance)).collect()
    }

    pub fn has_waiters(&self) -> bool {
        !(self.shared.is_empty() && self.exclusive.is_empty())
    }

    /// Whether two copies have run side by side.
    pub fn has_grown(&self) -> bool {
        self.slots_made > 1
    }

    fn add(&mut self, instance: Instance) {
        self.slots_made += 1;
        let (number, instance) = (self.slots_made, Arc::new(instance));
        let (leases, working, aside, is_exclusive, leases_given) = Default::default();
        let slot = Slot { number, instance, leases, working, aside, is_exclusive, leases_given };
        self.slots.push(slot);
    }

    fn queue(&mut self, exclusive: bool) -> &mut Queue {
        if exclusive { &mut self.exclusive } else { &mut self.shared }
    }

    fn grant_next(&mut self, pool: &Pool) -> Option<(oneshot::Sender<Lease>, Lease)> {
        let mut heads = [false, true].map(|it| Some((*self.queue(it).keys().next()?, it)));
        heads.sort();
        heads.into_iter().flatten().find_map(|(rank, exclusive)| {
            let lease = self.grant(exclusive, pool)?;
            Some((self.queue(exclusive).remove(&rank).expect("it is the head"), lease))
        })
    }

    fn grant(&mut self, exclusive: bool, pool: &Pool) -> Option<Lease> {
        // Read once, since an instance can end at any moment.
        let down: BTreeMap<_, _> =
            self.slots.iter().filter_map(|it| Some((it.number, it.instance.why_down()?))).collect();
        let all_are_down = down.len() == self.slots.len();
        let is_usable = |slot: &Slot| all_are_down || !down.contains_key(&slot.number);
        self.slots.retain(|slot| slot.leases + slot.aside > 0 || is_usable(slot));
        let in_use: usize = self.slots.iter().map(|slot| slot.leases).sum();
        // A copy that is starting may take a fixed port, which a restart needs.
        let may_clash = !self.has_grown() && (self.is_growing || self.slots[0].aside > 0);
        if in_use >= self.threads || all_are_down && may_clash {
            return None;
        }
        let exclusive = exclusive || all_are_down || !self.allows_sharing || self.threads == 1;
        let has_room =
            |slot: &Slot| slot.leases == 0 || slot.working == 0 && !exclusive && !slot.is_exclusive;
        let open = self.slots.iter_mut().filter(|slot| is_usable(slot) && has_room(slot));
        let slot = open.min_by_key(|slot| slot.leases)?;
        slot.leases += 1;
        slot.working += 1;
        slot.leases_given += 1;
        slot.is_exclusive = exclusive;
        Some(Lease {
            instance: Arc::clone(&slot.instance),
            why_down: down.get(&slot.number).cloned(),
            is_exclusive: exclusive,
            is_aside: false,
            pool: pool.clone(),
            slot: slot.number,
            began_alone_at: (slot.leases == 1).then_some(slot.leases_given),
            is_working: true,
        })
    }

    fn slot(&mut self, number: usize) -> &mut Slot {
        self.slots.iter_mut().find(|slot| slot.number == number).expect("kept while it is in use")
    }
}

impl Lease {
    /// Runs a check, and lets others share the instance whenever its `traffic` stops growing.
    /// Meanwhile `gives_up` is told for how long, and whether the instance was shared.
    pub async fn run<T>(
        &mut self,
        check: impl Future<Output = T>,
        traffic: impl Fn() -> usize,
        mut gives_up: impl FnMut(Duration, bool) -> bool,
    ) -> Option<T> {
        let started = Instant::now();
        let watching = async {
            let mut silence = Duration::ZERO;
            while !gives_up(silence, self.was_shared()) {
                let (before, idle_after) = (traffic(), self.pool.state().idle_after);
                sleep(idle_after).await;
                self.set_working(traffic() > before);
                silence = if self.is_working { Duration::ZERO } else { silence + idle_after };
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = check => Some(outcome),
            () = watching => None,
        };
        if traffic() > 0 {
            let idle_after = MIN_IDLE.max(started.elapsed() * IDLE_FACTOR);
            let mut state = self.pool.state();
            state.idle_after = state.idle_after.min(idle_after);
        }
        self.set_working(false);
        outcome
    }

    /// Leaves the instance to others, for a check that uses only a copy of its own.
    pub fn step_aside(&mut self) {
        self.set_working(false);
        (self.is_exclusive, self.is_aside) = (false, true);
        self.pool.change(|state| {
            state.slot(self.slot).leases -= 1;
            state.slot(self.slot).aside += 1;
        });
    }

    fn set_working(&mut self, is_working: bool) {
        let is_working = is_working && !self.is_aside;
        if std::mem::replace(&mut self.is_working, is_working) != is_working {
            self.pool.change(|state| {
                let working = &mut state.slot(self.slot).working;
                *working = if is_working { *working + 1 } else { *working - 1 };
            });
        }
    }

    /// Whether another check has had the instance during this lease.
    pub fn was_shared(&self) -> bool {
        !self.is_aside
            && self.began_alone_at != Some(self.pool.state().slot(self.slot).leases_given)
    }

    pub fn replace(&mut self, instance: Instance) {
        self.instance = Arc::new(instance);
        self.pool.change(|state| state.slot(self.slot).instance = Arc::clone(&self.instance));
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.change(|state| {
            let slot = state.slot(self.slot);
            *(if self.is_aside { &mut slot.aside } else { &mut slot.leases }) -= 1;
            slot.working -= usize::from(self.is_working);
            state.leases_ended += 1;
        });
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn sharing_pool() -> Pool {
        let pool = Pool::new(Instance::running("127.0.0.1:1".parse().unwrap()), 8);
        pool.state().allows_sharing = true;
        pool
    }

    #[test]
    fn an_instance_is_shared_only_while_its_checks_are_idle() {
        let pool = sharing_pool();
        let mut first = pool.lease(0, false).now_or_never().unwrap();
        let (mut exclusive, mut shared) =
            (pool.lease(1, true).boxed(), pool.lease(2, false).boxed());
        assert!(
            (&mut exclusive).now_or_never().is_none() && (&mut shared).now_or_never().is_none()
        );
        assert!(!first.was_shared());

        first.set_working(false);
        let second = shared.now_or_never().expect("it overtakes the exclusive one");
        assert!(first.was_shared() && second.was_shared());
        drop((first, second));
        assert!(!exclusive.now_or_never().unwrap().was_shared());
    }

    #[test]
    fn a_lease_that_steps_aside_holds_up_only_a_restart() {
        let pool = sharing_pool();
        let mut aside = pool.lease(0, false).now_or_never().unwrap();
        aside.step_aside();
        let exclusive = pool.lease(1, true).now_or_never().unwrap();
        assert!(!exclusive.was_shared() && !aside.was_shared());

        exclusive.instance.mark_down("it crashed".to_owned());
        drop(exclusive);
        let mut restart = pool.lease(2, false).boxed();
        assert!((&mut restart).now_or_never().is_none());
        drop(aside);
        assert!(restart.now_or_never().unwrap().why_down.is_some());
    }

    #[test]
    fn an_instance_that_is_down_is_leased_to_one_check_for_a_restart() {
        let pool = sharing_pool();
        pool.state().instances()[0].mark_down("it crashed".to_owned());
        let mut lease = pool.lease(0, false).now_or_never().unwrap();
        assert_eq!(lease.why_down.as_deref(), Some("it crashed"));
        lease.set_working(false);
        assert!(pool.lease(1, false).now_or_never().is_none());
    }
}
