//! The caching allocator, which gives a dropped buffer's memory to its stream's later buffers.
//!
//! Work on the new buffer follows work on the old one because both are on that stream, so nothing
//! waits. Other streams' work on the old buffer is a foreign access of the stream, which it follows
//! before it reuses the block. The runtime is called only for a new block, and to give blocks back.

use std::collections::HashMap;
use std::ffi::c_void;
use std::panic::RefUnwindSafe;
use std::sync::Arc;
use std::{fmt, ptr};

use hip_sys::backend::{self, Reissue};
use parking_lot::{Mutex, RwLock};

use super::cache::{Cache, Size};
use super::{Allocation, Owner};
use crate::current::Handle;
use crate::error::hip;
use crate::stream::{Queue, Region, WeakStream};
use crate::{Device, Error, ErrorKind, Result, Stream, background, cleanup};

/// What the buffers of this process take of a device's memory. Sizes are in bytes.
///
/// It leaves out managed and pinned memory, and what other code allocated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryStatistics {
    /// What buffers hold now. A buffer may hold a quarter more than it asked for, or 512 bytes more.
    pub in_use: usize,
    /// What dropped buffers have left for later ones.
    pub cached: usize,
    /// The greatest `in_use` so far.
    pub peak_in_use: usize,
    /// How many buffers were allocated.
    pub allocations: u64,
    /// How many of those needed new memory from the runtime.
    pub runtime_allocations: u64,
}

/// Reads like `1.5 GiB in use (at most 2.0 GiB so far) and 256.0 MiB cached`.
impl fmt::Display for MemoryStatistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [in_use, peak, cached] = [self.in_use, self.peak_in_use, self.cached].map(in_units);
        write!(
            f,
            "{in_use} in use (at most {peak} so far) and {cached} cached"
        )
    }
}

fn in_units(bytes: usize) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / f64::from(1 << shift)),
        None => format!("{bytes} B"),
    }
}

#[derive(Default)]
pub(crate) struct Allocator {
    cache: Mutex<Cache<Block>>,
    /// Held while evicted blocks are being freed, so that a second thread can wait for that.
    freeing: Mutex<()>,
    /// Shared while the runtime allocates. A thread that has run out of memory keeps the others out.
    growing: RwLock<()>,
}

// No panic leaves what is under its locks half changed.
impl RefUnwindSafe for Allocator {}

struct Block {
    address: Handle<c_void>,
    /// The stream whose work, and whose foreign accesses, may still use it.
    last_owner: Arc<WeakStream>,
}

fn key(stream: &Arc<WeakStream>) -> usize {
    Arc::as_ptr(stream).addr()
}

fn whole(address: *mut c_void, bytes: usize) -> Region {
    Region::new(address.addr(), bytes, true)
}

/// Present where the back end catches overruns and uses after free.
fn reissue() -> Option<Reissue> {
    backend::installed()?.reissue()
}

impl Allocator {
    pub(crate) fn has_blocks_of(&self, stream: &Arc<WeakStream>) -> bool {
        self.cache.lock().has_blocks_of(key(stream))
    }

    /// Offers a stream's blocks to all others. Its work and its foreign accesses have finished.
    pub(crate) fn make_idle(&self, stream: &Arc<WeakStream>) {
        self.cache.lock().make_idle(key(stream));
    }

    /// Stops counting a block that other code will free.
    pub(super) fn forget(&self, size: Size) {
        self.cache.lock().forget(size);
    }
}

