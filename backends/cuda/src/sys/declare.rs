/// Declares a C library: its types, its constants and a table of its functions.
///
/// A function is named by its symbol and returns the library's status, which the table's method
/// turns into a `Result`. Tests also get `claims`, all of it as C++ for the real header to judge.
macro_rules! declare {
    (
        handles { $($handle:ident = $pointee:ident;)* }
        enums { $($enum:ident { $($variant:ident = $number:literal,)* })* }
        constants { $($constant:ident: $constant_type:ty = $value:literal;)* }
        structs { $($struct:ident { $($field:ident $(as $c_field:ident)?: $field_type:ty,)* })* }
        functions $table:ident, $status:ident, $error:ty, $convert:path {
            $(fn $name:ident($($arg:ident: $type:ty),*);)*
        }
    ) => {
        $(
            #[repr(C)]
            pub(crate) struct $pointee([u8; 0]);
            pub(crate) type $handle = *mut $pointee;
        )*
        $(
            #[derive(Clone, Copy, Default, PartialEq, Eq)]
            #[repr(transparent)]
            pub(crate) struct $enum(pub u32);
            $(pub(crate) const $variant: $enum = $enum($number);)*
        )*
        $(pub(crate) const $constant: $constant_type = $value;)*
        $(
            #[derive(Default)]
            #[repr(C)]
            pub(crate) struct $struct {
                $(pub $field: $field_type,)*
            }
        )*

        pub(crate) struct $table {
            $($name: unsafe extern "C" fn($($type),*) -> $status,)*
        }

        impl $table {
            /// Fails with the name of the first function that `library` lacks.
            ///
            /// # Safety
            /// `library` is the one that the table describes, and outlives the table.
            pub unsafe fn resolve(library: &libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the type is the one in the library's header, as a test checks.
                    $name: *unsafe { library.get(stringify!($name)) }
                        .map_err(|_| stringify!($name))?,
                )*})
            }

            $(
                /// # Safety
                /// That of the C function.
                #[inline]
                #[allow(clippy::too_many_arguments)]
                pub unsafe fn $name(&self, $($arg: $type),*) -> Result<(), $error> {
                    // SAFETY: the caller keeps the C function's contract.
                    match unsafe { (self.$name)($($arg),*) }.0 {
                        0 => Ok(()),
                        code => Err($convert(code)),
                    }
                }
            )*
        }

        #[cfg(test)]
        super::spelling::by_name!($($pointee)* $($enum)* $($struct)*);

        #[cfg(test)]
        pub(super) fn claims() -> super::spelling::Claims {
            use super::spelling::{Claims, Spell, function};
            let mut claims = Claims::default();
            $(claims.same_type::<$handle>(stringify!($handle));)*
            $(
                claims.layout::<$enum>();
                $(claims.constant::<$enum>(stringify!($variant), $variant.0);)*
            )*
            $(claims.value(stringify!($constant), $constant);)*
            $(
                claims.layout::<$struct>();
                $(claims.field::<$struct, $field_type>(
                    [$(stringify!($c_field),)? stringify!($field)][0],
                    std::mem::offset_of!($struct, $field),
                );)*
            )*
            $(claims.function(stringify!($name), &function::<$status>(&[$(<$type>::spell()),*]));)*
            claims
        }
    };
}

pub(super) use declare;
