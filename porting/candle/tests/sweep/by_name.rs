//! Kernels that candle compiles but that none of its operations reaches, launched by name.
//! They are its only uses of 8-bit floats and of atomics, and most of its uses of `__dp4a`.

use candle_core::DType::{self, *};
use candle_core::cuda::cudarc::driver::{DevicePtr, LaunchConfig, PushKernelArg};
use candle_core::cuda::kernels::{self, Module};
use candle_core::cuda::{CudaStorageSlice, WrapErr};
use candle_core::quantized::GgmlDType;
use candle_core::{Device, Result, Storage, Tensor, bail};

use crate::elementwise::{BINARY, COMPARISONS, PARAMETER, UNARY, unary_input};
use crate::harness::{
    ANY_LAYOUT, DENSE, PLAIN, ROUNDED, Sweep, Tolerance::Exact, convert, shape, sized, ulps,
};
use crate::layers::{factors, products};
use crate::quantised::{FORMATS, activations, columns, dequantised, quantise};
use Argument::{Address, Fp8, Int, Size};

#[derive(Clone, Copy)]
enum Argument<'a> {
    Address(&'a Tensor),
    Size(usize),
    Int(usize),
    Fp8(f64),
}

fn address(tensor: &Tensor) -> Result<u64> {
    let (storage, layout) = tensor.storage_and_layout();
    let Storage::Cuda(storage) = &*storage else {
        bail!("not on the GPU")
    };
    macro_rules! start {
        ($($dtype:ident)*) => {
            match &storage.slice {
                $(CudaStorageSlice::$dtype(slice) => slice.device_ptr(slice.stream()).0,)*
                _ => bail!("not a type of the sweep"),
            }
        };
    }
    let start = start!(U8 U32 I16 I32 I64 F16 BF16 F32 F64 F8E4M3);
    Ok(start + (layout.start_offset() * tensor.dtype().size_in_bytes()) as u64)
}

fn launch(
    gpu: &Device,
    module: &Module,
    name: &str,
    config: LaunchConfig,
    arguments: &[Argument],
) -> Result<()> {
    let function = gpu.as_cuda_device()?.get_or_load_func(name, module)?;
    let values = arguments.iter().map(|argument| {
        let value = match *argument {
            Address(tensor) => address(tensor)?,
            Size(value) | Int(value) => value as u64,
            Fp8(value) => float8::F8E4M3::from_f64(value).to_bits().into(),
        };
        Ok((value, value as u32, value as u8))
    });
    let values = values.collect::<Result<Vec<_>>>()?;
    let mut builder = function.builder();
    for (argument, (long, int, byte)) in arguments.iter().zip(&values) {
        match argument {
            Address(_) | Size(_) => builder.arg(long),
            Int(_) => builder.arg(int),
            Fp8(_) => builder.arg(byte),
        };
    }
    // SAFETY: each caller passes what the kernel's source declares, in tensors of the sizes that it names.
    unsafe { builder.launch(config) }.w()?;
    gpu.synchronize()
}

/// Launches a thread for each element of `out`, and returns that.
fn fill(out: &Tensor, module: &Module, name: &str, arguments: &[Argument]) -> Result<Tensor> {
    let config = LaunchConfig::for_num_elems(out.elem_count() as u32);
    launch(out.device(), module, name, config, arguments)?;
    Ok(out.clone())
}

/// The dimensions and strides that a kernel reads through its parameter `info`.
fn info(gpu: &Device, parts: &[&[usize]]) -> Result<Tensor> {
    Tensor::from_iter(parts.concat().into_iter().map(|n| n as i64), gpu)
}

/// Launches a kernel whose parameters are the layouts, `before`, the inputs, the output and `after`.
fn map(
    module: &Module,
    name: &str,
    inputs: &[Tensor],
    to: DType,
    [before, after]: [&[Argument]; 2],
) -> Result<Tensor> {
    let first = &inputs[0];
    let mut parts = vec![first.dims()];
    parts.extend(inputs.iter().map(Tensor::stride));
    let info = info(first.device(), &parts)?;
    let out = Tensor::zeros(first.shape(), to, first.device())?;
    let layouts = [Size(first.elem_count()), Size(first.rank()), Address(&info)];
    let tensors: Vec<_> = inputs.iter().chain([&out]).map(Address).collect();
    fill(
        &out,
        module,
        name,
        &[&layouts, before, &tensors, after].concat(),
    )
}

