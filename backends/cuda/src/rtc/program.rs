//! hiprtc's program objects.

use std::ffi::{c_char, c_int};
use std::{mem, ptr};

use hip_fmt::Enumeration;
use hiprtc_sys::{hiprtcProgram, hiprtcResult};

use super::byte_order_mark::strip;
use super::compile::{Input, Output, compile};
use super::nvrtc::{File, Nvrtc};
use super::{INVALID_INPUT, Outcome, array, run, store, string};
use crate::status::intern;

const INVALID_PROGRAM: hiprtcResult = hiprtcResult::HIPRTC_ERROR_INVALID_PROGRAM;

struct Program {
    input: Input,
    log: String,
    output: Option<Output>,
}

impl Program {
    /// # Safety
    /// `handle` is null, or came from `hiprtcCreateProgram` and is not otherwise in use for `'a`.
    unsafe fn of<'a>(handle: hiprtcProgram) -> Outcome<&'a mut Self> {
        // SAFETY: the caller's promise.
        unsafe { handle.cast::<Self>().as_mut() }.ok_or(INVALID_PROGRAM)
    }

    fn log(&self) -> Outcome<&[u8]> {
        Ok(self.log.as_bytes())
    }

    fn code(&self) -> Outcome<&[u8]> {
        self.envelope(false)
    }

    #[cfg(hip_at_least = "5.3")]
    fn bitcode(&self) -> Outcome<&[u8]> {
        self.envelope(true)
    }

    fn envelope(&self, relocatable: bool) -> Outcome<&[u8]> {
        let output = self
            .output
            .as_ref()
            .filter(|output| output.relocatable == relocatable);
        Ok(&output.ok_or(INVALID_PROGRAM)?.envelope)
    }
}

/// Defines the two calls that give the size of a program's part and copy it out.
macro_rules! getters {
    ($part:ident, $size:ident, $contents:ident) => {
        pub(super) unsafe extern "C" fn $size(
            handle: hiprtcProgram,
            size: *mut usize,
        ) -> hiprtcResult {
            // SAFETY: the caller passes a live program and a place for the result.
            run(|| unsafe { store(size, Program::of(handle)?.$part()?.len()) })
        }

        pub(super) unsafe extern "C" fn $contents(
            handle: hiprtcProgram,
            buffer: *mut c_char,
        ) -> hiprtcResult {
            // SAFETY: the caller passes a live program and a buffer of the size that it was told.
            run(|| unsafe {
                let bytes = Program::of(handle)?.$part()?;
                let buffer = ptr::NonNull::new(buffer).ok_or(INVALID_INPUT)?;
                buffer
                    .as_ptr()
                    .copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
                Ok(())
            })
        }
    };
}

getters!(log, hiprtcGetProgramLogSize, hiprtcGetProgramLog);
getters!(code, hiprtcGetCodeSize, hiprtcGetCode);
#[cfg(hip_at_least = "5.3")]
getters!(bitcode, hiprtcGetBitcodeSize, hiprtcGetBitcode);

pub(super) unsafe extern "C" fn hiprtcCreateProgram(
    handle: *mut hiprtcProgram,
    source: *mut c_char,
    name: *mut c_char,
    header_count: c_int,
    header_texts: *mut *mut c_char,
    header_names: *mut *mut c_char,
) -> hiprtcResult {
    // SAFETY: the caller passes a place for the result, C strings and arrays of that many of them.
    run(|| unsafe {
        store(handle, ptr::null_mut()).map_err(|_| INVALID_PROGRAM)?;
        let name = string(name).ok().filter(|name| !name.is_empty());
        let source = File {
            name: name.unwrap_or_else(|| c"source.hip".into()),
            text: strip(&string(source)?),
        };
        let mut headers = Vec::new();
        for (&name, &text) in array(header_names, header_count)?
            .iter()
            .zip(array(header_texts, header_count)?)
        {
            headers.push(File {
                name: string(name)?,
                text: strip(&string(text)?),
            });
        }
        let input = Input {
            source,
            headers,
            name_expressions: Vec::new(),
        };
        let program = Program {
            input,
            log: String::new(),
            output: None,
        };
        store(handle, Box::into_raw(Box::new(program)).cast())
    })
}

pub(super) unsafe extern "C" fn hiprtcDestroyProgram(handle: *mut hiprtcProgram) -> hiprtcResult {
    // SAFETY: the caller gives up a live program, which `hiprtcCreateProgram` boxed.
    run(|| unsafe {
        let program = mem::take(handle.as_mut().ok_or(INVALID_INPUT)?);
        Program::of(program)?;
        drop(Box::from_raw(program.cast::<Program>()));
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcAddNameExpression(
    handle: hiprtcProgram,
    expression: *mut c_char,
) -> hiprtcResult {
    run(|| {
        // SAFETY: the caller passes a live program and a C string.
        let (program, expression) = unsafe { (Program::of(handle)?, string(expression)?) };
        if program.output.is_some() {
            return Err(hiprtcResult::HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION);
        }
        program.input.name_expressions.push(expression);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcCompileProgram(
    handle: hiprtcProgram,
    count: c_int,
    options: *mut *mut c_char,
) -> hiprtcResult {
    run(|| {
        // SAFETY: the caller passes a live program and that many options.
        let (program, options) = unsafe { (Program::of(handle)?, array(options, count)?) };
        // SAFETY: each option is a C string.
        let text = |option: &*mut c_char| Ok(unsafe { string(*option) }?.to_string_lossy().into());
        let options = options.iter().map(text).collect::<Outcome<Vec<_>>>()?;
        program.output = None;
        program.output = Some(compile(&program.input, &options, &mut program.log)?);
        Ok(())
    })
}

pub(super) unsafe extern "C" fn hiprtcGetLoweredName(
    handle: hiprtcProgram,
    expression: *mut c_char,
    name: *mut *mut c_char,
) -> hiprtcResult {
    run(|| {
        // SAFETY: the caller passes a live program and a C string.
        let (program, expression) = unsafe { (Program::of(handle)?, string(expression)?) };
        let output = program
            .output
            .as_ref()
            .ok_or(hiprtcResult::HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)?;
        let mut names = program
            .input
            .name_expressions
            .iter()
            .zip(&output.lowered_names);
        let (_, lowered) = names
            .find(|(added, _)| **added == expression)
            .ok_or(hiprtcResult::HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID)?;
        // SAFETY: the caller passes a place for the result, which lives as long as the program.
        unsafe { store(name, lowered.as_ptr().cast_mut()) }
    })
}

pub(super) unsafe extern "C" fn hiprtcVersion(
    major: *mut c_int,
    minor: *mut c_int,
) -> hiprtcResult {
    run(|| {
        let nvrtc = Nvrtc::get().map_err(|_| hiprtcResult::HIPRTC_ERROR_INTERNAL_ERROR)?;
        // SAFETY: the caller passes places for the results.
        unsafe { store(major, nvrtc.version.0).and(store(minor, nvrtc.version.1)) }
    })
}

pub(super) unsafe extern "C" fn hiprtcGetErrorString(result: hiprtcResult) -> *mut c_char {
    result.name().map_or(ptr::null_mut(), intern)
}
