//! Runs the blocks of a launch on all cores.

mod block;
mod fiber;
mod interface;
mod trap;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::{fmt, io, ptr};

use hip_sys::hipError_t;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::compiler::image::Place;
use crate::runtime::module::Function;
use crate::runtime::{canary, memory};
use crate::settings::Settings;
use crate::{POISON, lock};
use block::Scheduler;
pub(crate) use interface::Runner;
use interface::Span;
use trap::Trap;

/// Each stack takes two of the 65,530 mappings that Linux gives a process.
const MAX_STACKS_PER_LAUNCH: usize = 8192;

/// Why a kernel stopped.
enum Problem {
    Trap(Trap),
    Barrier {
        line: u32,
        arrived: usize,
        threads: usize,
    },
    SharedOverrun {
        bytes: usize,
    },
    UnexpectedWait,
    NoStack(io::Error),
}

impl Problem {
    fn code(&self) -> hipError_t {
        match self {
            Self::Trap(Trap {
                signal: libc::SIGSEGV | libc::SIGBUS,
                ..
            })
            | Self::SharedOverrun { .. } => hipError_t::hipErrorIllegalAddress,
            Self::NoStack(_) => hipError_t::hipErrorLaunchOutOfResources,
            _ => hipError_t::hipErrorLaunchFailure,
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Trap(Trap {
                signal: libc::SIGFPE,
                ..
            }) => f.write_str("divided an integer by zero"),
            Self::Trap(Trap {
                signal: libc::SIGILL | libc::SIGTRAP,
                ..
            }) => f.write_str("aborted"),
            Self::Trap(Trap { address: 0, .. }) => {
                f.write_str("used a null, invalid or misaligned pointer")
            }
            Self::Trap(Trap { address, .. }) => match memory::locate(*address) {
                Some(place) => write!(f, "touched {address:#x}, which would be {place}"),
                None => write!(f, "touched {address:#x}, which is near no allocation"),
            },
            Self::Barrier {
                line,
                arrived,
                threads,
            } => {
                write!(
                    f,
                    "cannot pass the barrier on line {line}: only {arrived} of a block's {threads} threads reach it"
                )
            }
            Self::SharedOverrun { bytes } => {
                write!(f, "wrote past a shared array of {bytes} bytes")
            }
            Self::UnexpectedWait => f.write_str(
                "reached a barrier or shuffle through another kernel's function pointer",
            ),
            Self::NoStack(error) => write!(f, "cannot get a stack for each thread: {error}"),
        }
    }
}

/// A piece of a kernel's arguments, aligned for any type.
#[repr(align(256))]
#[derive(Clone)]
pub(crate) struct ArgumentBlock(pub [u8; 256]);

pub(crate) struct Launch {
    pub function: Arc<Function>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// Laid out as the function's `Arg`s say.
    pub arguments: Vec<ArgumentBlock>,
    pub settings: &'static Settings,
}

impl Launch {
    /// Runs every block, and returns the first fault's code and what the kernel did.
    pub fn run(self: &Arc<Self>) -> Result<(), (hipError_t, String)> {
        trap::install();
        let blocks = self
            .grid
            .iter()
            .map(|&size| u64::from(size))
            .product::<u64>();
        let workers = self
            .settings
            .cores
            .min(MAX_STACKS_PER_LAUNCH / self.stacks_per_worker()) as u64;
        let arguments = self.function.kernel.args().iter();
        let job = Arc::new(Job {
            launch: Arc::clone(self),
            arguments: arguments
                .map(|arg| self.arguments.as_ptr().expose_provenance() + arg.offset() as usize)
                .collect(),
            blocks,
            chunk: blocks.div_ceil(workers * 16),
            next_block: AtomicU64::new(0),
            progress: Mutex::default(),
            idle: Condvar::new(),
        });
        // This thread works too and waits only for helpers that have begun. So a launch ends even
        // while another stream's kernel holds the whole pool.
        for _ in 1..workers.min(blocks) {
            if let Some(pool) = pool(self.settings) {
                let job = Arc::clone(&job);
                pool.spawn(move || job.work());
            }
        }
        job.work();
        let progress = job
            .idle
            .wait_while(lock(&job.progress), |progress| progress.workers > 0);
        let problem = progress
            .unwrap_or_else(PoisonError::into_inner)
            .problem
            .take();
        problem.map_or(Ok(()), |problem| Err((problem.code(), problem.to_string())))
    }

