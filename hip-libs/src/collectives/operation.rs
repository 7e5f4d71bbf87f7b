//! One rank's part in a collective or a transfer.

use std::ffi::c_int;
use std::{fmt, ptr};

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use hip_safe::hip_sys::hipStream_t;
use hip_safe::{DeviceSlice, Stream, View, ViewMut, Work};
use rccl_sys::*;

use crate::error::check_place;
use crate::{Error, Result};

/// How the ranks' elements are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[doc(alias = "ncclRedOp_t")]
pub enum Reduction {
    /// Their sum. Integers wrap.
    Sum = 0,
    /// Their product. Integers wrap.
    Product = 1,
    /// The greatest. As in `f32::max`, a NaN counts only if every rank has one.
    Max = 2,
    /// The least. A NaN counts only if every rank has one.
    Min = 3,
    /// Their sum divided by the number of ranks.
    Average = 4,
}

/// In RCCL's numbering, which the variants have too.
const REDUCTIONS: [&str; 5] = ["sum", "product", "max", "min", "average"];

/// What ranks can exchange: integers of 8, 32 and 64 bits, and floats. Cast any other to bytes.
pub trait Element: Pod + Sealed {}

pub trait Sealed {
    const TYPE: ncclDataType_t;
}

macro_rules! elements {
    ($($type:ident => $name:ident),*) => {
        $(
            impl Element for $type {}
            impl Sealed for $type {
                const TYPE: ncclDataType_t = ncclDataType_t::$name;
            }
        )*
        const ELEMENTS: &[(ncclDataType_t, &str)] = &[$((ncclDataType_t::$name, stringify!($type))),*];
    };
}

elements!(
    i8 => ncclInt8, u8 => ncclUint8, i32 => ncclInt32, u32 => ncclUint32, i64 => ncclInt64,
    u64 => ncclUint64, f16 => ncclFloat16, bf16 => ncclBfloat16, f32 => ncclFloat32, f64 => ncclFloat64
);

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    AllReduce,
    ReduceScatter,
    AllGather,
    Broadcast,
    /// A send and its receive have the same description.
    Transfer,
}

/// What the ranks must agree on, as it travels between them.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Description {
    kind: u64,
    element: u64,
    /// The elements that one rank gives to, or gets from, another.
    count: u64,
    /// The reduction or the root.
    detail: u64,
}

/// It may have come from another rank, so no number is trusted.
impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            kind,
            count,
            detail,
            ..
        } = *self;
        let element = ELEMENTS
            .iter()
            .find(|(element, _)| element.0 as u64 == self.element);
        let element = element.map_or("unknown elements", |(_, name)| name);
        let reduction = REDUCTIONS.get(detail as usize).unwrap_or(&"unknown");
        let is = |other: Kind| kind == other as u64;
        if is(Kind::AllReduce) {
            write!(f, "all_reduce ({reduction}) of {count} {element}")
        } else if is(Kind::ReduceScatter) {
            write!(f, "reduce_scatter ({reduction}) into {count} {element}")
        } else if is(Kind::AllGather) {
            write!(f, "all_gather of {count} {element}")
        } else if is(Kind::Broadcast) {
            write!(f, "broadcast of {count} {element} from rank {detail}")
        } else {
            write!(f, "{count} {element}")
        }
    }
}

/// A call with its buffers, for [`Communicator::run`](super::Communicator::run) or
/// [`run_together`](super::run_together). Each is explained at the communicator's method of its name.
#[must_use = "nothing happens until it is run"]
#[derive(Debug)]
pub struct Operation<'a> {
    kind: Kind,
    element: ncclDataType_t,
    element_bytes: usize,
    /// The reduction, the root or the peer.
    detail: usize,
    input: Option<View<'a, u8>>,
    output: Option<ViewMut<'a, u8>>,
}

impl<'a> Operation<'a> {
    fn new<T: Element>(
        kind: Kind,
        detail: usize,
        input: Option<&'a DeviceSlice<T>>,
        output: Option<&'a mut DeviceSlice<T>>,
    ) -> Self {
        const ALWAYS: &str = "any memory is bytes";
        Self {
            kind,
            element: T::TYPE,
            element_bytes: size_of::<T>(),
            detail,
            input: input.map(|slice| slice.cast().expect(ALWAYS)),
            output: output.map(|slice| slice.cast_mut().expect(ALWAYS)),
        }
    }

    /// Combines all ranks' `input` into each one's `output`.
    pub fn all_reduce<T: Element>(
        input: &'a DeviceSlice<T>,
        output: &'a mut DeviceSlice<T>,
        how: Reduction,
    ) -> Self {
        Self::new(Kind::AllReduce, how as usize, Some(input), Some(output))
    }

    /// Replaces each rank's `values` with the combination of all.
    pub fn all_reduce_in_place<T: Element>(values: &'a mut DeviceSlice<T>, how: Reduction) -> Self {
        Self::new(Kind::AllReduce, how as usize, None, Some(values))
    }

    /// Combines all ranks' `whole`, and gives each rank its `part` of the result.
    pub fn reduce_scatter<T: Element>(
        whole: &'a DeviceSlice<T>,
        part: &'a mut DeviceSlice<T>,
        how: Reduction,
    ) -> Self {
        Self::new(Kind::ReduceScatter, how as usize, Some(whole), Some(part))
    }

    /// Fills each rank's `whole` with all ranks' `part`, in order.
    pub fn all_gather<T: Element>(part: &'a DeviceSlice<T>, whole: &'a mut DeviceSlice<T>) -> Self {
        Self::new(Kind::AllGather, 0, Some(part), Some(whole))
    }

