//! Spreads the blocks of a launch over host threads.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::thread;

use parking_lot::{Condvar, Mutex};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::block::Scheduler;
use super::spin::Launch;
use super::{Grid, Problem, trap};
use crate::settings::Settings;

/// Each stack takes two of the 65,530 mappings that Linux gives a process.
const MAX_STACKS_PER_LAUNCH: usize = 8192;
/// Beyond the cores, there is a host thread for each block that another one spins for.
const MAX_WORKERS: usize = 1024;

/// Runs every block, until the first fault.
///
/// # Safety
/// As for [`Grid::run`].
pub(super) unsafe fn run(grid: Grid) -> Result<(), Problem> {
    let (blocks, settings) = (grid.blocks(), grid.settings);
    let most_workers = MAX_WORKERS.min(MAX_STACKS_PER_LAUNCH / grid.stacks_per_worker());
    let workers = settings.cores.min(most_workers);
    let job = Arc::new(Job {
        // Blocks that may wait for each other start in order.
        chunk: match grid.entry.code.waits {
            true => 1,
            false => blocks.div_ceil(workers as u64 * 16),
        },
        grid,
        blocks,
        next_block: AtomicU64::new(0),
        ended_chunks: AtomicU64::new(0),
        room: AtomicUsize::new(most_workers - workers),
        progress: Mutex::default(),
        idle: Condvar::new(),
    });
    // This thread works too and waits only for helpers that have begun. So a launch ends even
    // while another stream's kernel holds the whole pool.
    for _ in 1..blocks.min(workers as u64) {
        if let Some(pool) = pool(settings) {
            let job = Arc::clone(&job);
            pool.spawn(move || job.work(u64::MAX));
        }
    }
    job.work(u64::MAX);
    let mut progress = job.progress.lock();
    (job.idle).wait_while(&mut progress, |progress| progress.workers > 0);
    progress.problem.take().map_or(Ok(()), Err)
}

/// Without a pool, launches still run on their stream's thread.
fn pool(settings: &Settings) -> Option<&'static ThreadPool> {
    static POOL: OnceLock<Option<ThreadPool>> = OnceLock::new();
    let builder = || {
        ThreadPoolBuilder::new()
            .num_threads(settings.cores - 1)
            .thread_name(|n| format!("hip-cpu-{n}"))
    };
    POOL.get_or_init(|| builder().build().ok()).as_ref()
}

struct Job {
    grid: Grid,
    blocks: u64,
    chunk: u64,
    next_block: AtomicU64,
    ended_chunks: AtomicU64,
    /// How many more workers there may be.
    room: AtomicUsize,
    progress: Mutex<Progress>,
    idle: Condvar,
}

#[derive(Default)]
struct Progress {
    workers: usize,
    problem: Option<Problem>,
}

impl Job {
    fn work(self: &Arc<Self>, most_chunks: u64) {
        trap::install();
        self.progress.lock().workers += 1;
        let outcome = self.run_chunks(most_chunks);
        let mut progress = self.progress.lock();
        if let Err(problem) = outcome {
            self.next_block.store(self.blocks, Relaxed);
            progress.problem.get_or_insert(problem);
        }
        progress.workers -= 1;
        self.idle.notify_all();
    }

    fn run_chunks(self: &Arc<Self>, most_chunks: u64) -> Result<(), Problem> {
        let (grid, mut scheduler) = (&self.grid, None);
        for _ in 0..most_chunks {
            let first = self.next_block.fetch_add(self.chunk, Relaxed);
            if first >= self.blocks {
                break;
            }
            let new = || Scheduler::new(&grid.entry, self, None, grid.stacks_per_worker());
            let blocks = first..self.blocks.min(first + self.chunk);
            // SAFETY: `run` waits for each worker that has got some blocks.
            unsafe { grid.run_blocks(scheduler.get_or_insert_with(new), None, blocks) }?;
            self.ended_chunks.fetch_add(1, Relaxed);
        }
        Ok(())
    }
}

impl Launch for Arc<Job> {
    fn ended_blocks(&self) -> Option<u64> {
        let has_failed = self.progress.lock().problem.is_some();
        (!has_failed).then(|| self.ended_chunks.load(Relaxed))
    }

    fn start_another_block(&self) -> bool {
        if self.next_block.load(Relaxed) >= self.blocks {
            return true;
        }
        let take_room = self
            .room
            .fetch_update(Relaxed, Relaxed, |room| room.checked_sub(1));
        let job = Arc::clone(self);
        // Shared memory is thread-local, so each block that is under way needs a host thread.
        let work = move || {
            job.work(1);
            job.room.fetch_add(1, Relaxed);
        };
        take_room.is_ok()
            && (thread::Builder::new()
                .name("hip-cpu-block".into())
                .spawn(work))
            .is_ok()
    }
}
