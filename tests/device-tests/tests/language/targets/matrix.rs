//! Each matrix instruction on random operands, against a product on the host.
//!
//! The places of the elements follow the tables of AMD's Matrix Instruction Calculator.

use std::fmt::Write;

use fastrand::Rng;
use half::{bf16, f16};
use hip_safe::rtc::Compiler;
use hip_safe::{Device, Stream};
use hiptensor_test_util::harness::{Test, TestResult};

use super::{gpu_of, lacks_clang, unless_on};
use crate::expressions::since_hip_7;
use crate::support::{Kernels, threads};

/// The targets, and their instructions. A number of blocks follows a `*`.
const INSTRUCTIONS: [(&[&str], &str); 7] = [
    (
        &["gfx90a", "gfx942", "gfx950"],
        "f32_4x4x1f32*16 f32_16x16x1f32*4 f32_32x32x1f32*2 f32_16x16x4f32 f32_32x32x2f32 \
         f32_4x4x4f16*16 f32_16x16x4f16*4 f32_32x32x4f16*2 f32_16x16x16f16 f32_32x32x8f16 \
         f32_4x4x4bf16_1k*16 f32_16x16x4bf16_1k*4 f32_32x32x4bf16_1k*2 f32_16x16x16bf16_1k \
         f32_32x32x8bf16_1k i32_4x4x4i8*16 i32_16x16x4i8*4 i32_32x32x4i8*2 f64_4x4x4f64*4 \
         f64_16x16x4f64",
    ),
    (
        &["gfx90a"],
        "f32_4x4x2bf16*16 f32_16x16x2bf16*4 f32_32x32x2bf16*2 f32_16x16x8bf16 f32_32x32x4bf16 \
         i32_16x16x16i8 i32_32x32x8i8",
    ),
    (&["gfx942"], "f32_16x16x8_xf32 f32_32x32x4_xf32"),
    (
        &["gfx942", "gfx950"],
        "i32_16x16x32_i8 i32_32x32x16_i8 f32_16x16x32_fp8_fp8 f32_16x16x32_fp8_bf8 \
         f32_16x16x32_bf8_fp8 f32_16x16x32_bf8_bf8 f32_32x32x16_fp8_fp8 f32_32x32x16_fp8_bf8 \
         f32_32x32x16_bf8_fp8 f32_32x32x16_bf8_bf8",
    ),
    (
        &["gfx950"],
        "f32_16x16x32_f16 f32_32x32x16_f16 f32_16x16x32_bf16 f32_32x32x16_bf16 i32_16x16x64_i8 \
         i32_32x32x32_i8",
    ),
    (
        &["gfx11"],
        "f32_16x16x16_f16_w32 f32_16x16x16_bf16_w32 f16_16x16x16_f16_w32 bf16_16x16x16_bf16_w32 \
         f16_16x16x16_f16_tied_w32 bf16_16x16x16_bf16_tied_w32 i32_16x16x16_iu8_w32 \
         i32_16x16x16_iu4_w32",
    ),
    (
        &["gfx120"],
        "f32_16x16x16_f16_w32_gfx12 f32_16x16x16_bf16_w32_gfx12 f16_16x16x16_f16_w32_gfx12 \
         bf16_16x16x16_bf16_w32_gfx12 i32_16x16x16_iu8_w32_gfx12 i32_16x16x16_iu4_w32_gfx12 \
         i32_16x16x32_iu4_w32_gfx12 f32_16x16x16_fp8_fp8_w32_gfx12 f32_16x16x16_fp8_bf8_w32_gfx12 \
         f32_16x16x16_bf8_fp8_w32_gfx12 f32_16x16x16_bf8_bf8_w32_gfx12",
    ),
];

/// Where A, B and C start in a lane's row of bytes, and its length.
const STARTS: [usize; 3] = [0, 32, 64];
const ROW: usize = 192;

static KERNELS: Kernels = Kernels::new(|| {
    let device = Device::new(0).unwrap();
    let mut source = include_str!("matrix.hip").to_owned();
    for case in cases().filter(|case| case.obstacle(device).is_none()) {
        writeln!(source, "{}", case.kernel()).unwrap();
    }
    Compiler::new(source)
});