    /// Replaces each rank's `values` with those of `root`.
    pub fn broadcast<T: Element>(values: &'a mut DeviceSlice<T>, root: usize) -> Self {
        Self::new(Kind::Broadcast, root, None, Some(values))
    }

    /// Gives `values` to `peer`.
    pub fn send<T: Element>(values: &'a DeviceSlice<T>, peer: usize) -> Self {
        Self::new(Kind::Transfer, peer, Some(values), None)
    }

    /// Takes `values` from `peer`.
    pub fn receive<T: Element>(values: &'a mut DeviceSlice<T>, peer: usize) -> Self {
        Self::new(Kind::Transfer, peer, None, Some(values))
    }

    /// The lengths of the input and the output. One buffer stands for both.
    fn lengths(&self) -> (usize, usize) {
        let len = |bytes: &DeviceSlice<u8>| bytes.len() / self.element_bytes;
        let input = self.input.as_deref().map(len);
        let output = self.output.as_deref().map(len);
        (input.or(output).unwrap_or(0), output.or(input).unwrap_or(0))
    }

    fn count(&self) -> usize {
        let (input, output) = self.lengths();
        input.min(output)
    }

    /// The other rank of a transfer, and whether this one sends.
    pub(super) fn peer(&self) -> Option<(usize, bool)> {
        (self.kind == Kind::Transfer).then_some((self.detail, self.input.is_some()))
    }

    pub(super) fn description(&self) -> Description {
        Description {
            kind: self.kind as u64,
            element: self.element.0 as u64,
            count: self.count() as u64,
            detail: if self.kind == Kind::Transfer {
                0
            } else {
                self.detail as u64
            },
        }
    }

    pub(super) fn check(&self, stream: &Stream, size: usize) -> Result<()> {
        let (call, [input_name, output_name]) = match (self.kind, &self.input) {
            (Kind::AllReduce, Some(_)) => ("all_reduce", ["input", "output"]),
            (Kind::AllReduce, None) => ("all_reduce", ["values"; 2]),
            (Kind::ReduceScatter, _) => ("reduce_scatter", ["whole", "part"]),
            (Kind::AllGather, _) => ("all_gather", ["part", "whole"]),
            (Kind::Broadcast, _) => ("broadcast", ["values"; 2]),
            (Kind::Transfer, Some(_)) => ("send", ["values"; 2]),
            (Kind::Transfer, None) => ("receive", ["values"; 2]),
        };
        let (input, output) = self.lengths();
        let fault = match self.kind {
            Kind::AllReduce if input != output => {
                format!("output has {output} elements, but input has {input}")
            }
            Kind::ReduceScatter if output.checked_mul(size) != Some(input) => {
                format!(
                    "whole has {input} elements, but there are {size} ranks and part has {output}"
                )
            }
            Kind::AllGather if input.checked_mul(size) != Some(output) => {
                format!(
                    "whole has {output} elements, but there are {size} ranks and part has {input}"
                )
            }
            Kind::Broadcast | Kind::Transfer if self.detail >= size => {
                format!("there is no rank {} among {size}", self.detail)
            }
            _ => {
                let buffers = [
                    (input_name, self.input.as_deref()),
                    (output_name, self.output.as_deref()),
                ];
                return (buffers.into_iter())
                    .try_for_each(|(name, slice)| {
                        slice.map_or(Ok(()), |slice| check_place(name, slice, stream, 1))
                    })
                    .map_err(|error| error.during(call));
            }
        };
        Err(Error::invalid_input(fault).during(call))
    }

    /// Declares the buffers, and returns the call that uses them.
    ///
    /// # Safety
    /// The call gets the stream of `work` while that is enqueued, and a communicator for which the
    /// operation is checked. The other ranks' operations match it.
    pub(super) unsafe fn declare<'b>(
        &'b mut self,
        mut work: Work<'b>,
    ) -> (
        Work<'b>,
        impl Fn(ncclComm_t, hipStream_t) -> ncclResult_t + use<>,
    ) {
        let (input, output) = (self.input.as_ref(), self.output.as_mut());
        let to = output.map_or(ptr::null_mut(), |slice| slice.as_mut_ptr().cast());
        let from = input.map_or(to, |slice| slice.as_ptr().cast_mut().cast());
        let (kind, element, detail, count) =
            (self.kind, self.element, self.detail as c_int, self.count());
        if let Some(input) = &self.input {
            work = work.read(input);
        }
        if let Some(output) = &mut self.output {
            work = work.write(output);
        }
        let how = ncclRedOp_t(detail as _);
        // SAFETY: the caller's promise.
        let call = move |comm, stream| unsafe {
            match kind {
                _ if count == 0 => ncclResult_t::ncclSuccess,
                Kind::AllReduce => ncclAllReduce(from, to, count, element, how, comm, stream),
                Kind::ReduceScatter => {
                    ncclReduceScatter(from, to, count, element, how, comm, stream)
                }
                Kind::AllGather => ncclAllGather(from, to, count, element, comm, stream),
                Kind::Broadcast => ncclBroadcast(from, to, count, element, detail, comm, stream),
                Kind::Transfer if to.is_null() => {
                    ncclSend(from, count, element, detail, comm, stream)
                }
                Kind::Transfer => ncclRecv(to, count, element, detail, comm, stream),
            }
        };
        (work, call)
    }
}
