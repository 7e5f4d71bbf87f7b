//! The values of a case's inputs.

use std::fmt;

use crate::convert::from_f64;
use crate::fill::pattern::random_bits;
use crate::number::Scalar;
use crate::{Element, Fill, Result};

/// Its exponential overflows f32, while f16 holds its square and every fp8 the number itself.
const OUTLIER: f64 = 200.0;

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
    /// Normal values, with a 200 somewhere in each row, which shows a maximum that misses some elements.
    Outliers,
    /// The same with the 200 at the end of each row, which shows one that misses a tail.
    LastOutliers,
}

impl Data {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Normal,
        Self::Large,
        Self::Tiny,
        Self::Negative,
        Self::ZeroRows,
        Self::Outliers,
        Self::LastOutliers,
    ];

    /// Whether a right kernel may lose many more digits on it than on normal data.
    pub(super) fn is_ill_conditioned(self) -> bool {
        !matches!(self, Self::Normal | Self::ZeroRows)
    }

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
            Self::Normal | Self::ZeroRows | Self::Outliers | Self::LastOutliers => {
                Fill::fast_normal(0.0, 1.0, seed)
            }
            Self::Large => Fill::fast_normal(0.0, 64.0, seed),
            Self::Tiny => Fill::fast_normal(0.0, 1.0 / 4096.0, seed),
            Self::Negative => Fill::fast_normal(-256.0, 8.0, seed),
        };
        let mut values = filled(&fill, len)?;
        let row_length = row_length.max(1);
        let surely_zero = random_bits(seed, 0) as usize % len.div_ceil(row_length).max(1);
        for (number, row) in values.chunks_mut(row_length).enumerate() {
            let bits = random_bits(seed, number as u64 + 1);
            match self {
                Self::ZeroRows if number == surely_zero || bits >> 63 == 1 => {
                    bytemuck::fill_zeroes(row)
                }
                _ if T::DATA_TYPE.is_integer() => {}
                Self::Outliers => row[bits as usize % row.len()] = from_f64(OUTLIER),
                Self::LastOutliers => row[row.len() - 1] = from_f64(OUTLIER),
                _ => {}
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
            Self::Outliers => "outliers",
            Self::LastOutliers => "last outliers",
        })
    }
}
