//! Six types hold the values of all the others exactly, so few pairs need code of their own.

use bytemuck::cast_slice;
use hiptensor_test_util::convert::{from_complex, to_complex};
use hiptensor_test_util::{
    Complex, DataType, Difference, Element, Value, bf16, f8e4m3fn, f8e4m3fnuz, f8e5m2, f8e5m2fnuz,
    f16,
};

pub(super) trait Wide: Element {
    /// Appends the values of `bytes`, which are elements of a narrower type.
    fn extend(wide: &mut Vec<Self>, narrow: DataType, bytes: &[u8]);
}

macro_rules! wide_types {
    ($($wide:ty: [$($narrow:ty),*] => $convert:expr;)*) => {
        $(impl Wide for $wide {
            #[allow(unused_variables, reason = "some stand only for themselves")]
            fn extend(wide: &mut Vec<Self>, narrow: DataType, bytes: &[u8]) {
                $(if narrow == <$narrow>::DATA_TYPE {
                    wide.extend(cast_slice::<u8, $narrow>(bytes).iter().copied().map($convert));
                })*
            }
        })*

        /// The type in which elements of this one are compared.
        pub(super) fn wide_type(stored: DataType) -> DataType {
            $($(if stored == <$narrow>::DATA_TYPE {
                return <$wide>::DATA_TYPE;
            })*)*
            stored
        }
    };
}

wide_types! {
    f32: [f8e4m3fn, f8e5m2, f8e4m3fnuz, f8e5m2fnuz, f16, bf16] => same_value::<_, f32>;
    f64: [] => ();
    Complex<f32>: [Complex<f16>, Complex<bf16>] => same_value::<_, Complex<f32>>;
    Complex<f64>: [] => ();
    i64: [i8, u8, i16, u16, i32, u32] => i64::from;
    u64: [hiptensor_test_util::Bool] => |mask| u64::from(bytemuck::cast::<_, u8>(mask));
}

#[inline]
fn same_value<N: Element, W: Element>(narrow: N) -> W {
    from_complex(to_complex(narrow))
}

/// `|a - b|` of two wide values, which for complex ones is the modulus.
pub(super) fn distance(difference: &Difference) -> f64 {
    let (a, b) = (difference.result, difference.reference);
    // Doubles would lose the low bits.
    if let (Some(a), Some(b)) = (integer(a), integer(b)) {
        return a.abs_diff(b) as f64;
    }
    (complex(a) - complex(b)).norm()
}

fn integer(value: Value) -> Option<i128> {
    (value.get::<i64>().map(i128::from)).or(value.get::<u64>().map(i128::from))
}

fn complex(value: Value) -> Complex<f64> {
    (value.get::<f32>().map(to_complex))
        .or(value.get::<f64>().map(to_complex))
        .or(value.get::<Complex<f32>>().map(to_complex))
        .or(value.get())
        .unwrap_or(f64::NAN.into())
}

/// The `stored` elements in their wide type. Only those of another type are copied, to `buffer`.
pub(super) fn widen<'a, W: Wide>(
    stored: DataType,
    bytes: &'a [u8],
    buffer: &'a mut Vec<W>,
) -> &'a [W] {
    if stored == W::DATA_TYPE {
        return cast_slice(bytes);
    }
    buffer.clear();
    W::extend(buffer, stored, bytes);
    buffer
}
