//! Reads two tensors side by side, on several threads and in bounded memory.

use std::fs::File;
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use indicatif::ProgressBar;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::files::{Data, Header, Tensor};
use super::widen::{Wide, widen};

/// Of each side. What was just read is then still in the cache when it is compared.
const PIECE_BYTES: usize = 128 << 10;
/// Of each side, where their orders differ. Runs are then long enough to be worth a read.
const BLOCK_BYTES: usize = 4 << 20;
const MOST_IN_BLOCK: usize = 1 << 20;
/// Enough for the speed of memory. Each holds three blocks.
const MOST_THREADS: usize = 8;

/// Takes the elements of both sides from an index on: aligned, and in this machine's byte order.
type Visitor<'a> = Box<dyn FnMut(usize, [&[u8]; 2]) + Send + 'a>;

/// Gives `take` each element once, in its wide type, with one thread's copy of `state`. Returns the
/// copies. Indices count in Fortran's order or in C's.
pub(super) fn walk<A: Wide, B: Wide, S: Clone + Send>(
    tensors: [Tensor<'_>; 2],
    in_fortran_order: bool,
    progress: &ProgressBar,
    state: S,
    take: &(impl Fn(&mut S, usize, &[A], &[B]) + Sync),
) -> Result<Vec<S>> {
    let types = tensors.each_ref().map(|tensor| tensor.header.data_type());
    let (walk, threads) = Walk::new(tensors, in_fortran_order, progress)?;
    let mut states = vec![state; threads];
    let visitors = states.iter_mut().map(|state| -> Visitor<'_> {
        let (mut left, mut right) = (Vec::new(), Vec::new());
        Box::new(move |start, [a, b]| {
            let (a, b) = (
                widen(types[0], a, &mut left),
                widen(types[1], b, &mut right),
            );
            take(state, start, a, b);
        })
    });
    walk.run(visitors.collect())?;
    Ok(states)
}

struct Walk<'a> {
    sides: [Side<'a>; 2],
    blocks: Mutex<Blocks>,
    /// Elements.
    piece: usize,
    /// Of a pair of elements in their files, which is what the progress counts.
    stored_bits: u64,
    progress: &'a ProgressBar,
}

struct Side<'a> {
    path: &'a Path,
    header: Header,
    /// Whether its modes lie in the opposite order to the walk's.
    is_reversed: bool,
    source: Source<'a>,
}

enum Source<'a> {
    At(File, u64),
    Stream(Mutex<Box<dyn Read + Send + 'a>>),
}

/// Aligned for every type.
type Buffer = Vec<u64>;

fn sized(buffer: &mut Buffer, bytes: usize) -> &mut [u8] {
    buffer.resize(bytes.div_ceil(8).max(buffer.len()), 0);
    &mut cast_slice_mut(buffer)[..bytes]
}

