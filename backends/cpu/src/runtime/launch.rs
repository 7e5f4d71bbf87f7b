//! A kernel with its arguments, and the words for what went wrong in it.

use std::sync::Arc;

use hip_sys::backend::{Finding, View};
use hip_sys::hipError_t;

use super::memory::{self, Region};
use super::module::Function;
use crate::checks::Areas;
use crate::compiler::image::Build;
use crate::executor::{Grid, Problem};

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
    /// Under the checks, the memory that hip-safe passed by reference.
    pub views: Vec<View>,
    /// Takes a fault in the place of the stream.
    pub finding: Option<Finding>,
}

impl Launch {
    /// Runs every block, and returns the first fault's code and what the kernel did.
    pub(super) fn run(&self) -> Result<(), (hipError_t, String)> {
        let Some(finding) = &self.finding else {
            return self.run_and_describe();
        };
        if finding.get().is_none()
            && let Err((_, text)) = self.run_and_describe()
        {
            finding.get_or_init(|| text);
        }
        Ok(())
    }

    fn run_and_describe(&self) -> Result<(), (hipError_t, String)> {
        let mut outcome = self.execute().map_err(describe);
        // Checking only what the arguments point to keeps one thread's overrun from failing
        // another's launch.
        for region in self.regions() {
            if region.take_overrun() && outcome.is_ok() {
                let Region { bytes, start, .. } = *region;
                let what = format!(" wrote just outside the {bytes} bytes at {start:#x}");
                outcome = Err((hipError_t::hipErrorIllegalAddress, what));
            }
        }
        let name = || self.function.readable_name();
        outcome.map_err(|(code, what)| (code, format!("kernel {}{what}", name())))
    }

    fn execute(&self) -> Result<(), Problem> {
        let start = self.arguments.as_ptr().expose_provenance();
        let args = self.function.kernel.args().iter();
        let grid = Grid {
            entry: Arc::clone(&self.function.entry),
            size: self.grid,
            block: self.block,
            dynamic_shared_bytes: self.dynamic_shared_bytes,
            arguments: args.map(|arg| start + arg.offset() as usize).collect(),
            settings: self.function.device.settings,
        };
        let is_watched = self.function.device.settings.is_checking || self.finding.is_some();
        if is_watched && grid.entry.code.build == Build::Checked {
            let mut areas = Areas::new(memory::allocation_at, &self.views, self.words().collect());
            areas.add_private(start..start + size_of_val(&self.arguments[..]));
            // SAFETY: the arguments were laid out for this kernel, and this launch holds them.
            return unsafe { grid.run_checked(areas) };
        }
        if self.function.device.settings.is_checking {
            // Nothing sees what this kernel writes.
            self.regions()
                .for_each(|region| region.note_written(region.start, region.bytes));
        }
        // SAFETY: as above.
        unsafe { grid.run() }
    }

    /// Any word of the arguments may be a pointer, also inside a struct.
    fn words(&self) -> impl Iterator<Item = usize> {
        let blocks = self.arguments.iter();
        let words = blocks.flat_map(|block| block.0.as_chunks().0).copied();
        words.map(usize::from_ne_bytes).filter(|&word| word != 0)
    }

    fn regions(&self) -> impl Iterator<Item = Arc<Region>> {
        self.words().filter_map(memory::find)
    }
}

fn describe(problem: Problem) -> (hipError_t, String) {
    let text = match problem.stray_address().map(memory::locate) {
        None => problem.to_string(),
        Some(Some(place)) => format!("{problem}, which would be {place}"),
        Some(None) => format!("{problem}, which is near no allocation"),
    };
    (problem.code(), text)
}