/// Uninitialised memory for the later work of `stream`.
pub(super) fn allocate(stream: &Stream, bytes: usize) -> Result<Arc<Allocation>> {
    let _current = stream.device().enter()?;
    let mut queue = stream.locked();
    queue.admit(None)?;
    if bytes == 0 {
        return Ok(Allocation::adopt(stream, ptr::null_mut(), Owner::Runtime));
    }
    let capture = queue.capture().cloned();
    let is_usable = |start| queue.can_take_over(whole(start, bytes));
    if let Some(dropped) = (capture.as_ref()).and_then(|own| own.take_dropped(bytes, is_usable)) {
        stream.device().allocator().cache.lock().note_in_use(0);
        return Ok(dropped);
    }
    let cached = take_cached(stream, &mut queue, bytes);
    drop(queue);
    let allocation = match cached {
        Some(allocation) => allocation,
        None => new_block(stream, bytes)?,
    };
    if let Some(capture) = capture {
        capture.note_allocation(&allocation, bytes);
    }
    Ok(allocation)
}

fn take_cached(stream: &Stream, queue: &mut Queue<'_>, bytes: usize) -> Option<Arc<Allocation>> {
    let (cache, own) = (&stream.device().allocator().cache, key(stream.weak()));
    let is_usable =
        |block: &Block, size: Size| queue.can_take_over(whole(block.address.get(), size.bytes));
    let (block, size) = cache.lock().take(own, bytes, is_usable)?;
    match take_over(queue, block.address.get(), size, bytes) {
        Ok(address) => Some(Allocation::adopt(stream, address, Owner::Cache(size))),
        Err(_) => {
            put(stream, block.address, size);
            None
        }
    }
}

/// Orders the stream's later work after all work on a block, and gives the block's address for `bytes`.
fn take_over(
    queue: &mut Queue<'_>,
    address: *mut c_void,
    size: Size,
    bytes: usize,
) -> Result<*mut c_void> {
    queue.take_over(whole(address, size.bytes))?;
    let Some(reissue) = reissue() else {
        return Ok(address);
    };
    // A stream that captures is idle.
    let stream = queue.capture().is_none().then(|| queue.raw());
    // SAFETY: no buffer has the block, and the stream comes after all work on it.
    unsafe { reissue(address, bytes, stream) }.map_err(|code| Error::from_status("hipMalloc", code))
}

fn new_block(stream: &Stream, bytes: usize) -> Result<Arc<Allocation>> {
    let (device, mut address) = (stream.device(), ptr::null_mut());
    let cache = &device.allocator().cache;
    if cache.lock().is_behind() {
        free_evicted(device)?;
    }
    if cache.lock().evict_excess() {
        // On the cleanup thread it would hold up `synchronize`. Without a thread, the check above frees them.
        drop(background::spawn("hip-evict", move || {
            cleanup::wait_for_streams(|other| other == device);
            drop(free_evicted(device));
        }));
    }
    let allocate = || {
        // With nothing cached, the last attempt asks for no room to grow.
        let size = cache.lock().size_of_new(key(stream.weak()), bytes);
        // SAFETY: the pointer is to a local.
        unsafe { hip!(hipMalloc(&mut address, size.bytes)) }?;
        if let Some(reissue) = reissue().filter(|_| size.bytes > bytes) {
            // SAFETY: nothing has used the block, and after a failure nothing will.
            address = unsafe { reissue(address, bytes, None) }.map_err(|code| {
                // SAFETY: as above.
                drop(unsafe { hip!(hipFree(address)) });
                Error::from_status("hipMalloc", code)
            })?;
        }
        cache.lock().note_new(size);
        Ok(size)
    };
    let size = device.allocating(bytes, allocate)?;
    Ok(Allocation::adopt(stream, address, Owner::Cache(size)))
}

fn put(stream: &Stream, address: Handle<c_void>, size: Size) {
    let last_owner = stream.weak().clone();
    let block = Block {
        address,
        last_owner,
    };
    (stream.device().allocator().cache.lock()).put(key(stream.weak()), size, block);
}

/// Caches a dropped buffer's block. It never waits for the device.
pub(super) fn give_back(stream: &Stream, address: Handle<c_void>, size: Size) {
    if reissue().is_none() {
        return put(stream, address, size);
    }
    let stream = stream.clone();
    stream.device().release(move || {
        let (mut queue, mut address) = (stream.locked(), address);
        // With no bytes left, a use after the drop is caught.
        if queue.can_take_over(whole(address.get(), size.bytes))
            && let Ok(empty) = take_over(&mut queue, address.get(), size, 0)
        {
            address = Handle::new(empty);
        }
        put(&stream, address, size);
        Ok(())
    });
}

