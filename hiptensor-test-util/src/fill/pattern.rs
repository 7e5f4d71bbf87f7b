//! The value that a fill gives each element. `kernels/pattern.hip` is the device's.

use std::f64::consts::{LN_2, PI};

use bytemuck::{Pod, Zeroable};
use num_traits::Float;

use crate::Element;
use crate::element::{Bits, from_bits};
use crate::number::{Real, Scalar, vectorised};

/// `Pattern` in `kernels/pattern.hip`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    HipTensor,
    Positive,
    Value,
    Uniform,
    Normal,
    FastUniform,
    FastNormal,
    Mask,
}

/// `Parameters` in `kernels/pattern.hip`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Parameters {
    pub seed: u64,
    /// One element, the ends of an integer range, or two of the work type: the ends of a float
    /// range, or a mean and a deviation. For a mask, how many of the 2³² draws are true.
    pub values: Bits,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Pattern {
    pub kind: Kind,
    pub parameters: Parameters,
}

impl Pattern {
    pub fn new(kind: Kind, seed: u64, values: Bits) -> Self {
        let parameters = Parameters { seed, values };
        Self { kind, parameters }
    }

    /// Gives `elements` the values from the index `first` on.
    pub fn fill<T: Element>(self, first: usize, elements: &mut [T]) {
        vectorised(
            #[inline(always)]
            // With the kind as a constant, the loops of the cheap ones vectorise.
            || match self.kind {
                Kind::Value => self.fill_as(Kind::Value, first, elements),
                Kind::HipTensor => self.fill_as(Kind::HipTensor, first, elements),
                Kind::Positive => self.fill_as(Kind::Positive, first, elements),
                Kind::Uniform => self.fill_as(Kind::Uniform, first, elements),
                Kind::FastNormal => self.fill_as(Kind::FastNormal, first, elements),
                other => self.fill_as(other, first, elements),
            },
        );
    }

    #[inline(always)]
    fn fill_as<T: Element>(self, kind: Kind, first: usize, elements: &mut [T]) {
        for (position, element) in elements.iter_mut().enumerate() {
            *element = Self { kind, ..self }.element(first + position);
        }
    }

    #[inline(always)]
    pub fn element<T: Element>(&self, index: usize) -> T {
        let mut element = [from_bits::<T>(self.parameters.values)];
        if self.kind != Kind::Value {
            let parts: &mut [T::Component] = bytemuck::cast_slice_mut(&mut element);
            for (part, value) in parts.iter_mut().enumerate() {
                let counter = index as u64 * T::DATA_TYPE.parts() as u64 + part as u64;
                *value = self.component(index as u32, counter);
            }
        }
        element[0]
    }

    #[inline(always)]
    fn component<C: Element + Scalar>(&self, index: u32, counter: u64) -> C {
        let Parameters { seed, values } = self.parameters;
        let hashed = || hiptensor_value(index.wrapping_add(seed as u32) % u32::MAX);
        let [first, second]: [C::Work; 2] = from_bits(values);
        let in_integer_range = |bits: u64| {
            let count = u128::from(values[1].wrapping_sub(values[0])) + 1;
            C::wrapped(values[0].wrapping_add(((u128::from(bits) * count) >> 64) as u64))
        };
        C::from_work(match self.kind {
            Kind::FastUniform if size_of::<C>() <= 2 && !C::DATA_TYPE.is_integer() => {
                let share: C::Work = Real::of(1.0 / 65536.0);
                let step = second.mul_add(share, first * -share);
                C::Work::of(draw(seed, counter, 16) >> 48).mul_add(step, first)
            }
            Kind::Uniform | Kind::FastUniform => {
                let is_integer = C::DATA_TYPE.is_integer();
                let bits = match self.kind {
                    Kind::Uniform => random_bits(seed, counter),
                    _ if size_of::<C>() == 1 => draw(seed, counter, 16),
                    _ => draw(seed, counter, 32),
                };
                if is_integer {
                    return in_integer_range(bits);
                }
                let share: C::Work = unit(bits);
                let value = share.mul_add(second, (-share).mul_add(first, first));
                num_traits::clamp(value, first, second)
            }
            Kind::Normal | Kind::FastNormal => {
                let standard = match self.kind {
                    Kind::Normal => standard_normal(seed, counter),
                    _ => fast_standard_normal(seed, counter),
                };
                let value = second.mul_add(standard, first);
                if C::DATA_TYPE.is_integer() {
                    Real::of(value.as_f64().round_ties_even())
                } else {
                    value
                }
            }
            Kind::Mask => return C::wrapped((draw(seed, counter, 32) >> 32 < values[0]).into()),
            Kind::Positive => Real::of(hashed() + 1.0001),
            Kind::HipTensor | Kind::Value => Real::of(hashed()),
        })
    }
}

#[inline]
fn hiptensor_value(counter: u32) -> f32 {
    let state = counter
        .wrapping_mul(747_796_405)
        .wrapping_add(2_891_336_453);
    let word = ((state >> ((state >> 28) + 4)) ^ state).wrapping_mul(277_803_737);
    (((word >> 22) ^ word) as f32 / 4_294_967_296.0 - 0.5) * 2.0
}

