//! Pinned memory for comparisons. Allocating it takes longer than comparing, so it is kept.

use hip_safe::{Device, PinnedBuffer};
use parking_lot::Mutex;

use crate::Result;

/// Smaller downloads leave the bus idle between them.
pub(super) const BYTES: usize = 2 << 20;
/// How many idle buffers are kept.
const KEPT: usize = 64;

static IDLE: Mutex<Vec<(Device, PinnedBuffer<u8>)>> = Mutex::new(Vec::new());

/// A buffer of [`BYTES`], aligned for any element.
pub(super) fn take(device: Device) -> Result<PinnedBuffer<u8>> {
    let mut idle = IDLE.lock();
    if let Some(position) = idle.iter().rposition(|(owner, _)| *owner == device) {
        return Ok(idle.swap_remove(position).1);
    }
    drop(idle);
    Ok(device.pinned_zeros(BYTES)?)
}

/// Takes back a buffer that the device has finished with.
pub(super) fn give_back(device: Device, buffer: PinnedBuffer<u8>) {
    let mut idle = IDLE.lock();
    if idle.len() < KEPT {
        idle.push((device, buffer));
    }
}
