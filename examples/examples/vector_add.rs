//! Adds two vectors with hip-safe.

use hip_safe::rtc::Compiler;
use hip_safe::{Device, In, Launch, Out};

const SOURCE: &str = r#"
extern "C" __global__ void add(const float* a, const float* b, float* sum, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}"#;

fn main() -> hip_safe::Result<()> {
    const N: usize = 1000;
    let device = Device::new(0)?;
    let module = device.load(&Compiler::new(SOURCE).compile_for(device)?)?;
    let add = module.kernel::<(In<f32>, In<f32>, Out<f32>, u32)>("add")?;

    let stream = device.stream()?;
    let a = stream.upload(&(0..N).map(|i| i as f32).collect::<Vec<_>>())?;
    let b = stream.upload(&[0.5; N])?;
    let mut sum = stream.zeros(N)?;
    // SAFETY: all three buffers have N elements, and the kernel checks its index.
    unsafe { add.launch(&stream, Launch::covering(N), (&a, &b, &mut sum, N as u32)) }?;

    let sum = sum.to_vec()?;
    assert!(
        sum.iter()
            .enumerate()
            .all(|(i, &value)| value == i as f32 + 0.5)
    );
    println!("added {N} elements on {device}; the last is {}", sum[N - 1]);
    Ok(())
}
