use std::fmt;

/// A version of HIP or of one of ROCm's libraries, printed as `6.4.43484`.
///
/// AMD and the distributions give one release different patch numbers, so decide nothing by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    /// Changes when the ABI does.
    pub major: u32,
    /// The feature release.
    pub minor: u32,
    /// The build.
    pub patch: u32,
}

impl Version {
    /// A version from its parts.
    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self {
            major,
            minor,
            patch,
        }
    }

    /// Decodes the number that `hipRuntimeGetVersion` gives and `HIP_VERSION` holds.
    pub const fn from_raw(raw: u32) -> Self {
        Self::new(raw / 10_000_000, raw / 100_000 % 100, raw % 100_000)
    }

    /// Decodes a library's `major * factor + minor * 100 + patch`.
    #[doc(hidden)]
    pub fn unpack(packed: u32, factor: u32) -> Self {
        let factor = factor.max(1);
        Self::new(packed / factor, packed % factor / 100, packed % 100)
    }

    #[doc(hidden)]
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = text.splitn(3, '.').map(|part| part.parse().ok());
        Some(Self::new(parts.next()??, parts.next()??, parts.next()??))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}.{}.{}", self.major, self.minor, self.patch))
    }
}
