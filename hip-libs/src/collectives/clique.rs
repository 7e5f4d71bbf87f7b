//! The ranks of one communicator that are in this process.
//!
//! They write straight into each other's buffers, so they fail and end together. And they meet on the host
//! before any starts a kernel that waits for another: freeing memory may wait for every device, so a
//! rank that frees on its way to the call would never get there.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Id;
use super::rank::{Rank, Raw};
use super::teardown::{self, Completion};
use crate::{Error, ErrorKind, Result};

static CLIQUES: Mutex<Vec<(Id, Weak<Clique>)>> = Mutex::new(Vec::new());

#[derive(Default)]
pub(super) struct Clique {
    members: Mutex<BTreeMap<usize, Weak<Rank>>>,
    waiting: Mutex<Waiting>,
    /// Ranks that were dropped, and are live until the clique ends.
    departed: Mutex<Vec<Raw>>,
}

impl Clique {
    pub fn of(id: Id) -> Arc<Self> {
        let mut cliques = CLIQUES.lock();
        cliques.retain(|(_, clique)| clique.strong_count() > 0);
        let known = cliques.iter().find(|(known, _)| *known == id);
        let known = known.and_then(|(_, clique)| clique.upgrade());
        known.unwrap_or_else(|| {
            let clique = Arc::default();
            cliques.push((id, Arc::downgrade(&clique)));
            clique
        })
    }

    pub fn add(&self, number: usize, rank: &Arc<Rank>) -> Result<()> {
        let mut members = self.members.lock();
        if members.contains_key(&number) {
            return Err(Error::invalid_input(
                "that rank has already joined with this id",
            ));
        }
        members.insert(number, Arc::downgrade(rank));
        Ok(())
    }

    /// Takes over a rank, to end it with the others.
    ///
    /// # Safety
    /// The rank is live, and nothing else uses it.
    pub unsafe fn leave(&self, rank: Raw) {
        self.departed.lock().push(rank);
    }

    /// Aborts all, and waits until their kernels have ended.
    pub fn abort(&self, cause: &Error) {
        let (members, abort) = (self.members(), Completion::pending());
        // Under this lock, one of two ranks that fail at once gets them all.
        let mut departed = self.departed.lock();
        let (mut ranks, mut awaited) = (mem::take(&mut *departed), vec![abort.clone()]);
        for member in &members {
            let (rank, completion) = member.fail(cause, &abort);
            ranks.extend(rank);
            awaited.push(completion);
        }
        drop(departed);
        // SAFETY: no member hands these out any more.
        unsafe { teardown::abort(ranks, &abort) };
        Completion::await_all(&awaited);
    }

    fn members(&self) -> Vec<Arc<Rank>> {
        let members = self.members.lock();
        members.values().filter_map(Weak::upgrade).collect()
    }

    /// Rank `number` begins to wait for the members that it `needs`.
    pub fn arrive(&self, number: usize, needs: impl Fn(usize) -> bool) {
        let mut partners: BTreeSet<_> = self.members.lock().keys().copied().collect();
        partners.retain(|&rank| needs(rank));
        self.waiting.lock().arrive(number, partners);
    }

    /// Whether rank `number` may go on. It is an error if it waits for one that has left.
    pub fn has_met(&self, number: usize) -> Result<bool> {
        let waiting = self.waiting.lock();
        let Some(partners) = waiting.0.get(&number) else {
            return Ok(true);
        };
        let members = self.members.lock();
        let is_gone = |rank: &&usize| members[rank].strong_count() == 0;
        match partners.iter().find(is_gone) {
            Some(gone) => Err(Error::new(
                ErrorKind::InvalidState,
                format_args!("rank {gone} has left the communicator"),
            )),
            None => Ok(false),
        }
    }
}

impl Drop for Clique {
    fn drop(&mut self) {
        // SAFETY: the promise of `leave`.
        unsafe { teardown::close(mem::take(self.departed.get_mut())) };
    }
}

/// The ranks that wait, each with those that it waits for.
#[derive(Default)]
struct Waiting(BTreeMap<usize, BTreeSet<usize>>);

impl Waiting {
    /// Lets all go who are linked to the newcomer, if each of them has its partners waiting for it.
    fn arrive(&mut self, newcomer: usize, partners: BTreeSet<usize>) {
        self.0.insert(newcomer, partners);
        let (mut linked, mut unchecked) = (BTreeSet::from([newcomer]), vec![newcomer]);
        while let Some(rank) = unchecked.pop() {
            for &partner in &self.0[&rank] {
                let theirs = self.0.get(&partner);
                if !theirs.is_some_and(|theirs| theirs.contains(&rank)) {
                    return;
                }
                if linked.insert(partner) {
                    unchecked.push(partner);
                }
            }
        }
        self.0.retain(|rank, _| !linked.contains(rank));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Who still waits after each arrival.
    fn waiting_after(arrivals: &[(usize, &[usize])]) -> Vec<Vec<usize>> {
        let mut waiting = Waiting::default();
        let arrive = |&(rank, partners): &(usize, &[usize])| {
            waiting.arrive(rank, partners.iter().copied().collect());
            waiting.0.keys().copied().collect()
        };
        arrivals.iter().map(arrive).collect()
    }

    #[test]
    fn a_chain_starts_together() {
        assert_eq!(
            waiting_after(&[(0, &[1]), (1, &[0, 2]), (2, &[1])]),
            [vec![0], vec![0, 1], vec![]]
        );
    }

    #[test]
    fn a_rank_may_serve_another_first() {
        let arrivals: [(_, &[_]); 4] = [(0, &[1]), (1, &[2]), (2, &[1]), (1, &[0])];
        assert_eq!(
            waiting_after(&arrivals),
            [vec![0], vec![0, 1], vec![0], vec![]]
        );
    }
}
