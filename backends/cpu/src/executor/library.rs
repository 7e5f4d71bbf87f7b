//! Loaded code.

use std::error::Error;
use std::io::Write;
use std::mem;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use super::interface::Runner;
use super::lines;
use crate::compiler::image::{self, Description, KernelCode, Place};

/// A shared library, which stays loaded while a module or pending work holds it.
pub(crate) struct Library {
    anchor: unsafe extern "C" fn() -> *mut u8,
    /// The addresses of its instructions.
    pub(super) code: Range<usize>,
    constants: Vec<Place>,
    guards: Vec<Place>,
    /// Its file, for the line tables.
    bytes: Vec<u8>,
    _handle: libloading::Library,
}

impl Library {
    /// # Safety
    /// `bytes` are a library that this crate's compiler linked.
    pub unsafe fn load(bytes: &[u8], description: &Description) -> Result<Self, Box<dyn Error>> {
        if cfg!(target_feature = "crt-static") {
            return Err(crate::NO_LOADER.into());
        }
        // The dynamic loader would take a name that it has seen for the same library.
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let prefix = format!("hip-cpu-{}-", COUNT.fetch_add(1, Ordering::Relaxed));
        let mut file = tempfile::NamedTempFile::with_prefix(prefix)?;
        file.write_all(bytes)?;
        let code = image::code_of(bytes).ok_or("the library has no code")?;
        // SAFETY: such a library exports the anchor, with this type.
        unsafe {
            let handle = libloading::Library::new(file.path())?;
            let anchor: unsafe extern "C" fn() -> *mut u8 = *handle.get(image::ANCHOR)?;
            let start = (anchor as usize).wrapping_add_signed(code.offset);
            Ok(Self {
                anchor,
                code: start..start + code.bytes,
                constants: description.constants.clone(),
                guards: description.guards().collect(),
                bytes: bytes.to_vec(),
                _handle: handle,
            })
        }
    }

    /// The calling thread's dynamic shared memory, relative to which the static arrays lie.
    pub(super) fn shared_memory(&self) -> *mut u8 {
        // SAFETY: the library is loaded, and the function only takes an address.
        unsafe { (self.anchor)() }
    }

    /// The user's `file:line` for one of its instructions.
    pub(super) fn line_of(&self, instruction: usize) -> Option<String> {
        self.code.contains(&instruction).then_some(())?;
        let in_file = image::start_of_code(&self.bytes)? + (instruction - self.code.start);
        lines::line_of(&self.bytes, in_file)
    }

    /// The addresses of its literals and other constants.
    pub(super) fn constants(&self) -> impl Iterator<Item = Range<usize>> {
        self.constants.iter().map(|&place| self.addresses(place))
    }

    /// The addresses of the flags that tell whether a local static has been constructed.
    pub(super) fn guards(&self) -> impl Iterator<Item = Range<usize>> {
        self.guards.iter().map(|&place| self.addresses(place))
    }

    fn addresses(&self, place: Place) -> Range<usize> {
        self.address(place)..self.address(place) + place.bytes
    }

    pub fn address(&self, place: Place) -> usize {
        (self.anchor as usize).wrapping_add_signed(place.offset)
    }
}

/// The way into one kernel of a library.
pub(crate) struct Entry {
    pub code: KernelCode,
    pub(super) runner: Runner,
    pub(super) library: Arc<Library>,
}

impl Entry {
    /// # Safety
    /// The compiler described a kernel of `library` with `code`.
    pub unsafe fn new(library: Arc<Library>, code: KernelCode) -> Self {
        // SAFETY: the compiler found a runner at this place.
        let runner =
            unsafe { mem::transmute::<*const (), Runner>(library.address(code.runner) as _) };
        Self {
            code,
            runner,
            library,
        }
    }
}
