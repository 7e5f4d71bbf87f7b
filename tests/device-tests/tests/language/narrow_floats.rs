//! `__half`, `__hip_bfloat16`, their pairs and `__bf16`, with AMD's departures from IEEE and CUDA.

use half::{bf16, f16};
use hip_safe::Stream;
use hiptensor_test_util::harness::{Test, TestResult, tests};

use crate::expressions::{Case, Row, Word, cases, check, not_on_cuda, pairs_of, since_hip_7};

pub fn tests() -> Vec<Test> {
    let all = tests![
        halves_compute_as_on_amd,
        both_formats_step_by_one,
        pairs_add_atomically,
        halves_compare_as_on_amd,
        halves_convert_to_integers_as_on_amd,
        brain_floats_compute_as_on_amd,
        brain_floats_compare_as_on_amd,
        the_built_in_types_round_each_operation
    ];
    since_hip_7(not_on_cuda(
        all,
        "most functions of 16-bit pairs, and __bf16",
    ))
}

#[derive(Clone, Copy)]
struct Format {
    types: &'static str,
    name: &'static str,
    bits: fn(f32) -> u16,
    value: fn(u16) -> f32,
}

const HALF: Format = Format {
    types: "#define One __half\n#define Two __half2",
    name: "half",
    bits: |x| f16::from_f32(x).to_bits(),
    value: |bits| f16::from_bits(bits).to_f32(),
};
const BRAIN: Format = Format {
    types: "#define One __hip_bfloat16\n#define Two __hip_bfloat162",
    name: "bfloat16",
    bits: |x| bf16::from_f32(x).to_bits(),
    value: |bits| bf16::from_bits(bits).to_f32(),
};

const FINITE: [f32; 11] = [0.0, -0.0, 1.0, 0.3, -0.7, 1.5, 2.5, -2.5, 3.3, 1001.0, 6e4];

impl Format {
    fn round(self, x: f32) -> f32 {
        (self.value)((self.bits)(x))
    }

    fn rows(self) -> Vec<Row> {
        let values = FINITE
            .iter()
            .chain(&[f32::INFINITY, f32::NEG_INFINITY, f32::NAN]);
        pairs_of(&values.map(|&x| (self.bits)(x).into()).collect::<Vec<_>>())
    }

    fn values(self, row: Row) -> [f32; 3] {
        row.map(|bits| (self.value)(bits as u16))
    }

