//! Another source for the C functions than AMD's libraries.
//!
//! A process has one source. It is the back end that was [installed](install) before the first
//! call, and otherwise AMD's runtime. A function that the source lacks returns
//! `hipErrorNotSupported`.
//!
//! ```
//! use std::ffi::c_int;
//! use hip_sys::backend::{self, Backend, Symbol};
//! use hip_sys::hipError_t;
//!
//! #[allow(non_snake_case)]
//! unsafe extern "C" fn hipGetDeviceCount(count: *mut c_int) -> hipError_t {
//!     unsafe { count.write(3) };
//!     hipError_t::hipSuccess
//! }
//!
//! static HIP: &[Symbol] = hip_sys::symbols![hipGetDeviceCount];
//! static MOCK: Backend = unsafe { Backend::new("mock", HIP, &[], String::new) };
//! backend::install(&MOCK)?;
//!
//! let mut count = 0;
//! unsafe { hip_sys::hipGetDeviceCount(&mut count) }.result()?;
//! assert_eq!(count, 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::ffi::{CStr, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicPtr, Ordering};
use std::{env, fmt, ptr};

use crate::loader::slot::{Address, Intent, Unbound};
use crate::{hipError_t, hipStream_t};

/// A back end's version of one C function. [`symbols!`](crate::symbols) makes them.
#[derive(Clone, Copy, Debug)]
pub struct Symbol {
    name: &'static CStr,
    address: *const (),
}

// SAFETY: the address is that of a function, which any thread may hold.
unsafe impl Send for Symbol {}
// SAFETY: as for Send, and nothing in a symbol ever changes.
unsafe impl Sync for Symbol {}

impl Symbol {
    /// # Safety
    ///
    /// `address` must be a function with the signature that the bindings declare for `name`.
    #[doc(hidden)]
    pub const unsafe fn __new(name: &'static CStr, address: *const ()) -> Self {
        Self { name, address }
    }

    /// The name of the C symbol.
    pub fn name(&self) -> &'static str {
        self.name.to_str().unwrap_or_default()
    }

    /// The address of the function.
    pub fn address(&self) -> *const () {
        self.address
    }
}