    fn stacks_per_worker(&self) -> usize {
        if self.function.code.waits {
            self.block.iter().product::<u32>() as usize
        } else {
            1
        }
    }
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
    launch: Arc<Launch>,
    /// The address of each argument.
    arguments: Vec<usize>,
    blocks: u64,
    chunk: u64,
    next_block: AtomicU64,
    progress: Mutex<Progress>,
    idle: Condvar,
}

#[derive(Default)]
struct Progress {
    workers: usize,
    problem: Option<Problem>,
}

impl Job {
    fn work(&self) {
        lock(&self.progress).workers += 1;
        let outcome = self.run_chunks();
        let mut progress = lock(&self.progress);
        if let Err(problem) = outcome {
            self.next_block.store(self.blocks, Ordering::Relaxed);
            progress.problem.get_or_insert(problem);
        }
        progress.workers -= 1;
        self.idle.notify_all();
    }

    fn run_chunks(&self) -> Result<(), Problem> {
        let mut scheduler = None;
        loop {
            let first = self.next_block.fetch_add(self.chunk, Ordering::Relaxed);
            if first >= self.blocks {
                return Ok(());
            }
            let scheduler =
                scheduler.get_or_insert_with(|| Scheduler::new(self.launch.stacks_per_worker()));
            self.run_blocks(scheduler, first..self.blocks.min(first + self.chunk))?;
        }
    }

    fn run_blocks(&self, scheduler: &mut Scheduler, mut blocks: Range<u64>) -> Result<(), Problem> {
        let Launch {
            function,
            grid,
            block,
            dynamic_shared_bytes,
            settings,
            ..
        } = &*self.launch;
        let origin = function.library.shared_memory();
        let dynamic = function.code.uses_dynamic_shared.then_some(Place {
            offset: 0,
            bytes: *dynamic_shared_bytes,
        });
        let shared = || {
            function
                .code
                .shared
                .iter()
                .chain(&dynamic)
                .map(|place| (origin.wrapping_offset(place.offset), place.bytes))
        };
        let one_at_a_time = function.code.waits || shared().next().is_some();
        let (width, height) = (u64::from(grid[0]), u64::from(grid[1]));
        while !blocks.is_empty() {
            let (x, row) = (blocks.start % width, blocks.start / width);
            let count = if one_at_a_time {
                1
            } else {
                (width - x).min(blocks.end - blocks.start)
            };
            blocks.start += count;
            let span = Span {
                arguments: self.arguments.as_ptr(),
                wait: None,
                coroutine: ptr::null(),
                grid_size: *grid,
                block_size: *block,
                first_block: [x as u32, (row % height) as u32, (row / height) as u32],
                first_thread: [0; 3],
                end_thread: *block,
                end_block_x: (x + count) as u32,
                wavefront_size: settings.wavefront,
            };
            // SAFETY: shared arrays are this thread's, and a gap follows each. The arguments were laid
            // out for this runner, whose library the launch keeps loaded.
            unsafe {
                for (array, bytes) in shared() {
                    array.write_bytes(POISON, bytes);
                    canary::place(array.add(bytes), canary::MAX_BYTES);
                }
                if function.code.waits {
                    scheduler.run_block(function.runner, span)?;
                } else {
                    scheduler.run_plain(function.runner, span)?;
                }
                if let Some((_, bytes)) = shared()
                    .find(|&(array, bytes)| !canary::is_intact(array.add(bytes), canary::MAX_BYTES))
                {
                    return Err(Problem::SharedOverrun { bytes });
                }
            }
        }
        Ok(())
    }
}
