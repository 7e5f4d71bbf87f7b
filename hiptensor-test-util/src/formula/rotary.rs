//! Rotary position embedding.

use super::{Precision, Tracked, computing_for, invalid, read_tensor};
use crate::{AsOperand, Reference, Result, Shape, TensorDescriptor};

/// Rotary position embedding of a tensor whose last three modes are tokens, heads and features.
///
/// Pair `i` of a head's `d` features turns by the angle `position * base^(-2i / d)`. The bound allows for
/// the rounding of that angle, which grows with the position. It also allows for tables of sines
/// and cosines, and for products, in the input's type.
///
/// ```
/// use hiptensor_test_util::{Rotary, assert_close};
///
/// let expected = Rotary::new(&[1, 1, 2])?.first_position(8000).of(&[1.0f32, 0.0])?;
/// assert_close!([8000f32.cos(), 8000f32.sin()], expected);
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is computed until `of` is called"]
pub struct Rotary {
    tensor: TensorDescriptor,
    /// Tokens, heads and features.
    lengths: [usize; 3],
    base: f64,
    first_position: usize,
    rotated: usize,
    is_interleaved: bool,
}

impl Rotary {
    /// For an input and a result of this shape. Any modes before the last three are a batch. For
    /// heads that come before tokens in memory, give a descriptor with those strides.
    pub fn new(shape: &(impl Shape + ?Sized)) -> Result<Self> {
        let tensor = shape.descriptor()?;
        let lengths = *tensor.lengths().last_chunk().ok_or_else(|| {
            invalid(format!(
                "rotary embedding needs tokens, heads and features, not the lengths {:?}",
                tensor.lengths()
            ))
        })?;
        Ok(Self {
            tensor,
            lengths,
            base: 10_000.0,
            first_position: 0,
            rotated: lengths[2],
            is_interleaved: false,
        })
    }

    /// The base of the frequencies, which models call theta. It is 10,000 unless set.
    pub fn base(mut self, base: f64) -> Self {
        self.base = base;
        self
    }

    /// The position of the first token. It is 0 unless set.
    pub fn first_position(mut self, position: usize) -> Self {
        self.first_position = position;
        self
    }

    /// Turns only so many of each head's first features, and copies the rest.
    pub fn rotated(mut self, features: usize) -> Self {
        self.rotated = features;
        self
    }

    /// Pairs neighbours, as GPT-J does. Otherwise feature `i` pairs with `i + d / 2`, as in GPT-NeoX.
    pub fn interleaved(mut self) -> Self {
        self.is_interleaved = true;
        self
    }

    /// The reference for an input on the host or the device.
    pub fn of<T: Precision>(&self, x: &(impl AsOperand<T> + ?Sized)) -> Result<Reference<f64>> {
        let (rotated, features) = (self.rotated, self.lengths[2]);
        if rotated % 2 != 0 || rotated > features {
            return Err(invalid(format!(
                "cannot rotate {rotated} of {features} features in pairs"
            )));
        }
        if !(self.base > 0.0 && self.base.is_finite()) {
            return Err(invalid(format!(
                "the base is {}, and must be finite and above 0",
                self.base
            )));
        }
        let x = read_tensor(x, &self.tensor)?;
        computing_for!(T, rotate(self, &x))
    }
}

fn rotate<C: Precision, T: Precision>(rotary: &Rotary, x: &[f64]) -> Result<Reference<f64>> {
    let ([tokens, heads, features], pairs) = (rotary.lengths, rotary.rotated / 2);
    let frequency = |pair: usize| {
        let direct = Tracked::<C>::of(rotary.base).powf(-(pair as f64) / pairs as f64);
        // As a power of the ratio of neighbours, it has that ratio's error and a product's at each step.
        direct.loosened(4.0 * pair as f64)
    };
    let frequencies: Vec<_> = (0..pairs.min(x.len())).map(frequency).collect();
    Reference::from_rows(&rotary.tensor, |row| {
        let position = Tracked::of(rotary.first_position as f64 + (row / heads % tokens) as f64);
        let x = x[row * features..][..features].iter();
        let mut x: Vec<_> = x.map(|&x| Tracked::<C>::within(x, 0.0)).collect();
        for (pair, &frequency) in frequencies.iter().enumerate() {
            let [first, second] = match rotary.is_interleaved {
                true => [2 * pair, 2 * pair + 1],
                false => [pair, pair + pairs],
            };
            let angle = position * frequency;
            let [sin, cos] = [angle.sin(), angle.cos()].map(Tracked::round_to::<T>);
            let product = |at: usize, factor: Tracked<C>| (x[at] * factor).round_to::<T>();
            (x[first], x[second]) = (
                product(first, cos) - product(second, sin),
                product(first, sin) + product(second, cos),
            );
        }
        x
    })
}
