//! Work on one stream that uses buffers of another, and what orders the two.
//!
//! The first stream, the consumer, waits for the owner's work so far. It leaves the owner a record: the
//! memory, and a marker after its work. The owner waits for that only when it needs the same memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Footprint, Foreign, Job, Marker, Queue, Region, Stream, WeakStream};
use crate::memory::Use;
use crate::{Error, Result};

/// Each operation looks at all of its stream's accesses, so their number is bounded.
const MOST_PENDING: usize = 64;

struct ForeignAccess {
    footprint: Arc<Footprint>,
    end: Arc<Marker>,
}

/// Other streams' work on a stream's buffers that it has not waited for.
#[derive(Default)]
pub(super) struct ForeignAccesses {
    pending: Vec<ForeignAccess>,
    /// Consumers that come after all settled writes, each with the latest marker that it waited for.
    followers: Vec<(Arc<WeakStream>, u64)>,
}

impl ForeignAccesses {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn conflicts_with(&self, region: Region) -> bool {
        (self.pending.iter()).any(|access| access.footprint.conflicts_with_region(region))
    }

    pub(super) fn ends(&self) -> Vec<Arc<Marker>> {
        let ends = self.pending.iter().map(|access| access.end.clone());
        ends.collect()
    }

    pub(super) fn forget(&mut self, reached: &[Arc<Marker>]) {
        (self.pending).retain(|access| !reached.iter().any(|end| Arc::ptr_eq(end, &access.end)));
    }

    /// Makes `owner` wait for the accesses that matter, which then need no further care.
    pub(super) fn settle(
        &mut self,
        owner: &Stream,
        matters: impl Fn(&Footprint) -> bool,
    ) -> Result<()> {
        self.enqueue_wait(owner, &matters)?;
        let mut settled = (self.pending).extract_if(.., |access| matters(&access.footprint));
        if settled.any(|access| access.footprint.writes()) {
            self.followers.clear();
        }
        settled.for_each(drop);
        Ok(())
    }

    fn enqueue_wait(&self, waiter: &Stream, matters: impl Fn(&Footprint) -> bool) -> Result<()> {
        let mut accesses = (self.pending.iter()).filter(|access| matters(&access.footprint));
        accesses.try_for_each(|access| access.end.enqueue_wait(waiter))
    }

    fn marker_followed_by(&self, consumer: &Stream) -> Option<u64> {
        let mut followers = self.followers.iter();
        followers.find_map(|(weak, number)| Arc::ptr_eq(weak, consumer.weak()).then_some(*number))
    }

    fn note_follower(&mut self, consumer: &Stream, number: u64) {
        (self.followers)
            .retain(|(weak, _)| !weak.is_retired() && !Arc::ptr_eq(weak, consumer.weak()));
        self.followers.push((consumer.weak().clone(), number));
    }

    fn add(&mut self, consumer: &Stream, mut footprint: Arc<Footprint>, end: Arc<Marker>) {
        // A consumer's markers are reached in order, so its new one stands for the earlier ones.
        let is_own = |access: &ForeignAccess| access.end.is_on(consumer.weak());
        (self.pending).retain(|access| !(is_own(access) && access.footprint == footprint));
        if self.pending.len() >= MOST_PENDING {
            self.pending
                .retain(|access| !access.end.is_done().unwrap_or(false));
        }
        if self.pending.len() >= MOST_PENDING {
            let earlier: Vec<_> = (self.pending.extract_if(.., |old| is_own(old))).collect();
            let earlier = earlier.iter().map(|access| &*access.footprint);
            footprint = Arc::new(Footprint::union(earlier.chain([&*footprint])));
        }
        self.pending.push(ForeignAccess { footprint, end });
    }
}

/// The memory of some work, by the stream that owns it. The work's own stream is among them.
pub(crate) struct Footprints(Vec<(Stream, Arc<Footprint>)>);

