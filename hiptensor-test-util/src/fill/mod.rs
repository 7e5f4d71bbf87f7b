//! Filling tensors with reproducible values.

mod device;
pub(crate) mod pattern;

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use hip_safe::DeviceSlice;
use num_traits::Float;
use rayon::prelude::*;

use crate::element::to_bits;
use crate::layout::Layout;
use crate::number::{Real, Scalar};
use crate::{Bool, Element, Error, Result, TensorDescriptor};
use pattern::{Kind, Pattern, random_bits};

type Work<T> = <<T as Element>::Component as Scalar>::Work;

/// Fills a device buffer with reproducible values.
///
/// Floats get [hipTensor's](Fill::hiptensor) for this seed, in [-1, 1]. Those would leave integers 0, so
/// they are uniform from -100 to 100, or from 0 to 200 if unsigned. Half of the `Bool`s are true.
///
/// The work is queued on the buffer's stream. [`Fill`] has other values and strided tensors.
pub fn fill<T: Element>(tensor: &mut DeviceSlice<T>, seed: u32) -> Result<()> {
    Fill::usual(seed).on_device(tensor)
}

/// Values to fill a tensor with. Each depends on the element's index alone, and the host and every
/// device give the same bits.
///
/// ```
/// use hiptensor_test_util::Fill;
///
/// let mut dice = [0u8; 100];
/// Fill::fast_uniform(1..=6, 42).on_host(&mut dice)?;
/// assert!(dice.iter().all(|die| (1..=6).contains(die)));
/// # Ok::<(), hiptensor_test_util::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is filled until `on_device` or `on_host` is called"]
pub struct Fill<'a, T> {
    pattern: Result<Pattern>,
    tensor: Option<&'a TensorDescriptor>,
    element: PhantomData<T>,
}

impl<'a, T: Element> Fill<'a, T> {
    /// hipTensor's values in [-1, 1], to replay a C++ test.
    ///
    /// Neighbouring seeds give shifted copies, the real part equals the imaginary one, f64 gets 24
    /// random bits, and integers are truncated to 0. Prefer [`fast_uniform`](Self::fast_uniform) in new
    /// tests.
    pub fn hiptensor(seed: u32) -> Self {
        Self::new(Ok(Pattern::new(Kind::HipTensor, seed.into(), [0; 2])))
    }

    /// hipTensor's positive values: those of [`hiptensor`](Self::hiptensor) plus 1.0001.
    pub fn positive(seed: u32) -> Self {
        Self::new(Ok(Pattern::new(Kind::Positive, seed.into(), [0; 2])))
    }

    /// Copies of one value.
    pub fn value(value: T) -> Self {
        Self::new(Ok(Pattern::new(Kind::Value, 0, to_bits(value))))
    }

    /// Independent values, uniform over a range. An open end is the type's finite limit.
    /// [`fast_uniform`](Self::fast_uniform) is quicker.
    ///
    /// A range that is empty or not finite makes the fill return an error.
    pub fn uniform(range: impl RangeBounds<T::Component>, seed: u64) -> Self {
        let end = |bound: Bound<&T::Component>, is_start| match bound {
            Bound::Included(&value) => Some(value),
            Bound::Excluded(value) => value.neighbour(is_start),
            Bound::Unbounded if is_start => Some(Scalar::LOWEST),
            Bound::Unbounded => Some(Scalar::HIGHEST),
        };
        let bounds = (range.start_bound(), range.end_bound());
        let ends = end(bounds.0, true).zip(end(bounds.1, false));
        let values = match ends.map(|(low, high)| [low, high]) {
            Some(ends) if ends[0] <= ends[1] && ends.iter().all(|e| e.as_f64().is_finite()) => {
                Ok(match T::DATA_TYPE.is_integer() {
                    true => ends.map(|end| end.as_integer() as u64),
                    false => to_bits(ends.map(Work::<T>::of)),
                })
            }
            _ => Err(format!("the range {bounds:?} is empty or not finite")),
        };
        Self::random(Kind::Uniform, seed, values)
    }

    /// Independent values from a normal distribution. Integers and 8-bit floats are rounded and
    /// saturate. [`fast_normal`](Self::fast_normal) is quicker.
    ///
    /// A negative deviation, or a parameter that is not finite, makes the fill return an error.
    pub fn normal(mean: f64, standard_deviation: f64, seed: u64) -> Self {
        let values = [mean, standard_deviation].map(Work::<T>::of);
        let valid = standard_deviation >= 0.0 && values.iter().all(|value| value.is_finite());
        let values = valid.then(|| to_bits(values)).ok_or_else(|| {
            format!(
                "the mean {mean:?} and the deviation {standard_deviation:?} must be finite in {}, \
                 and the deviation not negative",
                T::DATA_TYPE
            )
        });
        Self::random(Kind::Normal, seed, values)
    }

