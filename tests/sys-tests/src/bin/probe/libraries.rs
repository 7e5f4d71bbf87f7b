//! The steps that use the declared libraries.

use std::ffi::CStr;
use std::ptr::{self, null_mut};

use hip_sys::backend::Replacement;
use rocblas_sys::{rocblas_handle, rocblas_status};

extern "C" fn rocblas_create_handle(_: *mut rocblas_handle) -> rocblas_status {
    rocblas_status::rocblas_status_memory_error
}

// SAFETY: only this program calls them.
pub static REPLACEMENTS: &[&Replacement] = unsafe {
    &[
        &Replacement::new(
            "rocblas",
            rocblas_sys::symbols![rocblas_create_handle],
            || Ok("a stand-in".to_owned()),
        ),
        &Replacement::new("hipfft", &[], || Err("it is out of order".to_owned())),
    ]
};

pub fn step(name: &str, value: &str) -> Option<String> {
    let failure = |error: hip_sys::LoadError| format!("{:?}: {error}", error.kind());
    macro_rules! of_library {
        ($function:ident) => {
            match value {
                "rocblas" => rocblas_sys::$function(),
                "hipblaslt" => hipblaslt_sys::$function(),
                "hipfft" => hipfft_sys::$function(),
                "rocrand" => rocrand_sys::$function(),
                "rccl" => rccl_sys::$function(),
                _ => roctx_sys::$function(),
            }
        };
    }
    // SAFETY: every pointer leads to a live value of its type, or is one that the mocks ignore.
    let answer = unsafe {
        match name {
            "library" => of_library!(load).map_or_else(failure, ToString::to_string),
            "provider" => of_library!(provider).unwrap_or_else(failure),
            "has" => rocblas_sys::is_available(value).to_string(),
            "handle" => rocblas_sys::rocblas_create_handle(&mut null_mut()).to_string(),
            "scal" => {
                let on_device = ptr::without_provenance_mut(0xdead000);
                rocblas_sys::rocblas_sscal(null_mut(), 1, on_device, on_device, 1).to_string()
            }
            "others" => format!(
                "{} {} {} {} {:?}",
                rocblas_sys::rocblas_destroy_handle(null_mut()),
                hipfft_sys::hipfftDestroy(null_mut()),
                rocrand_sys::rocrand_destroy_generator(null_mut()),
                rccl_sys::ncclGroupStart(),
                CStr::from_ptr(rccl_sys::ncclGetErrorString(Default::default())),
            ),
            "fused" => hipblaslt_sys::hipblasLtDestroy(null_mut()).to_string(),
            "push" => roctx_sys::roctxRangePushA(c"step".as_ptr()).to_string(),
            _ => return None,
        }
    };
    Some(answer)
}
