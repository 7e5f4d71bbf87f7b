use std::fmt;

use crate::Version;

/// The type of [`BINDINGS`](crate::BINDINGS), here and in each library's crate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bindings {
    /// What they bind, such as `HIP` or `rocBLAS`.
    pub name: &'static str,
    /// The version of the headers. That of the loaded library may differ.
    pub version: Version,
    /// Where the declarations came from.
    pub source: BindingsSource,
}

/// Where the declarations came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BindingsSource {
    /// bindgen read the headers in this include folder.
    Headers(&'static str),
    /// The build found no headers or no libclang, and took a checked-in snapshot.
    Snapshot,
}

impl Bindings {
    #[doc(hidden)]
    pub const fn __new(name: &'static str, version: Version, source: BindingsSource) -> Self {
        Self {
            name,
            version,
            source,
        }
    }
}

impl fmt::Display for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}, ", self.name, self.version)?;
        match self.source {
            BindingsSource::Headers(dir) => write!(f, "from the headers in {dir}"),
            BindingsSource::Snapshot => f.write_str("from a snapshot"),
        }
    }
}
