//! What the bindings of ROCm's other libraries have in common. See [`library!`](crate::library!).

pub(crate) mod loader;
pub(crate) mod version;

use std::ffi::CStr;
use std::fmt;
use std::path::Path;

use crate::Version;

/// The whole of a crate whose build script has a `hip_build_support::library::Declaration`.
///
/// It gives the library's functions, types and constants under their C names, and:
///
/// | Item | Is |
/// |---|---|
/// | `BINDINGS` | their version and source, a [`Bindings`](crate::Bindings) |
/// | `load()` | ROCm's [`Library`], or why it cannot be loaded |
/// | `provider()` | what answers the calls in this process, which may be a back end |
/// | `is_available(name)` | whether a call would reach an implementation |
/// | `symbols!` | the list for a back end's [`Replacement`](crate::backend::Replacement) |
/// | `cpp_confirms_the_abi` | a unit test, which runs `CXX` or else `c++` |
#[macro_export]
macro_rules! library {
    () => {
        $crate::library!(@bindings self::__find);

        fn __find(
            name: &::core::ffi::CStr,
            intent: $crate::__private::Intent,
        ) -> ::core::result::Result<$crate::__private::Address, $crate::__private::Unbound> {
            __bindings::LOADER.find(name, intent)
        }

        /// Loads the library from the install of the HIP runtime, or says why it cannot.
        ///
        /// The C functions load it by themselves, so call this for the version or for the error's
        /// text. It always means ROCm's library. The outcome is the same on every later call.
        pub fn load() -> ::core::result::Result<&'static $crate::library::Library, $crate::LoadError> {
            __bindings::LOADER.load()
        }

        /// Describes what answers the calls in this process, or says why nothing does: the installed
        /// back end's replacement, or else the library of [`load`].
        pub fn provider() -> ::core::result::Result<::std::string::String, $crate::LoadError> {
            __bindings::LOADER.provider()
        }
    };
    (@bindings self $(::$find:ident)+) => {
        #[allow(missing_docs, non_camel_case_types, non_snake_case, non_upper_case_globals)]
        #[allow(unreachable_patterns, unsafe_op_in_unsafe_fn, unused_imports, unused_unsafe)]
        #[allow(clippy::all, clippy::pedantic, clippy::undocumented_unsafe_blocks)]
        #[allow(clippy::missing_safety_doc)]
        mod __bindings {
            use super $(::$find)+ as __find;
            include!(concat!(env!("OUT_DIR"), "/bindings.rs"));

            #[cfg(test)]
            mod tests {
                use super::*;
                include!(concat!(env!("OUT_DIR"), "/abi_test.rs"));
            }
        }
        pub use __bindings::*;

        /// Whether a call to the function `name` would reach an implementation.
        pub fn is_available(name: &str) -> bool {
            __bindings::TABLE.is_available(name)
        }
    };
}

/// One of ROCm's libraries, loaded for the life of the process.
#[derive(Debug)]
pub struct Library {
    name: &'static str,
    file: crate::loader::Library,
    version: Version,
}

impl Library {
    /// The version that the library reports.
    pub fn version(&self) -> Version {
        self.version
    }

    /// The library's file.
    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Whether the library exports `symbol`, which its headers need not declare.
    pub fn exports(&self, symbol: &CStr) -> bool {
        self.file.find(symbol).is_ok()
    }
}

impl fmt::Display for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} {}, {}",
            self.name,
            self.version,
            self.path().display()
        )
    }
}
