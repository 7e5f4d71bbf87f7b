//! Fills on the device.

use hip_safe::{DeviceSlice, Launch};

use super::pattern::Pattern;
use crate::kernels::walk::{Purpose, Walk};
use crate::kernels::{self, BLOCK, MAX_GRID, Variant};
use crate::layout::Layout;
use crate::{Element, Result};

pub(super) fn fill<T: Element>(
    pattern: Pattern,
    layout: &Layout,
    tensor: &mut DeviceSlice<T>,
) -> Result<()> {
    if layout.len == 0 {
        return Ok(());
    }
    let addresses = [tensor.as_ptr().addr(); 2];
    let walk = Walk::new(Purpose::Fill, layout, [T::DATA_TYPE; 2], addresses);
    let variant = Variant::Fill(pattern.kind, T::DATA_TYPE, walk.cut);
    let stream = tensor.stream().clone();
    let loaded = kernels::load(stream.device(), variant)?;
    let tiles = walk.packs().div_ceil(variant.tile());
    for first in (0..tiles).step_by(MAX_GRID) {
        let mut call = loaded.kernel.call();
        call.arg(&mut *tensor).arg(pattern.parameters);
        walk.add_to(call.arg(first as u64));
        let shape = Launch::with_grid(MAX_GRID.min(tiles - first), BLOCK);
        // SAFETY: the kernel writes each element of the layout once, and nothing else. The layout
        // was checked against the buffer.
        unsafe { call.launch(&stream, shape) }?;
    }
    Ok(())
}
