//! The maths and intrinsics that few kernels use.

use std::f32::consts::PI;

use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::expressions::{cases, check, not_on_cuda, pairs_of, since_hip_7};

pub fn tests() -> Vec<Test> {
    let all = tests![
        conversions_round_as_named,
        bits_are_averaged_and_moved,
        a_left_funnel_shift_stops_at_32,
        special_functions_are_accurate
    ];
    since_hip_7(not_on_cuda(all, "some of HIP's rarer functions"))
}

const INPUTS: &str = "#include <hip/hip_math_constants.h>
struct Inputs {
    unsigned a, b, c;
    float* cell;
    __device__ Inputs(unsigned* row) : a(row[0]), b(row[1]), c(row[2]), cell((float*)row) {}
};";
const WORDS: [u32; 7] = [0, 3, 32, 0x0100_0001, 0x7fff_ffff, 0xfeff_fffd, u32::MAX];

fn conversions_round_as_named(stream: &Stream) -> TestResult {
    let rows = &WORDS.map(|word| [word; 3]);
    let down = |x: f64| {
        if f64::from(x as f32) > x {
            (x as f32).next_down()
        } else {
            x as f32
        }
    };
    let up = move |x: f64| -down(-x);
    let inward = move |x: f64| down(x.abs()).copysign(x as f32);
    let cases = cases! { (signed, unsigned) = |row: usize| (f64::from(rows[row][0] as i32), f64::from(rows[row][0]));
        "__int2float_rd(a)" => down(signed),
        "__int2float_ru(a)" => up(signed),
        "__int2float_rz(a)" => inward(signed),
        "__uint2float_ru(a)" => up(unsigned),
        "__ll2float_rz((int)a * 1025ll)" => inward(signed * 1025.0),
        "__double2float_rd((int)a * 1e35)" => down(signed * 1e35),
        "__double2float_ru((int)a * 1e-50)" => up(signed * 1e-50),
        "__double2loint(__ull2double_ru((1ull << 60) + a % 256))" => unsigned % 256.0 != 0.0,
        "HIP_PI_F" => PI,
    };
    check(stream, INPUTS, rows, &cases)
}

fn bits_are_averaged_and_moved(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let cases = cases! { [a, b, c] = |row: usize| rows[row].map(u64::from);
        "__hadd((int)a, (int)b)" => (i64::from(a as i32) + i64::from(b as i32)) >> 1,
        "__rhadd(a, b)" => (i64::from(a as i32) + i64::from(b as i32) + 1) >> 1,
        "__builtin_bitreverse32(a)" => (a as u32).reverse_bits(),
        "__isnanf(__uint_as_float(a)) != 0" => f32::from_bits(a as u32).is_nan(),
        "(*cell = a, safeAtomicMax(cell, (float)b), *cell)" => a.max(b) as f32,
        "[&] { uint2 v(b, a); v--; return (++v).y++ + v.y; }()" => 2 * a + 1,
        "(float)fma((float)(a % 8), 2, 0.5)" => (a % 8) as f32 * 2.0 + 0.5,
        "__uhadd(a, b)" => (a + b) / 2,
        "__urhadd(a, b)" => (a + b).div_ceil(2),
        "__funnelshift_rc(a, b, c)" => (b << 32 | a) >> c.min(32),
        "__bitextract_u32(a, 20, 8)" => a >> 20 & 0xff,
        "__bitinsert_u32(a, b, 4, 8)" => a & !0xff0 | b << 4 & 0xff0,
    };
    check(stream, INPUTS, rows, &cases)
}

fn a_left_funnel_shift_stops_at_32(stream: &Stream) -> TestResult {
    let rows = &pairs_of(&WORDS);
    let cases = cases! { [a, b, c] = |row: usize| rows[row].map(u64::from);
        "__funnelshift_lc(a, b, c)" => (b << 32 | a) << c.min(32) >> 32,
    };
    check(stream, INPUTS, rows, &cases)
}

fn special_functions_are_accurate(stream: &Stream) -> TestResult {
    // `a` is 0, and keeps the compiler from knowing the argument.
    let known = [
        ("erfinvf(a + 0.25f)", 0.225_312_055),
        ("erfinvf(a - 0.875f)", -1.084_787_040),
        ("erfcinvf(a + 1e-20f)", 6.601_580_622),
        ("normcdfinvf(a + 0.975f)", 1.959_964_392),
        ("erfcxf(a + 1.0f)", 0.427_583_576),
        ("erfcxf(a + 200.0f)", 0.002_820_912_657),
        ("j0f(a + 1.0f)", 0.765_197_687),
        ("y1f(a + 1.0f)", -0.781_212_821),
        ("cyl_bessel_i0f(a + 10.0f)", 2_815.716_628),
        ("cyl_bessel_i1f(a - 1.0f)", -0.565_159_104),
        ("norm4df(a + 1.0f, 2, 2, 4)", 5.0),
        ("rnorm3df(a + 1.0f, 4, 8)", 1.0 / 9.0),
        ("powif(a + 1.5f, -3)", 1.0 / 3.375),
    ];
    let is_close = |(call, value): (&str, f64)| {
        cases! { () = |_| (); format!("fabsf({call} / (float){value:?} - 1) < 2e-6f") => true, }
    };
    let cases: Vec<_> = known.into_iter().flat_map(is_close).collect();
    check(stream, INPUTS, &[[0; 3]], &cases)
}
