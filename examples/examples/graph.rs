//! Records two steps of a diffusion as a graph, and replays it.

use hip_safe::rtc::Compiler;
use hip_safe::{Device, In, Launch, Out};

const SOURCE: &str = r#"
extern "C" __global__ void diffuse(const float* from, float* to) {
    unsigned i = threadIdx.x, n = blockDim.x;
    to[i] = 0.25f * from[(i + n - 1) % n] + 0.5f * from[i] + 0.25f * from[(i + 1) % n];
}"#;

fn main() -> hip_safe::Result<()> {
    let device = Device::new(0)?;
    let module = device.load(&Compiler::new(SOURCE).compile_for(device)?)?;
    let diffuse = module.kernel::<(In<f32>, Out<f32>)>("diffuse")?;

    let stream = device.stream()?;
    let mut ring = stream.upload(&[0.0, 0.0, 0.0, 8.0, 0.0, 0.0, 0.0, 0.0])?;
    let mut scratch = stream.zeros(8)?;
    let shape = Launch::new(1, 8);

    // SAFETY: there is one thread for each element of both buffers.
    let two_steps = stream.capture(|| unsafe {
        diffuse.launch(&stream, shape, (&ring, &mut scratch))?;
        diffuse.launch(&stream, shape, (&scratch, &mut ring))
    })?;
    // The graph keeps what it needs alive.
    drop((scratch, diffuse, module));

    for _ in 0..25 {
        two_steps.launch()?;
    }
    let heat = ring.to_vec()?;
    assert!(heat.iter().all(|value| (value - 1.0).abs() < 0.01));
    println!("after 50 steps: {heat:.3?}");
    Ok(())
}
