//! hiprtc's linker.

use std::ffi::{c_char, c_uint, c_void};
use std::io::{self, Write};
use std::sync::Arc;

use hiprtc_sys::{hiprtcJIT_option, hiprtcJITInputType, hiprtcLinkState, hiprtcResult};
use parking_lot::Mutex;

use super::{Compiler, Hiprtc, LinkInput};
use crate::arguments::{c_array, c_text, require, store};
use crate::call::call_rtc;
use crate::handles::Handles;

static LINKS: Handles<Mutex<Link>, hiprtcResult> =
    Handles::new(hiprtcResult::HIPRTC_ERROR_INVALID_INPUT);

#[derive(Default)]
struct Link {
    units: Vec<LinkInput>,
    /// The caller reads it until it destroys the linker.
    output: Vec<u8>,
}

pub(super) unsafe extern "C" fn hiprtcLinkCreate(
    option_count: c_uint,
    options: *mut hiprtcJIT_option,
    values: *mut *mut c_void,
    handle: *mut hiprtcLinkState,
) -> hiprtcResult {
    call_rtc(|| {
        require(option_count == 0 || !(options.is_null() || values.is_null()))?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(handle, || Ok(LINKS.insert(Arc::default()))) }
    })
}

pub(super) unsafe extern "C" fn hiprtcLinkDestroy(handle: hiprtcLinkState) -> hiprtcResult {
    call_rtc(|| LINKS.remove(handle).map(drop))
}

impl<C: Compiler> Hiprtc<C> {
    pub(super) unsafe extern "C" fn hiprtcLinkAddData(
        handle: hiprtcLinkState,
        kind: hiprtcJITInputType,
        image: *mut c_void,
        bytes: usize,
        name: *mut c_char,
        _option_count: c_uint,
        _options: *mut hiprtcJIT_option,
        _values: *mut *mut c_void,
    ) -> hiprtcResult {
        call_rtc(|| {
            // SAFETY: the caller passes that many bytes, and a C string or null.
            let (image, name) =
                unsafe { (c_array(image.cast(), bytes)?, c_text::<hiprtcResult>(name)) };
            require(
                kind == hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE && C::can_link(image),
            )?;
            LINKS.get(handle)?.lock().units.push(LinkInput {
                name: name.unwrap_or(c"unit").to_owned(),
                envelope: image.to_vec(),
            });
            Ok(())
        })
    }

    pub(super) unsafe extern "C" fn hiprtcLinkComplete(
        handle: hiprtcLinkState,
        image: *mut *mut c_void,
        bytes: *mut usize,
    ) -> hiprtcResult {
        call_rtc(|| {
            require(!image.is_null() && !bytes.is_null())?;
            let link = LINKS.get(handle)?;
            let mut link = link.lock();
            link.output = C::link(&link.units).map_err(|cause| {
                // hiprtc's linker has no log. With no standard error the status still tells.
                let _ = writeln!(io::stderr(), "linking failed:\n{}", cause.trim_end());
                hiprtcResult::HIPRTC_ERROR_LINKING
            })?;
            // SAFETY: the caller passes places for the results.
            unsafe {
                image.write(link.output.as_mut_ptr().cast());
                bytes.write(link.output.len());
            }
            Ok(())
        })
    }
}
