//! Runs a kernel that `build.rs` compiled from `kernels/polynomial.hip`.

use std::error::Error;

use hip_safe::{Device, In, Kernel, Launch, Out};

fn main() -> Result<(), Box<dyn Error>> {
    let code = hip_safe::include_kernels!("polynomial")?;
    println!(
        "compiled ahead of time for: {:?}",
        code.targets().collect::<Vec<_>>()
    );

    // This takes the code that fits the device, or else compiles the embedded source.
    let device = Device::new(0)?;
    let polynomial: Kernel<(In<f32>, u32, Out<f32>, u64)> =
        device.load(&code)?.kernel("polynomial")?;
    println!("running on {}", device.properties().target);

    let stream = device.stream()?;
    let coefficients = stream.upload(&[2.0_f32, -3.0, 1.0])?;
    let mut values = stream.upload(&[0.0_f32, 1.0, 2.0, 3.0, 4.0])?;
    let arguments = (&coefficients, 3, &mut values, 5);
    // SAFETY: the kernel reads 3 coefficients and changes 5 values, and the buffers hold as many.
    unsafe { polynomial.launch(&stream, Launch::covering(5), arguments) }?;

    let values = values.to_vec()?;
    println!("2x² - 3x + 1 at 0 to 4: {values:?}");
    assert_eq!(values, [1.0, 0.0, 3.0, 10.0, 21.0]);
    Ok(())
}
