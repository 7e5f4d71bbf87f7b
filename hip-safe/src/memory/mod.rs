//! Device, managed and pinned memory.

mod allocation;
mod buffer;
mod copy;
mod managed;
mod pinned;
mod pitched;
mod slice;
mod transfer;
mod view;

pub(crate) use allocation::{Allocation, Owner};
pub use buffer::Buffer;
pub use managed::ManagedBuffer;
pub use pinned::PinnedBuffer;
pub use pitched::PitchedBuffer;
pub use slice::DeviceSlice;
pub use transfer::{Transfer, TransferError};
pub use view::{View, ViewMut};

use crate::{Error, ErrorKind, Pod, Result};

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

fn host_zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| {
        Error::new(
            ErrorKind::OutOfMemory,
            format!("the host has no memory for {len} elements"),
        )
    })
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
