/// Defines vector types of one lane type. `$kind` selects their operators.
macro_rules! vectors {
    ($kind:ident $lane:ty: $($(#[$align:meta])* $name:ident $make:ident $count:literal($($field:ident)+),)+) => {$(
        #[doc = concat!("A [`Vector`] of ", $count, " `", stringify!($lane), "`.")]
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        #[repr(C)]
        $(#[$align])*
        pub struct $name {
            $(
                #[doc = concat!("Lane `", stringify!($field), "`.")]
                pub $field: $lane,
            )+
        }

        #[doc = concat!("A [`", stringify!($name), "`] from its lanes.")]
        #[inline]
        pub const fn $make($($field: $lane),+) -> $name {
            $name { $($field),+ }
        }

        const _: () = assert!(size_of::<$name>() == size_of::<[$lane; $count]>());
        conversions!($name, $lane, $count, $($field)+);
        operators!($kind $name, $lane, $($field)+);
    )+};
}

macro_rules! conversions {
    ($name:ident, $lane:ty, $count:literal, $($field:ident)+) => {
        impl $name {
            /// The vector with `value` in every lane.
            #[inline]
            pub const fn splat(value: $lane) -> Self {
                Self { $($field: value),+ }
            }

            /// The vector with these lanes.
            #[inline]
            pub const fn from_array([$($field),+]: [$lane; $count]) -> Self {
                Self { $($field),+ }
            }

            /// The lanes.
            #[inline]
            pub const fn to_array(self) -> [$lane; $count] {
                [$(self.$field),+]
            }

            /// Casts each lane as `as` does. Extra lanes are dropped, and missing ones are zero.
            #[inline]
            pub fn cast<V: Vector>(self) -> V {
                super::cast(&self.to_array())
            }
        }

        impl super::sealed::Sealed for $name {}

        impl Vector for $name {
            type Lane = $lane;
            const LANES: usize = $count;

            #[inline]
            fn from_fn(lane: impl FnMut(usize) -> $lane) -> Self {
                Self::from_array(std::array::from_fn(lane))
            }
        }

        impl From<[$lane; $count]> for $name {
            #[inline]
            fn from(lanes: [$lane; $count]) -> Self {
                Self::from_array(lanes)
            }
        }

        impl From<$name> for [$lane; $count] {
            #[inline]
            fn from(vector: $name) -> Self {
                vector.to_array()
            }
        }

        impl std::ops::Index<usize> for $name {
            type Output = $lane;

            #[inline]
            fn index(&self, index: usize) -> &$lane {
                [$(&self.$field),+][index]
            }
        }

        impl std::ops::IndexMut<usize> for $name {
            #[inline]
            fn index_mut(&mut self, index: usize) -> &mut $lane {
                [$(&mut self.$field),+][index]
            }
        }

        impl PartialEq<$lane> for $name {
            #[inline]
            fn eq(&self, scalar: &$lane) -> bool {
                *self == Self::splat(*scalar)
            }
        }

        #[cfg(feature = "fmt")]
        impl hip_fmt::Text for $name {
            #[inline]
            fn write_text(&self, out: &mut hip_fmt::Writer<'_>) -> std::fmt::Result {
                out.structure(&[$((stringify!($field), &super::Lane::printed(self.$field))),+])
            }
        }

        #[cfg(feature = "fmt")]
        hip_fmt::format_as_text!(Display for $name);

        // SAFETY: the lanes are plain numbers.
        #[cfg(feature = "bytemuck")]
        unsafe impl bytemuck::Zeroable for $name {}

        // SAFETY: likewise, and `vectors!` asserts that there is no padding.
        #[cfg(feature = "bytemuck")]
        unsafe impl bytemuck::Pod for $name {}
    };
}

macro_rules! operators {
    (float $name:ident, $lane:ty, $($field:ident)+) => {
        binary!($name, $lane, ($($field)+):
            Add add AddAssign add_assign |a, b| a + b,
            Sub sub SubAssign sub_assign |a, b| a - b,
            Mul mul MulAssign mul_assign |a, b| a * b,
            Div div DivAssign div_assign |a, b| a / b,
        );
        unary!($name, $($field)+: Neg neg |a| -a);
    };
    (signed $name:ident, $lane:ty, $($field:ident)+) => {
        operators!(unsigned $name, $lane, $($field)+);
        unary!($name, $($field)+: Neg neg |a| a.wrapping_neg());
    };
    (unsigned $name:ident, $lane:ty, $($field:ident)+) => {
        binary!($name, $lane, ($($field)+):
            Add add AddAssign add_assign |a, b| a.wrapping_add(b),
            Sub sub SubAssign sub_assign |a, b| a.wrapping_sub(b),
            Mul mul MulAssign mul_assign |a, b| a.wrapping_mul(b),
            Div div DivAssign div_assign |a, b| a.wrapping_div(b),
            Rem rem RemAssign rem_assign |a, b| a.wrapping_rem(b),
            BitAnd bitand BitAndAssign bitand_assign |a, b| a & b,
            BitOr bitor BitOrAssign bitor_assign |a, b| a | b,
            BitXor bitxor BitXorAssign bitxor_assign |a, b| a ^ b,
            Shl shl ShlAssign shl_assign |a, b| a.wrapping_shl(b as u32),
            Shr shr ShrAssign shr_assign |a, b| a.wrapping_shr(b as u32),
        );
        unary!($name, $($field)+: Not not |a| !a);

        impl Eq for $name {}

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.to_array().hash(state);
            }
        }
    };
}

macro_rules! unary {
    ($name:ident, $($field:ident)+: $trait:ident $method:ident |$a:ident| $lane:expr) => {
        impl std::ops::$trait for $name {
            type Output = Self;

            #[inline]
            fn $method(self) -> Self {
                Self { $($field: { let $a = self.$field; $lane }),+ }
            }
        }
    };
}

macro_rules! lanewise {
    (($($field:ident)+), $left:ident, $right:ident, |$a:ident, $b:ident| $lane:expr) => {
        Self { $($field: { let ($a, $b) = ($left.$field, $right.$field); $lane }),+ }
    };
}

macro_rules! binary {
    ($name:ident, $lane:ty, $fields:tt:
     $($trait:ident $method:ident $assign_trait:ident $assign:ident |$a:ident, $b:ident| $result:expr,)+) => {$(
        impl std::ops::$trait for $name {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                lanewise!($fields, self, other, |$a, $b| $result)
            }
        }

        impl std::ops::$trait<$lane> for $name {
            type Output = Self;

            #[inline]
            fn $method(self, scalar: $lane) -> Self {
                <Self as std::ops::$trait>::$method(self, Self::splat(scalar))
            }
        }

        impl std::ops::$trait<$name> for $lane {
            type Output = $name;

            #[inline]
            fn $method(self, vector: $name) -> $name {
                <$name as std::ops::$trait>::$method($name::splat(self), vector)
            }
        }

        impl<T> std::ops::$assign_trait<T> for $name
        where
            Self: std::ops::$trait<T, Output = Self>,
        {
            #[inline]
            fn $assign(&mut self, other: T) {
                *self = <Self as std::ops::$trait<T>>::$method(*self, other);
            }
        }
    )+};
}
