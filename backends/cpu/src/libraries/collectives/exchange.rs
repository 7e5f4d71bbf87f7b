//! One call's part in the traffic. Each rank posts copies, so none touches another's memory.

use std::sync::Arc;

use half::{bf16, f16};
use rccl_sys::{ncclDataType_t, ncclRedOp_t, ncclResult_t};

use super::world::Rank;
use super::{Status, misuse};
use crate::libraries::memory::Memory;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pattern {
    AllReduce(ncclRedOp_t),
    ReduceScatter(ncclRedOp_t),
    AllGather,
    Broadcast {
        root: usize,
    },
    /// A send and its receive have the same pattern.
    Transfer {
        from: usize,
        to: usize,
    },
}

/// What the ranks must agree on.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Shape {
    pub pattern: Pattern,
    pub element: ncclDataType_t,
    /// Of the part that one rank gives to, or gets from, another.
    pub bytes: usize,
}

#[derive(Clone)]
pub(super) struct Message {
    shape: Shape,
    bytes: Arc<[u8]>,
}

pub(super) struct Exchange {
    pub rank: Arc<Rank>,
    pub shape: Shape,
    pub input: Option<Memory>,
    pub output: Option<Memory>,
}

impl Exchange {
    /// Posts this rank's input. It never waits.
    pub fn give(&self) {
        let Self { rank, shape, .. } = self;
        let part = |index: usize| {
            let places = index * shape.bytes..(index + 1) * shape.bytes;
            let bytes = self
                .input
                .iter()
                .flat_map(|input| places.clone().map(|at| input.read::<u8>(at)));
            Message {
                shape: *shape,
                bytes: bytes.collect(),
            }
        };
        match shape.pattern {
            Pattern::Transfer { to, .. } if self.input.is_some() => rank.post(to, false, part(0)),
            Pattern::Transfer { .. } => {}
            Pattern::ReduceScatter(_) => {
                (0..rank.size()).for_each(|to| rank.post(to, true, part(to)))
            }
            _ => {
                let message = part(0);
                (0..rank.size()).for_each(|to| rank.post(to, true, message.clone()));
            }
        }
    }

    /// Waits for the others' input, and writes this rank's output. `None` if it writes nothing.
    pub fn take(&self) -> Option<()> {
        let (rank, output) = (&self.rank, self.output.as_ref()?);
        let messages: Vec<_> = match self.shape.pattern {
            Pattern::Transfer { from, .. } => vec![rank.take(from, false)?],
            _ => (0..rank.size())
                .map(|from| rank.take(from, true))
                .collect::<Option<_>>()?,
        };
        if messages.iter().any(|message| message.shape != self.shape) {
            rank.fail(misuse(c"the ranks made different calls"));
            return None;
        }
        let parts: Vec<_> = messages.iter().map(|message| &*message.bytes).collect();
        let result = match self.shape.pattern {
            Pattern::AllReduce(how) | Pattern::ReduceScatter(how) => {
                element(self.shape.element).ok()?.1(&parts, how)
            }
            Pattern::Broadcast { root } => parts[root].to_vec(),
            Pattern::AllGather | Pattern::Transfer { .. } => parts.concat(),
        };
        result
            .into_iter()
            .enumerate()
            .for_each(|(at, byte)| output.write(at, byte));
        Some(())
    }
}

type Reducer = fn(&[&[u8]], ncclRedOp_t) -> Vec<u8>;

/// A type's size, and how to reduce it.
pub(super) fn element(kind: ncclDataType_t) -> Status<(usize, Reducer)> {
    /// `$wide` holds every value of the type. Only the result is rounded or wrapped to the type.
    macro_rules! of {
        (@ $type:ty, $wide:ty, $add:expr, $multiply:expr, $narrow:expr) => {
            (size_of::<$type>(), |parts, how| {
                let widen = |part| bytemuck::pod_collect_to_vec::<u8, $type>(part).into_iter().map(<$wide>::from);
                let step = |a: $wide, b: $wide| match how {
                    ncclRedOp_t::ncclProd => $multiply(a, b),
                    ncclRedOp_t::ncclMin => a.min(b),
                    ncclRedOp_t::ncclMax => a.max(b),
                    _ => $add(a, b),
                };
                let mut totals: Vec<_> = widen(parts[0]).collect();
                for part in &parts[1..] {
                    (totals.iter_mut().zip(widen(part))).for_each(|(a, b)| *a = step(*a, b));
                }
                let divisor = if how == ncclRedOp_t::ncclAvg { parts.len() } else { 1 } as $wide;
                let narrow = |total: $wide| -> $type { $narrow(total / divisor) };
                let results: Vec<_> = totals.into_iter().map(narrow).collect();
                bytemuck::cast_slice(&results).to_vec()
            })
        };
        (integer $type:ty) => {
            of!(@ $type, i128, i128::wrapping_add, i128::wrapping_mul, |value| value as $type)
        };
        (float $type:ty, $narrow:expr) => {
            of!(@ $type, f64, std::ops::Add::add, std::ops::Mul::mul, $narrow)
        };
    }
    Ok(match kind {
        ncclDataType_t::ncclInt8 => of!(integer i8),
        ncclDataType_t::ncclUint8 => of!(integer u8),
        ncclDataType_t::ncclInt32 => of!(integer i32),
        ncclDataType_t::ncclUint32 => of!(integer u32),
        ncclDataType_t::ncclInt64 => of!(integer i64),
        ncclDataType_t::ncclUint64 => of!(integer u64),
        ncclDataType_t::ncclFloat16 => of!(float f16, f16::from_f64),
        ncclDataType_t::ncclBfloat16 => of!(float bf16, bf16::from_f64),
        ncclDataType_t::ncclFloat32 => of!(float f32, |value| value as f32),
        ncclDataType_t::ncclFloat64 => of!(float f64, std::convert::identity),
        _ => return Err(ncclResult_t::ncclInvalidArgument),
    })
}
