//! hiprtc's functions, for a back end that supplies a [`Compiler`].
//!
//! The safety contract of each is that of the hiprtc function of its name.
#![allow(non_snake_case)]

#[cfg(hip_at_least = "5.3")]
mod link;
mod options;
mod program;

use std::ffi::{CString, c_int};
use std::marker::PhantomData;

use hip_compile::Deadline;
use hip_sys::backend::Symbol;
use hiprtc_sys::hiprtcResult;

pub use options::{Options, SearchPath};

use crate::arguments::store;
use crate::call::call_rtc;
use crate::texts;

/// What the body of a hiprtc function returns.
pub type Outcome<T = ()> = Result<T, hiprtcResult>;

/// What a caller gave to be compiled. No text has a NUL.
#[derive(Default)]
pub struct Program {
    /// Empty if the caller gave none.
    pub name: String,
    pub source: Vec<u8>,
    pub headers: Vec<(String, Vec<u8>)>,
    pub name_expressions: Vec<String>,
}

pub struct Compiled {
    pub envelope: Vec<u8>,
    pub is_relocatable: bool,
    /// The symbol of each name expression, in order.
    pub lowered_names: Vec<CString>,
}

/// What `hiprtcGetBitcode` gave, as an input of the linker.
pub struct LinkInput {
    pub name: CString,
    pub envelope: Vec<u8>,
}

pub trait Compiler {
    /// Errors and warnings go to `log`.
    fn compile(
        program: &Program,
        options: Options,
        deadline: Deadline,
        log: &mut String,
    ) -> Outcome<Compiled>;

    /// Whether `bytes` can be the envelope of a [`LinkInput`].
    #[cfg(hip_at_least = "5.3")]
    fn can_link(bytes: &[u8]) -> bool;

    /// Returns an envelope that can be loaded, or the cause of the failure.
    #[cfg(hip_at_least = "5.3")]
    fn link(units: &[LinkInput]) -> Result<Vec<u8>, String>;

    /// AMD's hiprtc says 9.0 in every release.
    fn version() -> Outcome<(c_int, c_int)> {
        Ok((9, 0))
    }
}

/// hiprtc on the compiler `C`.
pub struct Hiprtc<C>(PhantomData<C>);

impl<C: Compiler> Hiprtc<C> {
    pub const SYMBOLS: &[Symbol] = hiprtc_sys::symbols![
        Self::hiprtcCompileProgram,
        #[cfg(hip_at_least = "5.3")]
        Self::hiprtcLinkAddData,
        #[cfg(hip_at_least = "5.3")]
        Self::hiprtcLinkComplete,
        Self::hiprtcVersion,
        #[cfg(hip_at_least = "5.3")]
        link::hiprtcLinkCreate,
        #[cfg(hip_at_least = "5.3")]
        link::hiprtcLinkDestroy,
        program::hiprtcAddNameExpression,
        program::hiprtcCreateProgram,
        program::hiprtcDestroyProgram,
        #[cfg(hip_at_least = "5.3")]
        program::hiprtcGetBitcode,
        #[cfg(hip_at_least = "5.3")]
        program::hiprtcGetBitcodeSize,
        program::hiprtcGetCode,
        program::hiprtcGetCodeSize,
        program::hiprtcGetLoweredName,
        program::hiprtcGetProgramLog,
        program::hiprtcGetProgramLogSize,
        texts::hiprtcGetErrorString,
    ];

    unsafe extern "C" fn hiprtcVersion(major: *mut c_int, minor: *mut c_int) -> hiprtcResult {
        call_rtc(|| {
            let version = C::version()?;
            // SAFETY: the caller passes places for the results.
            unsafe { store(major, || Ok(version.0)).and(store(minor, || Ok(version.1))) }
        })
    }
}