pub fn tests() -> Vec<Test> {
    let test = |case: Case| {
        Test::new(case.label(), move |stream| case.multiplies(stream))
            .ignore_if(move |device| case.obstacle(device))
    };
    since_hip_7(cases().map(test).collect())
}

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Mfma,
    Gfx11,
    Gfx12,
}

#[derive(Clone, Copy)]
struct Case {
    targets: &'static [&'static str],
    name: &'static str,
    layout: Layout,
    size: usize,
    depth: usize,
    blocks: usize,
    /// Of A, B and C.
    types: [&'static str; 3],
    /// cbsz, abid and blgp; or whether A and B are signed, and the clamp; or opsel.
    modifiers: [usize; 3],
}

fn cases() -> impl Iterator<Item = Case> {
    let plain = (INSTRUCTIONS.into_iter())
        .flat_map(|(targets, names)| names.split(' ').map(move |name| Case::new(targets, name)));
    plain.flat_map(|case| {
        let others: &[_] = match (case.name, case.layout, case.types[2]) {
            ("f32_16x16x4f16", ..) => &[[2, 1, 1], [2, 3, 2], [2, 0, 3], [0, 0, 4], [0, 0, 7]],
            ("f32_4x4x1f32", ..) => &[[4, 9, 0], [0, 0, 5]],
            ("i32_32x32x4i8", ..) => &[[1, 1, 6]],
            (_, Layout::Mfma, _) => &[],
            (_, _, "i32") => &[[1, 0, 0], [0, 1, 1], [1, 1, 1]],
            (_, Layout::Gfx11, "f16" | "bf16") => &[[1, 0, 0]],
            _ => &[],
        };
        ([[0; 3]].iter().chain(others)).map(move |&modifiers| Case { modifiers, ..case })
    })
}

fn bits(element: &str) -> usize {
    element
        .trim_start_matches(char::is_alphabetic)
        .parse()
        .unwrap()
}

