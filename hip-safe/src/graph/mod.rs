//! Capturing streams' work once and replaying it cheaply.

mod capture;
mod node;
mod update;

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;
use std::{fmt, mem, ptr};

use hip_sys::{hipGraph_t, hipGraphExec, hipGraphExec_t, ihipGraph};

pub use capture::Capture;
pub use node::KernelNode;

use crate::current::Handle;
use crate::error::hip;
use crate::stream::{Contents, Footprints, Foreign, Job, drop_if_finished};
use crate::{Device, Result, Stream};
use update::Update;

/// Recorded work, ready to run again. It keeps its buffers and modules alive.
#[doc(alias("hipGraph_t", "hipGraphExec_t", "hipGraphExecDestroy"))]
pub struct Graph {
    raw: Handle<hipGraphExec>,
    /// Its nodes name those of the instance.
    template: Handle<ihipGraph>,
    stream: Stream,
    needs: AssertUnwindSafe<Needs>,
    /// What updates have taken of the device's memory since the instance was made.
    spent_bytes: usize,
}

#[derive(Default)]
struct Needs {
    recorded: Contents,
    /// By the node's address.
    updated: HashMap<usize, Update>,
    footprints: OnceLock<Footprints>,
}

impl Needs {
    fn footprints(&self, stream: &Stream) -> &Footprints {
        self.footprints.get_or_init(|| {
            let updated = self.updated.values().flat_map(Update::uses);
            Footprints::of(stream, self.recorded.uses().chain(updated))
        })
    }
}

/// # Safety
/// The template is live.
unsafe fn instantiate(device: Device, template: hipGraph_t) -> Result<hipGraphExec_t> {
    let (mut raw, no_node, no_log) = (ptr::null_mut(), ptr::null_mut(), ptr::null_mut());
    // SAFETY: the caller vouches for the template, and the pointer is to a local.
    device.reclaiming(|| unsafe {
        hip!(hipGraphInstantiate(&mut raw, template, no_node, no_log, 0))
    })?;
    Ok(raw)
}

impl Graph {
    /// Takes over `template`, which a capture of `stream` has just returned.
    fn new(stream: &Stream, template: hipGraph_t, recorded: Contents) -> Result<Self> {
        let mut graph = Self {
            raw: Handle::new(ptr::null_mut()),
            template: Handle::new(template),
            stream: stream.clone(),
            needs: AssertUnwindSafe(Needs {
                recorded,
                ..Needs::default()
            }),
            spent_bytes: 0,
        };
        // SAFETY: the template is live.
        graph.raw = Handle::new(unsafe { instantiate(stream.device(), template) }?);
        Ok(graph)
    }

    /// Adds one run of the recorded work to the stream it was captured on.
    ///
    /// The run is ordered with all other work on its buffers, whichever stream owns them.
    #[doc(alias = "hipGraphLaunch")]
    pub fn launch(&self) -> Result<()> {
        let job = Job {
            not_replayable: Some("launching a graph"),
            foreign: Foreign::Replayed,
        };
        let footprints = self.needs.footprints(&self.stream);
        // SAFETY: both handles are live, and so is everything that the recorded work refers to.
        (self.stream).enqueue_across(job, footprints, &[], |queue| unsafe {
            hip!(hipGraphLaunch(self.as_raw(), queue.raw()))
        })
    }

    /// The stream that the graph runs on.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// The handle, valid until this graph is [updated](crate::Kernel::update) or dropped.
    pub fn as_raw(&self) -> hipGraphExec_t {
        self.raw.get()
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let (raw, template, stream) = (self.raw, self.template, self.stream.clone());
        let needs = mem::take(&mut self.needs.0);
        self.stream.device().release(move || {
            let finished = stream.drain_own_work();
            // SAFETY: this is the only owner, and its runs have finished or the device is lost.
            let destroyed = unsafe {
                if !raw.get().is_null() {
                    let _ = hip!(hipGraphExecDestroy(raw.get()));
                }
                hip!(hipGraphDestroy(template.get()))
            };
            drop_if_finished(&finished, needs);
            destroyed
        });
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Graph")
            .field("raw", &self.raw)
            .field("stream", &self.stream)
            .finish()
    }
}
