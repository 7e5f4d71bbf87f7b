//! One thread's buffers with what they should hold, and the changes that a graph can record.

use std::ops::Range;

use fastrand::Rng;
use hip_safe::{Buffer, Result, Stream, ViewMut};

use crate::support::{Add, add, set_bytes};

pub const LEN: usize = 600;

/// A buffer's values stay after it is dropped, since a graph may still use it.
#[derive(Default)]
pub struct Memory {
    pub buffers: Vec<Option<Buffer<u32>>>,
    pub values: Vec<Vec<u32>>,
}

#[derive(Clone)]
pub struct Place {
    pub buffer: usize,
    pub range: Range<usize>,
}

#[derive(Clone)]
pub enum Change {
    Zero,
    Add(u32),
    /// In a buffer of this stream, which is dropped while its copy back is pending.
    AddAside(u32, Stream),
    /// Through the door, on any stream.
    SetBytes(u8, Stream),
    CopyFrom(Place),
}

impl Memory {
    pub fn alive(&self) -> Vec<usize> {
        let all = 0..self.buffers.len();
        all.filter(|&index| self.buffers[index].is_some()).collect()
    }

    pub fn any_place(&self, random: &mut Rng) -> Option<Place> {
        let start = random.usize(..LEN);
        Some(Place {
            buffer: random.choice(self.alive())?,
            range: start..random.usize(start + 1..=LEN),
        })
    }

    pub fn any_change(&self, random: &mut Rng, place: &Place, stream: &Stream) -> Change {
        let others = self.alive().into_iter().filter(|&it| it != place.buffer);
        match (random.u8(..8), random.choice(others.collect::<Vec<_>>())) {
            (0, _) => Change::Zero,
            (1, _) => Change::SetBytes(random.u8(..), stream.clone()),
            (2 | 3, Some(buffer)) => {
                let start = random.usize(..=LEN - place.range.len());
                let range = start..start + place.range.len();
                Change::CopyFrom(Place { buffer, range })
            }
            (4 | 5, _) => Change::AddAside(random.u32(..), stream.clone()),
            _ => Change::Add(random.u32(..)),
        }
    }

    pub fn view(&mut self, place: &Place) -> ViewMut<'_, u32> {
        let buffer = self.buffers[place.buffer].as_mut().unwrap();
        buffer.slice_mut(place.range.clone()).unwrap()
    }

    pub fn expected(&mut self, place: &Place) -> &mut [u32] {
        &mut self.values[place.buffer][place.range.clone()]
    }

    pub fn change_device(&mut self, kernel: &Add, place: &Place, change: &Change) -> Result<()> {
        match change {
            Change::Zero => self.view(place).zero(),
            Change::Add(amount) => add(kernel, &mut self.view(place), *amount),
            Change::AddAside(amount, stream) => {
                // It has the size of the other buffers, so that they take over each other's memory.
                let mut whole = stream.zeros(LEN)?;
                let mut aside = whole.slice_mut(place.range.clone())?;
                aside.copy_from(&self.view(place))?;
                add(kernel, &mut aside, *amount)?;
                self.view(place).copy_from(&aside)
            }
            Change::SetBytes(byte, stream) => set_bytes(stream, &mut self.view(place), *byte),
            Change::CopyFrom(source) => {
                let pair = self.buffers.get_disjoint_mut([place.buffer, source.buffer]);
                let [to, from] = pair.unwrap().map(|buffer| buffer.as_mut().unwrap());
                (to.slice_mut(place.range.clone())?).copy_from(&from.slice(source.range.clone())?)
            }
        }
    }

    pub fn change_model(&mut self, place: &Place, change: &Change) {
        match change {
            Change::Zero => self.expected(place).fill(0),
            Change::Add(amount) | Change::AddAside(amount, _) => {
                (self.expected(place).iter_mut()).for_each(|it| *it = it.wrapping_add(*amount));
            }
            Change::SetBytes(byte, _) => self.expected(place).fill(u32::from_ne_bytes([*byte; 4])),
            Change::CopyFrom(source) => {
                let values = self.expected(source).to_vec();
                self.expected(place).copy_from_slice(&values);
            }
        }
    }
}
