//! Text for elements and containers, in the forms of hipTensor's logs.
//!
//! ```
//! use hiptensor_test_util::print::{Csv, List};
//!
//! assert_eq!(Csv(&[[1, 2], [3, 4]]).to_string(), "[[1 2] [3 4]]");
//! assert_eq!(List(&[1, 2, 3]).to_string(), "[ 1, 2, 3 ]");
//! ```

use std::fmt::{self, Display, Formatter};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use half::{bf16, f16};
use hip_compile::output_file;
use microfloat::{f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz};
use num_complex::Complex;

use crate::number::Scalar;
use crate::{Bool, ComputeType, DataType};

/// A value whose text has no comma: a number, a type, or a container of such values to any depth.
///
/// A float prints with the fewest digits that read back as the same value, a complex number as
/// `1 - 2i`, and a container as `[1 2]`.
pub trait Text {
    /// Writes the text.
    fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result;
}

macro_rules! as_displayed {
    ($($plain:ty),*) => {$(
        impl Text for $plain {
            fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
                write!(f, "{self}")
            }
        }
    )*};
}

as_displayed!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);
as_displayed!(bool, Bool, DataType, ComputeType);

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Text for $float {
            fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let magnitude = self.as_f64().abs();
                if magnitude == 0.0 || (1e-4..1e16).contains(&magnitude) {
                    write!(f, "{self}")
                } else {
                    write!(f, "{self:e}")
                }
            }
        }
    )*};
}

floats!(f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz);
floats!(f16, bf16, f32, f64);

macro_rules! complex {
    ($($float:ty),*) => {$(
        impl Text for Complex<$float> {
            fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
                let negative = self.im.is_sign_negative() && !self.im.is_nan();
                let (sign, im) = if negative { ('-', -self.im) } else { ('+', self.im) };
                write!(f, "{} {sign} {}i", Csv(&self.re), Csv(&im))
            }
        }
    )*};
}

complex!(f16, bf16, f32, f64);

impl<T: Text> Text for [T] {
    fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        join(f, self, " ")?;
        f.write_str("]")
    }
}

impl<T: Text, const N: usize> Text for [T; N] {
    fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self[..].write_text(f)
    }
}

impl<T: Text> Text for Vec<T> {
    fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self[..].write_text(f)
    }
}

impl<T: Text + ?Sized> Text for &T {
    fn write_text(&self, f: &mut Formatter<'_>) -> fmt::Result {
        T::write_text(self, f)
    }
}

/// Displays a value or a container as one CSV field: `1 + 2i`, `[[1 2] [3 4]]`.
#[derive(Debug)]
pub struct Csv<'a, T: ?Sized>(pub &'a T);

impl<T: Text + ?Sized> Display for Csv<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.write_text(f)
    }
}

/// Displays a slice as `[ 1, 2, 3 ]`.
#[derive(Debug)]
pub struct List<'a, T>(pub &'a [T]);

impl<T: Text> Display for List<'_, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str("[ ")?;
        join(f, self.0, ", ")?;
        f.write_str(if self.0.is_empty() { "]" } else { " ]" })
    }
}

/// Writes the elements with a separator between them, and flushes the writer.
pub fn write_elements<T: Text>(
    writer: impl Write,
    elements: &[T],
    separator: &str,
) -> io::Result<()> {
    let mut writer = BufWriter::new(writer);
    write!(writer, "{}", fmt::from_fn(|f| join(f, elements, separator)))?;
    writer.flush()
}

/// Writes the elements to a file, which it creates or replaces. An error names the file, and leaves
/// what was there.
pub fn save_elements<T: Text>(
    path: impl AsRef<Path>,
    elements: &[T],
    separator: &str,
) -> io::Result<()> {
    let path = path.as_ref();
    output_file::write(path, |file| write_elements(file, elements, separator))
        .map_err(|error| io::Error::new(error.kind(), format!("{}: {error}", path.display())))
}

pub(crate) fn join<T: Text>(f: &mut Formatter<'_>, items: &[T], separator: &str) -> fmt::Result {
    for (position, item) in items.iter().enumerate() {
        if position > 0 {
            f.write_str(separator)?;
        }
        item.write_text(f)?;
    }
    Ok(())
}
