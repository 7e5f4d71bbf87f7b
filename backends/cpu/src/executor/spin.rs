//! What a block does while one of its threads spins, as on a flag or a lock.

use std::thread;
use std::time::{Duration, Instant};

use super::problem::Cause;
use crate::settings;

/// A spin that lasts this long may be waiting for a block that has not started.
const PATIENCE: Duration = Duration::from_millis(2);

/// The rest of a launch, as one of its blocks sees it.
pub(super) trait Launch {
    /// How many blocks have ended, or `None` once one has failed.
    fn ended_blocks(&self) -> Option<u64>;

    /// Starts one more block beside those that run. False if some have to go on waiting.
    fn start_another_block(&self) -> bool;
}

/// Under the checks, blocks run one at a time.
pub(super) struct Serial;

impl Launch for Serial {
    fn ended_blocks(&self) -> Option<u64> {
        Some(0)
    }

    fn start_another_block(&self) -> bool {
        false
    }
}

/// When a block began to spin with no other block ending, and how many had ended by then.
#[derive(Default)]
pub(super) struct Spinner(Option<(Instant, u64)>);

impl Spinner {
    /// Lets other blocks run, once the block's own threads have had their turn.
    pub fn give_way(
        &mut self,
        launch: &dyn Launch,
        place: impl FnOnce() -> String,
    ) -> Result<(), Cause> {
        let ended = launch.ended_blocks().ok_or(Cause::OtherBlock)?;
        self.0.take_if(|&mut (_, before)| before != ended);
        let waited = self.0.get_or_insert((Instant::now(), ended)).0.elapsed();
        if waited < PATIENCE {
            return Ok(());
        }
        let is_crowded = !launch.start_another_block();
        if settings::timeout().is_some_and(|limit| waited > limit) {
            let place = place();
            return Err(Cause::Spin { place, is_crowded });
        }
        thread::yield_now();
        Ok(())
    }
}
