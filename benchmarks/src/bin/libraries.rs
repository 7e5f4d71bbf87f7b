//! What hip-libs adds to a matrix product, beside the raw cuBLAS call and cudarc, and what a marker
//! and a collective cost. All but the marker need an NVIDIA GPU. Figures are medians.

use std::ptr;
use std::time::Duration;

use benchmarks::{BATCH, Contender, Result, batch, medians, to_the_end};
use cudarc::cublas::sys::{cublasComputeType_t, cublasGemmAlgo_t, cublasOperation_t, cudaDataType};
use cudarc::cublas::{CudaBlas, Gemm, GemmConfig};
use cudarc::driver::CudaContext;
use hip_libs::blas::{Blas, Matrix, Scalar};
use hip_libs::collectives::{Communicator, Id, Operation, Reduction};
use hip_libs::{f16, markers, roctx_sys};
use hip_safe::{Backend, Device, Stream};
use hiptensor_test_util::{Fill, Floating};

const PLAIN: cublasOperation_t = cublasOperation_t::CUBLAS_OP_N;

/// Both multiply the same buffers, since a GPU's clock depends on the data.
fn large<T: Scalar<Compute = f32> + Floating>(
    ours: &Blas,
    theirs: &CudaBlas,
    kind: cudaDataType,
) -> Result {
    const N: usize = 4096;
    let stream = ours.stream();
    let [a, b, c, d] = [(); 4].map(|()| stream.zeros::<T>(N * N));
    let (mut a, mut b, mut c, mut d) = (a?, b?, c?, d?);
    Fill::fast_normal(0.0, 1.0, 1).on_device(&mut a)?;
    Fill::fast_normal(0.0, 1.0, 2).on_device(&mut b)?;
    stream.synchronize()?;
    let wait = || Ok(stream.device().synchronize()?);
    let mut safe = || {
        let [a, b] = [&a, &b].map(|buffer| Matrix::column_major(buffer, N, N));
        Ok(ours.gemm(1.0, a, b, 0.0, Matrix::column_major(&mut c, N, N))?)
    };
    let (n, result) = (N as i32, d.as_mut_ptr().cast());
    // SAFETY: the three are square matrices of this type, and each round waits for its work.
    let raw = || unsafe {
        Ok(cudarc::cublas::result::gemm_ex(
            *theirs.handle(),
            PLAIN,
            PLAIN,
            n,
            n,
            n,
            ptr::from_ref(&1f32).cast(),
            a.as_ptr().cast(),
            kind,
            n,
            b.as_ptr().cast(),
            kind,
            n,
            ptr::from_ref(&0f32).cast(),
            result,
            kind,
            n,
            cublasComputeType_t::CUBLAS_COMPUTE_32F,
            cublasGemmAlgo_t::CUBLAS_GEMM_DEFAULT,
        )?)
    };
    let times = medians(
        61,
        &mut [
            Box::new(|| to_the_end(5, &mut safe, wait)),
            Box::new(|| to_the_end(5, raw, wait)),
        ],
    )?;
    let report =
        hiptensor_test_util::compare(&c, &d, hiptensor_test_util::Tolerance::Relative(1e-2))?;
    if !report.passed() {
        return Err(format!("the two products differ: {report}").into());
    }
    let name = T::DATA_TYPE;
    let [safe, raw] = [times[0] * 1e6, times[1] * 1e6];
    println!(
        "4096³ in {name}: {safe:.1} µs, raw cuBLAS {raw:.1} µs, ratio {:.3}",
        safe / raw
    );
    Ok(())
}

