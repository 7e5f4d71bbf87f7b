//! `hip/hip_fp8.h`: every code of each format, and the conversions around every rounding boundary.

use half::{bf16, f16};
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use crate::expressions::{Row, cases, check, not_on_cuda, since_hip_7};

const FORMATS: [Format; 4] = [
    Format::new("e4m3", 3, 7, 0x7e),
    Format::new("e5m2", 2, 15, 0x7b),
    Format::new("e4m3_fnuz", 3, 8, 0x7f),
    Format::new("e5m2_fnuz", 2, 16, 0x7f),
];
const NAN_CODE: u32 = 0x100;

pub fn tests() -> Vec<Test> {
    let test = |format: Format| {
        let lacks_hardware = move |device: Device| {
            let targets: &[_] = match format.is_fnuz() {
                true => &["cpu", "gfx942"],
                false => &["cpu", "gfx950", "gfx120"],
            };
            let own = &device.properties().target;
            (!targets.iter().any(|it| own.starts_with(it)))
                .then(|| format!("{own} does not convert {} in hardware", format.name))
        };
        [("in_range", true), ("out_of_range", false)].map(|(part, is_in_range)| {
            let body = move |stream: &Stream| converts(stream, format, is_in_range);
            Test::new(format!("{}_{part}", format.name), body).ignore_if(lacks_hardware)
        })
    };
    since_hip_7(not_on_cuda(
        FORMATS.into_iter().flat_map(test).collect(),
        "hip_fp8.h",
    ))
}

#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    fraction: u32,
    bias: i32,
    largest: u32,
}

impl Format {
    const fn new(name: &'static str, fraction: u32, bias: i32, largest: u32) -> Self {
        Self {
            name,
            fraction,
            bias,
            largest,
        }
    }

    fn is_fnuz(self) -> bool {
        self.name.ends_with("fnuz")
    }

    /// What a code would be worth if none were special.
    fn magnitude(self, code: u32) -> f32 {
        let steps = 1 << self.fraction;
        let (exponent, part) = ((code / steps) as i32, (code % steps) as f32 / steps as f32);
        (f32::from(exponent > 0) + part) * 2_f32.powi(exponent.max(1) - self.bias)
    }

    fn value(self, code: u32) -> f32 {
        let magnitude = match code & 0x7f {
            0 if code == 0x80 && self.is_fnuz() => f32::NAN,
            0x7c if self.name == "e5m2" => f32::INFINITY,
            low if low > self.largest => f32::NAN,
            low => self.magnitude(low),
        };
        if code < 0x80 { magnitude } else { -magnitude }
    }

    fn nearest(self, x: f32) -> u32 {
        let is_past = |&code: &u32| {
            let middle = self.magnitude(code).midpoint(self.magnitude(code + 1));
            x.abs() > middle || (x.abs() == middle && code % 2 == 1)
        };
        let code = (0..=self.largest).take_while(is_past).count() as u32;
        let is_negative = x.is_sign_negative() && !(self.is_fnuz() && code == 0);
        if x.is_nan() || (code > self.largest && self.name != "e5m2") {
            return NAN_CODE;
        }
        code | u32::from(is_negative) << 7
    }

    fn saturated(self, x: f32) -> u32 {
        let limit = self.magnitude(self.largest);
        self.nearest(if x.is_finite() {
            x.clamp(-limit, limit)
        } else {
            x
        })
    }

    fn rows(self, is_in_range: bool) -> Vec<Row> {
        let around = |code| {
            let exact = self.magnitude(code);
            let middle = exact.midpoint(self.magnitude(code + 1));
            [exact, middle.next_down(), middle, middle.next_up()]
        };
        let values = (0..=self.largest + 1).flat_map(around);
        let values = values.chain([1e-9, 1e9, f32::INFINITY, f32::NAN]);
        let limit = self.magnitude(self.largest);
        let values = values.filter(|&x| (x <= limit || x.is_nan()) == is_in_range);
        let signed = values.flat_map(|x| [x, -x]).zip((0..256).cycle());
        signed.map(|(x, code)| [x.to_bits(), code, 0]).collect()
    }
}

fn converts(stream: &Stream, format: Format, is_in_range: bool) -> TestResult {
    let rows = &format.rows(is_in_range);
    let inputs = |row: usize| (f32::from_bits(rows[row][0]), format.value(rows[row][1]));
    let limit = format.magnitude(format.largest);
    let half = |x| f16::from_f32(x).to_f32();
    let cases = cases! { (x, value) = inputs;
        "(float)one" => value,
        "(float)(double)one" => value.clamp(-limit, limit),
        "(float)__half(__hip_cvt_fp8_to_halfraw(one.__x, kind))" => value,
        "[](__hip_bfloat16 wide) { return (float)wide; }(one.operator __hip_bfloat16())" => value,
        "(bool)one" => value != 0.0,
        "isinf((float)one) ? 0 : (int)(signed char)one" => if value.is_infinite() { 0 } else { i32::from(value as i8) },
        "isinf((float)one) ? 0 : (unsigned)one" => if value.is_infinite() { 0 } else { value as u32 },
        "two.operator float2().y" => value,
        "__high2float(two.operator __half2())" => value,
        "four.operator float4().z" => value,
        "code(One(x).__x)" => format.saturated(x),
        "code(One((double)x).__x)" => format.saturated(x),
        "code(One(__float2half(x)).__x)" => format.saturated(half(x)),
        "code(One(__float2bfloat16(x)).__x)" => format.saturated(bf16::from_f32(x).to_f32()),
        "code(One(-19).__x)" => format.saturated(-19.0),
        "code(__hip_cvt_float_to_fp8(x, __HIP_NOSAT, kind))" => format.nearest(x),
        "code(__hip_cvt_double_to_fp8(x, __HIP_NOSAT, kind))" =>
            format.nearest(if x.abs() > limit { x * f32::INFINITY } else { x }),
        "code(Two(float2(1, x)).__x >> 8)" => format.nearest(x),
        "code(Two(double2(1, x)).__x >> 8)" => format.saturated(x),
        "code(Two(__floats2half2_rn(x, 1)).__x)" => format.nearest(half(x)),
        "code(Four(float4(1, 1, x, 1)).__x >> 16)" => format.saturated(x),
        "code(Four(__floats2half2_rn(x, 1), __floats2half2_rn(1, 1)).__x >> 16)" => format.nearest(half(x)),
    };
    let source = format!(
        "#define FORMAT {}\n{}",
        format.name,
        include_str!("fp8.hip")
    );
    check(stream, &source, rows, &cases)
}
