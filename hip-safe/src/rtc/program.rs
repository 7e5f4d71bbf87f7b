//! The hiprtc calls of one compilation.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use hiprtc_sys::{hiprtcProgram, hiprtcResult};

use super::frames;

/// Everything that hiprtc is given.
pub(super) struct Program {
    pub(super) source: CString,
    pub(super) headers: Vec<(CString, CString)>,
    pub(super) options: Vec<CString>,
    pub(super) name_expressions: Vec<CString>,
    pub(super) relocatable: bool,
}

/// What hiprtc answered.
#[derive(Default)]
pub(super) struct Output {
    /// The call that failed and its status; empty on success.
    pub(super) failure: String,
    pub(super) log: String,
    pub(super) binary: Vec<u8>,
    /// One symbol for each name expression.
    pub(super) symbols: Vec<String>,
}

impl Output {
    /// Collects what `calls` produces, and its failure if it has one.
    pub(super) fn of(calls: impl FnOnce(&mut Self) -> Result<(), String>) -> Self {
        let mut output = Self::default();
        output.failure = calls(&mut output).err().unwrap_or_default();
        output
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let fixed = [self.failure.as_bytes(), self.log.as_bytes(), &self.binary];
        frames::join(
            fixed
                .into_iter()
                .chain(self.symbols.iter().map(String::as_bytes)),
        )
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let text = |frame: &&[u8]| String::from_utf8_lossy(frame).into_owned();
        let [failure, log, binary, symbols @ ..] = &frames::split(bytes)?[..] else {
            return None;
        };
        Some(Self {
            failure: text(failure),
            log: text(log),
            binary: binary.to_vec(),
            symbols: symbols.iter().map(text).collect(),
        })
    }
}

/// Calls a function of `hiprtc_sys` and names it in the failure. Needs an `unsafe` block.
macro_rules! hiprtc {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match hiprtc_sys::$function($($argument),*) {
            hiprtc_sys::hiprtcResult::HIPRTC_SUCCESS => Ok(()),
            status => Err(format!("{} failed with {status}", stringify!($function))),
        }
    };
}
#[cfg(hip_at_least = "5.3")]
pub(super) use hiprtc;

struct Created(hiprtcProgram);

impl Drop for Created {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        let _: hiprtcResult = unsafe { hiprtc_sys::hiprtcDestroyProgram(&mut self.0) };
    }
}

fn pointers<'a>(strings: impl Iterator<Item = &'a CString>) -> Vec<*const c_char> {
    strings.map(|string| string.as_ptr()).collect()
}

/// Reads a result that hiprtc hands over in two calls: its size, then its bytes.
fn read(
    size: impl FnOnce(*mut usize) -> Result<(), String>,
    fill: impl FnOnce(*mut c_char) -> Result<(), String>,
) -> Result<Vec<u8>, String> {
    let mut len = 0;
    size(&mut len)?;
    // One spare byte, as versions differ on whether the size counts a final NUL.
    let mut bytes = vec![0u8; len + 1];
    if len > 0 {
        fill(bytes.as_mut_ptr().cast())?;
    }
    bytes.truncate(len);
    Ok(bytes)
}

impl Program {
    pub(super) fn compile(&self) -> Output {
        Output::of(|output| {
            let program = self.create()?;
            let mut options = pointers(self.options.iter());
            // SAFETY: the program is live, and the options are that many NUL-terminated strings.
            let compiled = unsafe {
                hiprtc!(hiprtcCompileProgram(
                    program.0,
                    options.len() as c_int,
                    options.as_mut_ptr()
                ))
            };
            output.log = program.log().unwrap_or_default();
            compiled?;
            output.binary = if self.relocatable {
                program.bitcode()
            } else {
                program.code()
            }?;
            for expression in &self.name_expressions {
                output.symbols.push(program.symbol(expression)?);
            }
            Ok(())
        })
    }

    fn create(&self) -> Result<Created, String> {
        let mut names = pointers(self.headers.iter().map(|(name, _)| name));
        let mut texts = pointers(self.headers.iter().map(|(_, text)| text));
        let mut raw = ptr::null_mut();
        // SAFETY: all strings end in NUL, and both arrays have the length given.
        unsafe {
            hiprtc!(hiprtcCreateProgram(
                &mut raw,
                self.source.as_ptr(),
                c"kernel.hip".as_ptr(),
                names.len() as c_int,
                texts.as_mut_ptr(),
                names.as_mut_ptr(),
            ))
        }?;
        let program = Created(raw);
        for expression in &self.name_expressions {
            // SAFETY: the program is live, and the string ends in NUL.
            unsafe { hiprtc!(hiprtcAddNameExpression(program.0, expression.as_ptr())) }?;
        }
        Ok(program)
    }
}

impl Created {
    fn log(&self) -> Result<String, String> {
        // SAFETY: the program is live, and `read` passes a size and then room for that size.
        let bytes = unsafe {
            read(
                |size| hiprtc!(hiprtcGetProgramLogSize(self.0, size)),
                |room| hiprtc!(hiprtcGetProgramLog(self.0, room)),
            )
        }?;
        Ok(String::from_utf8_lossy(&bytes)
            .trim_end_matches('\0')
            .to_owned())
    }

    fn code(&self) -> Result<Vec<u8>, String> {
        // SAFETY: as in `log`.
        unsafe {
            read(
                |size| hiprtc!(hiprtcGetCodeSize(self.0, size)),
                |room| hiprtc!(hiprtcGetCode(self.0, room)),
            )
        }
    }

    fn bitcode(&self) -> Result<Vec<u8>, String> {
        #[cfg(not(hip_at_least = "5.3"))]
        return Err("this hiprtc has no hiprtcGetBitcode".to_owned());
        #[cfg(hip_at_least = "5.3")]
        // SAFETY: as in `log`.
        unsafe {
            read(
                |size| hiprtc!(hiprtcGetBitcodeSize(self.0, size)),
                |room| hiprtc!(hiprtcGetBitcode(self.0, room)),
            )
        }
    }

    fn symbol(&self, expression: &CStr) -> Result<String, String> {
        let mut symbol = ptr::null();
        // SAFETY: the program is live, the string ends in NUL, and the pointer is to a local.
        unsafe {
            hiprtc!(hiprtcGetLoweredName(
                self.0,
                expression.as_ptr(),
                &mut symbol
            ))
        }?;
        if symbol.is_null() {
            return Err(format!("hiprtc gave no symbol for {expression:?}"));
        }
        // SAFETY: the program owns the string and is still live.
        Ok(unsafe { CStr::from_ptr(symbol) }
            .to_string_lossy()
            .into_owned())
    }
}
