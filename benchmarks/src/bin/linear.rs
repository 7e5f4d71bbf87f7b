//! hip-libs' fused and 8-bit products, beside the raw cuBLASLt call with its algorithm chosen
//! beforehand. It needs an NVIDIA GPU that has fp8. Figures are medians.

use std::ffi::c_void;
use std::ptr;

use benchmarks::{Result, batch, medians, to_the_end};
use cudarc::cublaslt::result as lt;
use cudarc::cublaslt::sys::{
    self, cublasComputeType_t, cublasLtEpilogue_t as RawEpilogue,
    cublasLtMatmulDescAttributes_t as Attribute, cublasLtMatmulPreferenceAttributes_t,
    cudaDataType,
};
use hip_libs::bf16;
use hip_libs::blas::Matrix;
use hip_libs::blas::linear::{Activation, Epilogue, Linear, f8e4m3fn};
use hip_safe::{Backend, Buffer, Device, Stream};
use hiptensor_test_util::{Element, Fill, Tolerance, compare};

const WORKSPACE_BYTES: usize = 32 << 20;

/// The operands of a square linear layer. Both contenders read them, since a GPU's clock depends on the data.
struct Operands<T> {
    size: usize,
    x: Buffer<T>,
    weights: Buffer<T>,
    bias: Buffer<bf16>,
    scale: Buffer<f32>,
}

impl<T: Element> Operands<T> {
    fn new(stream: &Stream, size: usize) -> Result<Self> {
        let (mut x, mut weights) = (stream.zeros(size * size)?, stream.zeros(size * size)?);
        let mut bias = stream.zeros(size)?;
        Fill::fast_normal(0.0, 1.0, 1).on_device(&mut x)?;
        Fill::fast_normal(0.0, 1.0, 2).on_device(&mut weights)?;
        Fill::fast_normal(0.0, 1.0, 3).on_device(&mut bias)?;
        let scale = stream.upload(&[0.125])?;
        Ok(Self {
            size,
            x,
            weights,
            bias,
            scale,
        })
    }

    fn inputs(&self) -> [Matrix<&Buffer<T>>; 2] {
        let [x, weights] =
            [&self.x, &self.weights].map(|values| Matrix::row_major(values, self.size, self.size));
        [x, weights.transposed()]
    }
}

/// The raw call that stores the layer's result, with the bias, at `result`. Its descriptors are leaked.
///
/// # Safety
/// `T` is `kind`, and `result` has room. The memory outlives the work of the calls.
unsafe fn raw_call<T>(
    operands: &Operands<T>,
    kind: cudaDataType,
    epilogue: RawEpilogue,
    result: *mut c_void,
) -> Result<impl FnMut() -> Result> {
    let (stream, size) = (operands.x.stream(), operands.size as u64);
    let mut workspace = stream.zeros::<u8>(WORKSPACE_BYTES)?;
    let handle = stream.device().with_current(lt::create_handle)??;
    let input = lt::create_matrix_layout(kind, size, size, size as i64)?;
    let output = lt::create_matrix_layout(cudaDataType::CUDA_R_16BF, size, size, size as i64)?;
    let operation = lt::create_matmul_desc(
        cublasComputeType_t::CUBLAS_COMPUTE_32F,
        cudaDataType::CUDA_R_32F,
    )?;
    let preference = lt::create_matmul_pref()?;
    // SAFETY: the descriptors are live, and each value has its attribute's type.
    let algorithm = unsafe {
        let set = |attribute, value: &[u8]| {
            lt::set_matmul_desc_attribute(operation, attribute, value.as_ptr().cast(), value.len())
        };
        let [bias, scale] = [
            operands.bias.as_ptr().addr(),
            operands.scale.as_ptr().addr(),
        ];
        let transposed = cudarc::cublas::sys::cublasOperation_t::CUBLAS_OP_T as u32;
        set(
            Attribute::CUBLASLT_MATMUL_DESC_TRANSA,
            &transposed.to_ne_bytes(),
        )?;
        set(
            Attribute::CUBLASLT_MATMUL_DESC_EPILOGUE,
            &(epilogue as u32).to_ne_bytes(),
        )?;
        set(
            Attribute::CUBLASLT_MATMUL_DESC_BIAS_POINTER,
            &bias.to_ne_bytes(),
        )?;
        if size_of::<T>() == 1 {
            set(
                Attribute::CUBLASLT_MATMUL_DESC_A_SCALE_POINTER,
                &scale.to_ne_bytes(),
            )?;
            set(
                Attribute::CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
                &scale.to_ne_bytes(),
            )?;
        }
        let limit = cublasLtMatmulPreferenceAttributes_t::CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES;
        let bytes = ptr::from_ref(&WORKSPACE_BYTES).cast();
        lt::set_matmul_pref_attribute(preference, limit, bytes, size_of::<usize>())?;
        lt::get_matmul_algo_heuristic(handle, operation, input, input, output, output, preference)?
            .algo
    };
    let (x, weights) = (operands.x.as_ptr().cast(), operands.weights.as_ptr().cast());
    let (one, zero) = (ptr::from_ref(&1f32).cast(), ptr::from_ref(&0f32).cast());
    let stream: sys::cudaStream_t = stream.as_raw().cast();
    Ok(move || {
        let scratch = workspace.as_mut_ptr().cast();
        // SAFETY: the caller's promise.
        Ok(unsafe {
            lt::matmul(
                handle,
                operation,
                one,
                zero,
                weights,
                input,
                x,
                input,
                result,
                output,
                result,
                output,
                &algorithm,
                scratch,
                WORKSPACE_BYTES,
                stream,
            )
        }?)
    })
}

