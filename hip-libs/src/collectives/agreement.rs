//! The round in which ranks learn whether they are about to make the same calls.
//!
//! Its own messages have one size, so they cannot disagree. A rank describes its collectives to all,
//! and to each peer its sends and receives.

use std::collections::btree_map::{BTreeMap, Entry};
use std::fmt;

use bytemuck::{Pod, Zeroable};
use hip_safe::{Buffer, Stream};

use super::Operation;
use super::operation::Description;
use crate::{Error, ErrorKind, Result};

/// A list of calls, in a fixed size.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    calls: u64,
    digest: u64,
    first: Description,
}

impl Summary {
    fn add(&mut self, description: Description) {
        if self.calls == 0 {
            self.first = description;
        }
        self.calls += 1;
        // Ranks may be different builds, and the standard library's hashes may change between those.
        for &word in bytemuck::cast_slice::<_, u64>(&[description]) {
            self.digest = (self.digest ^ word)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .rotate_left(31);
        }
    }

    /// For two that differ, what their texts would not show.
    fn unseen_difference(&self, other: &Self) -> &'static str {
        match (self.calls, self.first) == (other.calls, other.first) {
            true => "; the difference lies after the first",
            false => "",
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.calls {
            0 => f.write_str("nothing"),
            1 => self.first.fmt(f),
            calls => write!(f, "{} and {} more", self.first, calls - 1),
        }
    }
}

/// One rank's calls.
pub(super) struct Intent {
    collectives: Option<Summary>,
    /// By peer: the sends, and the receives.
    transfers: BTreeMap<usize, [Summary; 2]>,
}

impl Intent {
    pub fn of(operations: &[Operation<'_>]) -> Self {
        let (mut collectives, mut transfers) = (None, BTreeMap::new());
        for operation in operations {
            let summary: &mut Summary = match operation.peer() {
                None => collectives.get_or_insert_with(Summary::zeroed),
                Some((peer, sends)) => &mut transfers.entry(peer).or_insert([Summary::zeroed(); 2])
                    [usize::from(!sends)],
            };
            summary.add(operation.description());
        }
        Self {
            collectives,
            transfers,
        }
    }

    /// Whether `rank` takes part.
    pub fn needs(&self, rank: usize) -> bool {
        self.collectives.is_some() || self.transfers.contains_key(&rank)
    }

    /// Whether all who wait for this rank see a disagreement if it does, so that none goes on alone.
    pub fn has_one_party(&self) -> bool {
        self.collectives.iter().count() + self.transfers.len() == 1
    }
}

/// Device memory for what goes to one party, and for what comes back.
struct Mailbox {
    outgoing: Buffer<u64>,
    incoming: Buffer<u64>,
}

impl Mailbox {
    fn new(stream: &Stream, outgoing: usize, incoming: usize) -> Result<Self> {
        let words = size_of::<Summary>() / size_of::<u64>();
        Ok(Self {
            outgoing: stream.zeros(outgoing * words)?,
            incoming: stream.zeros(incoming * words)?,
        })
    }

    fn post(&mut self, summaries: &[Summary]) -> Result<()> {
        Ok(self
            .outgoing
            .copy_from_host(bytemuck::cast_slice(summaries))?)
    }

    fn read(&self) -> Result<Vec<Summary>> {
        Ok(bytemuck::cast_slice(&self.incoming.to_vec()?).to_vec())
    }
}

/// The memory of the round. A peer's is made when it is first needed.
pub(super) struct Agreement {
    all: Mailbox,
    peers: BTreeMap<usize, Mailbox>,
}

impl Agreement {
    pub fn new(stream: &Stream, size: usize) -> Result<Self> {
        Ok(Self {
            all: Mailbox::new(stream, 1, size)?,
            peers: BTreeMap::new(),
        })
    }

    /// `exchange` runs operations to their end. The error is a disagreement, or a failure on the way.
    pub fn reach(
        &mut self,
        intent: &Intent,
        exchange: impl FnOnce(&mut [Operation<'_>]) -> Result<()>,
    ) -> Result<()> {
        for (&peer, summaries) in &intent.transfers {
            let mailbox = match self.peers.entry(peer) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    entry.insert(Mailbox::new(self.all.outgoing.stream(), 2, 2)?)
                }
            };
            mailbox.post(summaries)?;
        }
        let mut operations = Vec::new();
        if let Some(summary) = intent.collectives {
            self.all.post(&[summary])?;
            operations.push(Operation::all_gather(
                &self.all.outgoing,
                &mut self.all.incoming,
            ));
        }
        let peers = self.peers.iter_mut();
        for (&peer, mailbox) in peers.filter(|(peer, _)| intent.transfers.contains_key(peer)) {
            operations.push(Operation::send(&mailbox.outgoing, peer));
            operations.push(Operation::receive(&mut mailbox.incoming, peer));
        }
        exchange(&mut operations)?;
        drop(operations);
        self.compare(intent)
    }

    fn compare(&self, intent: &Intent) -> Result<()> {
        let disagree = |message: fmt::Arguments<'_>, ours: &Summary, theirs: &Summary| {
            let rest = ours.unseen_difference(theirs);
            Err(Error::new(
                ErrorKind::Disagreement,
                format_args!("the ranks disagree: {message}{rest}"),
            ))
        };
        if let Some(ours) = intent.collectives
            && let Some((rank, theirs)) = self
                .all
                .read()?
                .into_iter()
                .enumerate()
                .find(|(_, theirs)| *theirs != ours)
        {
            let message = format_args!("this one calls {ours}, and rank {rank} calls {theirs}");
            return disagree(message, &ours, &theirs);
        }
        for (peer, [sends, receives]) in &intent.transfers {
            let theirs = self.peers[peer].read()?;
            let (given, taken) = (&theirs[0], &theirs[1]);
            if sends != taken {
                let message =
                    format_args!("this one sends {sends} to rank {peer}, which receives {taken}");
                return disagree(message, sends, taken);
            }
            if receives != given {
                let message = format_args!(
                    "this one receives {receives} from rank {peer}, which sends {given}"
                );
                return disagree(message, receives, given);
            }
        }
        Ok(())
    }
}
