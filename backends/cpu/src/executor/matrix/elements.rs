//! The elements of a matrix, as bits in registers and as numbers.

use half::{bf16, f16};

use crate::target::matrix::Element;
use crate::target::{CDNA2, CDNA3, Target};

pub(super) fn read(registers: &[u8], element: Element, index: usize) -> u64 {
    let (bits, first) = (element.bits(), index * element.bits());
    let bytes = registers[first / 8..][..bits.div_ceil(8)].iter().rev();
    let word = bytes.fold(0, |word, &byte| word << 8 | u64::from(byte));
    word >> (first % 8) & u64::MAX >> (64 - bits)
}

/// For elements of whole bytes.
pub(super) fn write(registers: &mut [u8], element: Element, index: usize, code: u64) {
    let bytes = element.bits() / 8;
    registers[index * bytes..][..bytes].copy_from_slice(&code.to_le_bytes()[..bytes]);
}

pub(super) struct Format {
    pub element: Element,
    pub target: Target,
    pub is_unsigned: bool,
    /// Whether an integer saturates instead of wrapping.
    pub clamps: bool,
}

impl Format {
    pub fn decode(&self, code: u64) -> f64 {
        // CDNA 2 reads a subnormal 16-bit operand as zero.
        let flushed = |exponent_mask: u64| match code & exponent_mask {
            0 if self.target.is_in(CDNA2) => code as u16 & 0x8000,
            _ => code as u16,
        };
        match self.element {
            Element::I4 | Element::I8 | Element::I32 if self.is_unsigned => code as f64,
            Element::I4 | Element::I8 | Element::I32 => {
                let unused = 64 - self.element.bits();
                ((code as i64) << unused >> unused) as f64
            }
            Element::Fp8 => self.decode_fp8(code as u8, 3),
            Element::Bf8 => self.decode_fp8(code as u8, 2),
            Element::F16 => f16::from_bits(flushed(0x7c00)).to_f64(),
            Element::Bf16 => bf16::from_bits(flushed(0x7f80)).to_f64(),
            Element::Xf32 if f32::from_bits(code as u32).is_nan() => f64::NAN,
            Element::Xf32 => f32::from_bits(code as u32 & !0x1fff).into(),
            Element::F32 => f32::from_bits(code as u32).into(),
            Element::F64 => f64::from_bits(code),
        }
    }

    /// CDNA 3 has the FNUZ variants, and later GPUs those of OCP.
    fn decode_fp8(&self, code: u8, fraction_bits: i32) -> f64 {
        let (is_fnuz, magnitude) = (self.target.is_in(CDNA3), i32::from(code & 0x7f));
        let value = match (is_fnuz, fraction_bits, magnitude) {
            (true, ..) if code == 0x80 => f64::NAN,
            (false, 2, 0x7c) => f64::INFINITY,
            (false, 2, 0x7d..) | (false, 3, 0x7f) => f64::NAN,
            _ => {
                let bias = (64 >> fraction_bits) - i32::from(!is_fnuz);
                let exponent = (magnitude >> fraction_bits).max(1);
                let significand = magnitude - ((exponent - 1) << fraction_bits);
                f64::from(significand) * 2_f64.powi(exponent - bias - fraction_bits)
            }
        };
        if code & 0x80 == 0 { value } else { -value }
    }

    /// For the elements that C can have.
    pub fn encode(&self, value: f64) -> u64 {
        match self.element {
            Element::I32 if self.clamps => value as i32 as u64,
            Element::I32 => value as i64 as u64,
            Element::F16 => f16::from_f64(value).to_bits().into(),
            Element::Bf16 => bf16::from_f64(value).to_bits().into(),
            Element::F64 => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        }
    }
}
