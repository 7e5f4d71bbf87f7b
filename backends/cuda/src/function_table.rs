/// Declares a table of a library's functions, all resolved when the table is built.
///
/// cudarc's own wrappers panic on a missing symbol, and return a Rust enum that cannot hold a code
/// from a newer library. So the calls go through these pointers, which return an integer, and each
/// signature is checked against cudarc's. `like` names another function to check against.
macro_rules! function_table {
    (
        $table:ident, $raw_status:ty, $error:ty, $convert:path;
        $(fn $name:ident($($arg:ident: $type:ty),*) $(like $twin:ident)?;)*
    ) => {
        pub(crate) struct $table {
            $($name: unsafe extern "C" fn($($type),*) -> u32,)*
        }

        impl $table {
            /// Fails with the name of the first function that `library` lacks.
            ///
            /// # Safety
            /// `library` is the one that the table describes, and is never unloaded.
            unsafe fn resolve(library: &libloading::Library) -> Result<Self, &'static str> {
                Ok(Self {$(
                    // SAFETY: the type is that of cudarc's binding, which comes from the header.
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
                    let _: unsafe fn($($type),*) -> $raw_status =
                        function_table!(@first $($twin)? $name);
                    // SAFETY: the caller keeps the C function's contract.
                    match unsafe { (self.$name)($($arg),*) } {
                        0 => Ok(()),
                        code => Err($convert(code)),
                    }
                }
            )*
        }
    };
    (@first $name:ident $($other:ident)?) => { $name };
}

pub(crate) use function_table;
