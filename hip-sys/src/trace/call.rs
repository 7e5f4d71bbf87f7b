//! What the generated functions call.

use std::collections::BTreeMap;
use std::ffi::{c_char, c_void};
use std::fmt::{self, Write};
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use hip_fmt::{Text, Writer};

use super::event::Event;
use super::filter;

/// The most bytes of a string that are shown.
const STRING_LIMIT: usize = 80;
/// Below this lie null and the dangling pointers of empty slices.
const LOWEST_ADDRESS: usize = 4096;

/// A call that is being timed.
pub struct Call {
    function: &'static str,
    start: Instant,
}

impl Call {
    /// Starts the clock, if `HIP_TRACE` selects the function.
    #[inline]
    pub fn begin(function: &'static str) -> Option<Self> {
        filter::from_env()?.selects(function).then(|| Self {
            function,
            start: Instant::now(),
        })
    }

    /// Reports the call.
    #[cold]
    pub fn end(self, arguments: &[(&str, &dyn Text)], result: &dyn Text) {
        let duration_ns = self
            .start
            .elapsed()
            .as_nanos()
            .try_into()
            .unwrap_or(u64::MAX);
        let named: Vec<_> = arguments
            .iter()
            .map(|&(name, value)| format!("{name}={}", text(value)))
            .collect();
        Event {
            function: self.function,
            arguments: &named.join(", "),
            result: &text(result),
            duration_ns,
        }
        .emit();
    }
}

fn text(value: &dyn Text) -> String {
    let mut text = String::new();
    // Writing to a String cannot fail.
    let _ = value.write_text(&mut Writer::new(&mut text));
    text
}

/// A pointer through which a function returns a value, and that value.
pub struct Output<T> {
    pointer: *mut T,
    value: Option<T>,
}

impl<T: Copy> Output<T> {
    /// # Safety
    ///
    /// If the call `succeeded`, `pointer` must be null or point to a value.
    pub unsafe fn read(pointer: *mut T, succeeded: bool) -> Self {
        // SAFETY: the caller's promise.
        let value = (succeeded && pointer.addr() >= LOWEST_ADDRESS)
            .then(|| unsafe { pointer.read_unaligned() });
        Self { pointer, value }
    }
}

impl<T: Text> Text for Output<T> {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        self.pointer.write_text(out)?;
        self.value.iter().try_for_each(|value| {
            out.write_str("->")?;
            value.write_text(out)
        })
    }
}

/// A kernel's handle, and its name if `hipModuleGetFunction` gave it out.
pub struct Kernel(pub *const c_void);

/// Quoted names by handle. The runtime uses the addresses of unloaded kernels again.
static KERNELS: Mutex<BTreeMap<usize, String>> = Mutex::new(BTreeMap::new());

impl Kernel {
    /// # Safety
    ///
    /// Each pointer must be null, or point to a handle and to a C string.
    pub unsafe fn remember(handle: *mut *const c_void, name: *const c_char) {
        if filter::from_env().is_some() && handle.addr() >= LOWEST_ADDRESS {
            // SAFETY: the caller's promise.
            let (handle, name) = unsafe { (handle.read_unaligned(), text(&Quoted::new(name))) };
            let mut kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
            kernels.insert(handle.addr(), name);
        }
    }
}

impl Text for Kernel {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        self.0.write_text(out)?;
        let kernels = KERNELS.lock().unwrap_or_else(PoisonError::into_inner);
        (kernels.get(&self.0.addr())).map_or(Ok(()), |name| write!(out, " {name}"))
    }
}

/// A C string, in quotes, escaped and cut short.
pub struct Quoted(*const c_char);

impl Quoted {
    /// # Safety
    ///
    /// `text` must be null or a C string that outlives the result.
    pub unsafe fn new(text: *const c_char) -> Self {
        Self(text)
    }
}

impl Text for Quoted {
    fn write_text(&self, out: &mut Writer<'_>) -> fmt::Result {
        if self.0.addr() < LOWEST_ADDRESS {
            return self.0.write_text(out);
        }
        // SAFETY: it is a C string, and reading stops at its NUL.
        let bytes = (0..).map(|index| unsafe { self.0.cast::<u8>().add(index).read() });
        let bytes: Vec<u8> = bytes
            .take_while(|&byte| byte != 0)
            .take(STRING_LIMIT + 1)
            .collect();
        let (shown, rest) = bytes.split_at(bytes.len().min(STRING_LIMIT));
        write!(
            out,
            "\"{}\"{}",
            shown.escape_ascii(),
            if rest.is_empty() { "" } else { "..." }
        )
    }
}
