//! hiprtc's programs.

use std::ffi::{CStr, c_char, c_int};
use std::sync::{Arc, Mutex};
use std::{ptr, slice};

use hiprtc_sys::{hiprtcProgram, hiprtcResult};

use super::handles::Handles;
use super::status::{c_text, call_rtc, require, store};
use crate::compiler::{self, Compiled, Program};
use crate::lock;

type Result<T> = std::result::Result<T, hiprtcResult>;

static PROGRAMS: Handles<Mutex<State>, hiprtcResult> =
    Handles::new(hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM);

#[derive(Default)]
struct State {
    program: Program,
    log: String,
    compiled: Option<Compiled>,
}

impl State {
    fn output(&self, is_relocatable: bool) -> Result<&[u8]> {
        let compiled = self
            .compiled
            .as_ref()
            .filter(|compiled| compiled.is_relocatable == is_relocatable);
        compiled
            .map(|compiled| &compiled.envelope[..])
            .ok_or(hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM)
    }
}

fn with_program(
    handle: hiprtcProgram,
    body: impl FnOnce(&mut State) -> Result<()>,
) -> hiprtcResult {
    call_rtc(|| body(&mut lock(&*PROGRAMS.get(handle)?)))
}

fn owned(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}

/// # Safety
/// `texts` is null or holds `count` pointers, each null or a C string that lives for `'a`.
unsafe fn c_texts<'a>(texts: *const *mut c_char, count: c_int) -> Result<Vec<&'a CStr>> {
    if count == 0 {
        return Ok(Vec::new());
    }
    require(count > 0 && !texts.is_null())?;
    // SAFETY: as the caller promises.
    unsafe {
        slice::from_raw_parts(texts, count as usize)
            .iter()
            .map(|&text| c_text(text))
            .collect()
    }
}

pub(super) unsafe extern "C" fn hiprtcVersion(
    major: *mut c_int,
    minor: *mut c_int,
) -> hiprtcResult {
    // SAFETY: the caller passes places for the results. AMD's hiprtc says 9.0 in every release.
    call_rtc(|| unsafe { store(major, || Ok(9)).and(store(minor, || Ok(0))) })
}

pub(super) unsafe extern "C" fn hiprtcCreateProgram(
    handle: *mut hiprtcProgram,
    source: *mut c_char,
    name: *mut c_char,
    header_count: c_int,
    header_texts: *mut *mut c_char,
    header_names: *mut *mut c_char,
) -> hiprtcResult {
    // SAFETY: the caller passes C strings, two arrays of them, and a place for the result.
    call_rtc(|| unsafe {
        let headers = c_texts(header_names, header_count)?
            .into_iter()
            .zip(c_texts(header_texts, header_count)?);
        let program = Program {
            name: c_text::<hiprtcResult>(name).map(owned).unwrap_or_default(),
            source: c_text(source)?.to_bytes().to_vec(),
            headers: headers
                .map(|(name, text)| (owned(name), text.to_bytes().to_vec()))
                .collect(),
            name_expressions: Vec::new(),
        };
        store(handle, || {
            Ok(PROGRAMS.insert(Arc::new(Mutex::new(State {
                program,
                ..State::default()
            }))))
        })
    })
}

pub(super) unsafe extern "C" fn hiprtcDestroyProgram(handle: *mut hiprtcProgram) -> hiprtcResult {
    // SAFETY: the caller passes the place of a handle.
    call_rtc(|| unsafe { store(handle, || PROGRAMS.remove(*handle).map(|_| ptr::null_mut())) })
}

pub(super) unsafe extern "C" fn hiprtcAddNameExpression(
    handle: hiprtcProgram,
    expression: *mut c_char,
) -> hiprtcResult {
    with_program(handle, |state| {
        if state.compiled.is_some() {
            return Err(hiprtcResult::HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
        }
        // SAFETY: the caller passes a C string.
        let expression = owned(unsafe { c_text(expression) }?);
        require(!expression.trim().is_empty())?;
        state.program.name_expressions.push(expression);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcCompileProgram(
    handle: hiprtcProgram,
    count: c_int,
    options: *mut *mut c_char,
) -> hiprtcResult {
    with_program(handle, |state| {
        // SAFETY: the caller passes an array of C strings.
        let options: Vec<_> = unsafe { c_texts(options, count) }?
            .into_iter()
            .map(owned)
            .collect();
        (state.compiled, state.log) = (None, String::new());
        state.compiled = Some(compiler::compile(&state.program, &options, &mut state.log)?);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcGetLoweredName(
    handle: hiprtcProgram,
    expression: *mut c_char,
    name: *mut *mut c_char,
) -> hiprtcResult {
    with_program(handle, |state| {
        let compiled = state
            .compiled
            .as_ref()
            .ok_or(hiprtcResult::HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)?;
        // SAFETY: the caller passes a C string.
        let expression = owned(unsafe { c_text(expression) }?);
        let mut names = state
            .program
            .name_expressions
            .iter()
            .zip(&compiled.lowered_names);
        let lowered = names.find_map(|(known, lowered)| (*known == expression).then_some(lowered));
        let lowered = lowered.ok_or(hiprtcResult::HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID)?;
        // SAFETY: the caller passes a place for the result.
        unsafe { store(name, || Ok(lowered.as_ptr().cast_mut())) }
    })
}

/// Defines the pair of functions that give the size and the bytes of one of a program's outputs.
macro_rules! output {
    ($size:ident, $bytes:ident, $select:expr) => {
        pub(super) unsafe extern "C" fn $size(
            handle: hiprtcProgram,
            size: *mut usize,
        ) -> hiprtcResult {
            let select: fn(&State) -> Result<&[u8]> = $select;
            // SAFETY: the caller passes a place for the result.
            with_program(handle, |state| unsafe {
                store(size, || select(state).map(<[u8]>::len))
            })
        }

        pub(super) unsafe extern "C" fn $bytes(
            handle: hiprtcProgram,
            output: *mut c_char,
        ) -> hiprtcResult {
            let select: fn(&State) -> Result<&[u8]> = $select;
            with_program(handle, |state| {
                require(!output.is_null())?;
                let bytes = select(state)?;
                // SAFETY: the caller passes room for the size that it was told.
                unsafe { output.copy_from(bytes.as_ptr().cast(), bytes.len()) };
                Ok(())
            })
        }
    };
}

// Like AMD's, the log has no terminating NUL.
output!(hiprtcGetProgramLogSize, hiprtcGetProgramLog, |state| Ok(
    state.log.as_bytes()
));
output!(hiprtcGetCodeSize, hiprtcGetCode, |state| state
    .output(false));
#[cfg(hip_at_least = "5.3")]
output!(hiprtcGetBitcodeSize, hiprtcGetBitcode, |state| state
    .output(true));
