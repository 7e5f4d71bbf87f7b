//! Brings one side to the host's threads, a batch at a time and in the order of its indices.

use std::collections::VecDeque;
use std::ops::Range;

use hip_safe::{Buffer, DeviceSlice, Launch, PinnedBuffer, Transfer};

use super::operand::Memory;
use super::scratch;
use crate::kernels::walk::{Purpose, Walk};
use crate::kernels::{self, BLOCK, Variant};
use crate::layout::Layout;
use crate::{Element, Result};

/// One thread's access to a side. A batch has at most [`scratch::BYTES`].
pub(super) struct Reader<'a, T: Element> {
    memory: Memory<'a, T>,
    /// That of this side alone.
    layout: Layout,
    /// Where the elements of a strided side, or of a side's only batch, are put together.
    on_host: Vec<T>,
    on_device: Option<Buffer<T>>,
    requested: VecDeque<Transfer<'static, u8>>,
    received: Option<PinnedBuffer<u8>>,
}

impl<'a, T: Element> Reader<'a, T> {
    pub fn new(memory: Memory<'a, T>, layout: Layout) -> Self {
        Self {
            memory,
            layout,
            on_host: Vec::new(),
            on_device: None,
            requested: VecDeque::new(),
            received: None,
        }
    }

    /// Starts a batch on its way. Only the last that a reader requests may be shorter.
    pub fn request(&mut self, batch: Range<usize>) -> Result<()> {
        let Memory::Device(tensor) = self.memory else {
            return Ok(());
        };
        let stream = tensor.stream();
        let elements = if self.layout.is_dense() {
            tensor.slice(batch)?
        } else {
            let packed = match &mut self.on_device {
                Some(packed) => packed,
                none => none.insert(stream.zeros(batch.len())?),
            };
            gather(
                tensor,
                &self.layout,
                batch.start,
                &mut *packed.slice_mut(..batch.len())?,
            )?;
            packed.slice(..batch.len())?
        };
        if elements.len() == self.layout.len {
            // There is no other batch to compare meanwhile.
            self.on_host = elements.to_vec()?;
            return Ok(());
        }
        let bytes = elements.cast::<u8>()?;
        let pinned = match self.received.take() {
            Some(used) => used,
            None => scratch::take(stream.device())?,
        };
        let transfer = stream.start_download(&bytes, pinned, ..bytes.len());
        let transfer = transfer.map_err(hip_safe::Error::from)?;
        self.requested.push_back(transfer.detach());
        Ok(())
    }

    /// The elements of the oldest batch that was requested.
    pub fn receive(&mut self, batch: Range<usize>) -> Result<&[T]> {
        self.release();
        if let Some(transfer) = self.requested.pop_front() {
            let pinned = self.received.insert(transfer.wait()?);
            return Ok(&bytemuck::cast_slice(pinned)[..batch.len()]);
        }
        let Memory::Host(tensor) = self.memory else {
            return Ok(&self.on_host);
        };
        if self.layout.is_dense() {
            return Ok(&tensor[batch]);
        }
        self.on_host.clear();
        let offsets = self.layout.offsets(batch);
        offsets.for_each(|offset| self.on_host.push(tensor[offset]));
        Ok(&self.on_host)
    }

    fn release(&mut self) {
        if let (Memory::Device(tensor), Some(pinned)) = (self.memory, self.received.take()) {
            scratch::give_back(tensor.stream().device(), pinned);
        }
    }
}

impl<T: Element> Drop for Reader<'_, T> {
    fn drop(&mut self) {
        self.release();
    }
}

/// Fills `packed` with the elements from the index `first` on.
fn gather<T: Element>(
    tensor: &DeviceSlice<T>,
    layout: &Layout,
    first: usize,
    packed: &mut DeviceSlice<T>,
) -> Result<()> {
    let (stream, count) = (tensor.stream(), packed.len());
    let addresses = [tensor.as_ptr().addr(); 2];
    let walk = Walk::new(Purpose::Gather, layout, [T::DATA_TYPE; 2], addresses);
    let loaded = kernels::load(stream.device(), Variant::Gather(T::DATA_TYPE, walk.cut))?;
    let mut call = loaded.kernel.call();
    call.arg(tensor).arg(packed);
    walk.add_to(call.arg(first as u64).arg(count as u64));
    let shape = Launch::with_grid(count.div_ceil(BLOCK as usize), BLOCK);
    // SAFETY: the kernel reads `count` elements of the layout, which was checked against the buffer,
    // and writes as many.
    Ok(unsafe { call.launch(stream, shape) }?)
}
