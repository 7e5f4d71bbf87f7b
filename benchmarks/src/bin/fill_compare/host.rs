//! The comparison on the host.

use std::hint::black_box;

use hiptensor_test_util::{Element, Tolerance, host};
use rayon::prelude::*;

use crate::{Baselines, Result, Table, wall_time};

const RUNS: usize = 15;

pub fn run(log2: u32, baselines: &Baselines) -> Result<()> {
    let mut table = Table::default();
    measure(&mut table, 1 << log2, baselines, |value: f32, ulps| {
        f32::from_bits(value.to_bits() + ulps)
    })?;
    measure(&mut table, 1 << log2, baselines, |value: f64, ulps| {
        f64::from_bits(value.to_bits() + u64::from(ulps))
    })?;
    let threads = rayon::current_num_threads();
    table.print(&format!("Host, 2^{log2} elements, {threads} threads"));
    Ok(())
}

fn measure<T: Element>(
    table: &mut Table,
    len: usize,
    baselines: &Baselines,
    nudge: fn(T, u32) -> T,
) -> Result<()> {
    let mut reference = vec![T::zeroed(); len];
    host::fill(&mut reference, 1);
    let nudged = |(index, &value): (usize, &T)| nudge(value, index as u32 % 3);
    let mut result: Vec<T> = reference.par_iter().enumerate().map(nudged).collect();

    let words = [&result, &reference].map(|side| bytemuck::cast_slice::<T, u32>(side));
    let read = wall_time(RUNS, || {
        let parts = words[0]
            .par_chunks(1 << 16)
            .zip(words[1].par_chunks(1 << 16));
        black_box(
            parts
                .map(|(a, b)| read_both(a, b))
                .reduce(|| 0, |a, b| a ^ b),
        );
        Ok(())
    })?;
    let ours = wall_time(RUNS, || {
        assert!(host::compare(&result, &reference, Tolerance::Default)?.passed());
        Ok(())
    })?;
    table.column(T::DATA_TYPE);
    table.add("a plain read of both slices", read, read);
    table.add("`host::compare`", ours, read);
    host::fill(&mut result, 12345);
    let failing = wall_time(RUNS, || {
        assert!(!host::compare(&result, &reference, Tolerance::Default)?.passed());
        Ok(())
    })?;
    table.add("`host::compare`, all wrong", failing, read);
    baselines.add_to(table, "numpy.testing.assert_allclose", read);
    Ok(())
}

/// It gets the same instructions as the comparison.
fn read_both(a: &[u32], b: &[u32]) -> u32 {
    #[inline(always)]
    fn plain(a: &[u32], b: &[u32]) -> u32 {
        a.iter().zip(b).fold(0, |all, (a, b)| all ^ a ^ b)
    }
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn wide(a: &[u32], b: &[u32]) -> u32 {
            plain(a, b)
        }
        // SAFETY: the processor has AVX2.
        return unsafe { wide(a, b) };
    }
    plain(a, b)
}
