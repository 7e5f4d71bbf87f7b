//! Compiling CUDA source at run time. Start at [`compile_ptx`].

mod compile;
mod once;
mod ptx;

/// The same items as in the parent module.
pub mod safe {
    pub use super::compile::{CompileError, CompileOptions, compile_ptx, compile_ptx_with_opts};
    pub use super::ptx::Ptx;
}

pub use safe::*;

/// The compiler's error.
pub mod result {
    status_error! {
        /// Why the compiler gave no code.
        NvrtcError(super::sys::nvrtcResult)
    }
}

/// The compiler's types.
pub mod sys {
    c_enums! {
        /// The class of an [`NvrtcError`](super::result::NvrtcError).
        nvrtcResult {
            NVRTC_SUCCESS = 0,
            NVRTC_ERROR_INVALID_INPUT = 3,
            NVRTC_ERROR_COMPILATION = 6,
            NVRTC_ERROR_INTERNAL_ERROR = 11,
        }
    }
}
