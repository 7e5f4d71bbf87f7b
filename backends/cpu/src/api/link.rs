//! hiprtc's linker. What it calls bitcode is here an object file in an envelope.

use std::ffi::{c_char, c_uint, c_void};
use std::slice;
use std::sync::{Arc, Mutex};

use hiprtc_sys::{hiprtcJIT_option, hiprtcJITInputType, hiprtcLinkState, hiprtcResult};

use super::handles::Handles;
use super::status::{call_rtc, require, store};
use crate::{compiler, explain, lock};

static LINKS: Handles<Mutex<Link>, hiprtcResult> =
    Handles::new(hiprtcResult::HIPRTC_ERROR_INVALID_INPUT);

#[derive(Default)]
struct Link {
    objects: Vec<Vec<u8>>,
    output: Vec<u8>,
}

pub(super) unsafe extern "C" fn hiprtcLinkCreate(
    _option_count: c_uint,
    _options: *mut hiprtcJIT_option,
    _values: *mut *mut c_void,
    handle: *mut hiprtcLinkState,
) -> hiprtcResult {
    // SAFETY: the caller passes a place for the result.
    call_rtc(|| unsafe { store(handle, || Ok(LINKS.insert(Arc::default()))) })
}

pub(super) unsafe extern "C" fn hiprtcLinkAddData(
    handle: hiprtcLinkState,
    kind: hiprtcJITInputType,
    image: *mut c_void,
    bytes: usize,
    _name: *mut c_char,
    _option_count: c_uint,
    _options: *mut hiprtcJIT_option,
    _values: *mut *mut c_void,
) -> hiprtcResult {
    call_rtc(|| {
        require(kind == hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE && !image.is_null())?;
        // SAFETY: the caller passes that many bytes.
        let bitcode = unsafe { slice::from_raw_parts(image.cast(), bytes) };
        let object = compiler::relocatable_object(bitcode)
            .ok_or(hiprtcResult::HIPRTC_ERROR_INVALID_INPUT)?;
        lock(&*LINKS.get(handle)?).objects.push(object.to_vec());
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcLinkComplete(
    handle: hiprtcLinkState,
    image: *mut *mut c_void,
    bytes: *mut usize,
) -> hiprtcResult {
    call_rtc(|| {
        let link = LINKS.get(handle)?;
        let mut link = lock(&link);
        link.output = compiler::link(&link.objects).map_err(|log| {
            explain(format_args!("linking failed:\n{}", log.trim_end()));
            hiprtcResult::HIPRTC_ERROR_LINKING
        })?;
        // SAFETY: the caller passes places for the results.
        unsafe {
            store(image, || Ok(link.output.as_mut_ptr().cast()))
                .and(store(bytes, || Ok(link.output.len())))
        }
    })
}

pub(super) unsafe extern "C" fn hiprtcLinkDestroy(handle: hiprtcLinkState) -> hiprtcResult {
    call_rtc(|| LINKS.remove(handle).map(drop))
}
