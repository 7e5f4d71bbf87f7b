//! hip-libs's matrix products on the CPU device, beside PyTorch's on the same cores.

use std::time::{Duration, Instant};

use benchmarks::{Result, run_python};
use clap::Parser;
use hip_libs::blas::{Blas, Matrix, Scalar};
use hip_libs::{bf16, f16};
use hip_safe::{Backend, Device};
use hiptensor_test_util::{Fill, Floating};

/// What each side spends on a case in each turn.
const PERIOD: Duration = Duration::from_millis(50);
const ONE_ROW: [usize; 3] = [1, 576, 3072];
const OTHER_SHAPES: [[usize; 3]; 5] = [
    [1, 3072, 576],
    [4, 576, 3072],
    [32, 576, 3072],
    [256, 256, 256],
    [8, 8, 8],
];

#[derive(Parser)]
struct Options {
    /// A Python that has PyTorch.
    #[arg(long, default_value = "python3")]
    python: String,
    /// How often the two sides take turns.
    #[arg(long, default_value_t = 5)]
    turns: usize,
}

/// An `m` by `k` matrix times a `k` by `n` one, which is stored by rows or by columns.
struct Case {
    call: &'static str,
    element: &'static str,
    order: &'static str,
    sizes: [usize; 3],
    time: fn(&Case, &Blas) -> Result<f64>,
}

fn cases<T: Scalar<Compute: From<f32>> + Floating>(element: &'static str) -> Vec<Case> {
    let products = [("gemv", ONE_ROW), ("gemm", ONE_ROW)].into_iter();
    let products = products.chain(OTHER_SHAPES.map(|sizes| ("gemm", sizes)));
    let in_both_orders = |(call, sizes)| {
        ["columns", "rows"].map(|order| Case {
            call,
            element,
            order,
            sizes,
            time: least_time::<T>,
        })
    };
    products.flat_map(in_both_orders).collect()
}

/// The seconds of a call and the wait for it.
fn least_time<T: Scalar<Compute: From<f32>> + Floating>(case: &Case, blas: &Blas) -> Result<f64> {
    let ([m, k, n], stream) = (case.sizes, blas.stream());
    let random = |len| -> Result<_> {
        let mut values = vec![T::zeroed(); len];
        Fill::fast_normal(0.0, 1.0, 1).on_host(&mut values)?;
        Ok(stream.upload(&values)?)
    };
    let (a, b, mut c) = (random(m * k)?, random(k * n)?, random(m * n)?);
    let b = match case.order {
        "rows" => Matrix::row_major(&b, k, n),
        _ => Matrix::column_major(&b, k, n),
    };
    let [one, zero] = [1.0, 0.0].map(T::Compute::from);
    let (mut least, end) = (Duration::MAX, Instant::now() + PERIOD);
    while Instant::now() < end {
        let start = Instant::now();
        if case.call == "gemv" {
            blas.gemv(one, b.transposed(), &a, zero, &mut c)?;
        } else {
            let (a, c) = (Matrix::row_major(&a, m, k), Matrix::row_major(&mut c, m, n));
            blas.gemm(one, a, b, zero, c)?;
        }
        stream.synchronize()?;
        least = least.min(start.elapsed());
    }
    Ok(least.as_secs_f64())
}

fn main() -> Result {
    let options = Options::parse();
    if hip_safe::backend()? != Backend::Cpu {
        return Err("this measures the CPU device: set HIP_BACKEND=cpu".into());
    }
    let device = Device::new(0)?;
    let blas = Blas::new(&device.stream()?)?;
    let types = [
        cases::<f32>("f32"),
        cases::<bf16>("bf16"),
        cases::<f16>("f16"),
        cases::<f64>("f64"),
    ];
    let cases: Vec<_> = types.into_iter().flatten().collect();
    let name = |case: &Case| {
        let [m, k, n] = case.sizes;
        format!("{} {} {} {m} {k} {n}", case.call, case.element, case.order)
    };
    let mut arguments = vec![PERIOD.as_secs_f64().to_string()];
    arguments.extend(cases.iter().map(name));

    let mut least = vec![[f64::INFINITY; 2]; cases.len()];
    for _ in 0..options.turns {
        let script = include_str!("../../products.py");
        let printed = run_python(&options.python, script, &arguments)?;
        for ((case, line), [ours, theirs]) in cases.iter().zip(printed.lines()).zip(&mut least) {
            *ours = ours.min((case.time)(case, &blas)?);
            *theirs = theirs.min(line.parse()?);
        }
    }
    println!("{}; the least times", device.properties().name);
    for (case, times) in cases.iter().zip(least) {
        let [ours, theirs] = times.map(|seconds| seconds * 1e6);
        let (name, ratio) = (name(case), ours / theirs);
        println!("{name:30} {ours:9.1} µs, PyTorch {theirs:9.1} µs, {ratio:6.2} times");
    }
    Ok(())
}