    /// As [`uniform`](Self::uniform), but neighbours share their random bits, which gives other
    /// values in less time. Floats of 8 and 16 bits are rounded from 65,536 even steps. No integer is
    /// more likely than another by over 1 part in 256.
    ///
    /// Types of 64 bits, and ranges of over 2²⁴ integers but for powers of two, need all the bits.
    /// They get the values of `uniform`.
    pub fn fast_uniform(range: impl RangeBounds<T::Component>, seed: u64) -> Self {
        let mut fill = Self::uniform(range, seed);
        if let Ok(pattern) = &mut fill.pattern {
            let [low, high] = pattern.parameters.values;
            let count = high.wrapping_sub(low).wrapping_add(1);
            let is_even = !T::DATA_TYPE.is_integer() || count <= 1 << 24 || count.is_power_of_two();
            if is_even && size_of::<T::Component>() < 8 {
                pattern.kind = Kind::FastUniform;
            }
        }
        fill
    }

    /// As [`normal`](Self::normal), but neighbours share their work, which gives other values in
    /// less time. Floats narrower than f64 stay within 6.7 deviations of the mean.
    pub fn fast_normal(mean: f64, standard_deviation: f64, seed: u64) -> Self {
        let mut fill = Self::normal(mean, standard_deviation, seed);
        if let Ok(pattern) = &mut fill.pattern {
            pattern.kind = Kind::FastNormal;
        }
        fill
    }

    /// Fills only the elements of this tensor, with the values that they would get with no padding.
    pub fn tensor(mut self, tensor: &'a TensorDescriptor) -> Self {
        self.tensor = Some(tensor);
        self
    }

    /// Queues the fill on the buffer's stream.
    pub fn on_device(&self, buffer: &mut DeviceSlice<T>) -> Result<()> {
        device::fill(self.pattern.clone()?, &self.layout(buffer.len())?, buffer)
    }

    /// Fills a slice. It needs no device.
    pub fn on_host(&self, buffer: &mut [T]) -> Result<()> {
        let (pattern, layout) = (self.pattern.clone()?, self.layout(buffer.len())?);
        if layout.is_dense() {
            fill_slice(pattern, &mut buffer[..layout.len]);
        } else {
            let offsets = layout.offsets(0..layout.len).enumerate();
            offsets.for_each(|(index, offset)| buffer[offset] = pattern.element(index));
        }
        Ok(())
    }

    /// The values of [`fill`].
    pub(crate) fn usual(seed: u32) -> Self {
        if !T::DATA_TYPE.is_integer() {
            return Self::hiptensor(seed);
        }
        // Both ends saturate.
        let low = T::Component::from_work(Real::of(-100));
        let high = T::Component::from_work(Real::of(low.as_f64() + 200.0));
        Self::fast_uniform(low..=high, seed.into())
    }

    fn new(pattern: Result<Pattern>) -> Self {
        Self {
            pattern,
            tensor: None,
            element: PhantomData,
        }
    }

    fn random(kind: Kind, seed: u64, values: Result<[u64; 2], String>) -> Self {
        // Hashing the seed puts the sequences of neighbouring seeds far apart.
        let pattern = values.map(|values| Pattern::new(kind, random_bits(seed, 0), values));
        Self::new(pattern.map_err(Error::InvalidDistribution))
    }

    fn layout(&self, len: usize) -> Result<Layout> {
        let Some(tensor) = self.tensor else {
            return Ok(Layout::dense(len));
        };
        let layout = Layout::of([tensor; 2], [len; 2])?;
        match layout.is_nested() {
            true => Ok(layout),
            false => Err(Error::OverlappingModes(tensor.to_string())),
        }
    }
}

impl Fill<'_, Bool> {
    /// Independent values, each true with the chance `share`. One outside 0 to 1 makes the fill
    /// return an error.
    pub fn mask(share: f64, seed: u64) -> Self {
        let values = match (0.0..=1.0).contains(&share) {
            true => Ok([(share * 2f64.powi(32)).round() as u64, 0]),
            false => Err(format!("the share {share:?} is not between 0 and 1")),
        };
        Self::random(Kind::Mask, seed, values)
    }
}

fn fill_slice<T: Element>(pattern: Pattern, slice: &mut [T]) {
    const BATCH: usize = 1 << 16;
    let fill_batch = |(batch, elements): (usize, &mut [T])| {
        pattern.fill(batch * BATCH, elements);
    };
    if slice.len() <= BATCH {
        fill_batch((0, slice));
    } else {
        slice.par_chunks_mut(BATCH).enumerate().for_each(fill_batch);
    }
}
