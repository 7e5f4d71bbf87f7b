//! Operations on each element by itself.

use candle_core::DType::{self, *};
use candle_core::{Result, Tensor};

use crate::harness::{
    ANY_LAYOUT, ROUNDED, Sweep, TYPES, Tolerance, Tolerance::Exact, range, shape, ulps,
};

type Unary = fn(&Tensor) -> Result<Tensor>;
type Binary = fn(&Tensor, &Tensor) -> Result<Tensor>;

/// The parameter of `elu` and `powf`, which every float type holds.
pub const PARAMETER: f64 = 1.5;
/// CUDA documents at most 2 ulps for these in `f32` and `f64`. The CPU back end adds its own in `f64`.
const FUNCTION: Tolerance = ulps(1.0, 3.0, 0.0);

/// Names, the least input, tolerances and operations.
pub const UNARY: [(&str, f64, Tolerance, Unary); 22] = [
    ("neg", -4.0, Exact, Tensor::neg),
    ("abs", -4.0, Exact, Tensor::abs),
    ("sign", -4.0, Exact, Tensor::sign),
    ("ceil", -4.0, Exact, Tensor::ceil),
    ("floor", -4.0, Exact, Tensor::floor),
    ("round", -4.0, Exact, Tensor::round),
    ("relu", -4.0, Exact, Tensor::relu),
    ("sqr", -4.0, Exact, Tensor::sqr),
    ("recip", 0.1, ROUNDED, Tensor::recip),
    ("sqrt", 0.1, ROUNDED, Tensor::sqrt),
    ("exp", -4.0, FUNCTION, Tensor::exp),
    ("log", 0.1, FUNCTION, Tensor::log),
    ("sin", -4.0, FUNCTION, Tensor::sin),
    ("cos", -4.0, FUNCTION, Tensor::cos),
    ("tanh", -4.0, FUNCTION, Tensor::tanh),
    ("erf", -4.0, FUNCTION, Tensor::erf),
    ("powf", 0.1, ulps(1.0, 4.0, 0.0), |x| x.powf(PARAMETER)),
    ("silu", -4.0, ulps(2.5, 4.0, 0.0), Tensor::silu),
    (
        "sigmoid",
        -4.0,
        ulps(2.5, 4.0, 0.0),
        candle_nn::ops::sigmoid,
    ),
    ("elu", -4.0, ulps(1.5, 3.0, 1.0), |x| x.elu(PARAMETER)),
    ("gelu", -4.0, ulps(2.0, 3.0, 1.0), Tensor::gelu),
    ("gelu_erf", -4.0, ulps(1.5, 3.0, 1.0), Tensor::gelu_erf),
];

pub const BINARY: [(&str, Tolerance, Binary); 6] = [
    ("add", Exact, Tensor::add),
    ("sub", Exact, Tensor::sub),
    ("mul", Exact, Tensor::mul),
    ("div", ROUNDED, Tensor::div),
    ("minimum", Exact, |x, y| x.minimum(y)),
    ("maximum", Exact, |x, y| x.maximum(y)),
];

pub const COMPARISONS: [(&str, Binary); 6] = [
    ("eq", |x, y| x.eq(y)),
    ("ne", |x, y| x.ne(y)),
    ("lt", |x, y| x.lt(y)),
    ("le", |x, y| x.le(y)),
    ("gt", |x, y| x.gt(y)),
    ("ge", |x, y| x.ge(y)),
];

const SPECIAL: [f64; 5] = [0.0, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];

/// Uniform in `low..4`, after the ties of rounding.
pub fn unary_input(sweep: &mut Sweep, dtype: DType, low: f64) -> Result<Tensor> {
    sweep.draw(dtype, &shape(), |i, unit| match i {
        0..16 => low.max(i as f64 / 2.0 - 4.0),
        _ => low + (4.0 - low) * unit(),
    })
}

/// Floats begin with every pair of special values, and then with equal pairs.
fn float_pairs(sweep: &mut Sweep, dtype: DType, specials: &[f64]) -> Result<[Tensor; 2]> {
    let count = specials.len();
    let mut side = |pick: &dyn Fn(usize) -> usize| {
        sweep.draw(dtype, &shape(), |i, unit| match i {
            _ if i < count * count => specials[pick(i)],
            ..40 => i as f64 / 16.0,
            _ => 8.0 * unit() - 4.0,
        })
    };
    Ok([side(&|i| i / count)?, side(&|i| i % count)?])
}

#[test]
fn unary() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for (name, low, tolerance, operation) in UNARY {
            let x = unary_input(&mut sweep, dtype, low)?;
            sweep.check(
                &format!("unary/{name}"),
                &[&x],
                ANY_LAYOUT,
                tolerance,
                &|x| operation(&x[0]),
            );
        }
    }
    sweep.finish(264, 396)
}

