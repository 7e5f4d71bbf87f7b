use std::ffi::{CString, c_void};
use std::ptr::{self, null_mut};

use hip_sys::*;
use hiprtc_sys::*;

#[track_caller]
pub fn ok(status: hipError_t) {
    assert_eq!(status, hipError_t::hipSuccess);
}

pub fn install() {
    hip_sys::backend::install(hip_backend_cpu::backend()).unwrap();
}

/// The code or the status, and the log.
pub fn compile(source: &str, options: &[&str]) -> (Result<Vec<u8>, hiprtcResult>, String) {
    install();
    #[cfg(hip_at_least = "5.3")]
    let is_relocatable = options.contains(&"-fgpu-rdc");
    let source = CString::new(source).unwrap();
    let options: Vec<_> = options
        .iter()
        .map(|&text| CString::new(text).unwrap())
        .collect();
    let mut options: Vec<_> = options.iter().map(|text| text.as_ptr()).collect();
    let (mut program, mut size) = (null_mut(), 0);
    unsafe {
        hiprtcCreateProgram(
            &mut program,
            source.as_ptr(),
            c"test.hip".as_ptr(),
            0,
            null_mut(),
            null_mut(),
        )
        .result()
        .unwrap();
        let status = hiprtcCompileProgram(program, options.len() as _, options.as_mut_ptr());
        hiprtcGetProgramLogSize(program, &mut size)
            .result()
            .unwrap();
        let mut log = vec![0_u8; size];
        hiprtcGetProgramLog(program, log.as_mut_ptr().cast())
            .result()
            .unwrap();
        let code = status.result().map(|()| {
            #[cfg(hip_at_least = "5.3")]
            if is_relocatable {
                hiprtcGetBitcodeSize(program, &mut size).result().unwrap();
                let mut bitcode = vec![0_u8; size];
                hiprtcGetBitcode(program, bitcode.as_mut_ptr().cast())
                    .result()
                    .unwrap();
                return bitcode;
            }
            hiprtcGetCodeSize(program, &mut size).result().unwrap();
            let mut code = vec![0_u8; size];
            hiprtcGetCode(program, code.as_mut_ptr().cast())
                .result()
                .unwrap();
            code
        });
        hiprtcDestroyProgram(&mut program).result().unwrap();
        (code, String::from_utf8(log).unwrap())
    }
}

pub fn code(source: &str) -> Vec<u8> {
    let (code, log) = compile(source, &[]);
    code.expect(&log)
}

#[cfg(hip_at_least = "5.3")]
pub fn bitcode(source: &str) -> Vec<u8> {
    let (bitcode, log) = compile(source, &["-fgpu-rdc"]);
    bitcode.expect(&log)
}

#[cfg(hip_at_least = "5.3")]
pub fn link(inputs: &[&[u8]]) -> Result<Vec<u8>, hiprtcResult> {
    let (mut state, mut image, mut size) = (null_mut(), null_mut(), 0);
    let kind = hiprtcJITInputType::HIPRTC_JIT_INPUT_LLVM_BITCODE;
    unsafe {
        hiprtcLinkCreate(0, null_mut(), null_mut(), &mut state).result()?;
        for input in inputs {
            let (bytes, name) = (input.as_ptr().cast_mut().cast(), c"input".as_ptr());
            hiprtcLinkAddData(
                state,
                kind,
                bytes,
                input.len(),
                name,
                0,
                null_mut(),
                null_mut(),
            )
            .result()?;
        }
        let linked = hiprtcLinkComplete(state, &mut image, &mut size).result();
        let code = linked.map(|()| std::slice::from_raw_parts(image.cast(), size).to_vec());
        hiprtcLinkDestroy(state).result().and(code)
    }
}

/// A module, a stream and one allocation. The kernels take that allocation and a number.
pub struct Bench {
    pub module: hipModule_t,
    pub stream: hipStream_t,
    pub memory: *mut c_void,
    bytes: usize,
}

impl Bench {
    pub fn new(code: &[u8], bytes: usize) -> Self {
        let mut bench = Self {
            module: null_mut(),
            stream: null_mut(),
            memory: null_mut(),
            bytes,
        };
        unsafe {
            ok(hipModuleLoadData(&mut bench.module, code.as_ptr().cast()));
            ok(hipStreamCreateWithFlags(
                &mut bench.stream,
                hipStreamNonBlocking,
            ));
            ok(hipMalloc(&mut bench.memory, bytes));
        }
        bench
    }

    /// Queues `blocks` blocks with 64 bytes of dynamic shared memory.
    pub fn launch(
        &self,
        stream: hipStream_t,
        name: &str,
        [blocks, threads]: [u32; 2],
        mut number: i64,
    ) {
        let (name, mut function, mut memory) =
            (CString::new(name).unwrap(), null_mut(), self.memory);
        let mut values = [
            ptr::from_mut(&mut memory).cast(),
            ptr::from_mut(&mut number).cast(),
        ];
        unsafe {
            ok(hipModuleGetFunction(
                &mut function,
                self.module,
                name.as_ptr(),
            ));
            ok(hipModuleLaunchKernel(
                function,
                blocks,
                1,
                1,
                threads,
                1,
                1,
                64,
                stream,
                values.as_mut_ptr(),
                null_mut(),
            ));
        }
    }

    pub fn run(&self, name: &str, threads: u32, number: i64) -> hipError_t {
        self.launch(self.stream, name, [1, threads], number);
        unsafe { hipStreamSynchronize(self.stream) }
    }

    pub fn words(&self) -> Vec<u32> {
        let mut words = vec![0; self.bytes / 4];
        let (to, kind) = (
            words.as_mut_ptr().cast(),
            hipMemcpyKind::hipMemcpyDeviceToHost,
        );
        ok(unsafe { hipMemcpyAsync(to, self.memory, self.bytes, kind, self.stream) });
        words
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let statuses = unsafe {
            [
                hipFree(self.memory),
                hipStreamDestroy(self.stream),
                hipModuleUnload(self.module),
            ]
        };
        assert!(
            std::thread::panicking() || statuses == [hipError_t::hipSuccess; 3],
            "{statuses:?}"
        );
    }
}
