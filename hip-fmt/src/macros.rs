//! The macros that generated code expands for each type.

/// Implements `Enumeration`, `Text`, `Display`, `Debug` and `FromStr` for a newtype with
/// associated constants.
#[doc(hidden)]
#[macro_export]
macro_rules! enumeration {
    ($ty:ident { $($text:expr => $member:ident),* $(,)? }) => {
        $crate::enumeration!($ty, hex: false, { $($text => $member),* });
    };
    ($ty:ident, hex: $hex:literal, { $($text:expr => $member:ident),* }) => {
        impl $crate::Enumeration for $ty {
            const NAME: &'static str = stringify!($ty);
            const MEMBERS: &'static [(&'static str, Self)] = &[$(($text, Self::$member)),*];

            fn to_i64(self) -> i64 {
                self.0 as i64
            }

            fn from_i64(number: i64) -> Option<Self> {
                number.try_into().ok().map(Self)
            }
        }

        impl $crate::Text for $ty {
            fn write_text(&self, out: &mut $crate::Writer<'_>) -> ::core::fmt::Result {
                $crate::__private::write_enum(*self, $hex, out)
            }
        }

        impl ::core::str::FromStr for $ty {
            type Err = $crate::ParseError;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                $crate::__private::parse(text)
            }
        }

        $crate::format_as_text!(Display for $ty);
        $crate::format_as_text!(Debug for $ty);
    };
}

/// Implements `Text`, `Display` and `Debug` for a struct, from a name and a value for each field.
#[doc(hidden)]
#[macro_export]
macro_rules! structure {
    ($ty:ident, $this:ident { $($name:expr => $value:expr),* $(,)? }) => {
        impl $crate::Text for $ty {
            #[allow(unused_variables)]
            fn write_text(&self, out: &mut $crate::Writer<'_>) -> ::core::fmt::Result {
                let $this = self;
                out.structure(&[$(($name, &$value)),*])
            }
        }

        impl ::core::fmt::Debug for $ty {
            #[allow(unused_variables)]
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                let $this = self;
                f.debug_struct(stringify!($ty))$(.field($name, &$value))*.finish()
            }
        }

        $crate::format_as_text!(Display for $ty);
    };
}

/// Implements `Text`, `Display` and `Debug` for a union, which prints as the given value.
#[doc(hidden)]
#[macro_export]
macro_rules! union {
    ($ty:ident, $this:ident => $value:expr) => {
        impl $crate::Text for $ty {
            #[allow(unused_variables)]
            fn write_text(&self, out: &mut $crate::Writer<'_>) -> ::core::fmt::Result {
                let $this = self;
                $crate::Text::write_text(&$value, out)
            }
        }

        $crate::format_as_text!(Display for $ty);
        $crate::format_as_text!(Debug for $ty);
    };
}

/// Implements a formatting trait through `Text`.
#[doc(hidden)]
#[macro_export]
macro_rules! format_as_text {
    ($format:ident for $ty:ty) => {
        impl ::core::fmt::$format for $ty {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                $crate::__private::display(self, f)
            }
        }
    };
}
