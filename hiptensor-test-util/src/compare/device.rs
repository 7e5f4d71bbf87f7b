//! The comparison on the device: one launch, whose blocks write their tallies to pinned memory.

use bytemuck::{Pod, Zeroable};
use hip_safe::{DeviceSlice, Launch};

use super::record::Format;
use super::rule::Rule;
use super::{Findings, scratch};
use crate::kernels::walk::{Purpose, Walk};
use crate::kernels::{self, BLOCK, Variant};
use crate::layout::Layout;
use crate::{Element, Error, Result};

/// `Rule` in `kernels/measure.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct KernelRule {
    limit: f64,
    weights: [f64; 2],
    fast_weights: [f64; 2],
    caution: f64,
    accepts_non_finite: u64,
}

/// `bounds` has the length, the alignment and the stream of `reference`.
pub(super) fn compare<A: Element, B: Element>(
    rule: &Rule,
    layout: &Layout,
    findings: &mut Findings,
    result: &DeviceSlice<A>,
    [reference, bounds]: [&DeviceSlice<B>; 2],
) -> Result<()> {
    let (stream, device) = (result.stream(), result.stream().device());
    if reference.stream().device() != device {
        return Err(Error::DifferentDevices {
            result: device.ordinal(),
            reference: reference.stream().device().ordinal(),
        });
    }
    if layout.len == 0 {
        return Ok(());
    }
    let addresses = [result.as_ptr().addr(), reference.as_ptr().addr()];
    let purpose = Purpose::Compare(findings.spread.rank());
    let walk = Walk::new(purpose, layout, rule.types, addresses);
    let variant = Variant::Compare(rule.measure, rule.types, walk.cut);
    let loaded = kernels::load(device, variant)?;
    let format = Format::new(rule, walk.cut.max_rank);
    let most = (loaded.resident_blocks).clamp(1, scratch::BYTES / 8 / format.words());
    let blocks = walk.packs().div_ceil(variant.tile()).min(most);
    if reference.stream() != stream {
        stream.wait_for(reference.stream())?;
    }

    let records = scratch::take(device)?;
    let mut call = loaded.kernel.call();
    call.arg(result).arg(reference).arg(bounds);
    call.arg(records.as_device_ptr()).arg(KernelRule {
        limit: rule.limit,
        weights: rule.weights(),
        fast_weights: rule.fast_weights(),
        caution: rule.caution(),
        accepts_non_finite: rule.accepts_non_finite.into(),
    });
    walk.add_to(&mut call);
    findings.spread.add_to(&mut call, walk.cut.max_rank);
    // SAFETY: the kernel reads only the layout's elements, which were checked against the buffers,
    // and writes one record for each block. The scratch has that many and is ours alone until the
    // stream has finished; on an error it is freed, which waits for the device.
    unsafe { call.launch(stream, Launch::with_grid(blocks, BLOCK)) }?;
    stream.synchronize()?;

    let words: &[u64] = bytemuck::cast_slice(&records);
    format.merge(&words[..blocks * format.words()], findings);
    scratch::give_back(device, records);
    Ok(())
}
