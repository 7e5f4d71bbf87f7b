//! Fills on the device.

use hip_safe::{DeviceSlice, Launch, Out};

use super::pattern::{Parameters, Pattern};
use crate::kernels::{self, BLOCK, Job, Placement, Strided, Variant};
use crate::layout::Layout;
use crate::{Element, Result};

/// HIP needs the threads of a grid to number under 2³².
const MAX_BLOCKS: usize = (u32::MAX / BLOCK) as usize;

pub(super) fn fill<T: Element>(
    pattern: Pattern,
    layout: &Layout,
    tensor: &mut DeviceSlice<T>,
) -> Result<()> {
    if layout.len == 0 {
        return Ok(());
    }
    let variant = Variant::new(Job::Fill(pattern.kind), [T::DATA_TYPE; 2], layout);
    let dense = variant.place(layout, [tensor.as_ptr().addr(); 2]);
    if layout.is_dense() {
        launch(pattern.parameters, variant, dense, tensor)
    } else {
        launch(
            pattern.parameters,
            variant,
            Strided::new(dense, layout),
            tensor,
        )
    }
}

fn launch<T: Element, P: Placement>(
    parameters: Parameters,
    variant: Variant,
    placement: P,
    tensor: &mut DeviceSlice<T>,
) -> Result<()> {
    let stream = tensor.stream().clone();
    let loaded = kernels::load::<(Out<T>, Parameters, u64, P)>(stream.device(), variant)?;
    let tiles = variant.tiles(placement.dense());
    for first in (0..tiles).step_by(MAX_BLOCKS) {
        let shape = Launch::new(MAX_BLOCKS.min(tiles - first) as u32, BLOCK);
        let arguments = (&mut *tensor, parameters, first as u64, placement);
        // SAFETY: the kernel writes each element of the layout once, and nothing else. The layout
        // was checked against the buffer.
        unsafe { loaded.kernel.launch(&stream, shape, arguments) }?;
    }
    Ok(())
}
