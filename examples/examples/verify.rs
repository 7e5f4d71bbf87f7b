//! Does what a hipTensor test does: runs a tensor contraction on the device and checks it against
//! the host. Then it plants a wrong element, to show the report that finds it.

use std::error::Error;
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, In, Kernel, Launch, Out, Stream};
use hiptensor_test_util::{
    Comparison, DataType, Element, TensorDescriptor, Tolerance, bf16, element_count, f16, fill,
    host,
};

/// D[m,n,u,v] = sum over h and k of A[m,n,h,k] * B[u,v,h,k], with the first mode the fastest.
const CONTRACTION: &str = r#"
typedef unsigned long long Index;

struct f16 {
    unsigned short bits;
    __device__ f16(float value) : bits(__half_as_ushort(__float2half_rn(value))) {}
    __device__ operator float() const { return __half2float(__ushort_as_half(bits)); }
};
struct bf16 {
    unsigned short bits;
    __device__ bf16(float value) {
        const unsigned word = __float_as_uint(value);
        bits = (word + 0x7fff + (word >> 16 & 1)) >> 16;
    }
    __device__ operator float() const { return __uint_as_float(unsigned(bits) << 16); }
};
typedef float f32;
typedef double f64;

extern "C" __global__ void contract(const DATA* a, const DATA* b, DATA* d, Index size) {
    const Index pairs = size * size, index = Index(blockIdx.x) * blockDim.x + threadIdx.x;
    if (index >= pairs * pairs) return;
    const Index mn = index % pairs, uv = index / pairs;
    // A plain f32 sum of thousands of terms would miss the tolerance, so this one is Kahan's.
    COMPUTE sum = 0, excess = 0;
    for (Index hk = 0; hk < pairs; ++hk) {
        const COMPUTE term = COMPUTE(a[mn + pairs * hk]) * COMPUTE(b[uv + pairs * hk]) - excess;
        const COMPUTE next = sum + term;
        excess = (next - sum) - term;
        sum = next;
    }
    d[index] = DATA(sum);
}
"#;

type Contraction<T> = Kernel<(In<T>, In<T>, Out<T>, u64)>;

/// Runs a tensor contraction on the device and checks it against the host
#[derive(Parser)]
struct Options {
    /// The length of each of the six modes
    #[arg(long, default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..=64))]
    size: u16,
    /// The type of the tensors
    #[arg(long = "type", value_enum, default_value = "f32")]
    element: Type,
    /// The seed of the inputs
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

#[derive(Clone, Copy, ValueEnum)]
enum Type {
    F16,
    Bf16,
    F32,
    F64,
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

fn run(options: &Options) -> Result<(), Box<dyn Error>> {
    match hip_safe::hip_sys::load() {
        Ok(rocm) => println!("ROCm: HIP {} at {}", rocm.version(), rocm.path().display()),
        Err(error) => println!(
            "ROCm: {}",
            error.to_string().lines().next().unwrap_or("none")
        ),
    }
    let device = Device::new(0)?;
    let (name, target) = (&device.properties().name, &device.properties().target);
    println!(
        "Device: {name} ({target}), back end {}",
        hip_safe::backend()?
    );
    let stream = device.stream()?;
    match options.element {
        Type::F16 => verify(&stream, options, f16::from_f64),
        Type::Bf16 => verify(&stream, options, bf16::from_f64),
        Type::F32 => verify(&stream, options, |value| value as f32),
        Type::F64 => verify(&stream, options, |value| value),
    }
}

fn verify<T: Element + Into<f64>>(
    stream: &Stream,
    options: &Options,
    narrow: fn(f64) -> T,
) -> Result<(), Box<dyn Error>> {
    let size = usize::from(options.size);
    let tensor = TensorDescriptor::new(&[size; 4])?;
    let len = element_count(tensor.lengths())?;
    let (data, device) = (T::DATA_TYPE, stream.device());
    println!("Contracting two {data} tensors: {tensor}");

    let code = Compiler::new(CONTRACTION)
        .define("DATA", data)
        .define(
            "COMPUTE",
            if data.is_float64() {
                data
            } else {
                DataType::F32
            },
        )
        .compile_for(device)?;
    let contract: Contraction<T> = device.load(&code)?.kernel("contract")?;

    // Neighbouring seeds would make B a shifted copy of A.
    let seeds = [options.seed, options.seed.wrapping_add(1 << 31)];
    let (mut a, mut b, mut d) = (stream.zeros(len)?, stream.zeros(len)?, stream.zeros(len)?);
    fill(&mut a, seeds[0])?;
    fill(&mut b, seeds[1])?;
    // SAFETY: the kernel stays within size^4 elements of each buffer, and writes only `d`.
    unsafe {
        contract.launch(
            stream,
            Launch::for_elements(len),
            (&a, &b, &mut d, size as u64),
        )
    }?;

    let expected: Vec<T> = contract_on_host::<T>(size * size, seeds)
        .into_iter()
        .map(narrow)
        .collect();
    let reference = stream.upload(&expected)?;
    let comparison = Comparison::new(Tolerance::Default).tensor(&tensor);
    let report = comparison.on_device(&d, &reference)?;
    println!("\nAgainst the host's reference:\n{report}");
    if !report.passed() {
        return Err("the device's result differs from the host's".into());
    }

    let planted = len * 2 / 3;
    let wrong = narrow(2.0 * expected[planted].into().abs() + 1.0);
    d.slice_mut(planted..=planted)?.copy_from_host(&[wrong])?;
    let report = comparison.on_device(&d, &reference)?;
    println!("\nWith a wrong element planted at index {planted}, this must fail:\n{report}");
    if (report.mismatches(), report.worst_index()) != (1, Some(planted)) {
        return Err("the comparison did not find the planted element".into());
    }
    println!("\nOK: the contraction is right, and the planted element was found.");
    Ok(())
}

/// The same contraction in f64, on inputs that the host fills for itself.
fn contract_on_host<T: Element + Into<f64>>(pairs: usize, seeds: [u32; 2]) -> Vec<f64> {
    let [a, b] = seeds.map(|seed| {
        let mut values = vec![T::zeroed(); pairs * pairs];
        host::fill(&mut values, seed);
        values.into_iter().map(Into::into).collect::<Vec<f64>>()
    });
    let mut d = vec![0.0; pairs * pairs];
    for (uv, column) in d.chunks_mut(pairs).enumerate() {
        for (hk, a) in a.chunks(pairs).enumerate() {
            let b = b[uv + pairs * hk];
            column.iter_mut().zip(a).for_each(|(d, a)| *d += a * b);
        }
    }
    d
}
