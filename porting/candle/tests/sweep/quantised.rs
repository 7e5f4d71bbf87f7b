//! Quantised weights, by the ways that need no static library.
//!
//! The CPU back end's own quantised product rounds the activations to 8 bits, so products are held
//! to its product with the dequantised weights.

use candle_core::DType::{F32, F64, U32};
use candle_core::quantized::{GgmlDType, GgmlDType::*, QMatMul, QTensor, cuda::set_force_dmmv};
use candle_core::{Device, Module, Result, Tensor};

use crate::harness::{DENSE, PLAIN, Sweep, Tolerance::Exact, sized, ulps};
use crate::layers::products;

pub const FORMATS: [GgmlDType; 11] = [Q4_0, Q4_1, Q5_0, Q5_1, Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K, Q8K];

/// With other than a multiple of 512, candle's tiled products read padding that it never wrote.
pub fn columns() -> usize {
    sized(1536, 512)
}

/// candle quantises on the host for every device, so both sides have the same bytes.
pub fn quantise(weights: &Tensor, format: GgmlDType) -> Result<QTensor> {
    QTensor::quantize(&weights.to_dtype(F32)?.force_contiguous()?, format)
}

pub fn dequantised(weights: &Tensor, format: GgmlDType) -> Result<Tensor> {
    quantise(weights, format)?
        .dequantize(&Device::Cpu)?
        .to_dtype(F64)
}

/// Activations that the format Q8_1 holds exactly, with the sum of each block.
pub fn activations(sweep: &mut Sweep, shape: &[usize]) -> Result<Tensor> {
    sweep.draw(F32, shape, |i, unit| match i % 32 {
        0 => 127.0 / 128.0,
        _ => (254.0 * unit() - 127.0).round() / 128.0,
    })
}

#[test]
fn dequantising() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let weights = sweep.uniform(F32, &[5, columns()], -1.0, 1.0)?;
    let rows = sweep.uniform(U32, &[7], 0.0, 5.0)?;
    // A scale's product may be fused with its minimum's difference.
    let tolerance = ulps(0.501, 1.0, 1.0);
    for format in FORMATS {
        sweep.check(
            &format!("quantised/to_f32/{format:?}"),
            &[&weights],
            PLAIN,
            tolerance,
            &|x| quantise(&x[0], format)?.dequantize(x[0].device()),
        );
        sweep.check_against(
            &format!("quantised/to_f16/{format:?}"),
            &[&weights],
            PLAIN,
            tolerance,
            &|x| quantise(&x[0], format)?.dequantize_f16(x[0].device()),
            &|x| dequantised(&x[0], format),
        );
    }
    let floats = [GgmlDType::F32, GgmlDType::F16, GgmlDType::BF16].map(|format| (format, Exact));
    for (format, tolerance) in FORMATS
        .map(|format| (format, tolerance))
        .into_iter()
        .chain(floats)
    {
        sweep.check(
            &format!("quantised/embedding/{format:?}"),
            &[&weights, &rows],
            DENSE,
            tolerance,
            &|x| quantise(&x[0], format)?.embedding(&x[1]),
        );
    }
    sweep.finish(48, 2)
}

#[test]
fn products_with_dmmv_forced() -> Result<()> {
    set_force_dmmv(true);
    let mut sweep = Sweep::new()?;
    let weights = sweep.uniform(F32, &[5, columns()], -1.0, 1.0)?;
    for format in FORMATS {
        for (name, rows) in [("vector", 1), ("matrix", 3)] {
            let x = sweep.uniform(F32, &[rows, columns()], -1.0, 1.0)?;
            sweep.check_against(
                &format!("quantised/{name}/{format:?}"),
                &[&weights, &x],
                DENSE,
                products(columns()),
                &|x| QMatMul::from_qtensor(quantise(&x[0], format)?)?.forward(&x[1]),
                &|x| x[1].matmul(&dequantised(&x[0], format)?.t()?),
            );
        }
    }
    sweep.finish(42, 2)
}

#[test]
fn mixtures_of_experts() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let experts = sweep.uniform(F32, &[3, 5, columns()], -1.0, 1.0)?;
    let x = activations(&mut sweep, &[2, 2, columns()])?;
    // Only these formats have a kernel, and the CPU back end has none.
    for format in [Q8_0, Q2K, Q3K, Q4K, Q5K, Q6K] {
        // The kernel for Q8_0 steps between experts as if its blocks had 256 elements, so it finds only the first.
        let chosen = if format == Q8_0 {
            [[0u32; 2]; 2]
        } else {
            [[2, 0], [1, 2]]
        };
        let chosen = Tensor::new(&chosen, &Device::Cpu)?;
        sweep.check_against(
            &format!("quantised/experts/{format:?}"),
            &[&experts, &x, &chosen],
            PLAIN,
            products(columns()),
            &|x| quantise(&x[0], format)?.indexed_moe_forward(&x[1], &x[2]),
            &|x| {
                let weights = dequantised(&x[0], format)?.index_select(&x[2].flatten_all()?, 0)?;
                weights
                    .matmul(&x[1].reshape((4, (), 1))?)?
                    .reshape((2, 2, ()))
            },
        );
    }
    sweep.finish(6, 0)
}