fn small(
    ours: &Blas,
    theirs: &CudaBlas,
    their_stream: &std::sync::Arc<cudarc::driver::CudaStream>,
) -> Result {
    const N: usize = 64;
    let (stream, n) = (ours.stream(), N as i32);
    let config = GemmConfig {
        transa: PLAIN,
        transb: PLAIN,
        m: n,
        n,
        k: n,
        alpha: 1f32,
        lda: n,
        ldb: n,
        beta: 0.0,
        ldc: n,
    };
    for (what, includes_wait) in [("to queue", false), ("to finish", true)] {
        let time = |call: &mut dyn FnMut() -> Result, wait: &dyn Fn() -> Result| match includes_wait
        {
            true => to_the_end(BATCH, call, wait).map(|seconds| seconds * 1e9),
            false => batch(call, wait),
        };
        let (a, mut c) = (stream.zeros::<f32>(N * N)?, stream.zeros::<f32>(N * N)?);
        let (x, mut z) = (
            their_stream.alloc_zeros::<f32>(N * N)?,
            their_stream.alloc_zeros::<f32>(N * N)?,
        );
        let a = Matrix::column_major(&a, N, N);
        let mut safe = || Ok(ours.gemm(1.0, a, a, 0.0, Matrix::column_major(&mut c, N, N))?);
        // SAFETY: both are square matrices of that size.
        let mut cudarc = || Ok(unsafe { theirs.gemm(config, &x, &x, &mut z) }?);
        let mut contenders: [Contender<'_>; 2] = [
            Box::new(|| time(&mut safe, &|| Ok(stream.synchronize()?))),
            Box::new(|| time(&mut cudarc, &|| Ok(their_stream.synchronize()?))),
        ];
        let times = medians(301, &mut contenders)?;
        println!(
            "64³ in f32, {what}: {:.0} ns, cudarc {:.0} ns, ratio {:.3}",
            times[0],
            times[1],
            times[0] / times[1]
        );
    }
    Ok(())
}

fn marker() -> Result {
    let range = || {
        drop(markers::range(std::hint::black_box("attention")));
        Ok(())
    };
    let time = medians(
        31,
        &mut [Box::new(|| to_the_end(100_000, range, || Ok(())))],
    )?[0];
    let provider = roctx_sys::provider().unwrap_or_else(|_| "no library".to_owned());
    println!(
        "a range without a profiler: {:.1} ns, with {provider}",
        time * 1e9
    );
    Ok(())
}

/// With one rank nothing travels, so this is the least that the agreement and the wait cost.
fn collective(stream: &Stream) -> Result {
    let comm = Communicator::join(stream, &Id::new()?, 0, 1, Duration::from_secs(60))?;
    let (input, mut first, mut second) = (
        stream.zeros::<f32>(256)?,
        stream.zeros(256)?,
        stream.zeros::<f32>(256)?,
    );
    let mut safe = || Ok(comm.all_reduce(&input, &mut first, Reduction::Sum)?);
    let mut queued = || {
        // SAFETY: there is no other rank.
        Ok(unsafe { comm.enqueue([Operation::all_reduce(&input, &mut second, Reduction::Sum)]) }?)
    };
    let wait = || Ok(comm.wait()?);
    let times = medians(
        31,
        &mut [
            Box::new(|| to_the_end(50, &mut safe, wait)),
            Box::new(|| to_the_end(50, &mut queued, wait)),
        ],
    )?;
    println!(
        "an all-reduce on one rank: {:.1} µs, and {:.1} µs with enqueue",
        times[0] * 1e6,
        times[1] * 1e6
    );
    Ok(())
}

fn main() -> Result {
    marker()?;
    let device = Device::new(0)?;
    if hip_safe::backend()? != Backend::Cuda {
        return Err("cuBLAS and cudarc need an NVIDIA GPU".into());
    }
    println!("{}", device.properties().name);
    let (stream, context) = (device.stream()?, CudaContext::new(0)?);
    // cudarc at its fastest: by default it also records events for every buffer of a call.
    // SAFETY: only one stream uses its buffers.
    unsafe { context.disable_event_tracking() };
    let their_stream = context.new_stream()?;
    let (ours, theirs) = (Blas::new(&stream)?, CudaBlas::new(their_stream.clone())?);
    large::<f16>(&ours, &theirs, cudaDataType::CUDA_R_16F)?;
    large::<f32>(&ours, &theirs, cudaDataType::CUDA_R_32F)?;
    small(&ours, &theirs, &their_stream)?;
    collective(&stream)
}
