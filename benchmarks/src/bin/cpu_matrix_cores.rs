//! A product of two 256 by 256 matrices on the CPU device's matrix cores: WMMA at wavefront 32, and
//! MFMA at 64.

use std::time::{Duration, Instant};

use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Backend, Device, In, Kernel, Launch, Out};
use hiptensor_test_util::f16;

use benchmarks::Result;

const N: usize = 256;
const ROUNDS: usize = 11;

/// Each wavefront computes one tile of `C = A Bᵀ`.
const KERNEL: &str = r#"
#if defined(__GFX11__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32(a, b, c)
#define ROW(i, group) (2 * i + group)
constexpr int inputs = 16, outputs = 8;
#elif defined(__GFX12__)
#define MULTIPLY(a, b, c) __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12(a, b, c)
#define ROW(i, group) (8 * group + i)
constexpr int inputs = 8, outputs = 8;
#else
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#define ROW(i, group) (4 * group + i)
constexpr int inputs = 4, outputs = 4;
#endif
typedef _Float16 Halves __attribute__((vector_size(2 * inputs)));
typedef float Floats __attribute__((vector_size(4 * outputs)));

extern "C" __global__ void product(const _Float16* a, const _Float16* b, float* c) {
    const int lane = threadIdx.x % 16, group = threadIdx.x / 16;
    const int top = blockIdx.x / (N / 16) * 16, left = blockIdx.x % (N / 16) * 16;
    Floats sums = {};
    for (int k = group * inputs % 16; k < N; k += 16) {
        Halves x, y;
        for (int i = 0; i < inputs; ++i) x[i] = a[(top + lane) * N + k + i], y[i] = b[(left + lane) * N + k + i];
        sums = MULTIPLY(x, y, sums);
    }
    for (int i = 0; i < outputs; ++i) c[(top + ROW(i, group)) * N + left + lane] = sums[i];
}"#;

fn main() -> Result<()> {
    if hip_safe::backend()? != Backend::Cpu {
        return Err("this measures the CPU device: set HIP_BACKEND=cpu".into());
    }
    let device = Device::new(0)?;
    let (stream, properties) = (device.stream()?, device.properties());
    let start = Instant::now();
    let code = (Compiler::new(KERNEL).define("N", N.to_string()))
        .cache(Cache::off())
        .compile()?;
    let compiling = start.elapsed();
    let kernel: Kernel<(In<f16>, In<f16>, Out<f32>)> = device.load(&code)?.kernel("product")?;

    // Small integers, so that every sum is exact.
    let [a, b] =
        [7, 11].map(|period| Vec::from_iter((0..N * N).map(|i| (i % period) as f32 - 3.0)));
    let upload =
        |values: &[f32]| stream.upload(&Vec::from_iter(values.iter().map(|&x| f16::from_f32(x))));
    let (x, y, mut c) = (upload(&a)?, upload(&b)?, stream.zeros(N * N)?);
    let launch = Launch::new((N / 16).pow(2) as u32, properties.wavefront_size);
    let mut times = [Duration::ZERO; ROUNDS];
    for time in &mut times {
        let start = Instant::now();
        // SAFETY: the kernel stays within three matrices of N by N.
        unsafe { kernel.launch(&stream, launch, (&x, &y, &mut c)) }?;
        stream.synchronize()?;
        *time = start.elapsed();
    }
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(x, y)| x * y).sum::<f32>();
    if !(a
        .chunks(N)
        .flat_map(|a| b.chunks(N).map(move |b| dot(a, b))))
    .eq(c.to_vec()?)
    {
        return Err("the product is wrong".into());
    }
    times.sort();
    println!(
        "{}, wavefront {}: the median of {ROUNDS} products took {:.1?}, and compiling {compiling:.0?}",
        properties.name,
        properties.wavefront_size,
        times[ROUNDS / 2]
    );
    Ok(())
}
