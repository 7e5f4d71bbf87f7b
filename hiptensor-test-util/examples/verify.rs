//! Does what a hipTensor test does: runs a tensor contraction on the device and checks it against
//! a reference. Then it plants a wrong element, to show the report that finds it.

use std::error::Error;
use std::process::ExitCode;

use hip_safe::rtc::Compiler;
use hip_safe::{Device, In, Kernel, Launch, Out};
use hiptensor_test_util::convert::{from_f64, to_f64};
use hiptensor_test_util::{
    Comparable, Contraction, Fill, Floating, TensorDescriptor, Tolerance, bf16, f16,
};
use lexopt::prelude::*;

/// D[m,n,u,v] = sum over h and k of A[m,n,h,k] * B[u,v,h,k], with the first mode the fastest.
const CONTRACTION: &str = r#"
typedef unsigned long long Index;

extern "C" __global__ void contract(const DATA* a, const DATA* b, DATA* d, Index size) {
    const Index pairs = size * size, index = Index(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= pairs * pairs) return;
    const Index mn = index % pairs, uv = index / pairs;
    COMPUTE sum = 0;
    for (Index hk = 0; hk < pairs; ++hk) sum += COMPUTE(a[mn + pairs * hk]) * COMPUTE(b[uv + pairs * hk]);
    d[index] = DATA(sum);
}
"#;

type Contract<T> = Kernel<(In<T>, In<T>, Out<T>, u64)>;

const HELP: &str = "\
Runs a tensor contraction on the device and checks it against a reference

Options:
  --size N     The length of each of the six modes, from 1 to 64 [default: 16]
  --type TYPE  The type of the tensors: f16, bf16, f32 or f64 [default: f32]
  --seed N     The seed of the inputs [default: 1]";

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<(), Box<dyn Error>> {
    let (mut size, mut element, mut seed) = (16, "f32".to_owned(), 1);
    let mut parser = lexopt::Parser::from_env();
    while let Some(argument) = parser.next()? {
        match argument {
            Long("size") => size = parser.value()?.parse()?,
            Long("type") => element = parser.value()?.string()?,
            Long("seed") => seed = parser.value()?.parse()?,
            Long("help") | Short('h') => {
                println!("{HELP}");
                return Ok(());
            }
            _ => return Err(format!("{}; try --help", argument.unexpected()).into()),
        }
    }
    if !(1..=64).contains(&size) {
        return Err("--size must be from 1 to 64".into());
    }
    match element.as_str() {
        "f16" => verify::<f16>(size, seed),
        "bf16" => verify::<bf16>(size, seed),
        "f32" => verify::<f32>(size, seed),
        "f64" => verify::<f64>(size, seed),
        _ => Err("--type must be f16, bf16, f32 or f64".into()),
    }
}

fn verify<T: Floating<Wide = f64> + Comparable<f64>>(
    size: usize,
    seed: u32,
) -> Result<(), Box<dyn Error>> {
    let device = Device::new(0)?;
    let (backend, name) = (hip_safe::backend()?, &device.properties().name);
    println!("Running on the {backend} back end: {name}. `hiprs doctor` says more.");
    let stream = device.stream()?;

    let tensor = TensorDescriptor::new(&[size; 4])?;
    let (len, data) = (tensor.element_count(), T::DATA_TYPE);
    println!("Contracting two {data} tensors: {tensor}");

    let compute = if data.is_float64() { "double" } else { "float" };
    let code = Compiler::new(CONTRACTION)
        .define("DATA", data.cpp_name())
        .define("COMPUTE", compute)
        .compile_for(device)?;
    let contract: Contract<T> = device.load(&code)?.kernel("contract")?;

    let (mut a, mut b, mut d) = (stream.zeros(len)?, stream.zeros(len)?, stream.zeros(len)?);
    // Neighbouring seeds would make B a shifted copy of A.
    Fill::<T>::hiptensor(seed).on_device(&mut a)?;
    Fill::<T>::hiptensor(seed.wrapping_add(1 << 31)).on_device(&mut b)?;
    let launch = Launch::covering(len);
    // SAFETY: the kernel stays within size^4 elements of each buffer, and writes only `d`.
    unsafe { contract.launch(&stream, launch, (&a, &b, &mut d, size as u64)) }?;

    let contraction = Contraction::new("mnhk,uvhk->mnuv", &tensor, &tensor, &tensor)?;
    let reference = contraction.on_device(&a, &b)?;
    let report = reference.compare(&d, Tolerance::Default)?;
    println!("\nAgainst the reference:\n{report}");
    if !report.passed() {
        return Err("the kernel's result differs from the reference".into());
    }

    let planted = len * 2 / 3;
    let mut element = d.slice_mut(planted..=planted)?;
    let wrong = 2.0 * to_f64(element.to_vec()?[0]).abs() + 1.0;
    element.copy_from_host(&[from_f64(wrong)])?;
    let report = reference.compare(&d, Tolerance::Default)?;
    println!("\nWith a wrong element planted at index {planted}, this must fail:\n{report}");
    if (report.mismatches(), report.worst_index()) != (1, Some(planted)) {
        return Err("the comparison did not find the planted element".into());
    }
    println!("\nOK: the contraction is right, and the planted element was found.");
    Ok(())
}
