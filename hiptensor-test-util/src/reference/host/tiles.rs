//! A matrix product in register tiles, with the bits of `kernels/contract.hip`.
//!
//! The real parts, the imaginary parts and the sizes are each a real product of their own.

use num_complex::Complex;
use rayon::prelude::*;

use super::Store;
use crate::Element;
use crate::convert::to_complex;
use crate::number::{Real, vectorised, widely_vectorised};
use crate::reference::modes::{LEFT, Offsets, RIGHT, advanced};
use crate::reference::plan::Matrices;
use crate::reference::request::Job;
use crate::reference::terms::Partial;

/// The rows and the columns of a thread's block, and the terms that it takes at a time.
const SIDE: usize = 128;
const DEPTH: usize = 64;
/// The rows of a register tile. It is two vectors wide, which makes eight sums in flight.
const ROWS: usize = 4;

/// The padding spreads a column over the sets of the cache.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Line<F>([F; SIDE + 16]);

/// The norms are those of the rows and of the columns, or are empty.
pub(super) fn run<const COMPLEX: bool>(
    job: &Job,
    matrices: &Matrices,
    inputs: [&dyn Input; 2],
    norms: &[Vec<f64>; 2],
    store: &Store<'_, COMPLEX>,
) {
    match job.size_type.is_float64() {
        true => run_with::<COMPLEX, f64>(job, matrices, inputs, norms, store),
        false => run_with::<COMPLEX, f32>(job, matrices, inputs, norms, store),
    }
}

/// Hides the type of an input, so that the product is not compiled for each pair of types.
pub(super) trait Input: Sync {
    /// Gives each term a line of the panel. A complex term gets two, one for each part.
    fn pack(&self, lines: &[Offsets], terms: &[Offsets], side: usize, panel: &mut [Line<f64>]);
}

impl<T: Element> Input for &[T] {
    fn pack(&self, lines: &[Offsets], terms: &[Offsets], side: usize, panel: &mut [Line<f64>]) {
        // Lines that lie far apart may all fall in one set of the cache, which holds few.
        let are_adjacent = matches!(lines, [first, second, ..] if second[side] == first[side] + 1);
        let together = if are_adjacent { SIDE } else { 8 };
        for (first, lines) in (0..).step_by(together).zip(lines.chunks(together)) {
            for (term, parts) in terms.iter().zip(panel.chunks_mut(T::DATA_TYPE.parts())) {
                let elements = &self[term[side]..];
                for (place, line) in (first..SIDE).zip(lines) {
                    let number = to_complex(elements[line[side]]);
                    parts[0].0[place] = number.re;
                    if T::DATA_TYPE.is_complex() {
                        parts[1].0[place] = number.im;
                    }
                }
            }
        }
    }
}

/// What a thread keeps from one block to the next.
#[derive(Default)]
struct Block<const COMPLEX: bool, S> {
    lines: [Vec<Offsets>; 2],
    /// That of an uneven line is negative.
    norms: [Vec<f64>; 2],
    terms: Vec<Offsets>,
    panels: [Vec<Line<f64>>; 2],
    size_panels: [Vec<Line<S>>; 2],
    parts: [Vec<Line<f64>>; 2],
    sizes: Vec<Line<S>>,
}

fn run_with<const COMPLEX: bool, S: Real + Default>(
    job: &Job,
    [rows, columns, batches]: &Matrices,
    inputs: [&dyn Input; 2],
    norms: &[Vec<f64>; 2],
    store: &Store<'_, COMPLEX>,
) {
    let (summed, split) = (&job.plan.first.summed, job.plan.first.split);
    let [down, across] = [rows, columns].map(|lines| lines.count.div_ceil(SIDE));
    let tasks = (0..down * across * batches.count * split.chunks()).into_par_iter();
    tasks.for_each_init(Block::<COMPLEX, S>::default, |block, task| {
        let (band, plane) = (task / across, task / across / down);
        let (chunk, batch) = (plane / batches.count, plane % batches.count);
        for (side, group, index) in [(LEFT, rows, band % down), (RIGHT, columns, task % across)] {
            let lines = index * SIDE..group.count.min((index + 1) * SIDE);
            let norm = |line| {
                norms[side]
                    .get(batch * group.count + line)
                    .map_or(-1.0, |&norm| norm)
            };
            block.norms[side] = lines.clone().map(norm).collect();
            group.list(lines, &mut block.lines[side]);
        }
        let is_any_uneven = block.norms.iter().flatten().any(|&norm| norm < 0.0);
        let (batch, terms) = (batches.offsets(batch), split.chunk(chunk, summed.count));
        block.clear();
        for first in terms.clone().step_by(DEPTH) {
            summed.list(first..terms.end.min(first + DEPTH), &mut block.terms);
            for term in &mut block.terms {
                *term = advanced(*term, batch, 1);
            }
            block.add_terms(inputs, is_any_uneven && !job.finish.is_exact());
        }
        block.store(batch, chunk, store);
    });
}

impl<const COMPLEX: bool, S: Real> Block<COMPLEX, S> {
    const PARTS: usize = 1 + COMPLEX as usize;