impl Footprints {
    pub(crate) fn of<'a>(stream: &Stream, uses: impl Iterator<Item = Use<'a>>) -> Self {
        let mut owners = HashMap::from([(stream.address(), (stream.clone(), Vec::new()))]);
        for used in uses {
            let entry = owners.entry(used.owner().address());
            let (_, regions) = entry.or_insert_with(|| (used.owner().clone(), Vec::new()));
            regions.push(used.region);
        }
        let mut footprints: Vec<_> = (owners.into_values())
            .map(|(owner, regions)| (owner, Arc::new(Footprint::of(&regions))))
            .collect();
        // Streams are locked in this order, so that two consumers cannot wait for each other.
        footprints.sort_unstable_by_key(|(owner, _)| owner.address());
        Self(footprints)
    }
}

impl Queue<'_> {
    /// Makes `consumer` wait for this stream's work so far, unless its `uses` cannot conflict with that.
    fn order_before(&mut self, consumer: &Stream, job: Job<'_>, uses: &[Use<'_>]) -> Result<()> {
        let owner = self.stream;
        let uses = uses.iter().filter(|used| used.owner() == owner);
        if job.foreign == Foreign::Declared
            && let Some(number) = self.state.foreign.marker_followed_by(consumer)
            && uses.clone().all(|used| used.needs_no_more_than(number))
        {
            return Ok(());
        }
        let marker = self.mark()?;
        marker.enqueue_wait(consumer)?;
        let (_, number) = marker.position();
        self.state.foreign.note_follower(consumer, number);
        uses.for_each(|used| used.note_marker(number));
        Ok(())
    }
}

impl Stream {
    /// As [`enqueue`](Self::enqueue), on a stream that this thread does not capture. `uses` are
    /// those of the footprints, or none for a replay.
    pub(crate) fn enqueue_across<R>(
        &self,
        job: Job<'_>,
        footprints: &Footprints,
        uses: &[Use<'_>],
        add: impl FnOnce(&mut Queue<'_>) -> Result<R>,
    ) -> Result<R> {
        let _current = self.device().enter()?;
        let mut owners: smallvec::SmallVec<[_; 4]> = (footprints.0.iter())
            .map(|(owner, footprint)| (owner.locked(), footprint))
            .collect();
        let own = owners.iter().position(|(queue, _)| queue.stream == self);
        let (mut queue, own) = owners.remove(own.expect("footprints include their own stream"));
        queue.admit(job.not_replayable)?;
        queue.sweep()?;
        queue.follow_foreign(|access| access.conflicts_with(own))?;
        (uses.iter().filter(|used| used.owner() == self)).for_each(Use::note_on_owner);
        if owners.is_empty() {
            return add(&mut queue);
        }

        for (owner, footprint) in &mut owners {
            match owner.capture() {
                None => owner.order_before(self, job, uses)?,
                // The work would run now, and not after what this thread has just recorded.
                Some(capture)
                    if capture.is_on_this_thread() && job.foreign != Foreign::Replayed =>
                {
                    return Err(Error::invalid_state(
                        "a buffer's stream captures a graph and this stream does not; \
                         call wait_for on this one first, to make it part of the capture",
                    ));
                }
                Some(_is_idle) => {}
            }
            (owner.state.foreign).enqueue_wait(self, |access| access.conflicts_with(footprint))?;
        }

        // Even a failed call may have started a part of the work.
        let added = add(&mut queue);
        let Ok(end) = queue.mark().map(Arc::new) else {
            return self.weak().wait().and(added);
        };
        queue.state.has_dependents = true;
        for (owner, footprint) in &mut owners {
            let joins = job.foreign == Foreign::Joined && owner.capture().is_none();
            // What joins the owner only reads its memory, so the owner's followers stay in order.
            if !(joins && end.enqueue_wait(owner.stream).is_ok()) {
                (owner.state.foreign).add(self, footprint.clone(), end.clone());
            }
        }
        added
    }
}
