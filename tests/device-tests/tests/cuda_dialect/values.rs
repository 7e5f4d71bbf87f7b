//! Holds every device to the results of an NVIDIA GPU.
//!
//! Each line of `expected.txt` has a kernel, an expression, and either a checksum of its values or, if it
//! may be inexact, the first few. They are from an H200, with CUDA 13.0's NVRTC and headers.
//!
//! After a change to `values.cu`, run these tests on an NVIDIA GPU with `HIP_TEST_RECORD` naming a folder,
//! and join the `.txt` files there. The `.bin` files have all values, for finding one that differs.

use std::path::Path;
use std::sync::OnceLock;
use std::{env, fs};

use hip_safe::rtc::{Compiler, Dialect};
use hip_safe::{Code, Launch, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

const KERNELS: [&str; 7] = [
    "atomics",
    "bfloat16s",
    "eight_bits",
    "floats",
    "halves",
    "integers",
    "warps",
];
const RECORDED: &str = include_str!("expected.txt");
/// Three warps, so that the second wavefront of 64 is half empty.
const BLOCK: usize = 96;
const THREADS: usize = 32 * BLOCK;
const MOST_ROWS: usize = 256;
const INEXACT_VALUES: usize = 16;

pub fn tests() -> Vec<Test> {
    Vec::from(
        KERNELS.map(|kernel| Test::new(kernel, move |stream| matches_the_record(stream, kernel))),
    )
}

fn compiler() -> Compiler {
    Compiler::new(include_str!("values.cu"))
        .name("values.cu")
        .dialect(Dialect::Cuda)
}

/// The error that an expression is allowed, if it may be inexact.
fn tolerance(expression: &str) -> Option<f32> {
    expression
        .strip_prefix('~')?
        .split(' ')
        .next()?
        .parse()
        .ok()
}

fn summary(expression: &str, row: &[u64]) -> String {
    if tolerance(expression).is_none() {
        return format!("{:08x}", crc32fast::hash(bytemuck::cast_slice(row)));
    }
    let number = |&bits: &u64| f32::from_bits(bits as u32).to_string();
    Vec::from_iter(row[..INEXACT_VALUES].iter().map(number)).join(" ")
}

fn agrees(expression: &str, got: &str, recorded: &str) -> bool {
    let Some(tolerance) = tolerance(expression) else {
        return got == recorded;
    };
    let numbers =
        |text: &str| Vec::from_iter(text.split(' ').map(|word| word.parse::<f32>().unwrap()));
    let is_near = |(a, b): (f32, f32)| (a - b).abs() <= tolerance * b.abs().max(0.1);
    std::iter::zip(numbers(got), numbers(recorded)).all(is_near)
}

fn matches_the_record(stream: &Stream, kernel: &str) -> TestResult {
    static CODE: OnceLock<Result<Code, String>> = OnceLock::new();
    let code = CODE.get_or_init(|| compiler().compile().map_err(|error| error.to_string()));
    let module = stream.device().load(&code.clone()?)?;
    let (mut values, mut names) = (
        stream.zeros::<u64>(MOST_ROWS * THREADS)?,
        stream.zeros::<u8>(MOST_ROWS * 256)?,
    );
    let (function, launch) = (
        module.dynamic_kernel(kernel)?,
        Launch::new((THREADS / BLOCK) as u32, BLOCK as u32),
    );
    // SAFETY: no kernel has more rows or longer names than these hold.
    unsafe {
        function
            .call()
            .arg(&mut values)
            .arg(&mut names)
            .launch(stream, launch)
    }?;
    let (values, names) = (values.to_vec()?, String::from_utf8(names.to_vec()?)?);
    let rows = names
        .trim_end_matches('\0')
        .lines()
        .zip(values.chunks(THREADS));
    let got = Vec::from_iter(rows.map(|(expression, row)| (expression, summary(expression, row))));

    if let Some(folder) = env::var_os("HIP_TEST_RECORD") {
        let file = Path::new(&folder).join(kernel);
        let line = |(expression, summary): &(_, _)| format!("{kernel}\t{expression}\t{summary}\n");
        fs::write(
            file.with_extension("txt"),
            got.iter().map(line).collect::<String>(),
        )?;
        fs::write(
            file.with_extension("bin"),
            bytemuck::cast_slice(&values[..got.len() * THREADS]),
        )?;
    }
    let lines = RECORDED
        .lines()
        .filter_map(|line| line.strip_prefix(kernel)?.trim_start().split_once('\t'));
    let recorded = Vec::from_iter(lines);
    assert!(
        !got.is_empty()
            && got
                .iter()
                .map(|row| row.0)
                .eq(recorded.iter().map(|row| row.0)),
        "expected.txt is out of date"
    );
    let differing = (got.iter().zip(recorded))
        .filter(|((expression, got), (_, recorded))| !agrees(expression, got, recorded));
    assert_eq!(Vec::from_iter(differing.map(|(row, _)| row.0)), [""; 0]);
    Ok(())
}
