//! Indexing and copies.

use candle_core::DType::*;
use candle_core::{Result, Tensor};

use crate::harness::{
    ANY_LAYOUT, DENSE, Layout, PLAIN, Sweep, TYPES, Tolerance::Exact, range, shape, sized,
};

#[test]
fn indexing() -> Result<()> {
    let mut sweep = Sweep::new()?;
    // A scatter has a thread for each element of the outer two dimensions.
    let (left, right) = sized((21, 53), (5, 15));
    for dtype in TYPES {
        // Up to five are added to one.
        let limit = if dtype.is_int() {
            range(dtype).1 / 6.0
        } else {
            4.0
        };
        let table = sweep.uniform(dtype, &[left, 3, right], -limit, limit)?;
        let source = sweep.uniform(dtype, &[left, 5, right], -limit, limit)?;
        for index in [U8, U32, I64] {
            let rows = sweep.uniform(index, &[5], 0.0, 3.0)?;
            let each = sweep.uniform(index, source.dims(), 0.0, 3.0)?;
            let inputs = [&table, &source, &rows, &each];
            let mut check = |name, layouts, operation: fn(&[Tensor]) -> Result<Tensor>| {
                sweep.check(
                    &format!("index/{name}/{index:?}"),
                    &inputs,
                    layouts,
                    Exact,
                    &operation,
                );
            };
            check("select", DENSE, |x| x[0].index_select(&x[2], 1));
            check("gather", DENSE, |x| x[0].gather(&x[3], 1));
            // candle applies the table's offset to its copy of the table, and panics.
            check("add", DENSE, |x| {
                x[0].force_contiguous()?.index_add(&x[2], &x[1], 1)
            });
            check("scatter", DENSE, |x| x[0].scatter(&x[3], &x[1], 1));
            check("scatter_add", DENSE, |x| x[0].scatter_add(&x[3], &x[1], 1));
        }
    }
    sweep.finish(210, 90)
}

#[test]
fn copies() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        let (x, y) = (sweep.any(dtype, &shape())?, sweep.any(dtype, &shape())?);
        sweep.check("memcpy", &[&x], DENSE, Exact, &|x| x[0].force_contiguous());
        sweep.check("copy/strided", &[&x], &[Layout::Strided], Exact, &|x| {
            x[0].contiguous()
        });
        sweep.check("copy/strided/broadcast", &[&x], ANY_LAYOUT, Exact, &|x| {
            x[0].narrow(1, 2, 1)?
                .broadcast_as(x[0].shape())?
                .contiguous()
        });
        sweep.check("copy/cat", &[&x, &y], DENSE, Exact, &|x| Tensor::cat(x, 1));
        sweep.check("copy/slice_set", &[&x, &y], PLAIN, Exact, &|x| {
            let target = x[0].copy()?;
            target.slice_set(&x[1].narrow(0, 2, 1)?, 0, 1)?;
            Ok(target)
        });
        sweep.check("copy/fill", &[&x], ANY_LAYOUT, Exact, &|x| {
            let target = x[0].copy()?;
            target.narrow(0, 1, 2)?.one_set()?;
            Ok(target)
        });
    }
    sweep.finish(96, 24)
}
