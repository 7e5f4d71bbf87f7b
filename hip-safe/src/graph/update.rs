//! Changing recorded launches between replays.
//!
//! AMD's runtime takes new device memory for the arguments of each update, and frees it only with the
//! instance. So a graph remembers its updates, and now and then moves them to a fresh instance.

use std::sync::{Arc, OnceLock};
use std::{mem, ptr};

use hip_sys::{hipGraphExec_t, hipKernelNodeParams};
use smallvec::SmallVec;

use super::{Graph, KernelNode, instantiate};
use crate::current::Handle;
use crate::error::hip;
use crate::kernel::{Checked, checks};
use crate::memory::{Allocation, Use};
use crate::stream::Region;
use crate::{Error, Result};

const MOST_SPENT_BYTES: usize = 16 << 20;
/// About what an update takes beside its own arguments.
const HIDDEN_BYTES: usize = 512;

/// A node as its latest update left it.
pub(super) struct Update {
    node: KernelNode,
    shape: Checked,
    values: Vec<SmallVec<[u64; 2]>>,
    memory: Vec<(Arc<Allocation>, Region)>,
}

impl Update {
    pub(super) fn uses(&self) -> impl Iterator<Item = Use<'_>> {
        (self.memory.iter()).map(|&(ref allocation, region)| Use { allocation, region })
    }

    fn places(&self) -> impl Iterator<Item = (*const Allocation, Region)> {
        (self.uses()).map(|used| (Arc::as_ptr(used.allocation), used.region))
    }

    /// # Safety
    /// `instance` is live and was made from the node's graph, and the update is sound to replay.
    unsafe fn apply_to(&self, instance: hipGraphExec_t) -> Result<()> {
        let values = self.values.iter();
        let pointers = values.map(|value| value.as_ptr().cast_mut().cast());
        let mut pointers: SmallVec<[_; 32]> = pointers.collect();
        let dim3 = |[x, y, z]: [u32; 3]| hip_sys::dim3 { x, y, z };
        let params = hipKernelNodeParams {
            func: self.node.function.get().cast(),
            gridDim: dim3(self.shape.grid),
            blockDim: dim3(self.shape.block),
            sharedMemBytes: self.shape.shared_bytes,
            kernelParams: pointers.as_mut_ptr(),
            extra: ptr::null_mut(),
        };
        let node = self.node.raw.get();
        // SAFETY: the runtime only reads through the pointers, and the caller vouches for the rest.
        checks::with_views(self.uses(), None, || unsafe {
            hip!(hipGraphExecKernelNodeSetParams(instance, node, &params))
        })
    }
}

impl Graph {
    /// Makes later replays run `node` with this shape and the arguments in `values`, which make
    /// `uses` of memory.
    ///
    /// # Safety
    /// The values fit the parameters of `function`, and the launch is sound to replay.
    pub(crate) unsafe fn update<'a>(
        &mut self,
        (node, function): (KernelNode, hip_sys::hipFunction_t),
        shape: Checked,
        values: impl Iterator<Item = &'a [u8]>,
        uses: &[Use<'_>],
    ) -> Result<()> {
        if node.capture != self.needs.recorded.id {
            return Err(Error::invalid_input("the node is of another graph"));
        }
        if node.function.get() != function {
            return Err(Error::invalid_input("the node runs another kernel"));
        }
        Use::enter_graph(uses)?;
        let _current = self.stream.device().enter()?;
        if self.spent_bytes > MOST_SPENT_BYTES {
            self.renew()?;
        }
        let held = |used: &Use<'_>| (used.allocation.clone(), used.region);
        let update = Update {
            node,
            shape,
            values: values.map(words).collect(),
            memory: uses.iter().map(held).collect(),
        };
        // SAFETY: the node is of this graph, and the caller vouches for the rest.
        unsafe { update.apply_to(self.as_raw()) }?;
        let own_words: usize = update.values.iter().map(SmallVec::len).sum();
        self.spent_bytes += HIDDEN_BYTES + 8 * own_words;

        let (needs, key) = (&mut self.needs.0, node.raw.get().addr());
        if !(needs.updated.get(&key)).is_some_and(|before| before.places().eq(update.places())) {
            needs.footprints = OnceLock::new();
        }
        if let Some(earlier) = needs.updated.insert(key, update) {
            // Freeing waits for the replays that still use the memory.
            (earlier.memory.into_iter()).for_each(|(memory, _)| memory.drop_without_waiting());
        }
        Ok(())
    }

    fn renew(&mut self) -> Result<()> {
        self.stream.drain_own_work()?;
        // SAFETY: the template is live.
        let mut unused =
            Handle::new(unsafe { instantiate(self.stream.device(), self.template.get()) }?);
        // SAFETY: the nodes are of the template, and each update is one that replays make already.
        let applied = (self.needs.updated.values())
            .try_for_each(|update| unsafe { update.apply_to(unused.get()) });
        if applied.is_ok() {
            mem::swap(&mut self.raw, &mut unused);
            self.spent_bytes = 0;
        }
        // SAFETY: nothing else has this instance, and no run of it is pending.
        applied.and(unsafe { hip!(hipGraphExecDestroy(unused.get())) })
    }
}

fn words(bytes: &[u8]) -> SmallVec<[u64; 2]> {
    let mut words = SmallVec::from_elem(0, bytes.len().div_ceil(8));
    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
    words
}
