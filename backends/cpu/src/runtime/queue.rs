//! A stream's pending operations, and the thread that works through them.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{io, ptr};

use hip_sys::hipError_t;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::device::Device;
use super::fault::{Caller, Fault};
use super::operation::{Context, Operation};
use crate::map_limit::Permit;
use crate::{Result, explain};

/// The queues of all devices that have work to finish.
static BUSY: Mutex<Vec<Arc<Queue>>> = Mutex::new(Vec::new());

thread_local! {
    static IS_STREAM_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// A host callback that waits could be waiting for itself.
pub(super) fn refuse_in_callback() -> Result<()> {
    if IS_STREAM_THREAD.get() {
        explain("a host callback must not make HIP calls that wait");
        return Err(hipError_t::hipErrorNotSupported);
    }
    Ok(())
}

/// The ends of the pending work of the queues that `select` picks.
fn pending(select: impl Fn(&Queue) -> bool) -> Vec<Marker> {
    // A copy, since a queue's lock must not be taken under that of the list.
    let busy = BUSY.lock().clone();
    let selected = busy.iter().filter(|queue| select(queue));
    selected.map(Queue::end).collect()
}

/// Waits for the work that has been submitted to `device` so far.
pub(crate) fn wait_for(device: &Device) -> Result<()> {
    let ends = pending(|queue| ptr::eq(queue.device, device));
    ends.iter().try_for_each(Marker::wait)
}

/// Waits for every device, since any may be using memory as a peer's or the host's.
pub(crate) fn wait_for_all() -> Result<()> {
    Device::all()?.iter().try_for_each(wait_for)
}

/// How a stream is ordered against the null stream.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Null,
    Blocking,
    NonBlocking,
}

pub(crate) struct Queue {
    pub device: &'static Device,
    pub role: Role,
    state: Mutex<State>,
    submitted: Condvar,
    completed: Condvar,
}

#[derive(Default)]
struct State {
    tasks: VecDeque<Task>,
    submitted: u64,
    completed: u64,
    fault: Option<Fault>,
    is_closed: bool,
    thread: Option<JoinHandle<()>>,
}

struct Task {
    operation: Operation,
    after: Vec<Marker>,
    caller: Caller,
}

/// A point in a queue's work.
#[derive(Clone)]
pub(super) struct Marker {
    queue: Arc<Queue>,
    position: u64,
}

impl Marker {
    pub fn is_reached(&self) -> bool {
        self.queue.state.lock().completed >= self.position
    }

    pub fn wait(&self) -> Result<()> {
        if !self.is_reached() {
            refuse_in_callback()?;
            self.block();
        }
        Ok(())
    }

    pub fn block(&self) {
        let (queue, mut state) = (&self.queue, self.queue.state.lock());
        (queue.completed).wait_while(&mut state, |state| state.completed < self.position);
    }
}

impl Queue {
    pub(super) fn new(device: &'static Device, role: Role) -> Arc<Self> {
        let (state, submitted, completed) = Default::default();
        Arc::new(Self {
            device,
            role,
            state,
            submitted,
            completed,
        })
    }

    /// Starts the thread now, and not with the first operation.
    pub fn start(self: &Arc<Self>) -> Result<()> {
        self.started().map(drop)
    }

    fn started(self: &Arc<Self>) -> Result<MutexGuard<'_, State>> {
        let mut state = self.state.lock();
        if state.is_closed {
            return Err(hipError_t::hipErrorInvalidHandle);
        }
        if state.thread.is_none() {
            state.thread = Some(self.spawn().map_err(|cause| {
                explain(format_args!("another stream can have no thread: {cause}"));
                hipError_t::hipErrorOutOfMemory
            })?);
        }
        Ok(state)
    }

    fn spawn(self: &Arc<Self>) -> io::Result<JoinHandle<()>> {
        // For its stack, its stack for signals, and its copy of kernels' shared memory.
        let permits = [Permit::take()?, Permit::take()?, Permit::take()?];
        let queue = Arc::clone(self);
        let builder = thread::Builder::new().name("hip-cpu-stream".into());
        builder.spawn(move || {
            queue.serve();
            drop(permits);
        })
    }

    /// Adds an operation that starts once the queue's earlier ones have run and `after` is reached.
    pub(super) fn push(
        self: &Arc<Self>,
        operation: Operation,
        after: Option<Marker>,
    ) -> Result<Marker> {
        let mut waits = self.implicit_waits();
        waits.extend(after);
        let mut state = self.started()?;
        if state.completed == state.submitted {
            BUSY.lock().push(Arc::clone(self));
        }
        state.tasks.push_back(Task {
            operation,
            after: waits,
            caller: Caller::current(),
        });
        state.submitted += 1;
        self.submitted.notify_one();
        Ok(Marker {
            queue: Arc::clone(self),
            position: state.submitted,
        })
    }

    /// The null stream and the blocking streams of a device wait for each other.
    pub(super) fn implicit_waits(&self) -> Vec<Marker> {
        let role = match self.role {
            Role::Null => Role::Blocking,
            Role::Blocking => Role::Null,
            Role::NonBlocking => return Vec::new(),
        };
        pending(|other| other.role == role && ptr::eq(other.device, self.device))
    }

    pub(super) fn end(self: &Arc<Self>) -> Marker {
        Marker {
            queue: Arc::clone(self),
            position: self.state.lock().submitted,
        }
    }

    pub(super) fn report_fault(&self) -> Result<()> {
        match self.role {
            Role::Null => self.device.faults.report_own(),
            _ => self.device.faults.report(self.fault(Caller::current())),
        }
    }

    /// The fault that `caller`'s work on this queue comes after.
    fn fault(&self, caller: Caller) -> Option<Fault> {
        match self.role {
            Role::Null => self.device.faults.first_of(caller),
            _ => self.state.lock().fault,
        }
    }

    /// Lets the thread end once the pending work is done.
    pub(super) fn close(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        self.submitted.notify_one();
        let is_idle = state.completed == state.submitted;
        let thread = state.thread.take().filter(|_| is_idle);
        drop(state);
        if let Some(thread) = thread {
            // An idle thread has nothing left that could fail.
            let _ = thread.join();
        }
    }

    fn serve(self: Arc<Self>) {
        IS_STREAM_THREAD.set(true);
        self.device.make_current();
        while let Some(task) = self.next_task() {
            task.after.iter().for_each(Marker::block);
            let earlier_fault = self.fault(task.caller);
            let outcome = task.operation.run(&Context {
                device: self.device,
                caller: task.caller,
                earlier_fault,
                // A stream keeps its first fault, and later kernels would only trip over its results.
                skips_kernels: earlier_fault.is_some() && self.role != Role::Null,
            });
            // What it holds must be gone by the time a waiter wakes.
            drop(task);

            let mut state = self.state.lock();
            state.fault = state.fault.or(outcome.err());
            state.completed += 1;
            if state.completed == state.submitted {
                BUSY.lock().retain(|queue| !Arc::ptr_eq(queue, &self));
            }
            self.completed.notify_all();
        }
    }

    /// `None` once the queue is closed and empty.
    fn next_task(&self) -> Option<Task> {
        let must_wait = |state: &mut State| state.tasks.is_empty() && !state.is_closed;
        let mut state = self.state.lock();
        self.submitted.wait_while(&mut state, must_wait);
        state.tasks.pop_front()
    }
}
