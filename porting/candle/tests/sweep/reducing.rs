//! Sums, extremes and sorting.

use candle_core::DType::U8;
use candle_core::{Result, Tensor, bail};

use crate::harness::{ANY_LAYOUT, DENSE, Sweep, TYPES, Tolerance::Exact, host, sized, ulps};

/// Within a warp, just over a warp, just over a wavefront, and over a block.
fn lengths() -> [usize; 4] {
    [7, 33, 65, sized(1100, 130)]
}

#[test]
fn sums() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for length in lengths() {
            // A sum must fit the type.
            let limit = if dtype == U8 && length > 100 {
                1.2
            } else {
                3.0
            };
            let x = sweep.whole(dtype, &[3, length], limit)?;
            sweep.check("reduce/sum", &[&x], ANY_LAYOUT, Exact, &|x| x[0].sum(1));
        }
        let x = sweep.whole(dtype, &[5, sized(300, 3), 9], 3.0)?;
        sweep.check("reduce/sum/first", &[&x], DENSE, Exact, &|x| x[0].sum(0));
        let x = sweep.uniform(dtype, &[5, 3, 15], 0.0, 3.0)?;
        sweep.check(
            "reduce/sum/outer",
            &[&x],
            ANY_LAYOUT,
            ulps(2.0, 6.0, 0.0),
            &|x| x[0].sum((0, 2)),
        );
    }
    sweep.finish(119, 51)
}

/// Among equal elements, candle's kernels choose other indices than its CPU back end.
/// So the elements are compared.
fn elements_at(x: &Tensor, indices: &Tensor) -> Result<Tensor> {
    host(x)?.contiguous()?.gather(&host(indices)?, 1)
}

#[test]
fn extremes() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for length in lengths() {
            let x = sweep.any(dtype, &[3, length])?;
            sweep.check("reduce/min", &[&x], ANY_LAYOUT, Exact, &|x| x[0].min(1));
            sweep.check("reduce/max", &[&x], ANY_LAYOUT, Exact, &|x| x[0].max(1));
            sweep.check("reduce/argmin", &[&x], ANY_LAYOUT, Exact, &|x| {
                elements_at(&x[0], &x[0].argmin_keepdim(1)?)
            });
            sweep.check("reduce/argmax", &[&x], ANY_LAYOUT, Exact, &|x| {
                elements_at(&x[0], &x[0].argmax_keepdim(1)?)
            });
        }
    }
    sweep.finish(336, 144)
}

#[test]
fn sorting() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for length in lengths() {
            let x = sweep.any(dtype, &[2, length])?;
            for (name, ascending) in [("sort/ascending", true), ("sort/descending", false)] {
                sweep.check(name, &[&x], DENSE, Exact, &|x| {
                    let indices = x[0].arg_sort_last_dim(ascending)?;
                    for mut row in indices.to_vec2::<u32>()? {
                        row.sort();
                        if !row.into_iter().eq(0..length as u32) {
                            bail!("the indices are not a permutation");
                        }
                    }
                    elements_at(&x[0], &indices)
                });
            }
        }
    }
    sweep.finish(112, 48)
}
