//! The comparison on the device: one launch, whose blocks write their tallies to pinned memory.

use bytemuck::{Pod, Zeroable};
use hip_safe::{Call, DeviceSlice, Launch};

use super::record::Format;
use super::rule::Rule;
use super::spread::Spread;
use super::{Findings, scratch};
use crate::kernels::walk::{Divider, Order, Purpose, Route, Walk, with_rank};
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

/// `Plan` in `kernels/compare.hip`. Each further argument would add to the time of a launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Plan<const RANK: usize> {
    rule: KernelRule,
    grid: [u32; 6],
    route: Route<RANK>,
    axes: [Divider; RANK],
}

fn add_plan<const RANK: usize>(call: &mut Call<'_>, rule: &Rule, walk: &Walk, spread: &Spread) {
    call.arg(Plan::<RANK> {
        rule: KernelRule {
            limit: rule.limit,
            weights: rule.weights(),
            fast_weights: rule.fast_weights(),
            caution: rule.caution(),
            accepts_non_finite: rule.accepts_non_finite.into(),
        },
        grid: spread.grid(),
        route: walk.route(),
        axes: spread.dividers(),
    });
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
    let units = device.properties().compute_units as usize;
    let blocks = match walk.packs().div_ceil(BLOCK as usize) {
        // A thread for each pack, while each block has a compute unit to itself.
        thin if walk.cut.order == Order::Dense && thin <= units => thin,
        _ => walk.packs().div_ceil(variant.tile()),
    };
    let blocks = blocks.min(most);
    if reference.stream() != stream {
        stream.wait_for(reference.stream())?;
    }

    let records = scratch::take(device)?;
    let mut call = loaded.kernel.call();
    call.arg(result).arg(reference).arg(bounds);
    call.arg(records.as_device_ptr());
    with_rank!(walk.cut.max_rank, RANK => add_plan::<RANK>(&mut call, rule, &walk, &findings.spread));
    // SAFETY: the kernel reads only the layout's elements, which were checked against the buffers,
    // and writes one record for each block. The scratch has that many and is ours alone until the
    // stream has finished; on an error it is freed, which waits for the device.
    unsafe { call.launch(stream, Launch::with_grid(blocks, BLOCK)) }?;
    stream.synchronize()?;

    let words: &[u64] = bytemuck::cast_slice(&records);
    format.merge(words, blocks, findings);
    scratch::give_back(device, records);
    Ok(())
}