impl<'a> Walk<'a> {
    fn new(
        tensors: [Tensor<'a>; 2],
        in_fortran_order: bool,
        progress: &'a ProgressBar,
    ) -> Result<(Self, usize)> {
        let descriptor = &tensors[0].header.descriptor;
        let (count, mut lengths) = (descriptor.element_count(), descriptor.lengths().to_vec());
        lengths.retain(|&length| length != 1);
        if !in_fortran_order {
            lengths.reverse();
        }
        let has_order = count > 0 && lengths.len() > 1;
        let is_reversed =
            |tensor: &Tensor<'_>| has_order && tensor.header.is_fortran != in_fortran_order;
        let size = (tensors[0].header.data_type().size()).max(tensors[1].header.data_type().size());
        let jumps = tensors.iter().any(is_reversed);
        let blocks = match jumps {
            true => Blocks::new(lengths, MOST_IN_BLOCK.min(BLOCK_BYTES / size)),
            false => Blocks::new(vec![count], PIECE_BYTES / size),
        };
        let threads = blocks
            .count_left()
            .clamp(1, rayon::current_num_threads().min(MOST_THREADS));
        let stored_bits = (tensors.iter())
            .map(|tensor| tensor.header.stored.bits() as u64)
            .sum();
        let [result, reference] =
            tensors.map(|tensor| Side::new(is_reversed(&tensor), tensor, jumps));
        let walk = Self {
            sides: [result?, reference?],
            blocks: Mutex::new(blocks),
            piece: PIECE_BYTES / size,
            stored_bits,
            progress,
        };
        Ok((walk, threads))
    }

    fn run(&self, visitors: Vec<Visitor<'_>>) -> Result<()> {
        let work = |visitor| {
            self.work(visitor)
                .inspect_err(|_| self.blocks.lock().stop())
        };
        visitors.into_par_iter().try_for_each(work)?;
        self.sides.iter().try_for_each(Side::finish)
    }

    fn work(&self, mut visitor: Visitor<'_>) -> Result<()> {
        let (mut buffers, mut scratch) = ([Buffer::new(), Buffer::new()], Buffer::new());
        let sizes = self
            .sides
            .each_ref()
            .map(|side| side.header.data_type().size());
        loop {
            let mut blocks = self.blocks.lock();
            let Some(block) = blocks.next() else {
                return Ok(());
            };
            let count = block.element_count();
            let [a, b] = &mut buffers;
            let mut elements = [sized(a, count * sizes[0]), sized(b, count * sizes[1])];

            // A thread takes each lock before it lets go of the last, so streams go out in order.
            let mut stream_guard = None;
            let mut blocks = Some(blocks);
            for (side, elements) in self.sides.iter().zip(&mut elements) {
                if let Source::Stream(stream) = &side.source {
                    let stream = stream_guard.insert(stream.lock());
                    blocks = None;
                    stream.read_exact(elements).with_context(|| side.name())?;
                }
            }
            drop((blocks, stream_guard));
            for (side, elements) in self.sides.iter().zip(&mut elements) {
                side.complete(&block, elements, &mut scratch)
                    .with_context(|| side.name())?;
            }

            let (run, starts) = block.runs();
            for (first, start) in (0..).step_by(run).zip(starts) {
                for offset in (0..run).step_by(self.piece) {
                    let len = self.piece.min(run - offset);
                    let piece = |side: usize| {
                        &elements[side][(first + offset) * sizes[side]..][..len * sizes[side]]
                    };
                    visitor(start + offset, [piece(0), piece(1)]);
                }
            }
            self.progress.inc(count as u64 * self.stored_bits / 8);
        }
    }
}

impl<'a> Side<'a> {
    fn new(
        is_reversed: bool,
        Tensor { path, header, data }: Tensor<'a>,
        jumps: bool,
    ) -> Result<Self> {
        let source = match data {
            Data::At(file, start) => Source::At(file, start),
            Data::Stream(stream) if !jumps => Source::Stream(Mutex::new(stream)),
            Data::Stream(stream) => {
                let bytes = header.descriptor.element_count() * header.data_type().size();
                let unpacking = || {
                    format!(
                        "unpacking {} into {}",
                        path.display(),
                        std::env::temp_dir().display()
                    )
                };
                Source::At(unpack(stream, bytes as u64).with_context(unpacking)?, 0)
            }
        };
        Ok(Self {
            path,
            header,
            is_reversed,
            source,
        })
    }

    fn name(&self) -> String {
        format!("reading {}", self.path.display())
    }

    /// Reads a block, unless a stream has given it, and puts its elements and their bytes in order.
    fn complete(&self, block: &Block, elements: &mut [u8], scratch: &mut Buffer) -> io::Result<()> {
        let data_type = self.header.data_type();
        if let Source::At(file, start) = &self.source {
            let read = |block: &Block, bytes: &mut [u8]| {
                let (run, indices) = block.runs();
                (indices.zip(bytes.chunks_mut(run * data_type.size()))).try_for_each(
                    |(index, run)| {
                        file.read_exact_at(run, start + (index * data_type.size()) as u64)
                    },
                )
            };
            if self.is_reversed {
                let from = sized(scratch, elements.len());
                read(&block.reversed(), from)?;
                match data_type.size() {
                    1 => block.transpose(from, elements),
                    2 => block.transpose::<u16>(cast_slice(from), cast_slice_mut(elements)),
                    4 => block.transpose::<u32>(cast_slice(from), cast_slice_mut(elements)),
                    8 => block.transpose::<u64>(cast_slice(from), cast_slice_mut(elements)),
                    _ => block.transpose::<[u64; 2]>(cast_slice(from), cast_slice_mut(elements)),
                }
            } else {
                read(block, elements)?;
            }
        }
        if self.header.is_big_endian != cfg!(target_endian = "big") {
            (elements.chunks_mut(data_type.component().size())).for_each(<[u8]>::reverse);
        }
        Ok(())
    }

    /// An archive checks its checksum at the end.
    fn finish(&self) -> Result<()> {
        if let Source::Stream(stream) = &self.source {
            let more = stream.lock().read(&mut [0]).with_context(|| self.name())?;
            ensure!(more == 0, "{}: it holds more than it claims", self.name());
        }
        Ok(())
    }
}

fn unpack(stream: impl Read, bytes: u64) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    let held = io::copy(&mut stream.take(bytes.saturating_add(1)), &mut file)?;
    ensure!(
        held == bytes,
        "it does not hold the {bytes} bytes that it claims"
    );
    Ok(file)
}
