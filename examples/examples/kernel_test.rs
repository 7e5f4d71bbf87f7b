//! Tests of your own kernels. To use it, copy it into `tests/`, give that target `harness = false`,
//! and turn on hiptensor-test-util's `harness` feature.

use std::process::ExitCode;

use hip_safe::rtc::Compiler;
use hip_safe::{DynamicKernel, Launch, Stream};
use hiptensor_test_util::harness::{self, TestResult};
use hiptensor_test_util::{Check, Precision, Reference, Softmax, Tracked, bf16, f16, tests};

const SOURCE: &str = r#"
extern "C" __global__ void swiglu(const T* gate, const T* up, T* y, unsigned n) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = T(float(gate[i]) / (1 + __expf(-float(gate[i]))) * float(up[i]));
}

// A wavefront for each row.
extern "C" __global__ void softmax(const T* x, T* y, unsigned n) {
    x += blockIdx.x * n, y += blockIdx.x * n;
    float top = -3e38f, sum = 0;
    for (unsigned i = threadIdx.x; i < n; i += warpSize) top = fmaxf(top, float(x[i]));
    for (int step = warpSize / 2; step > 0; step /= 2) top = fmaxf(top, __shfl_xor(top, step));
    for (unsigned i = threadIdx.x; i < n; i += warpSize) sum += __expf(float(x[i]) - top);
    for (int step = warpSize / 2; step > 0; step /= 2) sum += __shfl_xor(sum, step);
    for (unsigned i = threadIdx.x; i < n; i += warpSize) y[i] = T(__expf(float(x[i]) - top) / sum);
}
"#;

fn load<T: Precision>(stream: &Stream, name: &str) -> hip_safe::Result<DynamicKernel> {
    let code = Compiler::new(SOURCE)
        .define("T", T::DATA_TYPE.cpp_name())
        .compile()?;
    stream.device().load(&code)?.dynamic_kernel(name)
}

/// With a ready-made reference.
fn softmax<T: Precision>(stream: &Stream) -> TestResult {
    let (kernel, lanes) = (
        load::<T>(stream, "softmax")?,
        stream.device().properties().wavefront_size,
    );
    Ok(Check::new(stream).run(|case| {
        let shape @ [rows, n] = [case.size("rows", 1..=4), case.size("n", 1..=2000)];
        let (x, mut y) = (case.input::<T>(&shape)?, case.output::<T>(&shape)?);
        let launch = Launch::with_grid(rows, lanes);
        // SAFETY: each block works on one row of both tensors.
        unsafe {
            kernel
                .call()
                .arg(&x)
                .arg(&mut y)
                .arg(n as u32)
                .launch(stream, launch)
        }?;
        case.expect(&y, &Softmax::new(&shape)?.of(&x)?)
    })?)
}

/// With a formula of our own, which brings its tolerance.
fn swiglu<T: Precision>(stream: &Stream) -> TestResult {
    let kernel = load::<T>(stream, "swiglu")?;
    Ok(Check::new(stream).run(|case| {
        let n = case.size("n", 1..=5000);
        let (gate, up, mut y) = (
            case.input::<T>(&[n])?,
            case.input::<T>(&[n])?,
            case.output::<T>(&[n])?,
        );
        // SAFETY: the tensors have `n` elements, and the kernel writes only `y`.
        unsafe {
            kernel
                .call()
                .arg(&gate)
                .arg(&up)
                .arg(&mut y)
                .arg(n as u32)
                .launch(stream, Launch::covering(n))
        }?;

        let (gate, up) = (gate.to_vec()?, up.to_vec()?);
        let expected = Reference::from_fn(&[n], |i| {
            let gate = Tracked::new(gate[i]);
            gate * gate.sigmoid() * Tracked::new(up[i])
        })?;
        case.expect(&y, &expected)
    })?)
}

fn main() -> ExitCode {
    harness::run(tests![
        softmax::<f32>,
        softmax::<f16>,
        softmax::<bf16>,
        swiglu::<f16>
    ])
}
