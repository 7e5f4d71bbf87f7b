//! The stand-in, used as a program for cudarc uses the original.

#[cfg(feature = "cublas")]
mod blas;
mod graphs;
mod launches;
mod memory;
mod modules;
#[cfg(feature = "curand")]
mod random;
mod streams;

use std::fmt::Debug;
use std::sync::{Arc, LazyLock};

use cudarc::driver::{
    CudaContext, CudaFunction, CudaModule, CudaSlice, CudaStream, LaunchConfig, PushKernelArg,
};

type Outcome = Result<(), Box<dyn std::error::Error>>;

const ONE: LaunchConfig = LaunchConfig {
    grid_dim: (1, 1, 1),
    block_dim: (1, 1, 1),
    shared_mem_bytes: 0,
};

static MODULE: LazyLock<Arc<CudaModule>> = LazyLock::new(|| {
    let ptx = cudarc::nvrtc::compile_ptx(include_str!("kernels.cu")).unwrap();
    CudaContext::new(0).unwrap().load_module(ptx).unwrap()
});

fn stream() -> Arc<CudaStream> {
    CudaContext::new(0).unwrap().new_stream().unwrap()
}

fn kernel(name: &str) -> CudaFunction {
    MODULE.load_function(name).unwrap()
}

/// Sets `to[0]` to `from[0] + 1` after a delay, so that a missing wait shows.
fn add_one_late(stream: &CudaStream, from: &CudaSlice<u32>, to: &mut CudaSlice<u32>) -> Outcome {
    let late = kernel("add_one_late");
    // SAFETY: the kernel uses the first element of each.
    unsafe { stream.launch_builder(&late).arg(from).arg(to).launch(ONE) }?;
    Ok(())
}

/// candle shows only one of the two forms, so both must say it.
#[track_caller]
fn assert_says<T: Debug, E: std::error::Error>(outcome: Result<T, E>, words: &str) {
    let error = outcome.unwrap_err();
    for text in [error.to_string(), format!("{error:?}")] {
        assert!(text.contains(words), "{text}");
    }
}
