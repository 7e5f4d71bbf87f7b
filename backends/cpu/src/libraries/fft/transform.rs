//! Dense transforms of any rank, computed in f64 by rustfft.

use std::sync::Arc;

use num_complex::Complex64;
use rustfft::{Fft, FftPlanner};

/// Made for the lengths of a row-major array.
pub(super) struct Transform {
    /// For each axis, the forward and the inverse transform.
    axes: Vec<[Arc<dyn Fft<f64>>; 2]>,
}

impl Transform {
    /// There is at least one length, and none is zero.
    pub fn new(lengths: &[usize]) -> Self {
        let mut planner = FftPlanner::new();
        let plan = |&length| {
            [
                planner.plan_fft_forward(length),
                planner.plan_fft_inverse(length),
            ]
        };
        Self {
            axes: lengths.iter().map(plan).collect(),
        }
    }

    fn rows(&self) -> &[Arc<dyn Fft<f64>>; 2] {
        &self.axes[self.axes.len() - 1]
    }

    /// The elements of a signal.
    pub fn len(&self) -> usize {
        self.axes.iter().map(|[axis, _]| axis.len()).product()
    }

    /// The elements in the spectrum of a real signal, which has about half of each row.
    pub fn half_len(&self) -> usize {
        let width = self.rows()[0].len();
        self.len() / width * (width / 2 + 1)
    }

    pub fn complex(&self, mut values: Vec<Complex64>, is_inverse: bool) -> Vec<Complex64> {
        let rows = &self.rows()[usize::from(is_inverse)];
        rows.process(&mut values);
        self.across_rows(&mut values, rows.len(), is_inverse);
        values
    }

    pub fn real_to_half(&self, mut values: Vec<Complex64>) -> Vec<Complex64> {
        let [rows, _] = self.rows();
        rows.process(&mut values);
        let width = rows.len() / 2 + 1;
        let halves = values.chunks(rows.len()).flat_map(|row| &row[..width]);
        let mut half: Vec<_> = halves.copied().collect();
        self.across_rows(&mut half, width, false);
        half
    }

    pub fn half_to_real(&self, mut half: Vec<Complex64>) -> Vec<Complex64> {
        let [_, rows] = self.rows();
        let (length, width) = (rows.len(), rows.len() / 2 + 1);
        self.across_rows(&mut half, width, true);
        let mirrored = half.chunks(width).flat_map(|row| {
            (0..length).map(move |at| {
                if at < width {
                    row[at]
                } else {
                    row[length - at].conj()
                }
            })
        });
        let mut values: Vec<_> = mirrored.collect();
        rows.process(&mut values);
        values
    }

    /// Transforms along every axis but the last, whose rows have `width` elements.
    fn across_rows(&self, values: &mut [Complex64], width: usize, is_inverse: bool) {
        let mut stride = width;
        for axis in self.axes.iter().rev().skip(1) {
            let fft = &axis[usize::from(is_inverse)];
            let mut line = Vec::with_capacity(fft.len());
            let mut scratch = vec![Complex64::ZERO; fft.get_inplace_scratch_len()];
            for block in values.chunks_mut(stride * fft.len()) {
                for start in 0..stride {
                    line.extend(block[start..].iter().step_by(stride));
                    fft.process_with_scratch(&mut line, &mut scratch);
                    let places = block[start..].iter_mut().step_by(stride);
                    places
                        .zip(line.drain(..))
                        .for_each(|(place, value)| *place = value);
                }
            }
            stride *= fft.len();
        }
    }
}
