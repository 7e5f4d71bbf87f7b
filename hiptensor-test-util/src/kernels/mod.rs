//! Compiles each variant of the kernels when it is first needed, and keeps it loaded.

mod variant;
pub(crate) mod walk;

use std::sync::Arc;

use hip_safe::{Device, DynamicKernel};
use parking_lot::Mutex;

use crate::Result;
pub(crate) use variant::Variant;
pub use variant::kernel_compilers;

pub(crate) const BLOCK: u32 = 256;
/// HIP needs the threads of a grid to number under 2³².
pub(crate) const MAX_GRID: usize = (u32::MAX / BLOCK) as usize;

pub(crate) struct Loaded {
    pub kernel: DynamicKernel,
    /// How many blocks the device runs at once.
    pub resident_blocks: usize,
}

/// The kernel of a variant. Threads that want the same one wait for a single compilation.
pub(crate) fn load(device: Device, variant: Variant) -> Result<Arc<Loaded>> {
    type Slot = Arc<Mutex<Option<Arc<Loaded>>>>;
    static SLOTS: Mutex<Vec<((usize, Variant), Slot)>> = Mutex::new(Vec::new());

    let mut slots = SLOTS.lock();
    // A program has dozens at most, which are quicker to search than one is to hash.
    let key = (device.ordinal(), variant);
    let slot = match slots.iter().find(|(other, _)| *other == key) {
        Some((_, slot)) => slot.clone(),
        None => slots.push_mut((key, Slot::default())).1.clone(),
    };
    drop(slots);
    let mut slot = slot.lock();
    if let Some(loaded) = &*slot {
        return Ok(loaded.clone());
    }

    let module = device.load(&variant.compiler().compile_for(device)?)?;
    let kernel = module.dynamic_kernel(variant.kernel_name())?;
    let per_unit = kernel.active_blocks_per_compute_unit(BLOCK, 0)?;
    let resident_blocks = per_unit as usize * device.properties().compute_units as usize;
    let loaded = Arc::new(Loaded {
        kernel,
        resident_blocks,
    });
    *slot = Some(loaded.clone());
    Ok(loaded)
}
