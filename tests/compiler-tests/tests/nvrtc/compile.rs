//! One compilation through the raw calls.

use std::ffi::{CStr, CString, c_char};
use std::ptr;

use hiprtc_sys::*;

pub struct Compiled {
    pub status: hiprtcResult,
    pub log: String,
    pub code: Vec<u8>,
    pub lowered_names: Vec<String>,
}

/// Compiles `source` as `k.hip`, for sm_90 unless `options` say otherwise, with a header `seven.h`.
pub fn compile(source: &str, options: &[&str], expressions: &[&str]) -> Compiled {
    let c_string = |text: &&str| CString::new(*text).unwrap();
    let source = c_string(&source);
    let options: Vec<_> = ["--offload-arch=sm_90"]
        .iter()
        .chain(options)
        .map(c_string)
        .collect();
    let mut options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
    let expressions: Vec<_> = expressions.iter().map(c_string).collect();
    let (mut header, mut header_name) = (c"#define SEVEN 7".as_ptr(), c"seven.h".as_ptr());
    let mut program = ptr::null_mut();
    // SAFETY: the strings outlive the program, and each buffer has the size that was asked for.
    unsafe {
        hiprtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"k.hip".as_ptr(),
            1,
            &raw mut header,
            &raw mut header_name,
        )
        .result()
        .unwrap();
        for expression in &expressions {
            hiprtcAddNameExpression(program, expression.as_ptr())
                .result()
                .unwrap();
        }
        let status = hiprtcCompileProgram(program, options.len() as i32, options.as_mut_ptr());
        let part = |size: unsafe fn(_, *mut usize) -> hiprtcResult,
                    get: unsafe fn(_, *mut c_char) -> hiprtcResult| {
            let mut length = 0;
            size(program, &mut length).result().ok()?;
            let mut bytes = vec![0_u8; length];
            get(program, bytes.as_mut_ptr().cast()).result().ok()?;
            Some(bytes)
        };
        let log = part(
            |p, n| hiprtcGetProgramLogSize(p, n),
            |p, b| hiprtcGetProgramLog(p, b),
        );
        let code = part(|p, n| hiprtcGetCodeSize(p, n), |p, b| hiprtcGetCode(p, b));
        let lowered = |expression: &CString| {
            let mut name = ptr::null();
            hiprtcGetLoweredName(program, expression.as_ptr(), &mut name)
                .result()
                .ok()?;
            Some(CStr::from_ptr(name).to_str().unwrap().to_owned())
        };
        let lowered_names = expressions.iter().filter_map(lowered).collect();
        hiprtcDestroyProgram(&mut program).result().unwrap();
        Compiled {
            status,
            log: String::from_utf8(log.unwrap()).unwrap(),
            code: code.unwrap_or_default(),
            lowered_names,
        }
    }
}