/// Times `safe` beside the raw call. A raw epilogue of a bias alone gives another result, so it is not compared.
fn race<T: Element>(
    name: &str,
    operands: &Operands<T>,
    (kind, epilogue): (cudaDataType, RawEpilogue),
    mut safe: impl FnMut(Matrix<&mut Buffer<bf16>>) -> hip_libs::Result<()>,
) -> Result {
    let (stream, size) = (operands.x.stream(), operands.size);
    let (mut ours, mut theirs) = (
        stream.zeros(size * size)?,
        stream.zeros::<bf16>(size * size)?,
    );
    // SAFETY: the callers name the type of their operands, and each round waits for its work.
    let mut raw = unsafe { raw_call(operands, kind, epilogue, theirs.as_mut_ptr().cast()) }?;
    let mut safe = || Ok(safe(Matrix::row_major(&mut ours, size, size))?);
    let wait = || Ok(stream.synchronize()?);
    let is_small = size < 1024;
    let microseconds = |call: &mut dyn FnMut() -> Result| match is_small {
        true => Ok(batch(call, wait)? / 1e3),
        false => Ok(to_the_end(5, call, wait)? * 1e6),
    };
    let times = medians(
        101,
        &mut [
            Box::new(|| microseconds(&mut safe)),
            Box::new(|| microseconds(&mut raw)),
        ],
    )?;
    if epilogue != RawEpilogue::CUBLASLT_EPILOGUE_BIAS {
        let report = compare(&ours, &theirs, Tolerance::Default)?;
        if !report.passed() {
            return Err(format!("the two products differ: {report}").into());
        }
    }
    let (safe, raw, whose) = (
        times[0],
        times[1],
        if is_small { " of the host's time" } else { "" },
    );
    println!(
        "{size}³ {name}: {safe:.2} µs{whose}, raw cuBLASLt {raw:.2} µs, ratio {:.3}",
        safe / raw
    );
    Ok(())
}

fn main() -> Result {
    if hip_safe::backend()? != Backend::Cuda {
        return Err("this benchmark needs an NVIDIA GPU".into());
    }
    let stream = Device::new(0)?.stream()?;
    let linear = Linear::new(&stream)?;
    for (size, name, activation, raw) in [
        (
            4096,
            "in bf16 with a bias and GELU",
            Activation::Gelu,
            RawEpilogue::CUBLASLT_EPILOGUE_GELU_BIAS,
        ),
        (
            4096,
            "in bf16 with a bias and SiLU, against a bias alone",
            Activation::Silu,
            RawEpilogue::CUBLASLT_EPILOGUE_BIAS,
        ),
        (
            64,
            "in bf16 with a bias and GELU",
            Activation::Gelu,
            RawEpilogue::CUBLASLT_EPILOGUE_GELU_BIAS,
        ),
    ] {
        let operands = Operands::<bf16>::new(&stream, size)?;
        let ([x, weights], epilogue) = (
            operands.inputs(),
            Epilogue::new().bias(&operands.bias).activation(activation),
        );
        race(name, &operands, (cudaDataType::CUDA_R_16BF, raw), |y| {
            linear.product(x, weights, y, epilogue)
        })?;
    }
    let operands = Operands::<f8e4m3fn>::new(&stream, 4096)?;
    let ([x, weights], scale) = (operands.inputs(), &operands.scale);
    let epilogue = Epilogue::new()
        .bias(&operands.bias)
        .activation(Activation::Relu);
    let raw = (
        cudaDataType::CUDA_R_8F_E4M3,
        RawEpilogue::CUBLASLT_EPILOGUE_RELU_BIAS,
    );
    race("in fp8 with scales, a bias and ReLU", &operands, raw, |y| {
        linear.scaled_product(x, scale, weights, scale, y, epilogue)
    })
}
