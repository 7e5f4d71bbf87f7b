//! References on the device.

use hip_safe::{Buffer, Call, DeviceSlice, Launch, Stream};
use num_complex::Complex;

use super::plan::{Matrices, Method, Pass};
use super::request::Job;
use super::variant::{Kind, Product, ReferenceKernel, SINGLES, TRANSPOSED, Tile};
use crate::kernels::{self, BLOCK, MAX_GRID, Variant};
use crate::{Contractible, Element, Error, Result};

/// What the kernels write.
pub(super) struct Outputs<W: Element> {
    pub values: Buffer<W>,
    /// It is empty for an exact operation.
    pub bounds: Buffer<W>,
}

type Inputs<'a, A, B, C> = (&'a DeviceSlice<A>, &'a DeviceSlice<B>, &'a DeviceSlice<C>);

/// Queues the work on the stream of the first input. A reduction has its input on both sides.
pub(super) fn compute<A: Contractible, B: Contractible<Sum = A::Sum>, C: Element>(
    job: &Job,
    (left, right, addend): Inputs<'_, A, B, C>,
) -> Result<Outputs<A::Sum>> {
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
    let outputs = run_passes(stream, job, (left, right, addend));
    // Even after an error a kernel may be reading, and later writes to an input must wait for it.
    others.try_for_each(|other| other.wait_for(stream))?;
    outputs
}

fn run_passes<A: Contractible, B: Contractible<Sum = A::Sum>, C: Element>(
    stream: &Stream,
    job: &Job,
    inputs: Inputs<'_, A, B, C>,
) -> Result<Outputs<A::Sum>> {
    let (plan, elements) = (&job.plan, job.plan.kept.count);
    let mut norms = Vec::new();
    if let Some([rows, columns]) = job.norms.as_deref() {
        let (left, right, _) = inputs;
        norms.push(run_passes(stream, rows, (left, left, left))?);
        norms.push(run_passes(stream, columns, (right, right, right))?);
    }
    // A complex `Partial` is padded to four numbers.
    let numbers = plan.partials().saturating_mul(2 * A::DATA_TYPE.parts());
    // SAFETY: the kernels write all three, and read only what they wrote. On an error the buffers
    // are dropped unread.
    let (mut outputs, mut partials) = unsafe {
        let outputs = Outputs {
            values: stream.uninit(elements)?,
            bounds: stream.uninit(if job.finish.is_exact() { 0 } else { elements })?,
        };
        (outputs, stream.uninit::<f64>(numbers)?)
    };
    if elements == 0 {
        return Ok(outputs);
    }

    let none = stream.zeros(0)?;
    let norms = [0, 1].map(|side| norms.get(side).map_or(&none, |norms| &norms.values));

    let mut launch = |kind, blocks: usize, add_own_arguments: &dyn Fn(&mut Call<'_>)| {
        let kernel = ReferenceKernel {
            kind,
            operation: plan.operation,
            types: [A::DATA_TYPE, B::DATA_TYPE, C::DATA_TYPE],
        };
        let loaded = kernels::load(stream.device(), Variant::Reference(kernel))?;
        for first in (0..blocks).step_by(MAX_GRID) {
            let mut call = loaded.kernel.call();
            call.arg(inputs.0).arg(inputs.1).arg(inputs.2);
            call.arg(&mut partials).arg(&mut outputs.values);
            call.arg(&mut outputs.bounds);
            add_own_arguments(call.arg(job.finish).arg(first as u64));
            if let Kind::Contract(_) = kind {
                call.arg(norms[0]).arg(norms[1]);
            }
            let shape = Launch::with_grid(MAX_GRID.min(blocks - first), kernel.threads());
            // SAFETY: the plan's offsets lie in the outputs and in the inputs' tensors, which were
            // checked against their buffers. The addend is read only if beta is not 0, and then it was
            // checked too. The inputs' streams are ordered with this one before and after.
            unsafe { call.launch(stream, shape) }?;
        }
        Ok::<_, Error>(())
    };
    let add_pass = |call: &mut Call<'_>, pass: &Pass| {
        call.arg(pass.split).arg(pass.summed.as_summed());
    };
    let add_matrices = |call: &mut Call<'_>, matrices: &Matrices| {
        for group in matrices {
            call.arg(group.as_kept());
        }
    };

    let mut in_lanes = None;
    match &plan.method {
        Method::Lanes if plan.first.summed.count == 1 => {
            let blocks = elements.div_ceil(SINGLES * BLOCK as usize);
            launch(Kind::Single, blocks, &|call| {
                call.arg(plan.kept.as_kept());
            })?;
        }
        Method::Lanes => in_lanes = Some(&plan.first),
        Method::Transpose(matrices) => {
            let blocks = tiles(matrices, TRANSPOSED);
            launch(Kind::Transpose, blocks, &|call| {
                add_matrices(call, matrices)
            })?;
        }
        Method::Tiles(matrices) => {
            let blocks = |tile: &Tile| tiles(matrices, tile.sides()) * plan.first.split.chunks();
            let units = stream.device().properties().compute_units as usize;
            // Too few blocks to fill the device take as long as enough would.
            let time = |tile: &Tile| {
                let [height, width] = tile.sides();
                blocks(tile).max(units) * height * width * tile.cost
            };
            let shapes = Tile::all_for(A::DATA_TYPE, job.size_type);
            let tile = shapes.into_iter().min_by_key(time).unwrap_or(shapes[0]);
            let (has_norms, how) = (job.norms.is_some(), &job.finish);
            let is_plain = plan.merging.is_none() && how.beta == Complex::ZERO && how.drift == 0.0;
            let product = Product {
                tile,
                size_type: job.size_type,
                has_norms,
                // A small product does not repay the compiling of another kernel.
                is_plain: is_plain && has_norms,
            };
            launch(Kind::Contract(product), blocks(&tile), &|call| {
                add_pass(call, &plan.first);
                add_matrices(call, matrices);
            })?;
        }
    }
    for (pass, is_merging) in [(in_lanes, false), (plan.merging.as_ref(), true)] {
        let Some(pass) = pass else { continue };
        let groups = elements.div_ceil(BLOCK as usize / pass.split.lanes());
        launch(Kind::Accumulate, groups * pass.split.chunks(), &|call| {
            add_pass(call, pass);
            call.arg(plan.kept.as_kept()).arg(u32::from(is_merging));
        })?;
    }
    Ok(outputs)
}

fn tiles([rows, columns, batches]: &Matrices, [height, width]: [usize; 2]) -> usize {
    rows.count.div_ceil(height) * columns.count.div_ceil(width) * batches.count
}
