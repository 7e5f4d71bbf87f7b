//! A tiled matrix product under the CPU device's checks: its time, and the memory that they take.

use std::time::Instant;
use std::{env, fs};

use hip_safe::rtc::{Cache, Compiler};
use hip_safe::{Device, In, Launch, Out};

use benchmarks::Result;

const SIZE: usize = 256;
const TILE: u32 = 16;

const PRODUCT: &str = r#"
extern "C" __global__ void product(const float* a, const float* b, float* c, unsigned n) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const unsigned row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    float sum = 0;
    for (unsigned start = 0; start < n; start += TILE) {
        left[threadIdx.y][threadIdx.x] = a[row * n + start + threadIdx.x];
        right[threadIdx.y][threadIdx.x] = b[(start + threadIdx.y) * n + column];
        __syncthreads();
        for (unsigned k = 0; k < TILE; ++k) sum += left[threadIdx.y][k] * right[k][threadIdx.x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}"#;

fn main() -> Result<()> {
    for (name, value) in [("HIP_BACKEND", "cpu"), ("HIP_CPU_CHECK", "1")] {
        // SAFETY: there is no other thread yet.
        unsafe { env::set_var(name, value) };
    }
    let device = Device::new(0)?;
    let stream = device.stream()?;
    let start = Instant::now();
    let code = Compiler::new(PRODUCT)
        .define("TILE", TILE)
        .cache(Cache::off())
        .compile()?;
    println!("compiling: {:.2?}", start.elapsed());
    let product = device
        .load(&code)?
        .kernel::<(In<f32>, In<f32>, Out<f32>, u32)>("product")?;
    let (a, b) = (
        stream.upload(&vec![2.0; SIZE * SIZE])?,
        stream.upload(&vec![3.0; SIZE * SIZE])?,
    );
    let mut c = stream.upload(&vec![0.0; SIZE * SIZE])?;
    stream.synchronize()?;

    // This sets the peak back to the present size.
    fs::write("/proc/self/clear_refs", "5")?;
    let (before, start) = (peak_bytes()?, Instant::now());
    let tiles = SIZE as u32 / TILE;
    let launch = Launch::new([tiles, tiles], [TILE, TILE]);
    // SAFETY: the tiles cover the matrices exactly.
    unsafe { product.launch(&stream, launch, (&a, &b, &mut c, SIZE as u32)) }?;
    stream.synchronize()?;
    let (time, grown) = (start.elapsed(), peak_bytes()? - before);
    if c.to_vec()?.iter().any(|&sum| sum != 6.0 * SIZE as f32) {
        return Err("the product is wrong".into());
    }
    let ratio = grown as f64 / (3 * SIZE * SIZE * size_of::<f32>()) as f64;
    println!(
        "a {SIZE}^3 product: {time:.2?}, and {} KiB more memory, {ratio:.1} times its buffers",
        grown >> 10
    );
    Ok(())
}

fn peak_bytes() -> Result<usize> {
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status
        .lines()
        .find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    Ok(peak
        .ok_or("the system does not tell its peak memory")?
        .trim()
        .parse::<usize>()?
        << 10)
}
