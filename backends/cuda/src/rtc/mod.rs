//! hiprtc on NVRTC. Code is an envelope around a cubin; "bitcode" is one around a relocatable cubin.

mod byte_order_mark;
mod compile;
#[cfg(hip_at_least = "5.3")]
mod link;
mod nvrtc;
mod options;
mod prelude;
mod ptx;
mod signature;

use std::ffi::{CString, c_int};

use hip_backend_common::rtc::{self, Compiled, Hiprtc, Options, Outcome, Program};
use hip_compile::Deadline;
use hip_sys::backend::Symbol;
use hiprtc_sys::hiprtcResult;

pub(crate) static SYMBOLS: &[Symbol] = Hiprtc::<NvidiaCompiler>::SYMBOLS;

struct NvidiaCompiler;

impl rtc::Compiler for NvidiaCompiler {
    fn compile(
        program: &Program,
        options: Options,
        deadline: Deadline,
        log: &mut String,
    ) -> Outcome<Compiled> {
        compile::compile(program, options, deadline, log)
    }

    #[cfg(hip_at_least = "5.3")]
    fn can_link(bytes: &[u8]) -> bool {
        amdgpu_abi::Envelope::parse(bytes).is_ok_and(|unit| unit.target().starts_with("sm_"))
    }

    #[cfg(hip_at_least = "5.3")]
    fn link(units: &[rtc::LinkInput]) -> Result<Vec<u8>, String> {
        link::link(units)
    }

    fn version() -> Outcome<(c_int, c_int)> {
        let nvrtc = nvrtc::Nvrtc::get().map_err(|_| hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR)?;
        Ok(nvrtc.version)
    }
}

/// Changes whenever the same source and options could give other code.
pub(crate) fn identity() -> String {
    let compiler = nvrtc::Nvrtc::get().map_or("no NVRTC", |nvrtc| &nvrtc.identity);
    let version = env!("CARGO_PKG_VERSION");
    format!(
        "{compiler}; hip-backend-cuda {version}; prelude {:08x}",
        prelude::checksum()
    )
}

/// For text that came from C strings or from this crate, and so holds no NUL.
fn c_string(text: impl Into<Vec<u8>>) -> CString {
    CString::new(text).unwrap_or_default()
}