const NO_MORE: [&[Argument]; 2] = [&[], &[]];

#[test]
fn fp8_arithmetic() -> Result<()> {
    let mut sweep = Sweep::new()?;
    // All of these work in `f32` and round once.
    let mut check =
        |module, name: &str, inputs: &[&Tensor], to, more, on_cpu: &dyn Fn(&[Tensor]) -> _| {
            let on_gpu = |x: &[Tensor]| map(module, name, x, to, more);
            sweep.check_against(name, inputs, &ANY_LAYOUT[1..], ROUNDED, &on_gpu, on_cpu);
        };
    let mut inputs = Sweep::new()?;
    for (name, low, _, operation) in UNARY {
        let x = unary_input(&mut inputs, F8E4M3, low)?;
        let more = match name {
            "elu" | "powf" => [&[Fp8(PARAMETER)][..], &[]],
            _ => NO_MORE,
        };
        check(
            &kernels::UNARY,
            &format!("u{name}_fp8_e4m3"),
            &[&x],
            F8E4M3,
            more,
            &|x| operation(&x[0]),
        );
    }
    let x = inputs.any(F8E4M3, &shape())?;
    let y = inputs.uniform(F8E4M3, &shape(), 0.1, 4.0)?;
    check(
        &kernels::UNARY,
        "ucopy_f8_e4m3",
        &[&x],
        F8E4M3,
        NO_MORE,
        &|x| Ok(x[0].clone()),
    );
    check(
        &kernels::AFFINE,
        "affine_f8_e4m3",
        &[&x],
        F8E4M3,
        [&[], &[Fp8(3.0), Fp8(2.0)]],
        &|x| x[0].affine(3.0, 2.0),
    );
    for (name, _, operation) in BINARY {
        check(
            &kernels::BINARY,
            &format!("b{name}_f8_e4m3"),
            &[&x, &y],
            F8E4M3,
            NO_MORE,
            &|x| operation(&x[0], &x[1]),
        );
    }
    for (name, operation) in COMPARISONS {
        check(
            &kernels::BINARY,
            &format!("{name}_f8_e4m3"),
            &[&x, &y],
            U8,
            NO_MORE,
            &|x| operation(&x[0], &x[1]),
        );
    }
    for condition in [U8, U32, I16, I32, I64] {
        let chosen = inputs.whole(condition, &shape(), 2.5)?;
        let name = format!("where_{}_fp8_e4m3", condition.as_str());
        check(
            &kernels::TERNARY,
            &name,
            &[&chosen, &x, &y],
            F8E4M3,
            NO_MORE,
            &|x| x[0].to_dtype(I64)?.where_cond(&x[1], &x[2]),
        );
    }
    sweep.finish(82, 0)
}

#[test]
fn casts() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let spelled = |dtype: DType| dtype.as_str().replace("f8e4m3", "f8_e4m3");
    let with_fp8 = [U8, I32, F16, BF16, F32, F64].map(|other| [(other, F8E4M3), (F8E4M3, other)]);
    let same = [U8, U32, I64, F16, BF16, F32, F64, F8E4M3].map(|dtype| (dtype, dtype));
    for (from, to) in with_fp8.into_iter().flatten().chain(same) {
        let sign = |negative| {
            if negative && from != U8 && to != U8 {
                -1.0
            } else {
                1.0
            }
        };
        let x = sweep.draw(from, &shape(), |i, unit| {
            sign(i % 2 == 1) * (18.9 * unit() - 11.0).exp2()
        })?;
        let name = format!("cast_{}_{}", spelled(from), spelled(to));
        let on_gpu = |x: &[Tensor]| map(&kernels::CAST, &name, x, to, NO_MORE);
        let on_cpu = |x: &[Tensor]| convert(&convert(&x[0], F64)?, to);
        sweep.check_against(&name, &[&x], ANY_LAYOUT, Exact, &on_gpu, &on_cpu);
    }
    sweep.finish(60, 0)
}

