//! Compiles each variant of the kernels when it is first needed, and keeps it loaded.

use std::any::Any;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Kernel, Params};

use crate::compare::rule::Measure;
use crate::compare::tally::LISTED;
use crate::fill::pattern::Kind;
use crate::layout::{Layout, Mode};
use crate::{DataType, Result};

const FILL: &str = concat!(include_str!("common.hip"), include_str!("fill.hip"));
const COMPARE: &str = concat!(
    include_str!("common.hip"),
    include_str!("measure.hip"),
    include_str!("compare.hip")
);

pub(crate) const BLOCK: u32 = 256;
/// The widest access that a thread can make.
const PACK_BYTES: usize = 16;
/// Each mode of a layout is at least 2 long, and their product fits in 64 bits.
const MAX_RANK: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Job {
    Fill(Kind),
    Compare(Measure),
}

/// All that a kernel is specialised on. A fill has the same type on both sides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    job: Job,
    types: [DataType; 2],
    rank: usize,
}

/// The start of `Layout` in `common.hip`, and all of it for plain arrays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Dense {
    len: u64,
    skipped: u64,
    aligned: u64,
}

/// `Layout` in `common.hip`, where it has modes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Strided {
    dense: Dense,
    modes: [Mode; MAX_RANK],
}

impl Strided {
    pub fn new(dense: Dense, layout: &Layout) -> Self {
        let mut modes = [Mode::zeroed(); MAX_RANK];
        modes[..layout.modes.len()].copy_from_slice(&layout.modes);
        Self { dense, modes }
    }
}

/// Either form of a kernel's layout argument.
pub(crate) trait Placement: Pod + Send + Sync {
    fn dense(&self) -> &Dense {
        bytemuck::from_bytes(&bytemuck::bytes_of(self)[..size_of::<Dense>()])
    }
}

impl Placement for Dense {}
impl Placement for Strided {}

impl Variant {
    pub fn new(job: Job, types: [DataType; 2], layout: &Layout) -> Self {
        let rank = layout.modes.len();
        Self { job, types, rank }
    }

    /// The elements that a thread moves at once.
    fn pack(&self) -> usize {
        match self.rank {
            0 => PACK_BYTES / self.types[0].size().max(self.types[1].size()),
            _ => 1,
        }
    }

    /// The packs that a thread has in flight, as tuned with the `fill_compare` benchmark.
    fn unroll(&self) -> usize {
        match self.job {
            Job::Fill(Kind::Uniform | Kind::Normal) => 1,
            Job::Fill(_) if self.types[0].component().size() <= 2 => 8,
            Job::Fill(_) => 4,
            Job::Compare(_) if self.rank == 0 && self.types[0].component().size() == 4 => 4,
            Job::Compare(_) => 2,
        }
    }

    /// Cuts buffers at these addresses into packs.
    pub fn place(&self, layout: &Layout, addresses: [usize; 2]) -> Dense {
        let sizes = self.types.map(DataType::size);
        let skipped = addresses[0] / sizes[0] % self.pack();
        let is_aligned =
            |side: usize| addresses[side] % (self.pack() * sizes[side]) == skipped * sizes[side];
        Dense {
            len: layout.len as u64,
            skipped: skipped as u64,
            aligned: (is_aligned(0) && is_aligned(1)).into(),
        }
    }

    /// How many tiles cover the tensor. A block works on one at a time.
    pub fn tiles(&self, dense: &Dense) -> usize {
        let tile = BLOCK as usize * self.unroll() * self.pack();
        ((dense.len + dense.skipped) as usize).div_ceil(tile)
    }

    fn kernel_name(&self) -> &'static str {
        match self.job {
            Job::Fill(_) => "fill",
            Job::Compare(_) => "compare",
        }
    }

    pub fn compiler(&self) -> Compiler {
        let [result, reference] = self.types.map(|side| side.component());
        let compiler = match self.job {
            Job::Fill(kind) => Compiler::new(FILL)
                .define("COMPONENT", result)
                .define("PATTERN", kind as u32),
            Job::Compare(measure) => Compiler::new(COMPARE)
                .define("RESULT", result)
                .define("REFERENCE", reference)
                .define("MEASURE", measure as u32)
                .define("LISTED", LISTED),
        };
        let parts = self.types[0].parts();
        let numbers = [
            ("BLOCK", BLOCK as usize),
            ("PARTS", parts),
            ("LANES", self.pack() * parts),
            ("UNROLL", self.unroll()),
            ("RANK", self.rank),
            ("MAX_RANK", MAX_RANK),
        ];
        let compiler = compiler
            .name(format!("{}.hip", self.kernel_name()))
            .option("-std=c++17");
        numbers.iter().fold(compiler, |compiler, (name, value)| {
            compiler.define(name, value)
        })
    }
}

pub(crate) struct Loaded<S> {
    pub kernel: Kernel<S>,
    /// How many blocks the device runs at once.
    pub resident_blocks: usize,
}

/// The kernel of a variant. Threads that want the same one wait for a single compilation.
pub(crate) fn load<S: Params + 'static>(
    device: Device,
    variant: Variant,
) -> Result<Arc<Loaded<S>>> {
    type Slot = Arc<Mutex<Option<Arc<dyn Any + Send + Sync>>>>;
    static SLOTS: LazyLock<Mutex<HashMap<(usize, Variant), Slot>>> = LazyLock::new(Mutex::default);

    let mut slots = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
    let slot = Arc::clone(slots.entry((device.ordinal(), variant)).or_default());
    drop(slots);
    let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(Ok(loaded)) = slot.clone().map(Arc::downcast) {
        return Ok(loaded);
    }

    let module = device.load(&variant.compiler().compile_for(device)?)?;
    let kernel: Kernel<S> = module.kernel(variant.kernel_name())?;
    let per_unit = kernel.active_blocks_per_compute_unit(BLOCK, 0)?;
    let resident_blocks = per_unit as usize * device.properties().compute_units as usize;
    let loaded = Arc::new(Loaded {
        kernel,
        resident_blocks,
    });
    *slot = Some(loaded.clone());
    Ok(loaded)
}

/// The compilations behind `fill` and `compare`, then those of the other patterns and measures. It
/// lets this crate's tests build them for targets that are not at hand, and may change at any time.
pub fn kernel_compilers(types: [DataType; 2], rank: usize) -> Vec<Compiler> {
    let usual = [Job::Fill(Kind::HipTensor), Job::Compare(Measure::Relative)];
    let fills = [Kind::Positive, Kind::Value, Kind::Uniform, Kind::Normal].map(Job::Fill);
    let measures = [Measure::AbsoluteRelative, Measure::Ulps].map(Job::Compare);
    let jobs = usual.into_iter().chain(fills).chain(measures);
    let variant = |job| match job {
        Job::Fill(_) => Variant {
            job,
            types: [types[0]; 2],
            rank,
        },
        Job::Compare(_) => Variant { job, types, rank },
    };
    jobs.map(|job| variant(job).compiler()).collect()
}
