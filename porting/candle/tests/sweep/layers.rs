//! Products, convolutions, pooling, and the fused operations of candle-nn.

use candle_core::DType::{self, *};
use candle_core::{Result, Tensor};
use candle_nn::{ops, rotary_emb};

use crate::harness::{
    ANY_LAYOUT, DENSE, Sweep, TYPES, Tolerance, Tolerance::Exact, convert, sized, ulps,
};

/// For sums of `count` products of factors in -1..1. Narrow types sum in `f32` and round once.
pub fn products(count: usize) -> Tolerance {
    let root = (count as f64).sqrt();
    ulps(0.6, 4.0 + 2.0 * root, root / 3.0)
}

/// Small enough for the sums of a convolution in `u8`.
pub fn factors(sweep: &mut Sweep, dtype: DType, shape: &[usize]) -> Result<Tensor> {
    sweep.uniform(dtype, shape, -1.0, if dtype.is_int() { 4.0 } else { 1.0 })
}

#[test]
fn matmul() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        for (m, n, k) in [(1, 33, 65), (33, 1, 7), sized((67, 35, 130), (5, 6, 33))] {
            let x = factors(&mut sweep, dtype, &[m, k])?;
            let y = factors(&mut sweep, dtype, &[k, n])?;
            sweep.check("matmul/single", &[&x, &y], ANY_LAYOUT, products(k), &|x| {
                x[0].matmul(&x[1])
            });
            let x = factors(&mut sweep, dtype, &[3, m, k])?;
            let y = factors(&mut sweep, dtype, &[3, n, k])?;
            sweep.check("matmul/batched", &[&x, &y], DENSE, products(k), &|x| {
                x[0].matmul(&x[1].t()?)
            });
        }
    }
    sweep.finish(60, 90)
}

#[test]
fn convolutions() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let (length, height, width) = sized((290, 17, 23), (19, 5, 7));
    for dtype in TYPES {
        let x = factors(&mut sweep, dtype, &[2, 3, length])?;
        let filter = factors(&mut sweep, dtype, &[3, 3, 4])?;
        let line = [&x, &filter];
        sweep.check("conv/im2col/1d", &line, ANY_LAYOUT, products(12), &|x| {
            // candle copies a strided filter, but then multiplies with the original.
            x[0].conv1d(&x[1].contiguous()?, 2, 1, 2, 1)
        });
        sweep.check(
            "conv/transposed/1d",
            &line,
            ANY_LAYOUT,
            products(12),
            &|x| x[0].conv_transpose1d(&x[1], 1, 1, 2, 2, 1),
        );
        // This way rounds each product of matrices before it adds them.
        // The CPU back end gets it wrong for a batch, so there each member goes by itself.
        let transposed = |x: &Tensor, filter: &Tensor| x.conv_transpose1d(filter, 0, 0, 2, 1, 1);
        sweep.check_against(
            "conv/col2im",
            &line,
            DENSE,
            ulps(2.0, 4.0, 1.0),
            &|x| transposed(&x[0], &x[1]),
            &|x| {
                let member = |i| transposed(&x[0].narrow(0, i, 1)?, &x[1]);
                Tensor::cat(&[member(0)?, member(1)?], 0)
            },
        );

        let x = factors(&mut sweep, dtype, &[2, 3, height, width])?;
        let filter = factors(&mut sweep, dtype, &[3, 3, 3, 3])?;
        let image = [&x, &filter];
        sweep.check("conv/im2col/2d", &image, ANY_LAYOUT, products(27), &|x| {
            x[0].conv2d(&x[1], 1, 2, 1, 1)
        });
        sweep.check(
            "conv/transposed/2d",
            &image,
            ANY_LAYOUT,
            products(27),
            &|x| x[0].conv_transpose2d(&x[1], 1, 1, 2, 1),
        );
    }
    sweep.finish(68, 72)
}

