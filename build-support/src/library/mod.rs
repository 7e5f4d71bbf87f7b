//! Bindings to one of ROCm's libraries, from a declaration in a build script.
//!
//! The crate gets what hip-sys has: bindings from the installed headers, loading at the first call
//! from the install of the HIP runtime, `Display`, tracing, a seam for back ends, and a unit test in
//! which the C++ compiler confirms the ABI. It depends on hip-sys, whose types it shares and whose
//! `fmt` and `trace` features it follows, and its `src/lib.rs` is `hip_sys::library!();`.
//!
//! ```no_run
//! use hip_build_support::library::{Declaration, Status, VersionCall};
//!
//! Declaration::new("rocFFT", "rocfft")
//!     .header("rocfft/rocfft.h")
//!     .prefixes(&["rocfft_"])
//!     .status(Status {
//!         name: "rocfft_status",
//!         success: "rocfft_status_success",
//!         no_library: "rocfft_status_failure",
//!         no_function: "rocfft_status_failure",
//!     })
//!     .version(
//!         &["rocfft_version_major", "rocfft_version_minor", "rocfft_version_patch"],
//!         VersionCall::Text("rocfft_get_version_string"),
//!     )
//!     .build();
//! ```
//!
//! The headers are read as C. Functions that never return or have variable arguments, and macros that
//! take arguments, are left out.

mod abi_test;
mod hiprtc;
mod rules;
mod script;
mod source;
mod version;

pub use version::VersionCall;

/// What has to be known of a library besides its headers.
#[derive(Clone, Debug, Default)]
#[must_use = "nothing happens until `build`"]
pub struct Declaration<'a> {
    name: &'a str,
    stem: &'a str,
    headers: Vec<&'a str>,
    rewrite: Option<fn(&str) -> Option<String>>,
    prefixes: Vec<&'a str>,
    defines: Vec<&'a str>,
    imports: Vec<&'a str>,
    statuses: Vec<Status<'a>>,
    failures: Vec<(&'a str, i64)>,
    omits_undeclared: bool,
    version: Option<(&'a [&'a str], VersionCall<'a>)>,
    outputs: Vec<(&'a str, &'a str)>,
    takes_c_strings: bool,
    snapshots: Option<&'a str>,
    overriding_stem: Option<&'a str>,
    is_hiprtc: bool,
}

/// An enum that functions return to say how they fared, and three of its members.
#[derive(Clone, Copy, Debug)]
pub struct Status<'a> {
    /// The type, such as `rocblas_status`. It gets `result()` and `Error`, and must be used.
    pub name: &'a str,
    /// What a call that worked returns.
    pub success: &'a str,
    /// What every call returns if the library cannot be loaded.
    pub no_library: &'a str,
    /// What a call returns if the library lacks the function.
    pub no_function: &'a str,
}

impl<'a> Declaration<'a> {
    /// A library that messages call `name`, and whose file is `lib{stem}.so` or `{stem}.dll`.
    pub fn new(name: &'a str, stem: &'a str) -> Self {
        Self {
            name,
            stem,
            ..Self::default()
        }
    }

    /// Adds a header, as `#include` names it.
    pub fn header(mut self, path: &'a str) -> Self {
        self.headers.push(path);
        self
    }

    /// Passes the text of the first header through a function that makes it C, for a header that has
    /// some C++. The test of the ABI still reads the header as it is.
    ///
    /// Such a function fits only the releases that its author has seen. So if it gives `None`, or what it
    /// gives cannot be read, a snapshot stands in and the build warns of that.
    pub fn rewrite(mut self, to_c: fn(&str) -> Option<String>) -> Self {
        self.rewrite = Some(to_c);
        self
    }

    /// Binds the names that start with one of these, and the types that they need.
    pub fn prefixes(mut self, prefixes: &[&'a str]) -> Self {
        self.prefixes.extend(prefixes);
        self
    }

    /// Reads the headers with a macro defined: `NAME` or `NAME=value`.
    pub fn define(mut self, definition: &'a str) -> Self {
        self.defines.push(definition);
        self
    }

    /// Shares the types of another declared package, such as `rocblas-sys`. It must be a dependency
    /// under that name, and have a `links` key in its manifest.
    pub fn import(mut self, package: &'a str) -> Self {
        self.imports.push(package);
        self
    }

    /// Declares a status type.
    pub fn status(mut self, status: Status<'a>) -> Self {
        self.statuses.push(status);
        self
    }

    /// Declares what a function that returns some other number or enum gives when it is missing.
    ///
    /// Zero might pass for success, so such a function is a build error without this. A missing
    /// function gives null for a pointer, `false` for a `bool` and an explanation for a string.
    pub fn when_missing(mut self, function: &'a str, value: i64) -> Self {
        self.failures.push((function, value));
        self
    }

    /// Leaves out, with a warning, the functions for which [`when_missing`](Self::when_missing)
    /// says nothing. A published crate then still builds when later headers add one.
    pub fn omit_undeclared(mut self) -> Self {
        self.omits_undeclared = true;
        self
    }

    /// Declares how to read the version. A library of another major than its bindings is refused.
    ///
    /// `macros` name the major, the minor and perhaps the patch in the headers. With
    /// [`VersionCall::Number`] one macro may hold all three, packed as the call packs them.
    pub fn version(mut self, macros: &'a [&'a str], call: VersionCall<'a>) -> Self {
        self.version = Some((macros, call));
        self
    }

    /// Lets a trace show the value that a successful call leaves behind each of these parameters.
    /// They must point to one value in the host's memory: no other pointer is followed.
    pub fn outputs(mut self, function: &'a str, parameters: &[&'a str]) -> Self {
        let pairs = parameters.iter().map(|&parameter| (function, parameter));
        self.outputs.extend(pairs);
        self
    }

    /// Lets a trace show `const char*` parameters as text. All must be C strings on the host.
    pub fn c_strings(mut self) -> Self {
        self.takes_c_strings = true;
        self
    }

    /// Names a folder of the package with stand-ins for the headers: `hip6.rs`, `hip7.rs` and so on,
    /// by the major of the HIP that they came with. A build from headers leaves one in its `OUT_DIR`
    /// as `snapshot.rs`. Without them the build needs the headers and libclang.
    pub fn snapshots(mut self, folder: &'a str) -> Self {
        self.snapshots = Some(folder);
        self
    }

    /// Takes functions from the library with this stem first, if a tool has put it in the process.
    pub fn overridden_by(mut self, stem: &'a str) -> Self {
        self.overriding_stem = Some(stem);
        self
    }

    /// hiprtc is declared by HIP's own headers, has HIP's version and brings its own loader.
    #[doc(hidden)]
    pub fn part_of_hip(mut self) -> Self {
        self.is_hiprtc = true;
        self
    }

    /// Generates the bindings. A fault in the declaration or the headers fails the build, and says why.
    pub fn build(self) {
        crate::bindings::cargo::report(script::run(&self));
    }

    fn has_prefix(&self, name: &str) -> bool {
        self.prefixes.iter().any(|prefix| name.starts_with(prefix))
    }
}
