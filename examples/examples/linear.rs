//! A linear layer through hipBLASLt: in bf16 with a fused bias and activation, and in 8 bits.
//! Each result is checked against a reference.
//!
//! ```text
//! cargo run --example linear -- --tokens 7
//! ```

use std::error::Error;
use std::process::ExitCode;

use clap::Parser;
use hip_libs::blas::Matrix;
use hip_libs::blas::linear::{Activation, Epilogue, Float8, Linear, f8e4m3fn, f8e4m3fnuz};
use hip_libs::{bf16, hipblaslt_sys};
use hip_safe::{Buffer, Device, DeviceSlice};
use hiptensor_test_util::convert::to_f64;
use hiptensor_test_util::{Element, Fill, Reference, Report, Tolerance, Tracked, compare};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Multiples of 16, which the 8-bit kernels need.
const INPUTS: usize = 64;
const OUTPUTS: usize = 32;

/// Runs a linear layer in three types and checks the results.
#[derive(Parser)]
struct Options {
    /// The number of rows of the layer's input.
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..))]
    tokens: u16,
}

/// A layer's input, and its weights with a row for each output, as PyTorch stores them.
struct Layer<T> {
    tokens: usize,
    x: Buffer<T>,
    weights: Buffer<T>,
}

impl<T: Element> Layer<T> {
    fn new(linear: &Linear, tokens: usize, deviation: f64) -> Result<Self> {
        let mut x = linear.stream().zeros(tokens * INPUTS)?;
        let mut weights = linear.stream().zeros(OUTPUTS * INPUTS)?;
        Fill::normal(0.0, deviation, 1).on_device(&mut x)?;
        Fill::normal(0.0, deviation, 2).on_device(&mut weights)?;
        Ok(Self { tokens, x, weights })
    }

    fn x(&self) -> Matrix<&DeviceSlice<T>> {
        Matrix::row_major(&self.x, self.tokens, INPUTS)
    }

    fn weights(&self) -> Matrix<&DeviceSlice<T>> {
        Matrix::row_major(&*self.weights, OUTPUTS, INPUTS).transposed()
    }

    /// The terms that are summed for each element of the result.
    fn terms(&self) -> Result<Vec<Vec<f64>>> {
        let (x, weights) = (self.x.to_vec()?, self.weights.to_vec()?);
        let multiply = |(&x, &weight)| to_f64(x) * to_f64(weight);
        let pairs = (x.chunks(INPUTS))
            .flat_map(|x| weights.chunks(INPUTS).map(move |row| x.iter().zip(row)));
        Ok(pairs.map(|pairs| pairs.map(multiply).collect()).collect())
    }
}

fn announce(what: &str, report: Report) -> Result {
    if !report.passed() {
        return Err(format!("{what} is wrong: {report}").into());
    }
    println!("{what} is right");
    Ok(())
}

fn fused(linear: &Linear, tokens: usize) -> Result {
    let (stream, layer) = (linear.stream(), Layer::<bf16>::new(linear, tokens, 1.0)?);
    let (mut bias, mut y) = (
        stream.zeros::<bf16>(OUTPUTS)?,
        stream.zeros(tokens * OUTPUTS)?,
    );
    Fill::normal(0.0, 1.0, 3).on_device(&mut bias)?;

    let epilogue = Epilogue::new().bias(&bias).activation(Activation::Silu);
    linear.product(
        layer.x(),
        layer.weights(),
        Matrix::row_major(&mut y, tokens, OUTPUTS),
        epilogue,
    )?;

    let (terms, bias) = (layer.terms()?, bias.to_vec()?);
    let expected = Reference::from_fn(&[tokens, OUTPUTS], |at| {
        let sum: Tracked = terms[at].iter().copied().map(Tracked::new).sum();
        // Where the library has no SiLU, a second pass reads the stored sum.
        let sum = (sum + Tracked::new(bias[at % OUTPUTS])).round_to::<bf16>();
        sum / (1.0 + (-sum).exp())
    })?;
    announce(
        "bf16: the product with a bias and SiLU",
        expected.compare(&y, Tolerance::Default)?,
    )
}

fn scaled<T: Float8 + Element>(linear: &Linear, tokens: usize) -> Result {
    const SCALES: [f32; 2] = [0.01, 0.002];
    let (stream, layer) = (linear.stream(), Layer::<T>::new(linear, tokens, 50.0)?);
    let (x_scale, weight_scale) = (stream.upload(&SCALES[..1])?, stream.upload(&SCALES[1..])?);
    let mut y = stream.zeros::<bf16>(tokens * OUTPUTS)?;

    let result = Matrix::row_major(&mut y, tokens, OUTPUTS);
    linear.scaled_product(
        layer.x(),
        &x_scale,
        layer.weights(),
        &weight_scale,
        result,
        Epilogue::new(),
    )?;

    let terms = layer.terms()?;
    let expected = Reference::from_fn(&[tokens, OUTPUTS], |at| {
        // NVIDIA's matrix cores keep about 13 bits of these sums.
        let error = terms[at].iter().map(|term| term.abs()).sum::<f64>() / 4096.0;
        Tracked::within(terms[at].iter().sum(), error)
            * Tracked::new(SCALES[0])
            * Tracked::new(SCALES[1])
    })?;
    let what = format!("{}: the product with scales", T::DATA_TYPE);
    announce(&what, expected.compare(&y, Tolerance::Default)?)
}

fn integers(linear: &Linear, tokens: usize) -> Result {
    let (stream, layer) = (linear.stream(), Layer::<i8>::new(linear, tokens, 40.0)?);
    let mut y = stream.zeros::<i32>(tokens * OUTPUTS)?;

    linear.integer_product(
        layer.x(),
        layer.weights(),
        Matrix::row_major(&mut y, tokens, OUTPUTS),
    )?;

    let sums = layer
        .terms()?
        .into_iter()
        .map(|terms| terms.iter().sum::<f64>() as i32);
    let expected = stream.upload(&sums.collect::<Vec<_>>())?;
    announce(
        "i8: the product with sums in i32",
        compare(&y, &expected, Tolerance::Exact)?,
    )
}

fn run(tokens: usize) -> Result {
    let linear = Linear::new(&Device::new(0)?.stream()?)?;
    println!("with {}", hipblaslt_sys::provider()?);
    fused(&linear, tokens)?;
    // gfx942 has its own kind of 8-bit floats, and older GPUs have none.
    if linear.supports::<f8e4m3fn>()? {
        scaled::<f8e4m3fn>(&linear, tokens)?;
    } else if linear.supports::<f8e4m3fnuz>()? {
        scaled::<f8e4m3fnuz>(&linear, tokens)?;
    } else {
        println!("this GPU multiplies no 8-bit floats");
    }
    integers(&linear, tokens)
}

fn main() -> ExitCode {
    match run(Options::parse().tokens.into()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
