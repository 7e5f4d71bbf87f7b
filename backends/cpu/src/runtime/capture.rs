//! Stream capture.

use std::collections::BTreeSet;
use std::sync::Arc;

use hip_sys::{hipError_t, hipStreamCaptureMode as Mode};
use parking_lot::Mutex;

use super::fault::Caller;
use super::graph::{Graph, Node};
use super::operation::Operation;
use super::queue::Role;
use crate::Result;

static OPEN: Mutex<Vec<Arc<Capture>>> = Mutex::new(Vec::new());

/// All that a capture knows of a stream: its role, and the capture that it is in.
pub(crate) struct Slot {
    role: Role,
    capture: Mutex<Option<Arc<Capture>>>,
}

pub(crate) struct Capture {
    pub id: usize,
    /// Which threads it forbids to allocate, free or wait.
    pub(super) mode: Mode,
    /// The thread that began it.
    pub(super) owner: Caller,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    graph: Graph,
    /// The stream that began it, then those that joined by waiting for its events.
    members: Vec<Member>,
    /// The nodes that no other depends on.
    leaves: BTreeSet<Node>,
    is_invalid: bool,
}

struct Member {
    stream: Arc<Slot>,
    /// What the stream's next operation will depend on, in ascending order.
    ends: Vec<Node>,
}

impl Member {
    fn new(stream: &Arc<Slot>) -> Self {
        Self {
            stream: Arc::clone(stream),
            ends: Vec::new(),
        }
    }
}

impl State {
    /// None if the capture is spoiled or has ended.
    fn active_ends(&mut self, stream: &Arc<Slot>) -> Option<&mut Vec<Node>> {
        let mut members = self.members.iter_mut();
        let member = members.find(|member| Arc::ptr_eq(&member.stream, stream))?;
        (!self.is_invalid).then_some(&mut member.ends)
    }

    fn depend(&mut self, stream: &Arc<Slot>, nodes: &[Node]) {
        if let Some(ends) = self.active_ends(stream) {
            ends.extend(nodes);
            ends.sort_unstable();
            ends.dedup();
        }
    }
}

impl Capture {
    /// A copy, since a capture's lock must not be taken under that of the list.
    pub fn all_open() -> Vec<Arc<Self>> {
        OPEN.lock().clone()
    }

    pub(super) fn add(&self, stream: &Arc<Slot>, operation: Operation) -> Result<()> {
        let mut state = self.state.lock();
        let Some(ends) = state.active_ends(stream).map(std::mem::take) else {
            return Err(hipError_t::hipErrorStreamCaptureInvalidated);
        };
        let node = state.graph.push(operation);
        for end in ends {
            state.leaves.remove(&end);
        }
        state.leaves.insert(node);
        state.depend(stream, &[node]);
        Ok(())
    }

    /// Shows what the next operation of `stream` will depend on, unless the capture is spoiled.
    /// The list stays where it is until the stream captures more, or the capture ends.
    pub fn with_ends<T>(&self, stream: &Arc<Slot>, look: impl FnOnce(&[Node]) -> T) -> Option<T> {
        self.state.lock().active_ends(stream).map(|ends| look(ends))
    }

    pub fn nodes(&self) -> Vec<Node> {
        self.state.lock().graph.nodes().to_vec()
    }

    pub(super) fn invalidate(&self) {
        self.state.lock().is_invalid = true;
    }

    pub(super) fn is_open(&self) -> bool {
        !self.state.lock().members.is_empty()
    }

    /// Whether it is unspoiled and has a stream that the null stream would wait for.
    pub(super) fn blocks_null_stream(&self) -> bool {
        let state = self.state.lock();
        let mut streams = state.members.iter().map(|member| &member.stream);
        !state.is_invalid && streams.any(|stream| stream.role == Role::Blocking)
    }

    fn began_on(&self, stream: &Arc<Slot>) -> bool {
        let state = self.state.lock();
        (state.members.first()).is_some_and(|origin| Arc::ptr_eq(&origin.stream, stream))
    }

    /// Lets all its streams go.
    fn close(self: &Arc<Self>) -> State {
        OPEN.lock().retain(|other| !Arc::ptr_eq(other, self));
        let mut state = self.state.lock();
        for member in &state.members {
            *member.stream.capture.lock() = None;
        }
        std::mem::take(&mut state)
    }

    /// Makes `stream` part of this capture and puts it after `nodes`, unless the capture has ended.
    pub(super) fn join(self: &Arc<Self>, stream: &Arc<Slot>, nodes: &[Node]) -> Result<()> {
        let mut state = self.state.lock();
        let mut slot = stream.capture.lock();
        match &*slot {
            _ if state.members.is_empty() => return Ok(()),
            Some(own) if Arc::ptr_eq(own, self) => {}
            Some(_) => return Err(hipError_t::hipErrorStreamCaptureMerge),
            None if stream.role == Role::Null => {
                return Err(hipError_t::hipErrorStreamCaptureImplicit);
            }
            None => {
                *slot = Some(Arc::clone(self));
                state.members.push(Member::new(stream));
            }
        }
        state.depend(stream, nodes);
        Ok(())
    }
}

impl Slot {
    pub(super) fn new(role: Role) -> Arc<Self> {
        let capture = Mutex::default();
        Arc::new(Self { role, capture })
    }

    pub fn get(&self) -> Option<Arc<Capture>> {
        self.capture.lock().clone()
    }

    /// Fails, and spoils the capture, if the stream is in one.
    pub fn refuse(&self) -> Result<()> {
        self.get().map_or(Ok(()), |capture| {
            capture.invalidate();
            Err(hipError_t::hipErrorStreamCaptureUnsupported)
        })
    }

    pub fn begin(self: &Arc<Self>, id: usize, mode: Mode) -> Result<()> {
        if self.role == Role::Null {
            return Err(hipError_t::hipErrorStreamCaptureUnsupported);
        }
        let mut slot = self.capture.lock();
        if slot.is_some() {
            return Err(hipError_t::hipErrorIllegalState);
        }
        let state = Mutex::new(State {
            members: vec![Member::new(self)],
            ..State::default()
        });
        let capture = slot.insert(Arc::new(Capture {
            id,
            mode,
            owner: Caller::current(),
            state,
        }));
        OPEN.lock().push(Arc::clone(capture));
        Ok(())
    }

    /// Returns the capture's id and its graph.
    pub fn end(self: &Arc<Self>) -> Result<(usize, Graph)> {
        let capture = self.get().ok_or(hipError_t::hipErrorIllegalState)?;
        if !capture.began_on(self) {
            return Err(hipError_t::hipErrorStreamCaptureUnmatched);
        }
        if capture.mode != Mode::hipStreamCaptureModeRelaxed && capture.owner != Caller::current() {
            return Err(hipError_t::hipErrorStreamCaptureWrongThread);
        }
        let mut state = capture.close();
        let leaves = std::mem::take(&mut state.leaves);
        let ends = (state.active_ends(self)).ok_or(hipError_t::hipErrorStreamCaptureInvalidated)?;
        // As on AMD, a fork that captured nothing need not be joined.
        if leaves.iter().any(|leaf| ends.binary_search(leaf).is_err()) {
            return Err(hipError_t::hipErrorStreamCaptureUnjoined);
        }
        Ok((capture.id, state.graph))
    }

    /// Ends a capture that the stream began, from any thread.
    pub(super) fn abandon(self: &Arc<Self>) {
        if let Some(capture) = self.get().filter(|capture| capture.began_on(self)) {
            capture.close();
        }
    }
}