/// Lists a back end's HIP functions as a `&[Symbol]`.
///
/// Each entry is the path of an `unsafe extern "C" fn` whose last segment is the C name, and may
/// carry a `#[cfg]`. It must have the generated signature with every `*const` turned into `*mut`,
/// because constness moves between HIP versions. Any other signature does not compile:
///
/// ```compile_fail,E0308
/// unsafe extern "C" fn hipSetDevice(device: u64) -> hip_sys::hipError_t { todo!() }
/// static HIP: &[hip_sys::backend::Symbol] = hip_sys::symbols![hipSetDevice];
/// ```
#[macro_export]
macro_rules! symbols {
    ($($(#[$cfg:meta])* $($segment:ident)::+),* $(,)?) => {
        &[$($(#[$cfg])* $crate::__symbol!($crate, $($segment)::+, $($segment)+)),*]
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __symbol {
    ($bindings:tt, $function:path, $name:ident) => {
        $bindings::__signatures::$name($function)
    };
    ($bindings:tt, $function:path, $module:ident $($rest:ident)+) => {
        $crate::__symbol!($bindings, $function, $($rest)+)
    };
}

/// Memory that a kernel gets by reference.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The device addresses of its bytes.
    pub addresses: Range<usize>,
    /// Whether the kernel may write them.
    pub is_writable: bool,
}

/// How a safe layer tells a back end what HIP's calls have no room for.
pub trait LaunchChecks: std::fmt::Debug + Sync + std::panic::RefUnwindSafe {
    /// Whether all code is compiled with the checks, and all launches are to be described.
    fn are_always_on(&self) -> bool;

    /// The compiler's option that adds the checks to `module`'s source. It is `None` if a second
    /// build could not stand in for the module, because that has variables which may have changed.
    fn option_for(&self, module: crate::hipModule_t) -> Option<&'static str>;

    /// Calls `launch` once. The kernel that it launches, or puts in a graph, must keep to `views`.
    /// If there is a `finding`, its fault goes there and leaves the stream usable.
    fn with_views(&self, views: Vec<View>, finding: Option<Finding>, launch: &mut dyn FnMut());
}

/// The text of the first fault among some launches. Those after it do not run.
pub type Finding = std::sync::Arc<std::sync::OnceLock<String>>;

/// Replaces an allocation of `hipMalloc` with one of exactly `bytes` at a new address, which it returns.
/// That way a back end can catch overruns and uses after free in memory that a cache reuses.
///
/// The memory that counts as allocated stays the same, and `bytes` is no more than that. The old address
/// is valid for the work so far on `stream`, and the new one for its later work. Without a stream the
/// change happens at once. A failure changes nothing.
///
/// # Safety
///
/// No other work uses the allocation, and the stream is live and does not capture.
pub type Reissue = unsafe fn(
    address: *mut c_void,
    bytes: usize,
    stream: Option<hipStream_t>,
) -> Result<*mut c_void, hipError_t>;

/// A back end's stand-in for one of ROCm's other libraries.
#[derive(Debug)]
pub struct Replacement {
    stem: &'static str,
    symbols: &'static [Symbol],
    load: fn() -> Result<String, String>,
}

impl Replacement {
    /// Functions in the place of the library whose file has this `stem`, such as `rocblas`, from its
    /// crate's `symbols!`. `load` comes before each one's first call. It describes what they run on,
    /// or says why they cannot run.
    ///
    /// # Safety
    ///
    /// Each function must behave as the library documents it: safe code is built on that.
    pub const unsafe fn new(
        stem: &'static str,
        symbols: &'static [Symbol],
        load: fn() -> Result<String, String>,
    ) -> Self {
        Self {
            stem,
            symbols,
            load,
        }
    }

    pub(crate) fn load(&self) -> Result<String, String> {
        (self.load)()
    }

    pub(crate) fn find(&self, name: &CStr) -> Result<Address, Unbound> {
        self.load().map_err(|_| Unbound::NoLibrary)?;
        find_among(self.symbols, name)
    }
}

fn find_among(symbols: &[Symbol], name: &CStr) -> Result<Address, Unbound> {
    (symbols.iter().find(|symbol| symbol.name == name))
        .and_then(|symbol| Address::new(symbol.address.cast_mut()))
        .ok_or(Unbound::NoFunction)
}

/// A set of HIP and hiprtc functions that stands in for AMD's.
#[derive(Clone, Debug)]
pub struct Backend {
    name: &'static str,
    hip: &'static [Symbol],
    hiprtc: &'static [Symbol],
    compiler_identity: fn() -> String,
    compiler_options: fn() -> Vec<String>,
    launch_checks: Option<&'static dyn LaunchChecks>,
    reissue: Option<Reissue>,
    wants_staged_uploads: bool,
    libraries: &'static [&'static Replacement],
}

impl Backend {
    /// A back end with these functions.
    ///
    /// # Safety
    ///
    /// Each function must behave as HIP documents it, from any thread: safe code is built on that.
    pub const unsafe fn new(
        name: &'static str,
        hip: &'static [Symbol],
        hiprtc: &'static [Symbol],
        compiler_identity: fn() -> String,
    ) -> Self {
        Self {
            name,
            hip,
            hiprtc,
            compiler_identity,
            compiler_options: Vec::new,
            launch_checks: None,
            reissue: None,
            wants_staged_uploads: false,
            libraries: &[],
        }
    }

    /// Declares the options that the back end's compiler takes from elsewhere than its caller, such
    /// as from `CXXFLAGS`. A cache has to know of include folders among them.
    #[must_use]
    pub const fn with_compiler_options(mut self, options: fn() -> Vec<String>) -> Self {
        self.compiler_options = options;
        self
    }

    /// What was declared with [`with_compiler_options`](Self::with_compiler_options).
    pub fn compiler_options(&self) -> Vec<String> {
        (self.compiler_options)()
    }

    /// Declares that the back end can check launches against what a safe layer knows of them.
    #[must_use]
    pub const fn with_launch_checks(mut self, checks: &'static dyn LaunchChecks) -> Self {
        self.launch_checks = Some(checks);
        self
    }

    /// What was declared with [`with_launch_checks`](Self::with_launch_checks).
    pub fn launch_checks(&self) -> Option<&'static dyn LaunchChecks> {
        self.launch_checks
    }

    /// Declares how a caching allocator lets the back end check memory that it reuses.
    ///
    /// # Safety
    ///
    /// The function must behave as [`Reissue`] says: safe code is built on that.
    #[must_use]
    pub const unsafe fn with_reissue(mut self, reissue: Option<Reissue>) -> Self {
        self.reissue = reissue;
        self
    }

    /// What was declared with [`with_reissue`](Self::with_reissue).
    pub fn reissue(&self) -> Option<Reissue> {
        self.reissue
    }

    /// Declares that a large copy from pageable memory is faster through the caller's own pinned
    /// buffers. That is not so for AMD's runtime, which pins such memory in place.
    #[must_use]
    pub const fn with_staged_uploads(mut self) -> Self {
        self.wants_staged_uploads = true;
        self
    }

    /// Whether [`with_staged_uploads`](Self::with_staged_uploads) was declared.
    pub fn wants_staged_uploads(&self) -> bool {
        self.wants_staged_uploads
    }

    /// Declares what stands in for ROCm's other libraries. Those that it leaves out have no functions.
    #[must_use]
    pub const fn with_libraries(mut self, libraries: &'static [&'static Replacement]) -> Self {
        self.libraries = libraries;
        self
    }

    pub(crate) fn replacement(&self, stem: &str) -> Option<&'static Replacement> {
        self.libraries
            .iter()
            .copied()
            .find(|library| library.stem == stem)
    }

    /// The name, as `HIP_BACKEND` spells it.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// Text that changes whenever the back end's compiler would produce other code.
    pub fn compiler_identity(&self) -> String {
        (self.compiler_identity)()
    }

    #[doc(hidden)]
    pub fn __find(&self, name: &CStr) -> Result<Address, Unbound> {
        find_among(self.hip, name).or_else(|_| find_among(self.hiprtc, name))
    }
}

/// Stands for AMD's libraries in `CHOSEN`.
// SAFETY: it has no functions.
static AMD: Backend = unsafe { Backend::new("amd", &[], &[], String::new) };
/// Null, or a `&'static Backend`.
static CHOSEN: AtomicPtr<Backend> = AtomicPtr::new(ptr::null_mut());

fn chosen() -> Option<&'static Backend> {
    // SAFETY: only `choose` writes it, with a static reference.
    unsafe { CHOSEN.load(Ordering::Acquire).as_ref() }
}

/// Makes `backend` the source unless there is one, and returns the source.
fn choose(backend: &'static Backend) -> &'static Backend {
    let new = ptr::from_ref(backend).cast_mut();
    let _ = CHOSEN.compare_exchange(ptr::null_mut(), new, Ordering::AcqRel, Ordering::Acquire);
    chosen().unwrap_or(backend)
}

/// Makes `backend` the source of every HIP and hiprtc function in this process.
///
/// It succeeds again for the same back end, and fails once another, or AMD's runtime, is in use.
pub fn install(backend: &'static Backend) -> Result<(), AlreadyChosen> {
    let source = choose(backend);
    if ptr::eq(source, backend) {
        Ok(())
    } else {
        Err(AlreadyChosen { name: source.name })
    }
}

/// The back end that was installed, if any.
pub fn installed() -> Option<&'static Backend> {
    chosen().filter(|&backend| !ptr::eq(backend, &AMD))
}

/// The process already takes its HIP functions from somewhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AlreadyChosen {
    name: &'static str,
}