#[test]
fn fp8_indexing() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let (left, right) = sized((21, 53), (5, 15));
    let table = sweep.whole(F8E4M3, &[left, 3, right], 3.0)?;
    let source = sweep.whole(F8E4M3, &[left, 5, right], 3.0)?;
    for index in [U8, U32, I16, I32, I64] {
        let rows = sweep.uniform(index, &[5], 0.0, 3.0)?;
        let each = sweep.uniform(index, source.dims(), 0.0, 3.0)?;
        for operation in ["is", "gather", "ia", "sa"] {
            let name = format!("{operation}_{}_f8_e4m3", index.as_str());
            let on_gpu = |x: &[Tensor]| {
                let [table, source, rows, each] = [0, 1, 2, 3].map(|i| Address(&x[i]));
                let info = info(x[0].device(), &[x[0].dims(), x[0].stride()])?;
                let count = Size(x[1].elem_count());
                let reading = [table, source, Size(left), Size(3), Size(5), Size(right)];
                let adding = [source, table, Size(left), Size(5), Size(3), Size(right)];
                let (out, arguments) = match operation {
                    "is" => (
                        &x[1],
                        [&[count, Size(3), Address(&info), rows][..], &reading],
                    ),
                    "gather" => (&x[1], [&[count, each][..], &reading]),
                    "ia" => (&x[0], [&[rows, Size(5)][..], &adding]),
                    _ => (&x[0], [&[each][..], &adding]),
                };
                fill(out, &kernels::INDEXING, &name, &arguments.concat())
            };
            let on_cpu = |x: &[Tensor]| {
                let (rows, each) = (x[2].to_dtype(I64)?, x[3].to_dtype(I64)?);
                match operation {
                    "is" => x[0].index_select(&rows, 1),
                    "gather" => x[0].gather(&each, 1),
                    "ia" => x[0].index_add(&rows, &x[1], 1),
                    _ => x[0].scatter_add(&each, &x[1], 1),
                }
            };
            let inputs = [&table, &source, &rows, &each];
            sweep.check_against(&name, &inputs, PLAIN, ulps(0.0, 0.0, 0.0), &on_gpu, &on_cpu);
        }
    }
    sweep.finish(20, 0)
}

#[test]
fn normal_distribution() -> Result<()> {
    let mut sweep = Sweep::new()?;
    for dtype in [F16, BF16, F32, F64, F8E4M3] {
        let x = unary_input(&mut sweep, dtype, -4.0)?;
        let name = format!("unormcdf_{}", dtype.as_str().replace("f8e4m3", "fp8_e4m3"));
        sweep.check_against(
            &name,
            &[&x],
            ANY_LAYOUT,
            ulps(0.51, 5.0, 0.5),
            &|x| map(&kernels::UNARY, &name, x, dtype, NO_MORE),
            &|x| (&x[0] * 0.5f64.sqrt())?.erf()?.affine(0.5, 0.5),
        );
    }
    sweep.finish(15, 0)
}

#[test]
fn atomic_sums() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let [rows, length, width] = shape();
    for dtype in [U32, F16, BF16, F32, F64] {
        let x = sweep.whole(dtype, &shape(), 9.0)?;
        let name = format!("sum_{}", dtype.as_str());
        let on_gpu = |x: &[Tensor]| {
            let (x, gpu) = (&x[0], x[0].device());
            let info = info(gpu, &[x.dims(), x.stride(), &[length, width]])?;
            let out = Tensor::zeros((rows, width), dtype, gpu)?;
            let count = x.elem_count();
            let arguments = [
                Size(count),
                Size(3),
                Size(1),
                Address(&info),
                Address(x),
                Address(&out),
            ];
            launch(
                gpu,
                &kernels::REDUCE,
                &name,
                LaunchConfig::for_num_elems(count as u32),
                &arguments,
            )?;
            Ok(out)
        };
        sweep.check_against(
            &name,
            &[&x],
            ANY_LAYOUT,
            ulps(0.0, 0.0, 0.0),
            &on_gpu,
            &|x| x[0].sum(1),
        );
    }
    sweep.finish(15, 0)
}

