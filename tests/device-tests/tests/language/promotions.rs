//! Results that depend on which overload AMD has.

use hip_safe::rtc::Compiler;
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult};
use hiptensor_test_util::tests;

use crate::support::{run, threads};

pub fn tests() -> Vec<Test> {
    let on_nvidia = |device: Device| {
        (device.properties().target.starts_with("sm_"))
            .then(|| "CUDA's overloads differ".to_owned())
    };
    let all = tests![signs_survive, an_atomic_extreme_replaces_nan];
    all.into_iter()
        .map(|test| test.ignore_if(on_nvidia))
        .collect()
}

/// The expressions' values as ints. `zero` is not known to the compiler.
fn values(stream: &Stream, expressions: &[&str]) -> Result<Vec<i32>, Box<dyn std::error::Error>> {
    let lines = (expressions.iter().enumerate()).map(|(at, it)| format!("out[{at}] = {it};\n"));
    let body: String = lines.collect();
    let source =
        format!("extern \"C\" __global__ void k(int* out) {{ const int zero = *out;\n{body}}}");
    let module = stream.device().load(&Compiler::new(source).compile()?)?;
    Ok(run(
        &module,
        stream,
        "k",
        threads(1),
        &vec![0; expressions.len()],
    )?)
}

fn signs_survive(stream: &Stream) -> TestResult {
    let (expressions, expected): (Vec<_>, Vec<_>) = [
        ("__ffs(zero) - 1 < 0", 1),
        ("__ffsll((long long)zero) - 1 < 0", 1),
        ("__umul24(zero, 1) - 1 < 0", 1),
        ("max(zero - 1, 0u)", 0),
        ("(float)min(zero - 2, 3u)", -2),
        ("(float)min(size_t(5), zero - 2)", -2),
        ("max(zero - 2ll, size_t(5))", 5),
        ("min(zero + 7, 4000000000u)", 7),
        ("max(zero + 16777217, 1.f)", 16_777_217),
        ("sizeof min(short(1), short(2))", 2),
        ("min(zero + 7, 9u) / 2 * 2", 7),
        ("max(short(zero + 7), 1) / 2 * 2", 7),
        (
            "[&] { enum { N = 7 }; return min(N, zero + 9) / 2 * 2; }()",
            6,
        ),
        ("min(zero + 10u, warpSize) / 4 * 4", 8),
        (
            "[] { const size_t warpSize = 4; return sizeof max(warpSize, size_t(1)); }()",
            8,
        ),
        ("sizeof max(warpSize, size_t(1))", 4),
        ("10 * max(__half(zero + 1.5f), 0)", 10),
        ("10 * min(2.0, __half(zero + 1.5f))", 15),
        ("sizeof(clock_t)", 8),
        ("max(out + 2, out + zero) - out", 2),
        (
            "signbit(fmaxf(-(float)zero, zero)) + signbit(max((float)zero, -(float)zero))",
            0,
        ),
        (
            "signbit(fmin(-(double)zero, zero)) + signbit(min((float)zero, -(float)zero))",
            2,
        ),
        ("ilogbf(__int_as_float(zero - 1))", i32::MAX),
        ("sizeof __shfl((unsigned char)zero, 0)", 4),
        ("isnan(zero) + 2 * isfinite(zero)", 2),
    ]
    .into_iter()
    .unzip();
    assert_eq!(values(stream, &expressions)?, expected);
    Ok(())
}

fn an_atomic_extreme_replaces_nan(stream: &Stream) -> TestResult {
    let expression = "(out[0] = -1, atomicMax((float*)out, 1.f), *(volatile int*)out)";
    assert_eq!(values(stream, &[expression])?, [1f32.to_bits() as i32]);
    Ok(())
}