#[test]
fn pooling_and_upsampling() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let (height, width) = sized((19, 47), (5, 9));
    for dtype in TYPES {
        let x = sweep.any(dtype, &[2, 3, height, width])?;
        sweep.check("pool/max", &[&x], ANY_LAYOUT, Exact, &|x| {
            x[0].max_pool2d_with_stride((2, 3), (1, 2))
        });
        sweep.check("upsample/nearest", &[&x], ANY_LAYOUT, Exact, &|x| {
            x[0].upsample_nearest2d(2 * height, 2 * width + 3)
        });
        // Twice the size has exact weights, so that no integer is cut off just below a whole number.
        sweep.check(
            "upsample/bilinear",
            &[&x],
            ANY_LAYOUT,
            ulps(0.501, 2.0, 2.0),
            &|x| x[0].upsample_bilinear2d(2 * height, 2 * width, false),
        );

        // The kernel's factor is an `f32` even for `f64`, so the window has 8 elements.
        // The CPU back end rounds that factor to 0 for integers, so it averages those in `f64`.
        let x = sweep.uniform(dtype, x.dims(), 0.0, 31.0)?;
        let average = |x: &Tensor| x.avg_pool2d_with_stride((2, 4), (1, 2));
        sweep.check_against(
            "pool/average",
            &[&x],
            ANY_LAYOUT,
            ulps(0.501, 3.0, 0.0),
            &|x| average(&x[0]),
            &|x| convert(&average(&convert(&x[0], F64)?)?, x[0].dtype()),
        );
    }
    sweep.finish(72, 48)
}

#[test]
fn softmax_and_norms() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in TYPES {
        // The norms' kernels work in `f32` even for `f64`, which the CPU back end has only unfused.
        let as_computed = |y: Tensor| convert(&y, if dtype == F64 { F32 } else { dtype });
        // From 1024 columns on, a row has a block of 32 warps.
        for length in [7, 33, 65, 1100] {
            let x = sweep.uniform(dtype, &[sized(3, 2), length], -2.0, 2.0)?;
            let scale = sweep.uniform(dtype, &[length], 0.5, 1.5)?;
            let shift = sweep.uniform(dtype, &[length], -1.0, 1.0)?;
            sweep.check("nn/softmax", &[&x], DENSE, ulps(4.0, 20.0, 0.0), &|x| {
                ops::softmax_last_dim(&x[0])
            });
            sweep.check_against(
                "nn/rms_norm",
                &[&x, &scale],
                DENSE,
                ulps(0.51, 5.0, 0.0),
                &|x| as_computed(ops::rms_norm(&x[0], &x[1], 1e-5)?),
                &|x| ops::rms_norm_slow(&x[0], &x[1], 1e-5),
            );
            sweep.check_against(
                "nn/layer_norm",
                &[&x, &scale, &shift],
                DENSE,
                ulps(0.51, 5.0, 1.0),
                &|x| as_computed(ops::layer_norm(&x[0], &x[1], &x[2], 1e-5)?),
                &|x| ops::layer_norm_slow(&x[0], &x[1], &x[2], 1e-5),
            );
        }
    }
    sweep.finish(96, 144)
}

#[test]
fn rotary_embeddings() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let (steps, width) = sized((11, 34), (3, 10));
    let tolerance = ulps(1.0, 1.0, 1.0);
    for dtype in TYPES {
        let x = factors(&mut sweep, dtype, &[2, 3, steps, width])?;
        let cos = factors(&mut sweep, dtype, &[steps, width / 2])?;
        let sin = factors(&mut sweep, dtype, &[steps, width / 2])?;
        let inputs = [&x, &cos, &sin];
        sweep.check("nn/rope", &inputs, DENSE, tolerance, &|x| {
            rotary_emb::rope(&x[0], &x[1], &x[2])
        });
        sweep.check("nn/rope_i", &inputs, DENSE, tolerance, &|x| {
            rotary_emb::rope_i(&x[0], &x[1], &x[2])
        });
        sweep.check("nn/rope_thd", &inputs, DENSE, tolerance, &|x| {
            rotary_emb::rope_thd(&x[0].reshape((2, steps, 3, width))?, &x[1], &x[2])
        });
    }
    sweep.finish(24, 36)
}
