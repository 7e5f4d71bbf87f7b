//! References on the device.

use hip_safe::{Buffer, DeviceSlice, Launch, Stream};

use super::plan::{Operation, Plan};
use super::rounding::Finish;
use super::variant::ReferenceKernel;
use crate::kernels::{self, BLOCK, MAX_GRID, Variant};
use crate::{Element, Error, Floating, Result};

/// `TILE` in `kernels/contract.hip`.
const TILE: usize = 64;
/// With fewer rows, columns or terms, most of a tile would be idle.
const SHORTEST_SIDE: usize = 12;

/// The values and their bounds, on the stream of the first input. Both buffers may be longer than
/// the result. A reduction has its input on both sides.
pub(super) fn compute<A: Floating, B: Element, C: Element>(
    plan: &Plan,
    finish: &Finish,
    (left, right, addend): (&DeviceSlice<A>, &DeviceSlice<B>, &DeviceSlice<C>),
) -> Result<[Buffer<A::Wide>; 2]> {
    let (stream, device) = (left.stream(), left.stream().device());
    let streams = [stream, right.stream(), addend.stream()];
    if streams.iter().any(|stream| stream.is_capturing()) {
        let reason = "a stream of its inputs is capturing a graph";
        return Err(Error::InvalidOperation(reason.into()));
    }
    let mut others = streams.into_iter().filter(|&other| other != stream);
    if let Some(far) = others.clone().find(|other| other.device() != device) {
        let [first, far] = [device, far.device()].map(|device| device.ordinal());
        let reason = format!("its inputs are on devices {first} and {far}");
        return Err(Error::InvalidOperation(reason));
    }
    others
        .clone()
        .try_for_each(|other| stream.wait_for(other))?;
    let outputs = launch(plan, finish, (left, right, addend));
    // Even after an error a kernel may be reading, and later writes to an input must wait for it.
    others.try_for_each(|other| other.wait_for(stream))?;
    outputs
}

fn launch<A: Floating, B: Element, C: Element>(
    plan: &Plan,
    finish: &Finish,
    (left, right, addend): (&DeviceSlice<A>, &DeviceSlice<B>, &DeviceSlice<C>),
) -> Result<[Buffer<A::Wide>; 2]> {
    let (stream, device) = (left.stream(), left.stream().device());
    // SAFETY: the kernels write each value and bound before they read it. On an error the buffers
    // are dropped unread, and a reference shows nothing past the first chunk.
    let mut outputs = unsafe {
        [
            stream.uninit(plan.partials())?,
            stream.uninit(plan.partials())?,
        ]
    };
    if plan.partials() == 0 {
        return Ok(outputs);
    }
    accumulate(stream, plan, left, right, &mut outputs)?;

    let loaded = kernels::load(
        device,
        Variant::Reference(ReferenceKernel::Finish(plan.operation, C::DATA_TYPE)),
    )?;
    let [values, bounds] = &mut outputs;
    let mut call = loaded.kernel.call();
    call.arg(addend).arg(values).arg(bounds);
    call.arg(plan.chunks).arg(plan.kept).arg(*finish);
    // SAFETY: the outputs have a partial sum for each chunk of each element. The kernel reads the
    // addend only if beta is not 0, and then its tensor was checked against it. The inputs' streams
    // are ordered with this one before and after.
    unsafe { call.launch(stream, threads_for(plan.kept.count())) }?;
    Ok(outputs)
}

fn accumulate<A: Floating, B: Element>(
    stream: &Stream,
    plan: &Plan,
    left: &DeviceSlice<A>,
    right: &DeviceSlice<B>,
    [values, bounds]: &mut [Buffer<A::Wide>; 2],
) -> Result<()> {
    let types = [A::DATA_TYPE, B::DATA_TYPE];
    let [rows, columns, batches] = plan.matrix.map(|group| group.count());
    let shortest = rows.min(columns).min(plan.summed.count());
    if plan.operation != Operation::Contract || shortest < SHORTEST_SIDE {
        let loaded = kernels::load(
            stream.device(),
            Variant::Reference(ReferenceKernel::Accumulate(plan.operation, types)),
        )?;
        let mut call = loaded.kernel.call();
        call.arg(left).arg(right).arg(values).arg(bounds);
        call.arg(plan.chunks).arg(plan.summed).arg(plan.kept);
        // SAFETY: the plan's offsets lie in the inputs' tensors, which were checked against their
        // buffers. The outputs have a partial sum for each chunk of each element.
        return Ok(unsafe { call.launch(stream, threads_for(plan.partials())) }?);
    }

    let loaded = kernels::load(
        stream.device(),
        Variant::Reference(ReferenceKernel::Contract(types)),
    )?;
    let tiles = rows.div_ceil(TILE) * columns.div_ceil(TILE) * batches;
    let blocks = tiles * plan.chunks.count as usize;
    for first in (0..blocks).step_by(MAX_GRID) {
        let mut call = loaded.kernel.call();
        call.arg(left)
            .arg(right)
            .arg(&mut *values)
            .arg(&mut *bounds);
        call.arg(plan.chunks).arg(plan.summed);
        for group in plan.matrix {
            call.arg(group);
        }
        let shape = Launch::with_grid(MAX_GRID.min(blocks - first), BLOCK);
        // SAFETY: as for the other kernel. This one has a block for each chunk of each tile.
        unsafe { call.arg(first as u64).launch(stream, shape) }?;
    }
    Ok(())
}

/// For a kernel whose threads loop over what the grid does not cover.
fn threads_for(len: usize) -> Launch {
    Launch::with_grid(len.div_ceil(BLOCK as usize).min(MAX_GRID), BLOCK)
}