fn free_all(device: Device) -> Result<()> {
    device.allocator().cache.lock().evict(0);
    free_evicted(device)
}

/// Returns once all blocks that were evicted so far are back with the runtime.
fn free_evicted(device: Device) -> Result<()> {
    let _current = device.enter()?;
    let _freeing = device.allocator().freeing.lock();
    let blocks = device.allocator().cache.lock().take_evicted();
    let owners = blocks.iter().map(|(block, _)| &block.last_owner);
    let owners: HashMap<_, _> = owners.map(|owner| (key(owner), owner)).collect();
    // A stream's fault is for its own user to hear of.
    (owners.values()).for_each(|owner| drop(owner.wait_before_free()));
    let free_one = |(block, bytes): &(Block, usize)| {
        // SAFETY: no buffer has the block, and its work has finished or the device is lost.
        let freed = unsafe { hip!(hipFree(block.address.get())) };
        device.allocator().cache.lock().note_freed(*bytes);
        freed
    };
    blocks.iter().map(free_one).fold(Ok(()), Result::and)
}

impl Device {
    /// How much memory this process's buffers hold, and how much is cached for later ones.
    ///
    /// ```
    /// let device = hip_safe::Device::new(0)?;
    /// let buffer = device.stream()?.zeros::<u8>(4096)?;
    /// assert!(device.memory_statistics().in_use >= buffer.len());
    /// # hip_safe::Result::<()>::Ok(())
    /// ```
    #[doc(alias("memory_allocated", "memory_reserved", "memory_stats"))]
    pub fn memory_statistics(self) -> MemoryStatistics {
        self.allocator().cache.lock().statistics()
    }

    /// Gives the cached memory back to the runtime, for other libraries and processes. If there is
    /// any, it waits for the device.
    ///
    /// This crate does that by itself when its own allocations run out of memory.
    #[doc(alias("empty_cache", "hipMemPoolTrimTo"))]
    pub fn trim_memory(self) -> Result<()> {
        let _current = self.enter()?;
        cleanup::wait(cleanup::BRIEFLY);
        free_all(self)
    }

    /// Runs `attempt`, and if it runs out of memory, frees what can be freed and runs it again.
    pub(crate) fn reclaiming<R>(self, mut attempt: impl FnMut() -> Result<R>) -> Result<R> {
        let Allocator { cache, growing, .. } = self.allocator();
        let is_final = |outcome: &Result<R>| {
            !outcome
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::OutOfMemory)
        };
        cleanup::retry_on(ErrorKind::OutOfMemory, || {
            let shared = growing.read();
            let outcome = attempt();
            drop(shared);
            if is_final(&outcome) {
                return outcome;
            }
            // Other threads drop more buffers during a free, but make no new blocks, so this ends.
            let _alone = growing.write();
            loop {
                let was_empty = cache.lock().statistics().cached == 0;
                let outcome = attempt();
                if is_final(&outcome) || was_empty {
                    return outcome;
                }
                free_all(self)?;
            }
        })
    }

    /// As [`reclaiming`](Self::reclaiming), with the usage in the error.
    pub(super) fn allocating<R>(
        self,
        bytes: usize,
        attempt: impl FnMut() -> Result<R>,
    ) -> Result<R> {
        self.reclaiming(attempt).map_err(|error| {
            let error = error.during(format_args!("allocating {bytes} bytes on {self}"));
            match (error.kind(), self.memory()) {
                (ErrorKind::OutOfMemory, Ok(memory)) => error.followed_by(&format!(
                    ". The device has {} free of {}, and this process's buffers have {}",
                    in_units(memory.free),
                    in_units(memory.total),
                    self.memory_statistics()
                )),
                _ => error,
            }
        })
    }
}
