//! When a further copy of the server is worth its start.

use std::num::NonZero;
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::copies::Copies;
use super::crashes::Crashes;
use super::life::Life;
use super::pool::Pool;

const MAX_LIVES: usize = 8;
/// Longer than any snippet waits, so that only a hang counts as a standstill.
const LEAST_STANDSTILL: Duration = Duration::from_millis(400);
/// A copy is started for a free core if the checks that are left would take this many starts.
const STARTS_TO_PAY_OFF: u32 = 4;
/// Progress is looked at this often in the time that a start takes.
const LOOKS_PER_START: u32 = 3;
const LEAST_LOOK: Duration = Duration::from_millis(50);

/// Adds lives while checks queue for them: at a standstill, so that the timeouts of a run overlap,
/// and for each core, since many servers use only one. Ends when no more can be added.
pub(super) async fn supply(
    pool: &Pool,
    copies: &Copies,
    crashes: &Crashes,
    checks_left: impl Fn() -> usize,
) {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    let (began, mut standstill) = (Instant::now(), Duration::ZERO);
    loop {
        // The slowest, so that a machine which has become busy isn't given yet more to do.
        let start = pool.state().lives().iter().map(|it| it.start_took).max().unwrap_or_default();
        let look = LEAST_LOOK.max(start / LOOKS_PER_START);
        let before = pool.state().turns_ended;
        sleep(look).await;
        let ended = pool.state().turns_ended;
        let lives = pool.state().lives();
        standstill = if ended == before { standstill + look } else { Duration::ZERO };
        let is_worth_it = if ended == before {
            standstill >= LEAST_STANDSTILL.max(start)
        } else {
            let time_left = began.elapsed().mul_f64(checks_left() as f64 / ended as f64);
            lives.len() < cores && time_left > LEAST_STANDSTILL.max(start * STARTS_TO_PAY_OFF)
        };
        // One place is left for the checks that start a server themselves.
        let most = copies.counts().limit.map_or(MAX_LIVES, |limit| MAX_LIVES.min(limit - 1));
        // One that is down is about to be restarted, perhaps on a port that is fixed.
        let is_possible = lives.len() < most && pool.state().has_a_well_life();
        if is_worth_it && is_possible && pool.state().has_a_queue() {
            let Some(starting) = copies.launcher.start_another(|_| Ok(())) else { return };
            let is_new = |spare: &Life| !lives.iter().any(|life| spare.has_the_address_of(life));
            let spare = async { Life::of(starting, copies, crashes).await.ok().filter(is_new) };
            if !pool.add_spare(spare).await {
                return;
            }
            standstill = Duration::ZERO;
        }
    }
}
