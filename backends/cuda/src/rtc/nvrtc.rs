//! Finds and loads NVRTC, and runs it.

use std::ffi::{CStr, CString, c_char, c_int};
use std::path::Path;
use std::sync::OnceLock;
use std::{mem, ptr};

use hip_backend_common::arguments::c_text;
use hip_backend_common::rtc::Outcome;
use libloading::Library;

use super::c_string;
use crate::search::{self, OLDEST_MAJOR, Wanted};
use crate::sys::nvrtc::{Functions, nvrtcProgram};

const WANTED: Wanted = Wanted {
    name: "NVRTC",
    variable: "HIP_CUDA_NVRTC",
    package: "nvidia-cuda-nvrtc",
    file: |major| match cfg!(windows) {
        true => format!("nvrtc64_{major}0_0.dll"),
        false => format!("libnvrtc.so.{major}"),
    },
};

pub(super) struct Nvrtc {
    functions: Functions,
    pub version: (c_int, c_int),
    /// The version, and the build number that it leaves out.
    pub identity: String,
    /// The folders with the headers of its toolkit, if that is installed.
    pub include_dirs: Vec<String>,
}

/// A source or header, under the name that `#include` and the log use.
#[derive(Clone)]
pub(super) struct File {
    pub name: CString,
    pub text: CString,
}

/// One run of the compiler, with what it produced.
pub(super) struct Run<'a> {
    functions: &'a Functions,
    program: nvrtcProgram,
    pub status: Outcome,
}

impl Nvrtc {
    pub fn get() -> Result<&'static Self, &'static str> {
        static NVRTC: OnceLock<Result<Nvrtc, String>> = OnceLock::new();
        NVRTC
            .get_or_init(|| WANTED.find(Self::open))
            .as_ref()
            .map_err(String::as_str)
    }

    fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: a library with these names is NVRTC, and it stays loaded.
        let functions = unsafe { search::open(path, |library| Functions::resolve(library)) }?;
        let (mut major, mut minor) = (0, 0);
        // SAFETY: the outputs are locals.
        if unsafe { functions.nvrtcVersion(&mut major, &mut minor) }.is_err()
            || major < OLDEST_MAJOR
        {
            return Err(format!(
                "{} is older than CUDA {OLDEST_MAJOR}",
                path.display()
            ));
        }
        load_builtins_beside(path, major, minor);

        let mut nvrtc = Self {
            functions,
            version: (major, minor),
            identity: String::new(),
            include_dirs: WANTED.include_dirs(path, major),
        };
        nvrtc.identity = nvrtc
            .banner()
            .map_err(|log| format!("{}: {log}", path.display()))?;
        Ok(nvrtc)
    }

    /// The release, as the compiler writes it atop its output. An incomplete install fails here.
    fn banner(&self) -> Result<String, String> {
        let empty = File {
            name: c"empty.hip".into(),
            text: CString::default(),
        };
        let run = self
            .run(&empty, &[], &[], &[])
            .map_err(|code| code.to_string())?;
        run.status.map_err(|_| run.log())?;
        let ptx = run.ptx().map_err(|code| code.to_string())?;
        let release = ptx.lines().find_map(|line| line.split_once("release "));
        let (major, minor) = self.version;
        Ok(format!(
            "NVRTC {major}.{minor} ({})",
            release.unwrap_or_default().1
        ))
    }

    /// Compiles `source`. A source that does not compile is reported in the run's `status`.
    pub fn run(
        &self,
        source: &File,
        headers: &[File],
        expressions: &[CString],
        options: &[String],
    ) -> Outcome<Run<'_>> {
        let texts: Vec<_> = headers.iter().map(|header| header.text.as_ptr()).collect();
        let names: Vec<_> = headers.iter().map(|header| header.name.as_ptr()).collect();
        let options: Vec<_> = options
            .iter()
            .map(|option| c_string(option.as_str()))
            .collect();
        let options: Vec<_> = options.iter().map(|option| option.as_ptr()).collect();
        let (functions, mut program) = (&self.functions, ptr::null_mut());
        // SAFETY: each array is passed with its length, and all the strings outlive the calls.
        unsafe {
            let (text, name, count) = (
                source.text.as_ptr(),
                source.name.as_ptr(),
                names.len() as c_int,
            );
            functions.nvrtcCreateProgram(
                &mut program,
                text,
                name,
                count,
                texts.as_ptr(),
                names.as_ptr(),
            )?;
            let mut run = Run {
                functions,
                program,
                status: Ok(()),
            };
            for expression in expressions {
                functions.nvrtcAddNameExpression(program, expression.as_ptr())?;
            }
            run.status =
                functions.nvrtcCompileProgram(program, options.len() as c_int, options.as_ptr());
            Ok(run)
        }
    }
}

type Getter<T> = unsafe fn(&Functions, nvrtcProgram, *mut T) -> Outcome;

impl Run<'_> {
    pub fn log(&self) -> String {
        // SAFETY: the getters belong together.
        let log = unsafe {
            self.output(
                Functions::nvrtcGetProgramLogSize,
                Functions::nvrtcGetProgramLog,
            )
        };
        log.map(text).unwrap_or_default()
    }

    pub fn ptx(&self) -> Outcome<String> {
        // SAFETY: the getters belong together.
        unsafe { self.output(Functions::nvrtcGetPTXSize, Functions::nvrtcGetPTX) }.map(text)
    }

    pub fn cubin(&self) -> Outcome<Vec<u8>> {
        // SAFETY: the getters belong together.
        unsafe { self.output(Functions::nvrtcGetCUBINSize, Functions::nvrtcGetCUBIN) }
    }

    pub fn lowered_name(&self, expression: &CStr) -> Outcome<CString> {
        let mut name = ptr::null();
        // SAFETY: the program is live, and owns the C string that it returns.
        unsafe {
            self.functions
                .nvrtcGetLoweredName(self.program, expression.as_ptr(), &mut name)?;
            c_text(name).map(CStr::to_owned)
        }
    }

    /// # Safety
    /// `size` gives the number of bytes that `contents` writes.
    unsafe fn output(&self, size: Getter<usize>, contents: Getter<c_char>) -> Outcome<Vec<u8>> {
        let mut length = 0;
        // SAFETY: the program is live, and the buffer is as long as `contents` needs.
        unsafe {
            size(self.functions, self.program, &mut length)?;
            let mut bytes = vec![0; length];
            contents(self.functions, self.program, bytes.as_mut_ptr().cast())?;
            Ok(bytes)
        }
    }
}

impl Drop for Run<'_> {
    fn drop(&mut self) {
        // SAFETY: the program is live and not used again.
        let _ = unsafe { self.functions.nvrtcDestroyProgram(&mut self.program) };
    }
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes)
        .trim_end_matches('\0')
        .to_owned()
}

/// NVRTC asks the system's loader for its second half by name, which fails off the search path.
fn load_builtins_beside(path: &Path, major: c_int, minor: c_int) {
    let name = if cfg!(windows) {
        format!("nvrtc-builtins64_{major}{minor}.dll")
    } else {
        format!("libnvrtc-builtins.so.{major}.{minor}")
    };
    // SAFETY: the library holds only data. If it is absent, NVRTC says so itself.
    mem::forget(unsafe { Library::new(path.with_file_name(name)) });
}