#[test]
fn binary() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for (name, tolerance, operation) in BINARY {
            // The CPU back end panics where an integer overflows.
            let (low, high) = range(dtype);
            let [x, y] = match name {
                // candle's kernels and its CPU back end disagree on which operand a NaN gives.
                "minimum" | "maximum" if !dtype.is_int() => {
                    float_pairs(&mut sweep, dtype, &SPECIAL[..4])?
                }
                _ if !dtype.is_int() => float_pairs(&mut sweep, dtype, &SPECIAL)?,
                "add" | "sub" => [
                    sweep.uniform(dtype, &shape(), high / 4.0, high / 2.0)?,
                    sweep.uniform(dtype, &shape(), low / 4.0, high / 4.0)?,
                ],
                "mul" => [
                    sweep.whole(dtype, &shape(), high.sqrt())?,
                    sweep.whole(dtype, &shape(), high.sqrt())?,
                ],
                "div" => [
                    sweep.any(dtype, &shape())?,
                    sweep.uniform(dtype, &shape(), 1.0, high.sqrt())?,
                ],
                _ => [sweep.any(dtype, &shape())?, sweep.any(dtype, &shape())?],
            };
            let name = format!("binary/{name}");
            sweep.check(&name, &[&x, &y], ANY_LAYOUT, tolerance, &|x| {
                operation(&x[0], &x[1])
            });
            sweep.check(
                &format!("{name}/broadcast"),
                &[&x, &y],
                &ANY_LAYOUT[..1],
                tolerance,
                &|x| operation(&x[0], &x[1].narrow(1, 2, 1)?.broadcast_as(x[0].shape())?),
            );
        }
    }
    sweep.finish(168, 72)
}

#[test]
fn comparisons() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        // Few values, so that many are equal, and far apart, so that the sign's bit matters.
        let (low, high) = range(dtype);
        let mut spread = || {
            sweep.draw(dtype, &shape(), |_, unit| {
                low + (high - low) * (5.0 * unit()).floor() / 4.0
            })
        };
        let [x, y] = match dtype.is_int() {
            true => [spread()?, spread()?],
            false => float_pairs(&mut sweep, dtype, &SPECIAL)?,
        };
        for (name, operation) in COMPARISONS {
            sweep.check(
                &format!("compare/{name}"),
                &[&x, &y],
                ANY_LAYOUT,
                Exact,
                &|x| operation(&x[0], &x[1]),
            );
        }
    }
    sweep.finish(126, 54)
}

#[test]
fn affine() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        let limit = if dtype.is_int() {
            range(dtype).1 / 4.0
        } else {
            4.0
        };
        let x = sweep.uniform(dtype, &shape(), -limit, limit)?;
        // The product may be rounded, or fused with the sum.
        sweep.check(
            "affine/3x+2",
            &[&x],
            ANY_LAYOUT,
            ulps(1.5, 1.5, 4.0),
            &|x| x[0].affine(3.0, 2.0),
        );
    }
    sweep.finish(27, 3)
}

/// Values of all sizes. Between floats they overflow and underflow too. Into an integer they stay
/// in range, since C++ leaves the rest undefined.
fn cast_input(sweep: &mut Sweep, from: DType, to: DType) -> Result<Tensor> {
    if !from.is_int() && !to.is_int() {
        return sweep.draw(from, &shape(), |i, unit| match SPECIAL.get(i) {
            Some(&special) => special,
            None => (2.0 * unit() - 1.0) * (48.0 * unit() - 28.0).exp2(),
        });
    }
    let ((low, high), (least, most)) = (range(from), range(to));
    let (low, high) = match from.is_int() {
        true => (low, high),
        false => (low.max(least) * 0.99, high.min(most) * 0.99),
    };
    sweep.draw(from, &shape(), |_, unit| {
        (low + (high - low) * unit()) / high.powf(unit().powi(2))
    })
}

#[test]
fn casts() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for from in TYPES {
        for to in TYPES.into_iter().filter(|&to| to != from) {
            let x = cast_input(&mut sweep, from, to)?;
            let name = format!("cast/{}", to.as_str());
            let cast = |x: &[Tensor]| x[0].to_dtype(to);
            if (from, to) == (F64, BF16) {
                // The CPU back end drops the low 32 bits before it rounds, and so sees false ties.
                sweep.check_against(&name, &[&x], ANY_LAYOUT, ulps(0.5, 0.5, 0.0), &cast, &|x| {
                    Ok(x[0].clone())
                });
            } else {
                sweep.check(&name, &[&x], ANY_LAYOUT, Exact, &cast);
            }
        }
    }
    sweep.finish(114, 156)
}

#[test]
fn choices() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for condition in [U8, U32, I64] {
            let (x, y) = (sweep.any(dtype, &shape())?, sweep.any(dtype, &shape())?);
            let chosen = sweep.whole(condition, &shape(), 2.5)?;
            sweep.check(
                &format!("where/{condition:?}"),
                &[&x, &y, &chosen],
                ANY_LAYOUT,
                Exact,
                &|x| x[2].where_cond(&x[0], &x[1]),
            );
        }
    }
    sweep.finish(63, 27)
}
