//! Adds two vectors with the C functions alone: compile, load, copy, launch, copy back.
//!
//! ```text
//! cargo run --example vector_add_raw
//! HIP_TRACE=1 cargo run --example vector_add_raw
//! ```

use std::error::Error;
use std::ffi::{CStr, CString, c_void};
use std::process::ExitCode;
use std::ptr::null_mut;

use hip_safe::hip_sys::*;
use hip_safe::hiprtc_sys::*;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SOURCE: &CStr = cr#"
extern "C" __global__ void add(const float* a, const float* b, float* sum, unsigned n) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) sum[i] = a[i] + b[i];
}"#;
const LENGTH: u32 = 1000;
const BLOCK: u32 = 256;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    // The only use of hip-safe. Without this line the calls go to AMD's runtime, or fail.
    let backend = hip_safe::backend()?;

    let mut properties = hipDeviceProp_t::default();
    // SAFETY: the call fills the struct, and ends each name in it with a NUL.
    let target = unsafe {
        hipGetDeviceProperties(&mut properties, 0).result()?;
        CStr::from_ptr(properties.gcnArchName.as_ptr()).to_str()?
    };

    let a: Vec<f32> = (0..LENGTH).map(|i| i as f32).collect();
    let b: Vec<f32> = a.iter().map(|x| 0.5 * x).collect();
    let sum = add(&compile(target)?, &a, &b)?;
    if let Some(i) = (0..sum.len()).find(|&i| sum[i] != a[i] + b[i]) {
        return Err(format!("element {i} is {}, not {}", sum[i], a[i] + b[i]).into());
    }
    println!("{LENGTH} sums are right on {target} ({backend})");
    Ok(())
}

fn compile(target: &str) -> Result<Vec<u8>> {
    let option = CString::new(format!("--offload-arch={target}"))?;
    let (mut program, mut size) = (null_mut(), 0);
    // SAFETY: the strings are C strings, the counts are right, and each buffer has the size reported.
    unsafe {
        hiprtcCreateProgram(
            &mut program,
            SOURCE.as_ptr(),
            c"add.hip".as_ptr(),
            0,
            null_mut(),
            null_mut(),
        )
        .result()?;
        if let Err(status) =
            hiprtcCompileProgram(program, 1, [option.as_ptr()].as_mut_ptr()).result()
        {
            hiprtcGetProgramLogSize(program, &mut size).result()?;
            let mut log = vec![0u8; size + 1];
            hiprtcGetProgramLog(program, log.as_mut_ptr().cast()).result()?;
            return Err(format!("{status}\n{}", String::from_utf8_lossy(&log[..size])).into());
        }
        hiprtcGetCodeSize(program, &mut size).result()?;
        let mut code = vec![0u8; size];
        hiprtcGetCode(program, code.as_mut_ptr().cast()).result()?;
        hiprtcDestroyProgram(&mut program).result()?;
        Ok(code)
    }
}

/// An early return leaks what was made so far. hip-safe's handles are the cure for that.
fn add(code: &[u8], a: &[f32], b: &[f32]) -> Result<Vec<f32>> {
    let mut sum = vec![0.0; LENGTH as usize];
    let bytes = size_of_val(sum.as_slice());
    assert!(a.len() == sum.len() && b.len() == sum.len());
    let (mut module, mut kernel, mut length) = (null_mut(), null_mut(), LENGTH);
    let mut buffers: [*mut c_void; 3] = [null_mut(); 3];
    // SAFETY: the code is what hiprtc made, every buffer holds `bytes`, and the arguments are those
    // of the kernel. The last copy waits for it.
    unsafe {
        hipModuleLoadData(&mut module, code.as_ptr().cast()).result()?;
        hipModuleGetFunction(&mut kernel, module, c"add".as_ptr()).result()?;
        for buffer in &mut buffers {
            hipMalloc(buffer, bytes).result()?;
        }
        for (buffer, host) in buffers.into_iter().zip([a, b]) {
            hipMemcpy(
                buffer,
                host.as_ptr().cast(),
                bytes,
                hipMemcpyKind::hipMemcpyHostToDevice,
            )
            .result()?;
        }

        let [a, b, out] = buffers
            .each_mut()
            .map(|buffer| std::ptr::from_mut(buffer).cast());
        let mut arguments = [a, b, out, (&raw mut length).cast()];
        let (grid, stream) = (LENGTH.div_ceil(BLOCK), null_mut());
        hipModuleLaunchKernel(
            kernel,
            grid,
            1,
            1,
            BLOCK,
            1,
            1,
            0,
            stream,
            arguments.as_mut_ptr(),
            null_mut(),
        )
        .result()?;
        hipMemcpy(
            sum.as_mut_ptr().cast(),
            buffers[2],
            bytes,
            hipMemcpyKind::hipMemcpyDeviceToHost,
        )
        .result()?;

        for buffer in buffers {
            hipFree(buffer).result()?;
        }
        hipModuleUnload(module).result()?;
    }
    Ok(sum)
}
