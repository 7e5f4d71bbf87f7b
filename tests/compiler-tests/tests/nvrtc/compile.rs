//! One compilation through the raw calls.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;
use std::ptr;

use hip_compile::{Deadline, Output, Program, Toolchain};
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
    let headers = [(c"seven.h".into(), c"#define SEVEN 7".into())];
    let options: Vec<_> = ["--offload-arch=sm_90"]
        .iter()
        .chain(options)
        .map(c_string)
        .collect();
    let expressions = expressions.iter().map(c_string).collect();
    run(&Program {
        source: c_string(&source),
        headers: headers.into(),
        options,
        name_expressions: expressions,
        relocatable: false,
        wants_host_library: false,
    })
}

/// NVRTC as hip-safe would use it, but with no device.
pub struct Nvrtc;

impl Toolchain for Nvrtc {
    type Error = hip_compile::Error;

    fn compile(&self, mut program: Program, _: Deadline) -> Result<Output, Self::Error> {
        program.options.push(c"--offload-arch=sm_90".into());
        let compiled = run(&program);
        Ok(Output {
            failure: compiled
                .status
                .result()
                .err()
                .map(|status| status.to_string()),
            log: compiled.log,
            binary: compiled.code,
            ..Output::default()
        })
    }

    fn identity(&self) -> String {
        String::new()
    }

    fn include_dir(&self) -> Option<&Path> {
        None
    }

    fn can_dump_ir(&self) -> bool {
        false
    }

    fn has_cuda(&self) -> bool {
        true
    }
}

fn run(given: &Program) -> Compiled {
    let (source, expressions) = (&given.source, &given.name_expressions);
    let mut options: Vec<_> = given.options.iter().map(|option| option.as_ptr()).collect();
    let headers = given
        .headers
        .iter()
        .map(|(name, text)| (name.as_ptr(), text.as_ptr()));
    let (mut names, mut texts): (Vec<_>, Vec<_>) = headers.unzip();
    let mut program = ptr::null_mut();
    // SAFETY: the strings outlive the program, and each buffer has the size that was asked for.
    unsafe {
        hiprtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"k.hip".as_ptr(),
            names.len() as i32,
            texts.as_mut_ptr(),
            names.as_mut_ptr(),
        )
        .result()
        .unwrap();
        for expression in expressions {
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
