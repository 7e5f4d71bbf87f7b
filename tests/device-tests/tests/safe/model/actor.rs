//! One thread's random operations.

use std::sync::atomic::Ordering;
use std::time::Duration;

use fastrand::Rng;
use hip_safe::{Error, ErrorKind, Event, Graph, PinnedBuffer, Result, Stream, Transfer};

use super::World;
use super::memory::{Change, LEN, Memory, Place};
use crate::support::block_on;

const MOST_BUFFERS: usize = 5;

pub struct Actor<'a> {
    world: &'a World,
    random: Rng,
    memory: Memory,
    events: Vec<Event>,
    /// Each with what its pinned buffer should hold in the end.
    transfers: Vec<(Transfer<'static, u32>, Vec<u32>)>,
    graphs: Vec<(Graph, Vec<(Place, Change)>)>,
    checks: usize,
}

/// An operation either happens whole, or is refused because another thread captures its stream.
#[track_caller]
fn happened(outcome: Result<()>) -> bool {
    if let Err(error) = &outcome {
        let text = error.to_string();
        let is_theirs = text.contains("another thread") || text.contains("another capture");
        assert!(
            error.kind() == ErrorKind::InvalidState && is_theirs,
            "{error:?}"
        );
    }
    outcome.is_ok()
}

fn take_any<T>(random: &mut Rng, list: &mut Vec<T>) -> Option<T> {
    let index = random.choice(0..list.len())?;
    Some(list.swap_remove(index))
}

impl<'a> Actor<'a> {
    pub fn new(world: &'a World, seed: u64) -> Self {
        Self {
            world,
            random: Rng::with_seed(seed),
            memory: Memory::default(),
            events: Vec::new(),
            transfers: Vec::new(),
            graphs: Vec::new(),
            checks: 0,
        }
    }