impl AlreadyChosen {
    /// The name of the source in use: a back end's, or `amd`.
    pub fn name(&self) -> &'static str {
        self.name
    }
}

impl fmt::Display for AlreadyChosen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "this process already uses the {} back end", self.name)
    }
}

impl std::error::Error for AlreadyChosen {}

/// Where functions come from.
#[doc(hidden)]
pub enum Source {
    Backend(&'static Backend),
    Amd(&'static crate::Runtime),
}

/// The source of functions. A call settles it on AMD's runtime if none is chosen and that loads.
#[doc(hidden)]
pub fn source(intent: Intent) -> Result<Source, Unbound> {
    if let Some(backend) = installed() {
        return Ok(Source::Backend(backend));
    }
    if chosen().is_none() && another_is_required() {
        return Err(Unbound::NoBackend);
    }
    let runtime = crate::load().map_err(|_| Unbound::NoLibrary)?;
    if intent == Intent::Call {
        choose(&AMD);
    }
    // Another thread may have installed one while the runtime loaded.
    Ok(installed().map_or(Source::Amd(runtime), Source::Backend))
}

fn another_is_required() -> bool {
    let name = env::var_os("HIP_BACKEND").unwrap_or_default();
    !matches!(
        name.to_string_lossy().trim().to_ascii_lowercase().as_str(),
        "" | "amd"
    )
}
