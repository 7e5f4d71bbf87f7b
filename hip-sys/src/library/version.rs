//! Asks a loaded library for its version.

use std::ffi::{CStr, c_int};
use std::mem::transmute;

use crate::loader::Library;
use crate::loader::slot::Address;
use crate::{LoadError, Version};

/// The run-time twin of a declaration's `VersionCall`.
#[derive(Clone, Copy)]
pub enum VersionCall {
    /// `status function(int*)`, and the factor of the major.
    Number(&'static CStr, u32),
    /// `status function(char*, size_t)`.
    Text(&'static CStr),
    /// `uint32_t function()` for the major, and another for the minor.
    Parts(&'static CStr, &'static CStr),
    /// There is none to make.
    Unchecked,
}

impl VersionCall {
    /// Statuses differ between libraries, so a failure shows as an answer that was not written.
    ///
    /// # Safety
    ///
    /// The functions of these names in `library` have the signatures above.
    pub(super) unsafe fn ask(
        self,
        library: &Library,
        of_headers: Version,
    ) -> Result<Version, LoadError> {
        type Number = unsafe extern "C" fn(*mut c_int) -> c_int;
        type Text = unsafe extern "C" fn(*mut u8, usize) -> c_int;
        type Part = unsafe extern "C" fn() -> u32;

        // SAFETY: the caller vouches for the signatures, and each output has the room that is given.
        let version = unsafe {
            match self {
                Self::Unchecked => Some(of_headers),
                Self::Number(name, factor) => {
                    let mut packed = -1;
                    transmute::<Address, Number>(library.require(name)?)(&mut packed);
                    u32::try_from(packed)
                        .ok()
                        .map(|packed| Version::unpack(packed, factor))
                }
                Self::Text(name) => {
                    let mut text = [0; 256];
                    transmute::<Address, Text>(library.require(name)?)(
                        text.as_mut_ptr(),
                        text.len(),
                    );
                    leading_version(&String::from_utf8_lossy(&text))
                }
                Self::Parts(major, minor) => {
                    let part = |name| {
                        library
                            .require(name)
                            .map(|function| transmute::<Address, Part>(function)())
                    };
                    Some(Version::new(part(major)?, part(minor)?, 0))
                }
            }
        };
        version.ok_or_else(|| library.unusable("does not tell its version"))
    }
}

/// The numbers in `5.2.0.a1b2c3-dirty`.
fn leading_version(text: &str) -> Option<Version> {
    let mut numbers = text.split(['.', '-', '\0']).map(|part| part.parse().ok());
    Some(Version::new(
        numbers.next()??,
        numbers.next()??,
        numbers.next().flatten().unwrap_or(0),
    ))
}