/// SplitMix64 at any position of its sequence.
#[inline]
pub(crate) fn random_bits(key: u64, counter: u64) -> u64 {
    let mut bits = key.wrapping_add(counter.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A component's `width` bits of those that it shares with its neighbours, at the top of the word.
#[inline]
fn draw(key: u64, counter: u64, width: u64) -> u64 {
    let group = 64 / width;
    random_bits(key, counter / group) >> (counter % group * width) << (64 - width)
}

/// Uniform in [0, 1).
#[inline]
fn unit<F: Real>(bits: u64) -> F {
    F::of(bits >> (63 - F::FRACTION_BITS)) / F::of(2u64 << F::FRACTION_BITS)
}

/// The Box-Muller transform. Maths libraries differ in their last bits, so it has its own functions.
#[inline]
fn standard_normal<F: Real>(key: u64, counter: u64) -> F {
    let share = F::of(random_bits(key, 2 * counter) | 1) / F::of(u64::MAX);
    let radius = square_root(F::of(-2).mul_add(logarithm(share), F::zero()));
    let phase = unit::<F>(random_bits(key, 2 * counter + 1)) - F::of(0.5);
    radius * sine(phase * F::of(PI))
}

/// The same with both of its results, which go to neighbouring components.
#[inline(always)]
fn fast_standard_normal<F: Real>(key: u64, counter: u64) -> F {
    let pair = counter / 2;
    let (share, second, is_behind) = if size_of::<F>() == 8 {
        let [first, second] = [0, 1].map(|step| random_bits(key, 2 * pair + step));
        (F::of(first | 1) / F::of(u64::MAX), second, second & 1)
    } else {
        let bits = random_bits(key, pair);
        (
            F::of(bits as u32 | 1) / F::of(u32::MAX),
            bits,
            bits >> 32 & 1,
        )
    };
    let radius = fast_square_root(F::of(-2).mul_add(logarithm(share), F::zero()));
    let phase = unit::<F>(second) - F::of(0.5);
    let phase = match (counter % 2, is_behind) {
        (0, _) => phase,
        (_, 0) => F::of(0.5) - phase.abs(),
        _ => -(F::of(0.5) - phase.abs()),
    };
    radius * sine(phase * F::of(PI))
}

#[inline(always)]
fn logarithm<F: Real>(value: F) -> F {
    let biased = (value.bits() + F::ONE_BITS - F::of(0.75).bits()) >> F::FRACTION_BITS;
    let exponent = biased as i64 - (F::ONE_BITS >> F::FRACTION_BITS) as i64;
    let mantissa = F::with_bits(
        value
            .bits()
            .wrapping_sub((exponent << F::FRACTION_BITS) as u64),
    );
    let ratio = (mantissa - F::one()) / (mantissa + F::one());
    let mut series = F::zero();
    for term in (0..=F::FRACTION_BITS / 5).rev() {
        series = series.mul_add(ratio * ratio, F::of(2) / F::of(2 * term + 1));
    }
    F::of(exponent).mul_add(F::of(LN_2), series * ratio)
}

#[inline]
fn square_root<F: Real>(value: F) -> F {
    let guess = F::with_bits((value.bits() + F::ONE_BITS) >> 1);
    (0..4).fold(guess, |root, _| (root + value / root) * F::of(0.5))
}

/// Newton's method on the reciprocal, which needs no division.
#[inline(always)]
fn fast_square_root<F: Real>(value: F) -> F {
    let guess = 3 * (F::ONE_BITS >> 1) - (69 << (F::FRACTION_BITS - 10));
    let mut inverse = F::with_bits(guess - (value.bits() >> 1));
    for _ in 0..if size_of::<F>() == 8 { 4 } else { 3 } {
        inverse = inverse * (value * F::of(-0.5) * inverse).mul_add(inverse, F::of(1.5));
    }
    value * inverse
}

/// For angles within a quarter turn of zero.
#[inline(always)]
fn sine<F: Real>(angle: F) -> F {
    let mut series = F::one();
    for term in (1..=F::FRACTION_BITS / 7 + 3).rev() {
        let step = F::of(-1) / F::of(2 * term * (2 * term + 1));
        series = (angle * angle * step).mul_add(series, F::one());
    }
    angle * series
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_against_the_library<F: Real + std::fmt::Debug>() {
        let close =
            |ours: F, theirs: F| (ours - theirs).abs() <= F::of(4) * F::epsilon() * theirs.abs();
        for counter in 0..20_000 {
            let share = unit::<F>(random_bits(1, counter)) / F::of(1u64 << (counter % 60));
            assert!(close(logarithm(share), share.ln()), "ln {share:?}");
            assert!(close(square_root(-share.ln()), (-share.ln()).sqrt()));
            assert!(close(fast_square_root(-share.ln()), (-share.ln()).sqrt()));
            let angle = (unit::<F>(random_bits(2, counter)) - F::of(0.5)) * F::of(PI);
            assert!(close(sine(angle), angle.sin()), "sin {angle:?}");
        }
    }

    #[test]
    fn our_functions_are_accurate() {
        check_against_the_library::<f32>();
        check_against_the_library::<f64>();
    }

    #[test]
    fn random_bits_are_splitmix64() {
        assert_eq!(random_bits(0, 0), 0xe220_a839_7b1d_cdaf);
        assert_eq!(random_bits(0, 1), 0x6e78_9e6a_a1b9_65f4);
    }

    /// The kernel's shortcut to bf16, for every significand.
    #[test]
    fn veltkamp_splitting_rounds_to_nearest_even() {
        for value in (1f32.to_bits()..2f32.to_bits()).map(f32::from_bits) {
            let scaled = value * 65537.0;
            let split = (scaled - (scaled - value)).to_bits() >> 16;
            assert_eq!(split as u16, half::bf16::from_f32(value).to_bits());
        }
    }
}
