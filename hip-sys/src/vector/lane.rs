/// A lane's value, in a type that holds every one exactly.
#[derive(Clone, Copy)]
pub enum Wide {
    Integer(i128),
    Float(f64),
}

/// The scalar types that vectors are made of. The module is private, which seals it.
pub trait Lane: Copy + Default {
    /// What is printed for the lane.
    type Printed;

    fn widen(self) -> Wide;
    /// Converts as `as` does.
    fn narrow(wide: Wide) -> Self;
    fn printed(self) -> Self::Printed;
}

macro_rules! lanes {
    ($kind:ident: $($lane:ty)*) => {$(
        impl Lane for $lane {
            type Printed = Self;

            #[inline]
            fn widen(self) -> Wide {
                Wide::$kind(self.into())
            }

            #[inline]
            fn narrow(wide: Wide) -> Self {
                match wide {
                    Wide::Integer(value) => value as Self,
                    Wide::Float(value) => value as Self,
                }
            }

            fn printed(self) -> Self {
                self
            }
        }
    )*};
}
lanes!(Integer: i8 u8 i16 u16 i32 u32 i64 u64);
lanes!(Float: f32 f64);

#[cfg(feature = "half")]
macro_rules! half_lanes {
    ($($lane:ty)*) => {$(
        impl Lane for $lane {
            type Printed = f32;

            #[inline]
            fn widen(self) -> Wide {
                Wide::Float(self.into())
            }

            #[inline]
            fn narrow(wide: Wide) -> Self {
                Self::from_f64(f64::narrow(wide))
            }

            fn printed(self) -> f32 {
                self.into()
            }
        }
    )*};
}
#[cfg(feature = "half")]
half_lanes!(half::f16 half::bf16);
