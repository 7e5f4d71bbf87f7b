//! The values of a case's inputs.

use std::fmt;

use crate::convert::from_f64;
use crate::fill::pattern::random_bits;
use crate::number::Scalar;
use crate::{Element, Fill, Result};

/// The values in an input of a [`Check`](crate::Check). A case has a hard kind in at most one input.
///
/// Integers are uniform from -128 to 255, or as far as their type goes, in all kinds but `ZeroRows`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Data {
    /// A normal distribution with a deviation of 1.
    #[default]
    Normal,
    /// A deviation of 64, so that exponentials overflow f32, and sums of squares f16.
    Large,
    /// A deviation of 2⁻¹², so that squares fall below a norm's epsilon.
    Tiny,
    /// A mean of -256 and a deviation of 8, which shows a maximum that starts at 0.
    Negative,
    /// Normal values, with zeros in at least one row along the last mode and in about half of all.
    ZeroRows,
}

impl Data {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Normal,
        Self::Large,
        Self::Tiny,
        Self::Negative,
        Self::ZeroRows,
    ];

    /// `len` elements in rows of `row_length`.
    pub(super) fn values<T: Element>(
        self,
        len: usize,
        row_length: usize,
        seed: u64,
    ) -> Result<Vec<T>> {
        let fill = match self {
            _ if T::DATA_TYPE.is_integer() => {
                let [least, most] =
                    [T::Component::LOWEST, T::Component::HIGHEST].map(Scalar::as_f64);
                let [least, most] =
                    [least.max(-128.0), most.min(255.0)].map(from_f64::<T::Component>);
                Fill::fast_uniform(least..=most, seed)
            }
            Self::Normal | Self::ZeroRows => Fill::fast_normal(0.0, 1.0, seed),
            Self::Large => Fill::fast_normal(0.0, 64.0, seed),
            Self::Tiny => Fill::fast_normal(0.0, 1.0 / 4096.0, seed),
            Self::Negative => Fill::fast_normal(-256.0, 8.0, seed),
        };
        let mut values = filled(&fill, len)?;
        if self == Self::ZeroRows && len > 0 {
            let surely = random_bits(seed, 0) as usize % len.div_ceil(row_length);
            for (row, values) in values.chunks_mut(row_length).enumerate() {
                if row == surely || random_bits(seed, row as u64 + 1) >> 63 == 1 {
                    bytemuck::fill_zeroes(values);
                }
            }
        }
        Ok(values)
    }
}

pub(super) fn filled<T: Element>(fill: &Fill<'_, T>, len: usize) -> Result<Vec<T>> {
    let mut values = crate::shape::zeros(len)?;
    fill.on_host(&mut values)?;
    Ok(values)
}

impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Normal => "normal data",
            Self::Large => "large data",
            Self::Tiny => "tiny data",
            Self::Negative => "negative data",
            Self::ZeroRows => "rows of zeros",
        })
    }
}
