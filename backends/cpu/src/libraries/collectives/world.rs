//! The ranks of one communicator, and the messages between them.

use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::{Condvar, Mutex};
use rccl_sys::ncclResult_t;

use super::exchange::Message;
use super::{Status, misuse};
use crate::runtime::device::Device;

static WORLDS: Mutex<BTreeMap<u64, Weak<World>>> = Mutex::new(BTreeMap::new());

struct World {
    size: usize,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The device of each rank that has joined.
    members: BTreeMap<usize, &'static Device>,
    /// By sender, receiver and whether it belongs to a collective. Each is in order, as in RCCL.
    mail: BTreeMap<(usize, usize, bool), VecDeque<Message>>,
}

pub(super) struct Rank {
    pub number: usize,
    world: Arc<World>,
    failure: Mutex<Status>,
    is_aborted: AtomicBool,
}

impl Rank {
    /// Joins the world that `key` names, on the current device.
    pub fn join(key: u64, number: usize, size: usize) -> Status<Self> {
        let device = Device::current().map_err(|_| ncclResult_t::ncclUnhandledCudaError)?;
        let mut worlds = WORLDS.lock();
        worlds.retain(|_, world| world.strong_count() > 0);
        let world = worlds.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (state, changed) = Default::default();
            Arc::new(World {
                size,
                state,
                changed,
            })
        });
        worlds.insert(key, Arc::downgrade(&world));
        let mut state = world.state.lock();
        let is_taken =
            |(&rank, &other): (&usize, &&Device)| rank == number || std::ptr::eq(other, device);
        if world.size != size || state.members.iter().any(is_taken) {
            return Err(misuse(
                c"the ranks must agree on the size, and differ in number and device",
            ));
        }
        state.members.insert(number, device);
        drop(state);
        Ok(Self {
            number,
            world,
            failure: Mutex::new(Ok(())),
            is_aborted: false.into(),
        })
    }

    pub fn size(&self) -> usize {
        self.world.size
    }

    /// `ncclInProgress` until all have joined, and then the first failure.
    pub fn status(&self) -> Status {
        if self.world.state.lock().members.len() < self.size() {
            return Err(ncclResult_t::ncclInProgress);
        }
        *self.failure.lock()
    }

    pub fn fail(&self, status: ncclResult_t) {
        let mut failure = self.failure.lock();
        *failure = failure.and(Err(status));
    }

    /// Ends this rank's waits, now and later.
    pub fn abort(&self) {
        let _state = self.world.state.lock();
        self.is_aborted.store(true, Ordering::Relaxed);
        self.world.changed.notify_all();
    }

    pub fn post(&self, to: usize, is_collective: bool, message: Message) {
        let mut state = self.world.state.lock();
        state
            .mail
            .entry((self.number, to, is_collective))
            .or_default()
            .push_back(message);
        self.world.changed.notify_all();
    }

    /// Waits for the next message. `None` once this rank is aborted.
    pub fn take(&self, from: usize, is_collective: bool) -> Option<Message> {
        let mut state = self.world.state.lock();
        while !self.is_aborted.load(Ordering::Relaxed) {
            let queue = state.mail.get_mut(&(from, self.number, is_collective));
            if let Some(message) = queue.and_then(VecDeque::pop_front) {
                return Some(message);
            }
            self.world.changed.wait(&mut state);
        }
        None
    }
}
