use std::fmt;

use crate::{Version, bindings};

/// The version of these bindings and where they came from.
pub const BINDINGS: Bindings = Bindings {
    version: bindings::VERSION,
    source: bindings::SOURCE,
};

/// The type of [`BINDINGS`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bindings {
    /// The version of the headers. [`Runtime::version`](crate::Runtime::version) is the library's.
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

impl fmt::Display for Bindings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.source {
            BindingsSource::Headers(dir) => {
                write!(f, "HIP {}, from the headers in {dir}", self.version)
            }
            BindingsSource::Snapshot => write!(f, "HIP {}, from a snapshot", self.version),
        }
    }
}