#[test]
fn direct_convolutions() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let (length, side) = sized((290, 15), (19, 5));
    for dtype in [U8, U32, F16, BF16, F32, F64] {
        for sides in [&[length][..], &[side, side]] {
            let x = factors(&mut sweep, dtype, &[&[2, 3], sides].concat())?;
            let filter = factors(&mut sweep, dtype, &vec![3; x.rank()])?;
            let name = format!("conv{}d_{}", sides.len(), dtype.as_str());
            // A stride, a padding and a dilation of 1 keep the input's shape.
            let on_gpu = |x: &[Tensor]| {
                let gpu = x[0].device();
                let info = info(
                    gpu,
                    &[x[0].dims(), x[0].stride(), x[1].dims(), x[1].stride()],
                )?;
                let out = Tensor::zeros(x[0].shape(), dtype, gpu)?;
                let sizes = [&[out.elem_count()], sides, &[1, 1, 1]]
                    .concat()
                    .into_iter()
                    .map(Size);
                let arguments: Vec<_> = sizes
                    .chain([&info, &x[0], &x[1], &out].map(Address))
                    .collect();
                fill(&out, &kernels::CONV, &name, &arguments)
            };
            let on_cpu = |x: &[Tensor]| {
                let (x, filter) = (x[0].to_dtype(F64)?, x[1].to_dtype(F64)?);
                match sides.len() {
                    1 => x.conv1d(&filter, 1, 1, 1, 1),
                    _ => x.conv2d(&filter, 1, 1, 1, 1),
                }
            };
            sweep.check_against(&name, &[&x, &filter], DENSE, products(27), &on_gpu, &on_cpu);
        }
    }
    sweep.finish(24, 0)
}

/// Multiplies activations, which it quantises to Q8_1, with `weights` in `format`.
fn q8_1_product(
    weights: &Tensor,
    format: GgmlDType,
    x: &Tensor,
    name: &str,
    config: LaunchConfig,
    tiled: bool,
) -> Result<Tensor> {
    let (gpu, rows, (batch, columns)) = (x.device(), weights.dim(0)?, x.dims2()?);
    let padded = columns.next_multiple_of(512);
    let blocks = Tensor::zeros(batch * padded / 32 * GgmlDType::Q8_1.type_size(), U8, gpu)?;
    let quantising = LaunchConfig {
        grid_dim: (padded as u32 / 256, batch as u32, 1),
        block_dim: (256, 1, 1),
        shared_mem_bytes: 0,
    };
    launch(
        gpu,
        &kernels::QUANTIZED,
        "quantize_q8_1",
        quantising,
        &[Address(x), Address(&blocks), Int(columns), Int(padded)],
    )?;

    let weights = quantise(weights, format)?;
    let out = Tensor::zeros((batch, rows), F32, gpu)?;
    let mut arguments = vec![
        Size(weights.device_ptr()? as usize),
        Address(&blocks),
        Address(&out),
        Int(columns),
        Int(rows),
    ];
    arguments.extend(tiled.then_some(Int(batch)));
    arguments.extend([Int(padded), Int(rows)]);
    launch(gpu, &kernels::QUANTIZED, name, config, &arguments)?;
    Ok(out)
}

/// The static library has taken these kernels' place.
#[test]
fn quantised_products() -> Result<()> {
    let mut sweep = Sweep::new()?;
    let weights = sweep.uniform(F32, &[6, columns()], -1.0, 1.0)?;
    for format in FORMATS
        .into_iter()
        .filter(|&format| format != GgmlDType::Q8K)
    {
        let spelled = format!("{format:?}").replace('Q', "q").replace('K', "_K");
        for batch in 1..=9 {
            // Blocks and warps as candle launches them. The weights fit one tile.
            let (blocks, warps) = match batch {
                1 => (6, 4),
                2..=4 => (3, 4),
                5..=8 => (3, 2),
                _ => (1, 4),
            };
            let tiled = batch > 8;
            let name = match tiled {
                true => format!("mul_mat_{spelled}"),
                false => format!("mul_mat_vec_{spelled}_q8_1_cuda{batch}"),
            };
            let config = LaunchConfig {
                grid_dim: (blocks, 1, 1),
                block_dim: (32, warps, 1),
                shared_mem_bytes: 0,
            };
            let x = activations(&mut sweep, &[batch, columns()])?;
            sweep.check_against(
                &name,
                &[&weights, &x],
                PLAIN,
                products(columns()),
                &|x| q8_1_product(&x[0], format, &x[1], &name, config, tiled),
                &|x| x[1].matmul(&dequantised(&x[0], format)?.t()?),
            );
        }
    }
    sweep.finish(90, 0)
}
