//! The comparison on the device: one launch, whose blocks write their tallies to pinned memory.

use std::sync::{Mutex, PoisonError};

use bytemuck::{Pod, Zeroable};
use hip_safe::{Device, DeviceSlice, In, Launch, Out, PinnedBuffer};

use super::rule::Rule;
use super::tally::Tally;
use crate::kernels::{self, BLOCK, Dense, Job, Placement, Strided, Variant};
use crate::layout::Layout;
use crate::{Element, Error, Result};

/// Enough to fill the largest GPU. It fixes the size of the scratch.
const MAX_BLOCKS: usize = 1280;
const _: () = assert!(MAX_BLOCKS * size_of::<Tally>() < 1 << 20);

/// Scratch that no comparison is using. Allocating pinned memory takes longer than a comparison.
static IDLE_SCRATCH: Mutex<Vec<(Device, PinnedBuffer<Tally>)>> = Mutex::new(Vec::new());

/// `Rule` in `kernels/measure.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KernelRule {
    limit: f64,
    weights: [f64; 2],
    fast_weights: [f64; 2],
    accepts_non_finite: u64,
}

pub(super) fn compare<A: Element, B: Element>(
    rule: &Rule,
    layout: &Layout,
    result: &DeviceSlice<A>,
    reference: &DeviceSlice<B>,
) -> Result<Tally> {
    let devices = [result.stream().device(), reference.stream().device()];
    if devices[0] != devices[1] {
        let [result, reference] = devices.map(|device| device.ordinal());
        return Err(Error::DifferentDevices { result, reference });
    }
    if layout.len == 0 {
        return Ok(Tally::EMPTY);
    }
    let variant = Variant::new(Job::Compare(rule.measure), rule.types, layout);
    let dense = variant.place(layout, [result.as_ptr().addr(), reference.as_ptr().addr()]);
    if layout.is_dense() {
        launch(rule, variant, dense, result, reference)
    } else {
        launch(
            rule,
            variant,
            Strided::new(dense, layout),
            result,
            reference,
        )
    }
}

fn launch<A: Element, B: Element, P: Placement>(
    rule: &Rule,
    variant: Variant,
    placement: P,
    result: &DeviceSlice<A>,
    reference: &DeviceSlice<B>,
) -> Result<Tally> {
    let (stream, device) = (result.stream(), result.stream().device());
    let loaded = kernels::load::<(In<A>, In<B>, Out<Tally>, KernelRule, P)>(device, variant)?;
    let dense: &Dense = placement.dense();
    let blocks = variant
        .tiles(dense)
        .min(loaded.resident_blocks.clamp(1, MAX_BLOCKS));
    let rule = KernelRule {
        limit: rule.limit,
        weights: [rule.factor, rule.base],
        fast_weights: rule.fast_weights(),
        accepts_non_finite: rule.accepts_non_finite.into(),
    };
    if reference.stream() != stream {
        stream.wait_for(reference.stream())?;
    }

    let scratch = take_scratch(device)?;
    let arguments = (result, reference, scratch.as_device_ptr(), rule, placement);
    // SAFETY: the kernel reads only the layout's elements, which were checked against both buffers,
    // and writes one tally for each block. The scratch has that many and is ours alone until the
    // stream has finished; on an error it is freed, which waits for the device.
    unsafe {
        loaded
            .kernel
            .launch(stream, Launch::new(blocks as u32, BLOCK), arguments)
    }?;
    stream.synchronize()?;

    let mut tally = Tally::EMPTY;
    scratch[..blocks].iter().for_each(|part| tally.merge(part));
    let mut idle = IDLE_SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    idle.push((device, scratch));
    Ok(tally)
}

fn take_scratch(device: Device) -> Result<PinnedBuffer<Tally>> {
    let mut idle = IDLE_SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(position) = idle.iter().rposition(|(owner, _)| *owner == device) {
        return Ok(idle.swap_remove(position).1);
    }
    drop(idle);
    Ok(device.pinned_zeros(MAX_BLOCKS)?)
}
