//! hiprtc's programs.

use std::ffi::{CStr, c_char, c_int};
use std::ptr;
use std::sync::Arc;

use hip_compile::Deadline;
use hiprtc_sys::{hiprtcProgram, hiprtcResult};
use parking_lot::Mutex;

use super::{Compiled, Compiler, Hiprtc, Options, Outcome, Program};
use crate::arguments::{c_array, c_text, require, require_or, store};
use crate::call::call_rtc;
use crate::handles::Handles;

static PROGRAMS: Handles<Mutex<State>, hiprtcResult> =
    Handles::new(hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM);

#[derive(Default)]
struct State {
    program: Program,
    log: String,
    compiled: Option<Compiled>,
}

impl State {
    fn output(&self, is_relocatable: bool) -> Outcome<&[u8]> {
        let compiled = self
            .compiled
            .as_ref()
            .filter(|compiled| compiled.is_relocatable == is_relocatable);
        compiled
            .map(|compiled| &compiled.envelope[..])
            .ok_or(hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM)
    }
}

fn with_program(handle: hiprtcProgram, body: impl FnOnce(&mut State) -> Outcome) -> hiprtcResult {
    call_rtc(|| body(&mut PROGRAMS.get(handle)?.lock()))
}

fn owned(text: &CStr) -> String {
    text.to_string_lossy().into_owned()
}

/// # Safety
/// `texts` is null or holds `count` pointers, each null or a C string that lives for `'a`.
unsafe fn c_texts<'a>(texts: *const *mut c_char, count: c_int) -> Outcome<Vec<&'a CStr>> {
    // SAFETY: as the caller promises.
    unsafe {
        c_array(texts, count)?
            .iter()
            .map(|&text| c_text(text))
            .collect()
    }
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
        require_or(
            !handle.is_null(),
            hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM,
        )?;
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

impl<C: Compiler> Hiprtc<C> {
    pub(super) unsafe extern "C" fn hiprtcCompileProgram(
        handle: hiprtcProgram,
        count: c_int,
        options: *mut *mut c_char,
    ) -> hiprtcResult {
        with_program(handle, |state| {
            // SAFETY: the caller passes an array of C strings.
            let words = unsafe { c_texts(options, count) }?;
            let words: Vec<_> = words.into_iter().map(owned).collect();
            (state.compiled, state.log) = (None, String::new());
            let (deadline, options) = Deadline::from_options(&words)
                .and_then(|(deadline, rest)| Ok((deadline, Options::parse(&rest)?)))
                .map_err(|reason| {
                    state.log = format!("error: {reason}\n");
                    hiprtcResult::HIPRTC_ERROR_INVALID_OPTION
                })?;
            state.compiled = Some(C::compile(
                &state.program,
                options,
                deadline,
                &mut state.log,
            )?);
            Ok(())
        })
    }
}

pub(super) unsafe extern "C" fn hiprtcGetLoweredName(
    handle: hiprtcProgram,
    expression: *mut c_char,
    name: *mut *mut c_char,
) -> hiprtcResult {
    with_program(handle, |state| {
        require(!name.is_null())?;
        // SAFETY: the caller passes a C string.
        let expression = owned(unsafe { c_text(expression) }?);
        let mut names = state.program.name_expressions.iter().zip(
            state
                .compiled
                .iter()
                .flat_map(|compiled| &compiled.lowered_names),
        );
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
            let select: fn(&State) -> Outcome<&[u8]> = $select;
            // SAFETY: the caller passes a place for the result.
            with_program(handle, |state| unsafe {
                store(size, || select(state).map(<[u8]>::len))
            })
        }

        pub(super) unsafe extern "C" fn $bytes(
            handle: hiprtcProgram,
            output: *mut c_char,
        ) -> hiprtcResult {
            let select: fn(&State) -> Outcome<&[u8]> = $select;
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