    pub fn run(mut self, steps: usize) {
        let mut done = 0;
        while done < steps {
            if happened(self.step()) {
                done += 1;
            } else {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        for buffer in self.memory.alive() {
            while !happened(self.check(&Place {
                buffer,
                range: 0..LEN,
            })) {
                std::thread::sleep(Duration::from_micros(200));
            }
        }
        assert!(self.checks > 0);
    }

    fn any_stream(&mut self) -> &'a Stream {
        self.random.choice(&self.world.streams).unwrap()
    }

    fn step(&mut self) -> Result<()> {
        let stream = self.any_stream();
        let Some(place) = self.memory.any_place(&mut self.random) else {
            return self.create(stream);
        };
        match self.random.u8(..24) {
            0 | 1 => self.create(stream),
            2..=6 => {
                let change = self.memory.any_change(&mut self.random, &place, stream);
                (self.memory).change_device(&self.world.add, &place, &change)?;
                self.memory.change_model(&place, &change);
                Ok(())
            }
            7 | 8 => self.check(&place),
            9..=11 => self.start_transfer(stream, &place),
            // Holds work back, so that a missing order gives a wrong value.
            12 | 13 => stream.on_complete(|| std::thread::sleep(Duration::from_millis(1))),
            14 => self.capture(stream),
            15 | 16 => self.replay(),
            17 => stream.record().map(|event| self.events.push(event)),
            18 => match self.random.u8(..4) {
                0 => stream.synchronize(),
                1 => block_on(stream.finished()),
                _ => stream.wait_for(self.any_stream()),
            },
            19 => self.world.count.launch().map(|()| {
                self.world.counted.fetch_add(1, Ordering::AcqRel);
            }),
            20 => self.read_counter(stream),
            _ => self.disturb(stream),
        }
    }

    fn random_values(&mut self, len: usize) -> Vec<u32> {
        (0..len).map(|_| self.random.u32(..)).collect()
    }

    fn pinned(&mut self, values: &[u32]) -> Result<PinnedBuffer<u32>> {
        let device = self.world.streams[0].device();
        if self.random.bool() {
            device.pinned_from(values)
        } else {
            Ok(device.pin(values.to_vec())?)
        }
    }

    fn create(&mut self, stream: &Stream) -> Result<()> {
        let (mut values, alive) = (self.random_values(LEN), self.memory.alive());
        let buffer = match self.random.u8(..5) {
            0 => stream.map(self.pinned(&values)?)?,
            // Nothing waits, so the memory's last owner may still have work pending.
            1 | 2 => {
                values.fill(0);
                stream.zeros(LEN)?
            }
            _ => stream.upload(&values)?,
        };
        if alive.len() == MOST_BUFFERS {
            self.memory.buffers[self.random.choice(alive).unwrap()] = None;
        }
        self.memory.buffers.push(Some(buffer));
        self.memory.values.push(values);
        Ok(())
    }

    fn check(&mut self, place: &Place) -> Result<()> {
        let values = self.memory.view(place).to_vec()?;
        assert_eq!(values, self.memory.expected(place));
        self.checks += 1;
        Ok(())
    }

    fn start_transfer(&mut self, stream: &Stream, place: &Place) -> Result<()> {
        let mut values = self.random_values(place.range.len() + 1);
        let pinned = self.pinned(&values)?;
        let transfer = if self.random.bool() {
            let upload = stream
                .start_upload(&mut self.memory.view(place), pinned, 1..)?
                .detach();
            self.memory.expected(place).copy_from_slice(&values[1..]);
            upload
        } else {
            values[1..].copy_from_slice(self.memory.expected(place));
            stream
                .start_download(&self.memory.view(place), pinned, 1..)?
                .detach()
        };
        self.transfers.push((transfer, values));
        Ok(())
    }

    /// Does something that changes no buffer, and that must not spoil any capture.
    fn disturb(&mut self, stream: &Stream) -> Result<()> {
        let way = self.random.u8(..4);
        match self.random.u8(..8) {
            0 if way == 0 => stream.device().trim_memory()?,
            0 => stream.device().synchronize()?,
            1 if self.graphs.len() > 2 => drop(take_any(&mut self.random, &mut self.graphs)),
            1..=3 => match (take_any(&mut self.random, &mut self.events), way) {
                (Some(event), 0) => event
                    .synchronize()
                    .and_then(|()| event.is_done())
                    .map(|it| assert!(it))?,
                (Some(event), 1) => block_on(event.finished())?,
                (Some(event), 2) => stream.wait(&event)?,
                (event, _) => drop(event.map(|event| event.is_done()).transpose()?),
            },
            _ => match (take_any(&mut self.random, &mut self.transfers), way) {
                (Some((transfer, values)), 0) => assert_eq!(*transfer.wait()?, values),
                (Some((transfer, values)), 1) => assert_eq!(*block_on(transfer)?, values),
                (Some((transfer, _)), 2) => drop(transfer.into_future()),
                (transfer, _) => drop(transfer),
            },
        }
        Ok(())
    }

    fn capture(&mut self, origin: &Stream) -> Result<()> {
        let (mut members, mut changes) = (vec![origin.clone()], Vec::new());
        let graph = origin.capture(|| {
            for _ in 0..self.random.u8(1..6) {
                let place = self.memory.any_place(&mut self.random).unwrap();
                let (owner, leader) = (
                    self.memory.view(&place).stream().clone(),
                    self.random.choice(&members),
                );
                if !members.contains(&owner) {
                    if !happened(owner.wait_for(leader.unwrap())) {
                        continue;
                    }
                    members.push(owner);
                }
                let stream = self.random.choice(&members).unwrap();
                let change = self.memory.any_change(&mut self.random, &place, stream);
                match (self.memory).change_device(&self.world.add, &place, &change) {
                    Err(error) if error.to_string().contains("pinned memory is not possible") => {}
                    recorded => recorded.map(|()| changes.push((place, change)))?,
                }
                self.disturb(stream)?;
            }
            Ok::<_, Error>(())
        })?;
        self.graphs.push((graph, changes));
        Ok(())
    }

    fn replay(&mut self) -> Result<()> {
        if let Some((graph, changes)) = self.random.choice(&self.graphs) {
            graph.launch()?;
            (changes.iter()).for_each(|(place, change)| self.memory.change_model(place, change));
        }
        Ok(())
    }

    /// Reads through a shared reference what other threads' replays write.
    fn read_counter(&mut self, stream: &Stream) -> Result<()> {
        let (counter, before) = (
            &self.world.counter,
            self.world.counted.load(Ordering::Acquire),
        );
        let values = match self.random.u8(..3) {
            0 => counter.to_vec()?,
            1 => (stream
                .start_download(counter, self.pinned(&[0; LEN])?, ..)?
                .wait()?)
            .to_vec(),
            _ => {
                let mut copy = stream.zeros(LEN)?;
                copy.copy_from(counter).and_then(|()| copy.to_vec())?
            }
        };
        assert!(
            values[0] >= before && values == [values[0]; LEN],
            "{values:?}"
        );
        Ok(())
    }
}
