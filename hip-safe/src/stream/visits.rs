//! Work on one stream that uses buffers of another, and what orders the two.
//!
//! The guest waits for the owner's work so far, and leaves a visit with the owner: which memory it
//! uses, and a mark after its work. The owner waits for that mark only when it needs the same memory.

use std::collections::HashMap;
use std::sync::Arc;

use super::{Fence, Footprint, Job, Mark, Queue, Stream};
use crate::memory::Use;
use crate::stream::Foreign;
use crate::{Error, Result};

/// Each operation looks at all of its stream's visits, so their number is bounded.
const MOST_VISITS: usize = 64;

struct Visit {
    footprint: Arc<Footprint>,
    end: Arc<Mark>,
}

/// Other streams' work on a stream's buffers that it has not waited for.
#[derive(Default)]
pub(super) struct Visits {
    pending: Vec<Visit>,
    /// Guests that come after all settled writes, each with the latest mark that it waited for.
    followers: Vec<(Arc<Fence>, u64)>,
}

impl Visits {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub(super) fn ends(&self) -> Vec<Arc<Mark>> {
        self.pending.iter().map(|visit| visit.end.clone()).collect()
    }

    pub(super) fn forget(&mut self, reached: &[Arc<Mark>]) {
        (self.pending).retain(|visit| !reached.iter().any(|end| Arc::ptr_eq(end, &visit.end)));
    }

    /// Makes `owner` wait for the visits that matter, which then need no further care.
    pub(super) fn settle(
        &mut self,
        owner: &Stream,
        matters: impl Fn(&Footprint) -> bool,
    ) -> Result<()> {
        self.hold_up(owner, &matters)?;
        let mut settled = (self.pending).extract_if(.., |visit| matters(&visit.footprint));
        if settled.any(|visit| visit.footprint.writes()) {
            self.followers.clear();
        }
        settled.for_each(drop);
        Ok(())
    }

    fn hold_up(&self, waiter: &Stream, matters: impl Fn(&Footprint) -> bool) -> Result<()> {
        let mut visits = self
            .pending
            .iter()
            .filter(|visit| matters(&visit.footprint));
        visits.try_for_each(|visit| visit.end.hold_up(waiter))
    }

    fn mark_followed_by(&self, guest: &Stream) -> Option<u64> {
        let mut followers = self.followers.iter();
        followers.find_map(|(fence, number)| Arc::ptr_eq(fence, guest.fence()).then_some(*number))
    }

    fn note_follower(&mut self, guest: &Stream, number: u64) {
        (self.followers)
            .retain(|(fence, _)| !fence.is_retired() && !Arc::ptr_eq(fence, guest.fence()));
        self.followers.push((guest.fence().clone(), number));
    }

    fn add(&mut self, guest: &Stream, mut footprint: Arc<Footprint>, end: Arc<Mark>) {
        // A guest's marks are reached in order, so its new one stands for the earlier ones.
        let is_guests = |visit: &Visit| visit.end.is_on(guest.fence());
        (self.pending).retain(|visit| !(is_guests(visit) && visit.footprint == footprint));
        if self.pending.len() >= MOST_VISITS {
            self.pending
                .retain(|visit| !visit.end.is_done().unwrap_or(false));
        }
        if self.pending.len() >= MOST_VISITS {
            let earlier: Vec<_> = self
                .pending
                .extract_if(.., |visit| is_guests(visit))
                .collect();
            let earlier = earlier.iter().map(|visit| &*visit.footprint);
            footprint = Arc::new(Footprint::union(earlier.chain([&*footprint])));
        }
        self.pending.push(Visit { footprint, end });
    }
}

/// The memory of some work, by the stream that owns it. The work's own stream is among them.
pub(crate) struct Claims(Vec<(Stream, Arc<Footprint>)>);

impl Claims {
    pub(crate) fn of<'a>(stream: &Stream, uses: impl Iterator<Item = Use<'a>>) -> Self {
        let mut owners = HashMap::from([(stream.address(), (stream.clone(), Vec::new()))]);
        for used in uses {
            let entry = owners.entry(used.owner().address());
            let (_, regions) = entry.or_insert_with(|| (used.owner().clone(), Vec::new()));
            regions.push(used.region);
        }
        let mut claims: Vec<_> = (owners.into_values())
            .map(|(owner, regions)| (owner, Arc::new(Footprint::of(&regions))))
            .collect();
        // Streams are locked in this order, so that two guests cannot wait for each other.
        claims.sort_unstable_by_key(|(owner, _)| owner.address());
        Self(claims)
    }
}

impl Queue<'_> {
    /// Makes `guest` wait for this stream's work so far, unless its `uses` cannot conflict with that.
    fn lead(&mut self, guest: &Stream, job: Job<'_>, uses: &[Use<'_>]) -> Result<()> {
        let owner = self.stream;
        let uses = uses.iter().filter(|used| used.owner() == owner);
        if job.foreign == Foreign::Declared
            && let Some(number) = self.state.visits.mark_followed_by(guest)
            && uses.clone().all(|used| used.needs_no_more_than(number))
        {
            return Ok(());
        }
        let mark = self.mark()?;
        mark.hold_up(guest)?;
        let (_, number) = mark.position();
        self.state.visits.note_follower(guest, number);
        uses.for_each(|used| used.note_mark(number));
        Ok(())
    }
}

impl Stream {
    /// As [`enqueue`](Self::enqueue), on a stream that this thread does not capture. `uses` are
    /// those of the claims, or none for a replay.
    pub(crate) fn enqueue_claims<R>(
        &self,
        job: Job<'_>,
        claims: &Claims,
        uses: &[Use<'_>],
        add: impl FnOnce(&mut Queue<'_>) -> Result<R>,
    ) -> Result<R> {
        let _current = self.device().enter()?;
        let mut owners: smallvec::SmallVec<[_; 4]> = (claims.0.iter())
            .map(|(owner, footprint)| (owner.locked(), footprint))
            .collect();
        let own = owners.iter().position(|(queue, _)| queue.stream == self);
        let (mut queue, own) = owners.remove(own.expect("claims include their own stream"));
        queue.admit(job.not_replayable)?;
        queue.sweep()?;
        queue.follow_visits(|visit| visit.conflicts_with(own))?;
        (uses.iter().filter(|used| used.owner() == self)).for_each(Use::note_on_owner);
        if owners.is_empty() {
            return add(&mut queue);
        }

        for (owner, footprint) in &mut owners {
            match owner.capture() {
                None => owner.lead(self, job, uses)?,
                // The work would run now, and not after what this thread has just recorded.
                Some(branch) if branch.is_on_this_thread() && job.foreign != Foreign::Replayed => {
                    return Err(Error::invalid_state(
                        "a buffer's stream captures a graph and this stream does not; \
                         call wait_for on this one first, to make it part of the capture",
                    ));
                }
                Some(_is_idle) => {}
            }
            (owner.state.visits).hold_up(self, |visit| visit.conflicts_with(footprint))?;
        }

        // Even a failed call may have started a part of the work.
        let added = add(&mut queue);
        let Ok(end) = queue.mark().map(Arc::new) else {
            return self.fence().wait().and(added);
        };
        queue.state.has_visited = true;
        for (owner, footprint) in &mut owners {
            let joins = job.foreign == Foreign::Joined && owner.capture().is_none();
            // What joins the owner only reads its memory, so the owner's followers stay in order.
            if !(joins && end.hold_up(owner.stream).is_ok()) {
                owner.state.visits.add(self, footprint.clone(), end.clone());
            }
        }
        added
    }
}
