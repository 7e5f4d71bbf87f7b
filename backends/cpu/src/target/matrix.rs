//! The matrix instructions, and where each keeps its matrices in the lanes' registers.
//!
//! The layouts are those of AMD's Matrix Instruction Calculator.

use Element::{Bf8, Bf16, F16, F32, F64, Fp8, I4, I8, I32, Xf32};

use super::{CDNA, CDNA2, CDNA3, CDNA4, Families, RDNA3, RDNA4};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    I4,
    I8,
    I32,
    /// E4M3, in the target's variant.
    Fp8,
    /// E5M2, in the target's variant.
    Bf8,
    F16,
    Bf16,
    /// An f32 of whose fraction only ten bits count.
    Xf32,
    F32,
    F64,
}

impl Element {
    pub fn bits(self) -> usize {
        match self {
            I4 => 4,
            I8 | Fp8 | Bf8 => 8,
            F16 | Bf16 => 16,
            I32 | Xf32 | F32 => 32,
            F64 => 64,
        }
    }
}

/// `D = A B + C` for each of some blocks. A is `size` by `depth`, and C and D are square.
pub(crate) struct Instruction {
    /// What follows `__builtin_amdgcn_`.
    pub name: &'static str,
    pub families: Families,
    pub size: usize,
    pub depth: usize,
    pub blocks: usize,
    pub a: Element,
    pub b: Element,
    pub c: Element,
}

impl Instruction {
    pub fn named(name: &str) -> Option<&'static Self> {
        INSTRUCTIONS.iter().find(|known| known.name == name)
    }

    pub fn is_mfma(&self) -> bool {
        self.families & CDNA != 0
    }

    pub fn lanes(&self) -> usize {
        if self.is_mfma() { 64 } else { 32 }
    }

    /// How many lanes hold A or B. Any others hold a copy.
    pub fn input_lanes(&self) -> usize {
        match self.families {
            RDNA3 => 16,
            _ => self.lanes(),
        }
    }

    /// The elements of A or B in one lane.
    pub fn input_length(&self) -> usize {
        self.blocks * self.size * self.depth / self.input_lanes()
    }

    /// Whether each element of C takes one half of a register and leaves the other unused.
    pub fn has_spare_halves(&self) -> bool {
        self.families == RDNA3 && self.c.bits() == 16
    }

    /// Whether D has C's spare halves.
    pub fn is_tied(&self) -> bool {
        self.name.contains("_tied_")
    }

    /// The elements of C or D in one lane, with any spare halves.
    pub fn output_length(&self) -> usize {
        (self.blocks * self.size * self.size / self.lanes()) << u8::from(self.has_spare_halves())
    }

    /// The lane that holds one `part` of a row of A, or of a column of B.
    ///
    /// RDNA 4 numbers the 16-bit elements of a row in another order. As it does so for A and B
    /// alike, the products are the same.
    pub fn input_lane(&self, block: usize, row: usize, part: usize) -> usize {
        (part * self.blocks + block) * self.size + row
    }

    /// The lane and the register that hold an element of C or D.
    pub fn output_place(&self, block: usize, row: usize, column: usize) -> (usize, usize) {
        // A lane has this many neighbouring rows of a column. Such strips go round the lanes.
        let height = match (self.families, self.c) {
            (RDNA3, _) | (_, F64) => 1,
            (RDNA4, _) => 8,
            _ => 4,
        };
        let band = match self.c {
            F64 => row * self.blocks + block,
            _ => (block * self.size + row) / height,
        };
        let (strip, lanes) = (band * self.size + column, self.lanes());
        (strip % lanes, strip / lanes * height + row % height)
    }
}

const fn row(
    name: &'static str,
    families: Families,
    [size, depth, blocks]: [usize; 3],
    [a, b, c]: [Element; 3],
) -> Instruction {
    Instruction {
        name,
        families,
        size,
        depth,
        blocks,
        a,
        b,
        c,
    }
}

