//! A matrix product through rocBLAS in three types, checked against a reference.
//!
//! ```text
//! cargo run --example gemm -- --size 256
//! ```

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use hip_libs::blas::{Blas, Matrix, Scalar};
use hip_libs::{bf16, f16, markers, rocblas_sys};
use hip_safe::Device;
use hiptensor_test_util::{Comparable, Contraction, Fill, Floating, TensorDescriptor, Tolerance};

/// Multiplies two matrices and checks the product.
#[derive(Parser)]
struct Options {
    /// The number of rows of the product. Its other sizes are a little larger.
    #[arg(long, default_value_t = 64, value_parser = clap::value_parser!(u16).range(1..))]
    size: u16,
}

fn multiply<T>(blas: &Blas, name: &str, m: usize) -> Result<(), Box<dyn Error>>
where
    T: Scalar<Compute = f32> + Floating<Wide = f64> + Comparable<f64>,
{
    let _range = markers::range(name);
    let (stream, n, k) = (blas.stream(), m + 8, m + 16);
    let (mut a, mut b, mut c) = (
        stream.zeros::<T>(m * k)?,
        stream.zeros::<T>(k * n)?,
        stream.zeros::<T>(m * n)?,
    );
    Fill::normal(0.0, 1.0, 1).on_device(&mut a)?;
    Fill::normal(0.0, 1.0, 2).on_device(&mut b)?;

    // Each operand says how it is stored.
    let (left, right) = (Matrix::row_major(&a, m, k), Matrix::column_major(&b, k, n));
    blas.gemm(0.5, left, right, 0.0, Matrix::row_major(&mut c, m, n))?;

    let (left, right) = (
        TensorDescriptor::row_major(&[m, k])?,
        TensorDescriptor::new(&[k, n])?,
    );
    let product = Contraction::new(
        "mk,kn->mn",
        &left,
        &right,
        &TensorDescriptor::row_major(&[m, n])?,
    )?;
    let report = product
        .alpha(0.5)
        .on_device(&a, &b)?
        .compare(&c, Tolerance::Default)?;
    if !report.passed() {
        return Err(format!("the product in {name} is wrong: {report}").into());
    }
    println!("{name}: the product of {m} x {k} and {k} x {n} is right");
    Ok(())
}

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    let blas = Blas::new(&Device::new(0)?.stream()?)?;
    println!("with {}", rocblas_sys::provider()?);
    multiply::<f32>(&blas, "f32", options.size.into())?;
    multiply::<f16>(&blas, "f16", options.size.into())?;
    multiply::<bf16>(&blas, "bf16", options.size.into())
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