impl Case {
    fn new(targets: &'static [&'static str], entry: &'static str) -> Self {
        let (name, blocks) = entry.split_once('*').unwrap_or((entry, "1"));
        let (c, rest) = name.split_once('_').unwrap();
        let [size, _, rest] = rest.splitn(3, 'x').collect::<Vec<_>>()[..] else {
            panic!("{name} has no shape");
        };
        let (depth, rest) = rest.split_at(rest.find(|it: char| !it.is_numeric()).unwrap());
        let mut words = rest.trim_start_matches('_').split('_');
        let a = words.next().unwrap();
        let b = words.next().filter(|word| word.ends_with('8')).unwrap_or(a);
        Self {
            targets,
            name,
            layout: match targets {
                ["gfx11"] => Layout::Gfx11,
                ["gfx120"] => Layout::Gfx12,
                _ => Layout::Mfma,
            },
            size: size.parse().unwrap(),
            depth: depth.parse().unwrap(),
            blocks: blocks.parse().unwrap(),
            types: [a, b, c],
            modifiers: [0; 3],
        }
    }

    fn builtin(self) -> String {
        let family = if self.layout == Layout::Mfma {
            "mfma"
        } else {
            "wmma"
        };
        format!("{family}_{}", self.name)
    }

    fn label(self) -> String {
        match self.modifiers {
            [0, 0, 0] => self.builtin(),
            [x, y, z] => format!("{}_with_{x}_{y}_{z}", self.builtin()),
        }
    }

    fn takes_native_bf16(self) -> bool {
        self.targets == ["gfx950"] && self.types[0] == "bf16"
    }

    fn obstacle(self, device: Device) -> Option<String> {
        unless_on(device, self.targets).or_else(|| self.takes_native_bf16().then(lacks_clang)?)
    }

    fn lanes(self) -> usize {
        if self.layout == Layout::Mfma { 64 } else { 32 }
    }

    fn has_halves(self) -> bool {
        self.layout == Layout::Gfx11 && bits(self.types[2]) == 16
    }

    fn kernel(self) -> String {
        let vector = |element: &str, count: usize| {
            let (scalar, count) = match (element, bits(element) * count) {
                ("f64", _) => ("double", count),
                ("f32" | "xf32", _) => ("float", count),
                ("f16", _) => ("_Float16", count),
                ("bf16", _) if self.takes_native_bf16() => ("__bf16", count),
                ("bf16", _) => ("short", count),
                (_, 64) if self.layout == Layout::Mfma => ("long", 1),
                (_, all) => ("int", all / 32),
            };
            match count {
                1 => scalar.to_owned(),
                _ => format!("VECTOR({scalar}, {count})"),
            }
        };
        let copies = if self.layout == Layout::Gfx11 { 2 } else { 1 };
        let per_lane = |columns| self.blocks * self.size * columns / self.lanes();
        let input = vector(self.types[0], per_lane(self.depth) * copies);
        let output = vector(
            self.types[2],
            per_lane(self.size) << u8::from(self.has_halves()),
        );
        let [x, y, z] = self.modifiers;
        let arguments = match (self.layout, self.types[2]) {
            (Layout::Mfma, _) => format!("a, b, c, {x}, {y}, {z}"),
            (_, "i32") => format!("{x}, a, {y}, b, c, {z}"),
            _ if self.has_halves() => format!("a, b, c, {x}"),
            _ => "a, b, c".to_owned(),
        };
        let (label, builtin) = (self.label(), self.builtin());
        format!("KERNEL({label}, {input}, {output}, __builtin_amdgcn_{builtin}({arguments}))")
    }

    /// The lane and the index of `A[i][k]` or `B[k][i]`.
    fn input(self, block: usize, i: usize, k: usize) -> (usize, usize) {
        match self.layout {
            Layout::Mfma => {
                let group = self.blocks * self.size;
                let run = self.depth / (64 / group);
                (k / run * group + block * self.size + i, k % run)
            }
            Layout::Gfx11 => (i, k),
            Layout::Gfx12 if bits(self.types[0]) == 16 => (k / 4 % 2 * 16 + i, k / 8 * 4 + k % 4),
            Layout::Gfx12 => (k / (self.depth / 2) * 16 + i, k % (self.depth / 2)),
        }
    }

    /// The lane and the index of `C[i][j]`.
    fn output(self, block: usize, i: usize, j: usize) -> (usize, usize) {
        match (self.layout, self.types[2], self.size) {
            (Layout::Mfma, "f64", 4) => (16 * i + 4 * block + j, 0),
            (Layout::Mfma, "f64", _) => (16 * (i % 4) + j, i / 4),
            (Layout::Mfma, _, 4) => (4 * block + j, i),
            (Layout::Mfma, _, 16) => (16 * (i / 4) + j, 4 * block + i % 4),
            (Layout::Mfma, ..) => (32 * (i / 4 % 2) + j, 16 * block + 4 * (i / 8) + i % 4),
            (Layout::Gfx11, "f16" | "bf16", _) => (16 * (i % 2) + j, i / 2 * 2 + self.modifiers[0]),
            (Layout::Gfx11, ..) => (16 * (i % 2) + j, i / 2),
            (Layout::Gfx12, ..) => (16 * (i / 8) + j, i % 8),
        }
    }

    /// The value of one element of A, B or C, which are operands 0 to 2.
    fn value(self, rows: &[u8], operand: usize, (lane, index): (usize, usize), gpu: &str) -> f64 {
        let element = self.types[operand];
        let width = bits(element);
        let bit =
            |at: usize| u64::from(rows[lane * ROW + STARTS[operand] + at / 8] >> (at % 8) & 1);
        let code: u64 = (0..width).map(|at| bit(index * width + at) << at).sum();
        match element {
            "f64" => f64::from_bits(code),
            "f32" | "xf32" => f32::from_bits(code as u32).into(),
            "f16" => f16::from_bits(code as u16).into(),
            "bf16" => bf16::from_bits(code as u16).into(),
            // Both are an f16 with another bias. FNUZ's is larger by one.
            "fp8" | "bf8" => {
                let (shift, scale) = if element == "fp8" {
                    (7, 256.0)
                } else {
                    (8, 1.0)
                };
                let wide = f16::from_bits(((code & 0x80) << 8 | (code & 0x7f) << shift) as u16);
                f64::from(wide) * scale / if gpu == "gfx942" { 2.0 } else { 1.0 }
            }
            "iu4" | "iu8" if self.modifiers[operand] == 0 => code as f64,
            _ => code as f64 - ((code >> (width - 1)) << width) as f64,
        }
    }

    fn random_rows(self) -> Vec<u8> {
        let mut random = Rng::with_seed(self.label().bytes().map(u64::from).sum());
        let mut rows = Vec::new();
        for _ in 0..self.lanes() {
            for (element, end) in self.types.into_iter().zip([STARTS[1], STARTS[2], ROW]) {
                let end = rows.len() / ROW * ROW + end;
                while rows.len() < end {
                    let x = random.f64() * 4.0 - 2.0;
                    match element {
                        "f64" => rows.extend(x.to_le_bytes()),
                        "f32" | "xf32" => rows.extend((x as f32).to_le_bytes()),
                        "f16" => rows.extend(f16::from_f64(x).to_le_bytes()),
                        "bf16" => rows.extend(bf16::from_f64(x).to_le_bytes()),
                        // These are finite in each variant.
                        "fp8" | "bf8" => rows.push(random.u8(1..0x7c) | random.u8(..2) << 7),
                        // Near the limits, so that many sums wrap or clamp.
                        "i32" => {
                            rows.extend(i32::MIN.wrapping_add((x * 999.0) as i32).to_le_bytes())
                        }
                        _ => rows.push(random.u8(..)),
                    }
                }
            }
        }
        if self.layout == Layout::Gfx11 {
            for start in (0..16 * ROW).step_by(ROW) {
                rows.copy_within(start..start + STARTS[2], start + 16 * ROW);
            }
        }
        rows
    }

    /// An element of D, and the error that rounding may cause.
    fn expected(self, rows: &[u8], [block, i, j]: [usize; 3], gpu: &str) -> (f64, f64) {
        let is_mfma = self.layout == Layout::Mfma;
        let [cbsz, abid, blgp] = if is_mfma { self.modifiers } else { [0; 3] };
        // For each pattern, the quarter of the wavefront that each quarter reads B from.
        let quarters = [
            b"0123", b"0101", b"2323", b"1230", b"0000", b"1111", b"2222", b"3333",
        ];
        let start = self.value(rows, 2, self.output(block, i, j), gpu);
        let (mut sum, mut magnitude) = (start, start.abs());
        for k in 0..self.depth {
            let a = self.input(block - block % (1 << cbsz) + abid, i, k);
            let (lane, index) = self.input(block, j, k);
            let lane = usize::from(quarters[blgp][lane / 16] - b'0') * 16 + lane % 16;
            let product = self.value(rows, 0, a, gpu) * self.value(rows, 1, (lane, index), gpu);
            (sum, magnitude) = (sum + product, magnitude + product.abs());
        }
        let precision = match self.types {
            [.., "i32"] if !is_mfma && self.modifiers[2] == 1 => return ((sum as i32).into(), 0.0),
            [.., "i32"] => return ((sum as i64 as i32).into(), 0.0),
            [.., "f64"] => 48,
            [.., "bf16"] => 6,
            [.., "f16"] | ["xf32", ..] => 8,
            ["fp8" | "bf8", ..] => 12,
            _ => 18,
        };
        (sum, magnitude * 0.5_f64.powi(precision))
    }

    fn multiplies(self, stream: &Stream) -> TestResult {
        let (gpu, before) = (&gpu_of(stream.device()), self.random_rows());
        let words: Vec<u32> = before.chunks(4).map(bytemuck::pod_read_unaligned).collect();
        let words = KERNELS.run(stream, &self.label(), threads(self.lanes() as u32), &words)?;
        let (after, size): (&[u8], _) = (bytemuck::cast_slice(&words), self.size);
        for number in 0..self.blocks * size * size {
            let at @ [block, i, j] = [number / size / size, number / size % size, number % size];
            let (expected, error) = self.expected(&before, at, gpu);
            let (lane, index) = self.output(block, i, j);
            let found = self.value(after, 2, (lane, index), gpu);
            assert!(
                (found - expected).abs() <= error,
                "D{at:?} is {found}, not {expected}"
            );
            if self.name.contains("tied") {
                let spare = |rows| self.value(rows, 2, (lane, index ^ 1), gpu);
                assert_eq!(spare(after), spare(&before), "beside D{at:?}");
            }
        }
        Ok(())
    }
}
