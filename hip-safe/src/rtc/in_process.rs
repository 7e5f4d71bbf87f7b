//! The hiprtc calls of one compilation or link, made in this process.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr;

use hip_compile::{Output, Program};
use hiprtc_sys::{hiprtcProgram, hiprtcResult};

/// Calls a function of `hiprtc_sys` and names it in the failure. Needs an `unsafe` block.
macro_rules! hiprtc {
    ($function:ident($($argument:expr),* $(,)?)) => {
        match hiprtc_sys::$function($($argument),*) {
            hiprtc_sys::hiprtcResult::HIPRTC_SUCCESS => Ok(()),
            status => Err(format!("{} failed with {status}", stringify!($function))),
        }
    };
}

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

pub(super) fn compile(given: &Program) -> Output {
    let mut output = Output::default();
    output.failure = compile_into(given, &mut output).err();
    output
}

fn compile_into(given: &Program, output: &mut Output) -> Result<(), String> {
    let program = create(given)?;
    let mut options = pointers(given.options.iter());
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
    output.binary = if given.relocatable {
        program.bitcode()
    } else {
        program.code()
    }?;
    for expression in &given.name_expressions {
        output.symbols.push(program.symbol(expression)?);
    }
    Ok(())
}

fn create(given: &Program) -> Result<Created, String> {
    let mut names = pointers(given.headers.iter().map(|(name, _)| name));
    let mut texts = pointers(given.headers.iter().map(|(_, text)| text));
    let mut raw = ptr::null_mut();
    // SAFETY: all strings end in NUL, and both arrays have the length given.
    unsafe {
        hiprtc!(hiprtcCreateProgram(
            &mut raw,
            given.source.as_ptr(),
            c"kernel.hip".as_ptr(),
            names.len() as c_int,
            texts.as_mut_ptr(),
            names.as_mut_ptr(),
        ))
    }?;
    let program = Created(raw);
    for expression in &given.name_expressions {
        // SAFETY: the program is live, and the string ends in NUL.
        unsafe { hiprtc!(hiprtcAddNameExpression(program.0, expression.as_ptr())) }?;
    }
    Ok(program)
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

#[cfg(not(hip_at_least = "5.3"))]
pub(super) fn link(objects: &[&[u8]]) -> Result<Vec<u8>, String> {
    let bytes: usize = objects.iter().map(|object| object.len()).sum();
    Err(format!(
        "this hiprtc has no linker for {bytes} bytes of bitcode"
    ))
}

#[cfg(hip_at_least = "5.3")]
pub(super) fn link(objects: &[&[u8]]) -> Result<Vec<u8>, String> {
    use std::ptr::null_mut;

    use hiprtc_sys::{hiprtcJITInputType, hiprtcLinkState};

    struct Linker(hiprtcLinkState);

    impl Drop for Linker {
        fn drop(&mut self) {
            // SAFETY: this is the only owner.
            let _ = unsafe { hiprtc_sys::hiprtcLinkDestroy(self.0) };
        }
    }

    let mut raw = null_mut();
    // SAFETY: there are no options, and the last pointer is to a local.
    unsafe { hiprtc!(hiprtcLinkCreate(0, null_mut(), null_mut(), &mut raw)) }?;
    let linker = Linker(raw);
    for (index, object) in objects.iter().enumerate() {
        // The linker writes each input to a file of this name.
        let name = format!("object{index}.bc\0");
        // SAFETY: the linker is live and only reads the bytes, which outlive it.
        unsafe {
            hiprtc!(hiprtcLinkAddData(
                linker.0,
                hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE,
                object.as_ptr().cast_mut().cast(),
                object.len(),
                name.as_ptr().cast(),
                0,
                null_mut(),
                null_mut(),
            ))
        }?;
    }
    let (mut image, mut len) = (null_mut(), 0);
    // SAFETY: the linker is live, and the pointers are to locals.
    unsafe { hiprtc!(hiprtcLinkComplete(linker.0, &mut image, &mut len)) }?;
    if image.is_null() {
        return Err("hiprtcLinkComplete gave no code".to_owned());
    }
    // SAFETY: the linker owns these bytes and is still live.
    Ok(unsafe { std::slice::from_raw_parts(image.cast::<u8>(), len) }.to_vec())
}