#[rustfmt::skip]
static INSTRUCTIONS: &[Instruction] = &[
    row("mfma_f32_4x4x1f32", CDNA, [4, 1, 16], [F32, F32, F32]),
    row("mfma_f32_16x16x1f32", CDNA, [16, 1, 4], [F32, F32, F32]),
    row("mfma_f32_16x16x4f32", CDNA, [16, 4, 1], [F32, F32, F32]),
    row("mfma_f32_32x32x1f32", CDNA, [32, 1, 2], [F32, F32, F32]),
    row("mfma_f32_32x32x2f32", CDNA, [32, 2, 1], [F32, F32, F32]),
    row("mfma_f32_16x16x8_xf32", CDNA3, [16, 8, 1], [Xf32, Xf32, F32]),
    row("mfma_f32_32x32x4_xf32", CDNA3, [32, 4, 1], [Xf32, Xf32, F32]),
    row("mfma_f64_4x4x4f64", CDNA, [4, 4, 4], [F64, F64, F64]),
    row("mfma_f64_16x16x4f64", CDNA, [16, 4, 1], [F64, F64, F64]),
    row("mfma_f32_4x4x4f16", CDNA, [4, 4, 16], [F16, F16, F32]),
    row("mfma_f32_16x16x4f16", CDNA, [16, 4, 4], [F16, F16, F32]),
    row("mfma_f32_16x16x16f16", CDNA, [16, 16, 1], [F16, F16, F32]),
    row("mfma_f32_32x32x4f16", CDNA, [32, 4, 2], [F16, F16, F32]),
    row("mfma_f32_32x32x8f16", CDNA, [32, 8, 1], [F16, F16, F32]),
    row("mfma_f32_16x16x32_f16", CDNA4, [16, 32, 1], [F16, F16, F32]),
    row("mfma_f32_32x32x16_f16", CDNA4, [32, 16, 1], [F16, F16, F32]),
    row("mfma_f32_4x4x2bf16", CDNA2, [4, 2, 16], [Bf16, Bf16, F32]),
    row("mfma_f32_16x16x2bf16", CDNA2, [16, 2, 4], [Bf16, Bf16, F32]),
    row("mfma_f32_16x16x8bf16", CDNA2, [16, 8, 1], [Bf16, Bf16, F32]),
    row("mfma_f32_32x32x2bf16", CDNA2, [32, 2, 2], [Bf16, Bf16, F32]),
    row("mfma_f32_32x32x4bf16", CDNA2, [32, 4, 1], [Bf16, Bf16, F32]),
    row("mfma_f32_4x4x4bf16_1k", CDNA, [4, 4, 16], [Bf16, Bf16, F32]),
    row("mfma_f32_16x16x4bf16_1k", CDNA, [16, 4, 4], [Bf16, Bf16, F32]),
    row("mfma_f32_16x16x16bf16_1k", CDNA, [16, 16, 1], [Bf16, Bf16, F32]),
    row("mfma_f32_32x32x4bf16_1k", CDNA, [32, 4, 2], [Bf16, Bf16, F32]),
    row("mfma_f32_32x32x8bf16_1k", CDNA, [32, 8, 1], [Bf16, Bf16, F32]),
    row("mfma_f32_16x16x32_bf16", CDNA4, [16, 32, 1], [Bf16, Bf16, F32]),
    row("mfma_f32_32x32x16_bf16", CDNA4, [32, 16, 1], [Bf16, Bf16, F32]),
    row("mfma_i32_4x4x4i8", CDNA, [4, 4, 16], [I8, I8, I32]),
    row("mfma_i32_16x16x4i8", CDNA, [16, 4, 4], [I8, I8, I32]),
    row("mfma_i32_32x32x4i8", CDNA, [32, 4, 2], [I8, I8, I32]),
    row("mfma_i32_16x16x16i8", CDNA2, [16, 16, 1], [I8, I8, I32]),
    row("mfma_i32_32x32x8i8", CDNA2, [32, 8, 1], [I8, I8, I32]),
    row("mfma_i32_16x16x32_i8", CDNA3 | CDNA4, [16, 32, 1], [I8, I8, I32]),
    row("mfma_i32_32x32x16_i8", CDNA3 | CDNA4, [32, 16, 1], [I8, I8, I32]),
    row("mfma_i32_16x16x64_i8", CDNA4, [16, 64, 1], [I8, I8, I32]),
    row("mfma_i32_32x32x32_i8", CDNA4, [32, 32, 1], [I8, I8, I32]),
    row("mfma_f32_16x16x32_fp8_fp8", CDNA3 | CDNA4, [16, 32, 1], [Fp8, Fp8, F32]),
    row("mfma_f32_32x32x16_fp8_fp8", CDNA3 | CDNA4, [32, 16, 1], [Fp8, Fp8, F32]),
    row("mfma_f32_16x16x32_fp8_bf8", CDNA3 | CDNA4, [16, 32, 1], [Fp8, Bf8, F32]),
    row("mfma_f32_32x32x16_fp8_bf8", CDNA3 | CDNA4, [32, 16, 1], [Fp8, Bf8, F32]),
    row("mfma_f32_16x16x32_bf8_fp8", CDNA3 | CDNA4, [16, 32, 1], [Bf8, Fp8, F32]),
    row("mfma_f32_32x32x16_bf8_fp8", CDNA3 | CDNA4, [32, 16, 1], [Bf8, Fp8, F32]),
    row("mfma_f32_16x16x32_bf8_bf8", CDNA3 | CDNA4, [16, 32, 1], [Bf8, Bf8, F32]),
    row("mfma_f32_32x32x16_bf8_bf8", CDNA3 | CDNA4, [32, 16, 1], [Bf8, Bf8, F32]),
    row("wmma_f32_16x16x16_f16_w32", RDNA3, [16, 16, 1], [F16, F16, F32]),
    row("wmma_f32_16x16x16_bf16_w32", RDNA3, [16, 16, 1], [Bf16, Bf16, F32]),
    row("wmma_f16_16x16x16_f16_w32", RDNA3, [16, 16, 1], [F16, F16, F16]),
    row("wmma_f16_16x16x16_f16_tied_w32", RDNA3, [16, 16, 1], [F16, F16, F16]),
    row("wmma_bf16_16x16x16_bf16_w32", RDNA3, [16, 16, 1], [Bf16, Bf16, Bf16]),
    row("wmma_bf16_16x16x16_bf16_tied_w32", RDNA3, [16, 16, 1], [Bf16, Bf16, Bf16]),
    row("wmma_i32_16x16x16_iu8_w32", RDNA3, [16, 16, 1], [I8, I8, I32]),
    row("wmma_i32_16x16x16_iu4_w32", RDNA3, [16, 16, 1], [I4, I4, I32]),
    row("wmma_f32_16x16x16_f16_w32_gfx12", RDNA4, [16, 16, 1], [F16, F16, F32]),
    row("wmma_f32_16x16x16_bf16_w32_gfx12", RDNA4, [16, 16, 1], [Bf16, Bf16, F32]),
    row("wmma_f16_16x16x16_f16_w32_gfx12", RDNA4, [16, 16, 1], [F16, F16, F16]),
    row("wmma_bf16_16x16x16_bf16_w32_gfx12", RDNA4, [16, 16, 1], [Bf16, Bf16, Bf16]),
    row("wmma_i32_16x16x16_iu8_w32_gfx12", RDNA4, [16, 16, 1], [I8, I8, I32]),
    row("wmma_i32_16x16x16_iu4_w32_gfx12", RDNA4, [16, 16, 1], [I4, I4, I32]),
    row("wmma_i32_16x16x32_iu4_w32_gfx12", RDNA4, [16, 32, 1], [I4, I4, I32]),
    row("wmma_f32_16x16x16_fp8_fp8_w32_gfx12", RDNA4, [16, 16, 1], [Fp8, Fp8, F32]),
    row("wmma_f32_16x16x16_fp8_bf8_w32_gfx12", RDNA4, [16, 16, 1], [Fp8, Bf8, F32]),
    row("wmma_f32_16x16x16_bf8_fp8_w32_gfx12", RDNA4, [16, 16, 1], [Bf8, Fp8, F32]),
    row("wmma_f32_16x16x16_bf8_bf8_w32_gfx12", RDNA4, [16, 16, 1], [Bf8, Bf8, F32]),
];
