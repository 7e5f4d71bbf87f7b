//! A matrix-vector kernel with a wavefront for each row on the CPU device, beside the same without shuffles.

use std::time::Instant;

use benchmarks::{Contender, Result, medians};
use hip_safe::rtc::Compiler;
use hip_safe::{Backend, Device, In, Launch, Out};

const SOURCE: &str = r#"
#define KERNEL(name) extern "C" __global__ void name(const float* a, const float* x, float* y, int columns)
KERNEL(shuffles) {
    const int thread = blockIdx.x * blockDim.x + threadIdx.x, row = thread / warpSize, lane = thread % warpSize;
    float sum = 0;
    for (int column = lane; column < columns; column += warpSize) sum += a[row * columns + column] * x[column];
    for (int distance = warpSize / 2; distance > 0; distance /= 2) sum += __shfl_down(sum, distance);
    if (lane == 0) y[row] = sum;
}
KERNEL(thread_for_each_row) {
    const int row = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int column = 0; column < columns; ++column) sum += a[row * columns + column] * x[column];
    y[row] = sum;
}"#;

fn main() -> Result<()> {
    if hip_safe::backend()? != Backend::Cpu {
        return Err("this measures the CPU device: set HIP_BACKEND=cpu".into());
    }
    let device = Device::new(0)?;
    let (stream, lanes) = (
        device.stream()?,
        device.properties().wavefront_size as usize,
    );
    let module = device.load(&Compiler::new(SOURCE).compile()?)?;
    for (rows, columns) in [(3072, 576), (768, 1536), (4096, 4096), (256, 64)] {
        let a = stream.upload(&vec![0.5_f32; rows * columns])?;
        let x = stream.upload(&vec![2_f32; columns])?;
        let contender = |name: &str, threads: usize| -> Result<Contender<'_>> {
            let kernel = module.kernel::<(In<f32>, In<f32>, Out<f32>, i32)>(name)?;
            let (stream, a, x, mut y) = (&stream, &a, &x, stream.zeros::<f32>(rows)?);
            Ok(Box::new(move || {
                let (start, launch) = (Instant::now(), Launch::with_grid(threads / 256, 256));
                // SAFETY: the threads cover the rows exactly.
                unsafe { kernel.launch(stream, launch, (a, x, &mut y, columns as i32)) }?;
                stream.synchronize()?;
                let time = start.elapsed().as_secs_f64();
                assert_eq!(y.to_vec()?, vec![columns as f32; rows]);
                Ok(time)
            }))
        };
        let mut both = [
            contender("shuffles", rows * lanes)?,
            contender("thread_for_each_row", rows)?,
        ];
        let times = medians(31, &mut both)?;
        println!(
            "{rows} by {columns}: {:.2} ms with shuffles, {:.2} ms without, {:.1} times",
            times[0] * 1e3,
            times[1] * 1e3,
            times[0] / times[1]
        );
    }
    Ok(())
}
