//! The happens-before relation between accesses.
//!
//! One clock runs through a launch, and ticks at each block, barrier and fence. Between blocks, order
//! passes through a channel: an address that one thread writes atomically after a fence, and that
//! another then reads atomically.

use std::collections::{BTreeMap, BTreeSet};

use super::shadow::{Access, Kind};

#[derive(Clone, Copy)]
pub(super) enum Scope {
    Block,
    Device,
}

/// What a thread had behind it at its last fence.
#[derive(Clone, Copy, Default)]
struct Fence {
    time: u32,
    barrier: u32,
}

#[derive(Clone)]
struct Thread {
    /// For each lane of its wavefront, the time of the last wavefront barrier that joins the two.
    joined: [u32; 64],
    /// By scope.
    fences: [Fence; 2],
    channels: BTreeSet<usize>,
}

/// The accesses of one block that a channel passes on: those before these times.
#[derive(Default)]
struct Published {
    everyone: u32,
    threads: BTreeMap<u16, u32>,
}

#[derive(Default)]
struct Channel {
    /// By block, then by scope.
    blocks: BTreeMap<usize, [Published; 2]>,
    /// What its writers had read.
    upstream: BTreeSet<usize>,
}

#[derive(Default)]
pub(crate) struct Order {
    pub(super) now: u32,
    pub(super) block_start: u32,
    pub(super) barrier: u32,
    block_starts: Vec<u32>,
    wavefront: usize,
    threads: Vec<Thread>,
    /// By scope, the time of the block's last fence, and of the barrier that followed it.
    fences: [Fence; 2],
    /// What any thread of the block had read before its last barrier.
    block_channels: BTreeSet<usize>,
    channels: BTreeMap<usize, Channel>,
}