    fn check(self, stream: &Stream, rows: &[Row], cases: &[Case<'_>]) -> TestResult {
        let inputs = format!("{}\n{}", self.types, include_str!("narrow_floats.hip"));
        check(stream, &inputs, rows, cases)
    }
}

fn pair(x: f32, y: f32) -> u32 {
    x.word() ^ y.word() >> 13
}

fn flags(x: bool, y: bool) -> u32 {
    pair(x.into(), y.into())
}

fn larger(a: f32, b: f32) -> f32 {
    if a > b || b.is_nan() { a } else { b }
}

fn smaller(a: f32, b: f32) -> f32 {
    if a < b || b.is_nan() { a } else { b }
}

fn computes_like_both_formats(stream: &Stream, format: Format) -> TestResult {
    let (rows, name) = (&format.rows(), format.name);
    let rounded = |x, y| pair(format.round(x), format.round(y));
    let cases = cases! { [a, b, c] = |row: usize| format.values(rows[row]);
        "__hadd2(ab, bc)" => rounded(a + b, b + c),
        "__hsub2(ab, bc)" => rounded(a - b, b - c),
        "__hmul2(ab, ca)" => rounded(a * c, b * a),
        "__h2div(ab, bc)" => rounded(a / b, b / c),
        "__hfma2(ab, bc, ca)" => rounded(a.mul_add(b, c), b.mul_add(c, a)),
        "__habs2(__hneg2(+ab))" => pair(a.abs(), b.abs()),
        "h2rcp(ab)" => rounded(1.0 / a, 1.0 / b),
        "h2rint(ab)" => pair(a.round_ties_even(), b.round_ties_even()),
        "__hmax(a, b)" => larger(a, b),
        format!("__low2{name}2(ab)") => pair(a, a),
        format!("__high2{name}2(ab)") => pair(b, b),
        format!("__lows2{name}2(ab, ca)") => pair(a, c),
        format!("__highs2{name}2(ab, ca)") => pair(b, a),
        "One(0x01010001 | (int)first >> 20)" => format.round(16_842_753_u32 as f32),
    };
    format.check(stream, rows, &cases)
}

fn halves_compute_as_on_amd(stream: &Stream) -> TestResult {
    computes_like_both_formats(stream, HALF)?;
    let rows = &HALF.rows();
    let clamped = |x| HALF.round(x).clamp(0.0, 1.0);
    let cases = cases! { [a, b, c] = |row: usize| HALF.values(rows[row]);
        "half2(0)" => 0,
        "__hmul(2.0f, a)" => HALF.round(2.0 * a),
        "max(a, b)" => if a > b { a } else { b },
        "[] { constexpr __half two = __half_raw{2}; return two; }()" => 2.0,
        "half2(1.5f)" => pair(1.5, 1.5),
        "make_half2(b, a)" => pair(b, a),
        "__half(__half_raw{3})" => 3.0,
        "__half2_raw(ab).y.x" => f16::from_f32(b).to_bits(),
        "__half2(__half2_raw(ab))" => pair(a, b),
        "__hadd2_sat(ab, bc)" => pair(clamped(a + b), clamped(b + c)),
        "__hsub_sat(a, b)" => clamped(a - b),
        "__hmul2_sat(ab, bc)" => pair(clamped(a * b), clamped(b * c)),
        "__hfma_sat(a, b, c)" => clamped(a.mul_add(b, c)),
        "__hmin(a, b)" => if a == b { a } else { smaller(a, b) },
        "__hmax_nan(a, b)" => if a.is_nan() || b.is_nan() { f32::NAN } else { larger(a, b) },
        "__hisnan2(ab)" => flags(a.is_nan(), b.is_nan()),
        "__hisinf2(ab)" => pair(-i8::from(a.is_infinite()) as f32, -i8::from(b.is_infinite()) as f32),
        "__ldcg(&ab)" => pair(a, b),
        "HIPRT_MAX_NORMAL_FP16" => 65504.0,
    };
    HALF.check(stream, rows, &cases)
}

fn brain_floats_compute_as_on_amd(stream: &Stream) -> TestResult {
    computes_like_both_formats(stream, BRAIN)?;
    let rows = &BRAIN.rows();
    let cases = cases! { [a, b, c] = |row: usize| BRAIN.values(rows[row]);
        "__hmax2(ab, bc)" => pair(larger(a, b), larger(b, c)),
        "__hmin2(ab, bc)" => pair(smaller(a, b), smaller(b, c)),
        "[](float2 wide) { return wide.y; }(ab)" => b,
        "Two(__hip_bfloat162_raw{0x3f80, 0x4000})" => pair(1.0, 2.0),
        "HIPRT_MAX_NORMAL_BF16" => bf16::MAX.to_f32(),
        "(float)hip_bfloat16(1.99999f, hip_bfloat16::truncate)" => 1.992_187_5,
    };
    BRAIN.check(stream, rows, &cases)
}

fn both_formats_step_by_one(stream: &Stream) -> TestResult {
    for format in [BRAIN, HALF] {
        let rows = &format.rows();
        let cases = cases! { [a, b, c] = |row: usize| format.values(rows[row]);
            "[](Two t) { return ++t.x; }(ab)" => format.round(a + 1.0),
            "[](Two t) { t--; return t; }(ab)" => pair(format.round(a - 1.0), format.round(b - 1.0)),
            "[](One t) { return t++; }(a)" => a,
        };
        format.check(stream, rows, &cases)?;
    }
    Ok(())
}

fn pairs_add_atomically(stream: &Stream) -> TestResult {
    for format in [BRAIN, HALF] {
        let rows = &format.rows();
        let cases = cases! { [a, b, c] = |row: usize| format.values(rows[row]);
            "added_atomically(ab, bc)" => pair(format.round(a + b), format.round(b + c)),
        };
        format.check(stream, rows, &cases)?;
    }
    Ok(())
}

type Comparison = fn(&f32, &f32) -> bool;
const COMPARISONS: [(&str, Comparison); 6] = [
    ("eq", f32::eq),
    ("ne", f32::ne),
    ("lt", f32::lt),
    ("le", f32::le),
    ("gt", f32::gt),
    ("ge", f32::ge),
];

fn or_unordered(holds: Comparison, a: f32, b: f32) -> bool {
    holds(&a, &b) || a.is_nan() || b.is_nan()
}

fn halves_compare_as_on_amd(stream: &Stream) -> TestResult {
    let rows = &HALF.rows();
    let values = |row: usize| HALF.values(rows[row]);
    let each = |row| COMPARISONS.map(|(_, holds)| (holds, values(row)));
    let mut all = cases! { [a, b, c] = values;
        "a <= b" => or_unordered(f32::le, a, b),
        "a >= b" => or_unordered(f32::ge, a, b),
        "ab == bc" => a == b && b == c,
        "ab < bc" => a < b && b < c,
        "ab >= bc" => !(a < b && b < c),
    };
    for (number, (name, _)) in COMPARISONS.into_iter().enumerate() {
        all.extend(cases! { (holds, [a, b, c]) = |row| each(row)[number];
            format!("__h{name}(a, b)") => holds(&a, &b),
            format!("__h{name}u(a, b)") => or_unordered(holds, a, b),
            format!("__h{name}2(ab, bc)") => flags(holds(&a, &b), holds(&b, &c)),
            format!("__h{name}u2(ab, bc)") => flags(or_unordered(holds, a, b), or_unordered(holds, b, c)),
            format!("__hb{name}2(ab, bc)") => holds(&a, &b) && holds(&b, &c),
            format!("__hb{name}u2(ab, bc)") => holds(&a, &b) && holds(&b, &c),
        });
    }
    HALF.check(stream, rows, &all)
}

fn brain_floats_compare_as_on_amd(stream: &Stream) -> TestResult {
    let rows = &BRAIN.rows();
    let values = |row: usize| BRAIN.values(rows[row]);
    let mut all = cases! { [a, b, c] = values;
        "a <= b" => a <= b,
        "ab != bc" => a != b || b != c,
        "ab < bc" => a < b && a < c,
        "ab >= bc" => a >= b && a >= c,
        "__hisnan2(ab)" => flags(a.is_nan(), true),
    };
    for (name, holds) in COMPARISONS {
        all.extend(cases! { [a, b, c] = values;
            format!("__h{name}u(a, b)") => or_unordered(holds, a, b),
            format!("__h{name}2(ab, bc)") => flags(holds(&a, &b), holds(&b, &c) || name == "gt"),
            format!("__hb{name}2(ab, bc)") => holds(&a, &b) && holds(&b, &c),
            format!("__hb{name}u2(ab, bc)") => match [(a, b), (b, c)].map(|(x, y)| or_unordered(holds, x, y)) {
                [low, high] if name == "ne" => low || high,
                [low, high] => low && high,
            },
        });
    }
    BRAIN.check(stream, rows, &all)
}

fn halves_convert_to_integers_as_on_amd(stream: &Stream) -> TestResult {
    let rows =
        &[0.3, 0.7, 1.5, 2.5, 3.7, 1001.0].map(|x| [x, -x, 0.0].map(|it| (HALF.bits)(it).into()));
    let value = |row: usize| HALF.values(rows[row])[0];
    let mut all = Vec::new();
    for mode in ["rn", "rz", "rd", "ru"] {
        for (signed, unsigned) in [("short", "ushort"), ("int", "uint"), ("ll", "ull")] {
            all.extend(cases! { a = value;
                format!("(int)__half2{signed}_{mode}(b)") => -a as i32,
                format!("(int)__half2{unsigned}_{mode}(a)") => a as i32,
                format!("__{signed}2half_{mode}(-2051)") => -2052.0,
                format!("__{unsigned}2half_{mode}(2049)") => 2048.0,
            });
        }
    }
    HALF.check(stream, rows, &all)
}

fn the_built_in_types_round_each_operation(stream: &Stream) -> TestResult {
    // AMD's compiler would be free to fuse a product into a sum.
    let inputs = "#pragma clang fp contract(off)\n\
        struct Inputs { __bf16 a, b, c;\n\
        static __device__ __bf16 of(unsigned short bits) { return __builtin_bit_cast(__bf16, bits); }\n\
        __device__ Inputs(const unsigned* row) : a(of(row[0])), b(of(row[1])), c(of(row[2])) {} };\n\
        #include <hip/hip_bf16.h>\n\
        constexpr __bf16 tenth = 0.1f;\n\
        static_assert(sizeof(__bf16) == 2 && alignof(__bf16) == 2, \"\");";
    let (rows, round) = (&BRAIN.rows(), |x| BRAIN.round(x));
    let cases = cases! { [a, b, c] = |row: usize| BRAIN.values(rows[row]);
        "(float)(a + b)" => round(a + b),
        "(float)(a / b)" => round(a / b),
        "(float)(a * b + c)" => round(round(a * b) + c),
        "(float)(-(a * b) - c)" => round(-round(a * b) - c),
        "a * b + 0.125f" => round(a * b) + 0.125,
        "(float)(a * 257)" => round(a * 256.0),
        "(float)(a * tenth)" => round(a * round(0.1)),
        "[&] { auto kept = a * b; return (float)(kept + c); }()" => round(round(a * b) + c),
        "[&] { __bf16 sum = c; sum += a * b; return (float)sum; }()" => round(round(a * b) + c),
        "[&] { __bf16 sum = c; sum *= 0.3f; sum++; return (float)sum; }()" => round(round(c * 0.3) + 1.0),
        "[&] { float sum = 0.125f; sum += a * b; return sum; }()" => round(a * b) + 0.125,
        "(float)(_Float16((float)a) + _Float16((float)b) - _Float16((float)b))" =>
            HALF.round(HALF.round(HALF.round(a) + HALF.round(b)) - HALF.round(b)),
        "a * b < c" => round(a * b) < c,
        "a == 1001" => a == round(1001.0),
        "(float)(__bf16)((double)(float)a * 0.3)" => bf16::from_f64(f64::from(a) * 0.3).to_f32(),
        "(float)(__bf16)__hip_bfloat16(a)" => a,
    };
    check(stream, inputs, rows, &cases)
}