    fn clear(&mut self) {
        let height = self.lines[LEFT].len().next_multiple_of(ROWS);
        for part in &mut self.parts[..Self::PARTS] {
            part.clear();
            resize(part, height);
        }
        self.sizes.clear();
        resize(&mut self.sizes, height);
    }

    fn add_terms(&mut self, inputs: [&dyn Input; 2], sums_sizes: bool) {
        let width = self.lines[RIGHT].len();
        for side in [LEFT, RIGHT] {
            let (panel, sizes) = (&mut self.panels[side], &mut self.size_panels[side]);
            resize(panel, self.terms.len() * Self::PARTS);
            resize(sizes, if sums_sizes { self.terms.len() } else { 0 });
            let lines = &self.lines[side];
            inputs[side].pack(lines, &self.terms, side, panel);
            for (sizes, parts) in sizes.iter_mut().zip(panel.chunks(Self::PARTS)) {
                let numbers = parts[0].0.iter().zip(&parts[Self::PARTS - 1].0);
                for (size, (&re, &im)) in sizes.0[..lines.len()].iter_mut().zip(numbers) {
                    *size = S::of(Partial::<COMPLEX>::of(Complex { re, im }).size);
                }
            }
        }
        if sums_sizes {
            multiply(&self.size_panels, &mut self.sizes, width);
        }
        if COMPLEX {
            // The imaginary part is (a.re, a.im) by (b.im, b.re), and the real one by (b.re, -b.im).
            let swap = |panel: &mut [Line<f64>]| panel.chunks_mut(2).for_each(<[_]>::reverse);
            swap(&mut self.panels[RIGHT]);
            multiply(&self.panels, &mut self.parts[1], width);
            swap(&mut self.panels[RIGHT]);
            for line in self.panels[RIGHT].iter_mut().skip(1).step_by(2) {
                line.0 = line.0.map(|im| -im);
            }
        }
        multiply(&self.panels, &mut self.parts[0], width);
    }

    fn store(&self, batch: Offsets, chunk: usize, store: &Store<'_, COMPLEX>) {
        let [rows, columns] = &self.lines;
        let (mut at, mut sums) = (Vec::new(), Vec::new());
        for (row, &start) in rows.iter().enumerate() {
            let start = advanced(batch, start, 1);
            at.clear();
            at.extend(columns.iter().map(|&column| advanced(start, column, 1)));
            let [re, im] = [0, Self::PARTS - 1].map(|part| &self.parts[part][row].0);
            sums.clear();
            sums.extend((0..columns.len()).map(|column| Partial {
                value: Complex::new(re[column], im[column]),
                size: match [self.norms[LEFT][row], self.norms[RIGHT][column]] {
                    [a, b] if a < 0.0 || b < 0.0 => {
                        self.sizes[row].0[column].min(S::max_value()).as_f64()
                    }
                    [a, b] if chunk == 0 => a * b,
                    _ => 0.0,
                },
            }));
            store(chunk, &at, &sums);
        }
    }
}

fn resize<F: Real>(lines: &mut Vec<Line<F>>, len: usize) {
    lines.resize(len, Line([F::zero(); _]));
}

/// Adds the product of two panels to the first `width` columns of `sums`, and to a few after them.
fn multiply<F: Real>(panels: &[Vec<Line<F>>; 2], sums: &mut [Line<F>], width: usize) {
    let is_f64 = size_of::<F>() == 8;
    let wide = widely_vectorised(
        #[inline(always)]
        || match is_f64 {
            true => multiply_tiles::<F, 16>(panels, sums, width),
            false => multiply_tiles::<F, 32>(panels, sums, width),
        },
    );
    if wide.is_none() {
        vectorised(
            #[inline(always)]
            || match is_f64 {
                true => multiply_tiles::<F, 8>(panels, sums, width),
                false => multiply_tiles::<F, 16>(panels, sums, width),
            },
        );
    }
}

#[inline(always)]
fn multiply_tiles<F: Real, const COLUMNS: usize>(
    [left, right]: &[Vec<Line<F>>; 2],
    sums: &mut [Line<F>],
    width: usize,
) {
    for across in 0..width.min(SIDE).div_ceil(COLUMNS) {
        let bands = sums.as_chunks_mut::<ROWS>().0.iter_mut();
        for (down, band) in bands.enumerate().take(SIDE / ROWS) {
            let mut tile = [[F::zero(); COLUMNS]; ROWS];
            for row in 0..ROWS {
                tile[row] = band[row].0.as_chunks().0[across];
            }
            for (a, b) in left.iter().zip(right) {
                let a: &[F; ROWS] = &a.0.as_chunks().0[down];
                let b: &[F; COLUMNS] = &b.0.as_chunks().0[across];
                for row in 0..ROWS {
                    for column in 0..COLUMNS {
                        tile[row][column] = a[row].mul_add(b[column], tile[row][column]);
                    }
                }
            }
            for row in 0..ROWS {
                band[row].0.as_chunks_mut().0[across] = tile[row];
            }
        }
    }
}