impl Order {
    pub(super) fn new(threads: usize, wavefront: usize) -> Self {
        let thread = Thread {
            joined: [0; 64],
            fences: Default::default(),
            channels: BTreeSet::new(),
        };
        Self {
            wavefront,
            threads: vec![thread; threads],
            ..Self::default()
        }
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub(super) fn start_block(&mut self) {
        self.block_start = self.tick();
        self.barrier = self.block_start;
        self.block_starts.push(self.block_start);
        self.block_channels.clear();
        if !self.channels.is_empty() {
            for thread in &mut self.threads {
                thread.channels.clear();
            }
        }
    }

    /// The number of the block that ran at `time`.
    pub(super) fn block_at(&self, time: u32) -> usize {
        self.block_starts
            .partition_point(|&start| start <= time)
            .saturating_sub(1)
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
        let is_new = |fence: &&mut Fence| fence.time > fence.barrier.max(self.block_start);
        for fence in self.fences.iter_mut().filter(is_new) {
            fence.barrier = self.barrier;
        }
        if !self.channels.is_empty() {
            for thread in &mut self.threads {
                self.block_channels
                    .extend(std::mem::take(&mut thread.channels));
            }
        }
    }

    /// `active` has a bit for each lane that took part, from the thread `first` on.
    pub fn pass_wavefront_barrier(&mut self, first: usize, active: u64) {
        let now = self.tick();
        let lanes = || (0..64).filter(|lane| active >> lane & 1 != 0);
        let (mut joined, mut channels) = ([0; 64], BTreeSet::new());
        let mut has_fenced = [false; 2];
        for thread in lanes().map(|lane| &self.threads[first + lane]) {
            joined = std::array::from_fn(|lane| joined[lane].max(thread.joined[lane]));
            channels.extend(&thread.channels);
            for (has_fenced, fence) in has_fenced.iter_mut().zip(thread.fences) {
                *has_fenced |= fence.time > self.barrier;
            }
        }
        lanes().for_each(|lane| joined[lane] = now);
        for lane in lanes() {
            let thread = &mut self.threads[first + lane];
            thread.joined = joined;
            thread.channels.clone_from(&channels);
            let fences = thread.fences.iter_mut().zip(has_fenced);
            for (fence, _) in fences.filter(|(_, fenced)| *fenced) {
                *fence = Fence {
                    time: now,
                    barrier: self.barrier,
                };
            }
        }
    }

    pub(super) fn fence(&mut self, thread: usize, scope: Scope) {
        let fence = Fence {
            time: self.tick(),
            barrier: self.barrier,
        };
        for scope in 0..=scope as usize {
            self.threads[thread].fences[scope] = fence;
            self.fences[scope].time = fence.time;
        }
    }

    /// Notes an atomic read.
    pub(super) fn acquire(&mut self, thread: usize, address: usize) {
        if self.channels.contains_key(&address) {
            self.threads[thread].channels.insert(address);
        }
    }

    /// Notes an atomic write, to memory that `reach` can see.
    pub(super) fn release(&mut self, number: usize, address: usize, reach: Scope) {
        if self.fences[Scope::Block as usize].time < self.block_start {
            return;
        }
        let (thread, first) = (&self.threads[number], number - number % self.wavefront);
        let channel = self.channels.entry(address).or_default();
        channel
            .upstream
            .extend(thread.channels.iter().chain(&self.block_channels));
        let block = channel
            .blocks
            .entry(self.block_starts.len() - 1)
            .or_default();
        for (scope, published) in block.iter_mut().enumerate().take(reach as usize + 1) {
            let own = thread.fences[scope];
            published.everyone = published
                .everyone
                .max(own.barrier)
                .max(self.fences[scope].barrier);
            let lanes = (first..).zip(thread.joined.map(|time| time.min(own.time)));
            for (other, time) in lanes.chain([(number, own.time)]) {
                if time > published.everyone.max(self.block_start) {
                    let known = published.threads.entry(other as u16).or_default();
                    *known = time.max(*known);
                }
            }
        }
    }

    /// Whether `access` comes before what `thread` does now, by barriers alone.
    #[inline]
    pub(super) fn is_behind_barrier(&self, access: Access, thread: usize) -> bool {
        let other = usize::from(access.thread);
        access.time >= self.block_start
            && (other == thread
                || access.time < self.barrier
                || (other ^ thread) < self.wavefront
                    && access.time < self.threads[thread].joined[other & (self.wavefront - 1)])
    }

    /// Whether `access` is an atomic write after a fence, at an `address` that `thread` has read atomically.
    pub(super) fn has_read_release(&self, access: Access, address: usize, thread: usize) -> bool {
        let has_released =
            |channel: &Channel| channel.blocks.contains_key(&self.block_at(access.time));
        matches!(access.kind, Kind::AtomicWrite | Kind::Exchange)
            && (self.threads[thread].channels.contains(&address)
                || self.block_channels.contains(&address))
            && self.channels.get(&address).is_some_and(has_released)
    }

    /// Whether `access` comes before what `thread` does now, through channels.
    pub(super) fn is_published(&mut self, access: Access, thread: usize) -> bool {
        let block = self.block_at(access.time);
        let covers = |published: &Published| {
            let own = published.threads.get(&access.thread);
            access.time < published.everyone || own.is_some_and(|&time| access.time < time)
        };
        let scope = if access.time >= self.block_start {
            Scope::Block
        } else {
            Scope::Device
        };
        let own = self.threads[thread].channels.iter();
        let read = own.chain(&self.block_channels);
        let mut pending: Vec<_> = read.map(|&address| (address, scope, address)).collect();
        let mut seen = BTreeSet::new();
        let mut next = 0;
        // The nearest channels come first, as chains of them can be as long as the grid.
        while let Some(&(address, scope, first)) = pending.get(next) {
            next += 1;
            let Some(channel) = self.channels.get(&address) else {
                continue;
            };
            let published = channel.blocks.get(&block);
            if published.is_some_and(|by_scope| covers(&by_scope[scope as usize])) {
                // The next search from there on then takes one step.
                if let Some(nearest) = self.channels.get_mut(&first).filter(|_| first != address) {
                    nearest.upstream.insert(address);
                }
                return true;
            }
            // Who read it may have been of the access's own block.
            let upstream = channel.upstream.iter();
            let further = upstream.filter(|&&source| source != address && seen.insert(source));
            pending.extend(further.map(|&address| (address, Scope::Block, first)));
        }
        false
    }
}
