//! Compiles the kernel of the `ahead_of_time` example.

use hip_build_support::kernels::{Build, Error};

fn main() -> Result<(), Error> {
    // With the source embedded, this builds without ROCm too and runs on any other device.
    let kernels = Build::new("polynomial")
        .file("kernels/polynomial.hip")
        .embed_source(true);

    // An older ROCm lacks some of these targets, which must not stop the other examples.
    if let Err(error) = kernels
        .clone()
        .targets(["gfx90a", "gfx942", "gfx1100"])
        .compile()
    {
        println!("cargo::warning=ahead_of_time will compile its kernel when it runs:");
        error
            .to_string()
            .lines()
            .for_each(|line| println!("cargo::warning={line}"));
        kernels.compile()?;
    }
    Ok(())
}
