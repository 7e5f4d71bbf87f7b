//! Device, managed and pinned memory.

mod allocation;
mod allocator;
mod buffer;
mod cache;
mod copy;
mod host_copy;
mod managed;
mod pinned;
mod pitched;
mod registered;
mod slice;
mod staging;
mod transfer;
mod view;

use std::ops::{Bound, Range, RangeBounds};

pub(crate) use allocation::{Allocation, Owner, Use};
pub(crate) use allocator::Allocator;
pub use allocator::MemoryStatistics;
pub use buffer::Buffer;
pub use managed::ManagedBuffer;
pub use pinned::PinnedBuffer;
pub use pitched::PitchedBuffer;
pub use registered::PinError;
pub use slice::DeviceSlice;
pub use transfer::{Transfer, TransferError, TransferFuture};
pub use view::{View, ViewMut};

use crate::{Error, Result};

/// What every HIP allocation is aligned to.
const ALIGNMENT: usize = 256;

/// The size of `len` elements, if an allocation can hold them.
fn byte_size<T>(len: usize) -> Result<usize> {
    let name = std::any::type_name::<T>();
    if align_of::<T>() > ALIGNMENT {
        return Err(Error::invalid_input(format!(
            "{name} needs an alignment over {ALIGNMENT}"
        )));
    }
    std::alloc::Layout::array::<T>(len)
        .map(|layout| layout.size())
        .map_err(|_| {
            Error::invalid_input(format!("the size of {len} elements of {name} overflows"))
        })
}

fn within(range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => len as u128,
    };
    if start > end || end > len as u128 {
        return Err(Error::invalid_input(format!(
            "{start}..{end} is no range within {len} elements"
        )));
    }
    Ok(start as usize..end as usize)
}

fn check_lengths(source: usize, destination: usize) -> Result<()> {
    if source == destination {
        return Ok(());
    }
    Err(Error::invalid_input(format!(
        "cannot copy {source} elements into {destination}"
    )))
}

/// The pointer of an allocation as a slice may use it: HIP gives null for zero bytes.
fn slice_start<T>(address: *mut std::ffi::c_void) -> *mut T {
    if address.is_null() {
        std::ptr::dangling_mut()
    } else {
        address.cast()
    }
}
