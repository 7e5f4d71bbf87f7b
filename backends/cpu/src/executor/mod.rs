//! Runs the blocks of a launch.

mod block;
mod fiber;
mod interface;
mod lanes;
mod library;
mod lines;
mod matrix;
mod problem;
mod spin;
mod stack;
mod switch;
mod trap;
mod watchdog;
mod workers;

use std::cell::RefCell;
use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use crate::checks::{Areas, Checker};
use crate::compiler::image::Place;
use crate::settings::Settings;
use crate::{POISON, canary};
use block::Scheduler;
use interface::Span;
pub(crate) use library::{Entry, Library};
use problem::Cause;
pub(crate) use problem::Problem;

/// The watchdog sees progress only between spans.
const MAX_THREADS_PER_SPAN: u64 = 16384;

/// A kernel, and the threads that are to run it.
pub(crate) struct Grid {
    pub entry: Arc<Entry>,
    pub size: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared_bytes: usize,
    /// The address of each argument.
    pub arguments: Vec<usize>,
    pub settings: &'static Settings,
}

impl Grid {
    /// Runs every block, until the first fault.
    ///
    /// # Safety
    /// The arguments are those of the kernel, and stay until this returns.
    pub unsafe fn run(self) -> Result<(), Problem> {
        // SAFETY: as the caller promises.
        unsafe { workers::run(self) }
    }

    /// Runs the blocks of a checked kernel one by one, on this thread.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    pub unsafe fn run_checked(self, mut areas: Areas) -> Result<(), Problem> {
        trap::install();
        let Entry { code, library, .. } = &*self.entry;
        for (start, bytes) in self.shared_arrays() {
            areas.add_shared(start.addr()..start.addr() + bytes);
        }
        for place in &code.state {
            let start = library.shared_memory().wrapping_offset(place.offset).addr();
            areas.add_private(start..start + place.bytes);
        }
        library.guards().for_each(|range| areas.add_private(range));
        library
            .constants()
            .for_each(|range| areas.add_constants(range));
        let wavefront = self.settings.wavefront as usize;
        let checker = RefCell::new(Checker::new(areas, self.size, self.block, wavefront));

        let mut scheduler = Scheduler::new(
            &self.entry,
            &spin::Serial,
            Some(&checker),
            self.stacks_per_worker(),
        );
        (0..self.blocks()).try_for_each(|block| {
            checker.borrow_mut().start_block();
            // SAFETY: as the caller promises.
            let outcome =
                unsafe { self.run_blocks(&mut scheduler, Some(&checker), block..block + 1) };
            // A signal inside the checks leaves them borrowed, and is then the cause itself.
            let idle = checker.try_borrow_mut().ok();
            match idle.and_then(|mut checker| checker.end_block()) {
                Some((thread, finding)) => Err(Problem {
                    cause: Cause::Finding(finding),
                    thread: Some(thread),
                }),
                None => outcome,
            }
        })
    }

    fn blocks(&self) -> u64 {
        self.size.iter().map(|&size| u64::from(size)).product()
    }

    fn stacks_per_worker(&self) -> usize {
        if self.entry.code.waits {
            self.block.iter().product::<u32>() as usize
        } else {
            1
        }
    }

    /// The start and size of each, for a block that the calling thread runs.
    fn shared_arrays(&self) -> impl Iterator<Item = (*mut u8, usize)> + Clone {
        let Entry { code, library, .. } = &*self.entry;
        let origin = library.shared_memory();
        let dynamic = code.uses_dynamic_shared.then_some(Place {
            offset: 0,
            bytes: self.dynamic_shared_bytes,
        });
        let places = code.shared.iter().copied().chain(dynamic);
        places.map(move |place| (origin.wrapping_offset(place.offset), place.bytes))
    }

    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn run_blocks(
        &self,
        scheduler: &mut Scheduler<'_>,
        checker: Option<&RefCell<Checker>>,
        mut blocks: Range<u64>,
    ) -> Result<(), Problem> {
        let (code, shared) = (&self.entry.code, self.shared_arrays());
        let one_at_a_time = code.waits || code.build.is_traced() || shared.clone().next().is_some();
        let (width, height) = (u64::from(self.size[0]), u64::from(self.size[1]));
        while !blocks.is_empty() {
            let (x, row) = (blocks.start % width, blocks.start / width);
            let count = if one_at_a_time {
                1
            } else {
                let threads = self.block.iter().product::<u32>();
                (width - x)
                    .min(blocks.end - blocks.start)
                    .min(MAX_THREADS_PER_SPAN / u64::from(threads))
            };
            blocks.start += count;
            let span = Span {
                arguments: self.arguments.as_ptr(),
                wait: None,
                link: ptr::null(),
                runner: None,
                grid_size: self.size,
                block_size: self.block,
                first_block: [x as u32, (row % height) as u32, (row / height) as u32],
                first_thread: [0; 3],
                end_thread: self.block,
                end_block_x: (x + count) as u32,
                wavefront_size: self.settings.wavefront,
                observe: checker.and(Some(interface::observe)),
                checker: checker.map_or(ptr::null(), ptr::from_ref),
                polls: 0,
                is_one_thread: false,
            };
            // SAFETY: shared arrays are this thread's, and a gap follows each. The arguments are
            // for this runner, whose library the entry keeps loaded.
            unsafe {
                for (array, bytes) in shared.clone() {
                    array.write_bytes(POISON, bytes);
                    canary::place(array.add(bytes), canary::MAX_BYTES);
                }
                scheduler.run(span)?;
                if let Some((_, bytes)) = (shared.clone())
                    .find(|&(array, bytes)| !canary::is_intact(array.add(bytes), canary::MAX_BYTES))
                {
                    return Err(Cause::SharedOverrun { bytes }.into());
                }
            }
        }
        Ok(())
    }
}
