//! Linking, with the driver's linker.

use std::ffi::{CStr, CString};
use std::ptr;

use amdgpu_abi::{Envelope, Kernel};
use hip_backend_common::arguments::{c_array, require_or};
use hip_backend_common::call::Status;
use hip_backend_common::rtc::LinkInput;
use hip_sys::hipError_t;

use crate::driver::Cuda;
use crate::sys::cuda::{
    CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_INPUT_CUBIN, CUlinkState,
};

const LOG_BYTES: usize = 8192;

/// Links for the current device.
pub(super) fn link(units: &[LinkInput]) -> Result<Vec<u8>, String> {
    let mut log = vec![0; LOG_BYTES];
    link_with_log(units, &mut log).map_err(|code| {
        let log = CStr::from_bytes_until_nul(&log).unwrap_or_default();
        format!(
            "{code} on the current CUDA device. {}",
            log.to_string_lossy()
        )
    })
}

fn link_with_log(units: &[LinkInput], log: &mut [u8]) -> Status<Vec<u8>> {
    let cuda = Cuda::get().map_err(|failure| failure.code)?;
    cuda.bind()?;
    let target = cuda.target(cuda.current_device()?)?;
    let (mut cubins, mut kernels) = (Vec::new(), Vec::<Kernel>::new());
    for LinkInput { name, envelope } in units {
        let unit = Envelope::parse(envelope).map_err(|_| hipError_t::hipErrorInvalidImage)?;
        require_or(
            unit.target().starts_with(&target),
            hipError_t::hipErrorNoBinaryForGpu,
        )?;
        // The copy is aligned, wherever the cubin lies in its envelope.
        cubins.push((name, unit.payload().to_vec()));
        for kernel in unit.kernels() {
            // A template's instance may be in several units.
            if kernels.iter().all(|known| known.name() != kernel.name()) {
                kernels.push(kernel.clone());
            }
        }
    }
    let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
    let mut values = [
        log.as_mut_ptr().cast(),
        ptr::without_provenance_mut(log.len()),
    ];
    let mut state = ptr::null_mut();
    // SAFETY: the options and the log outlive the state, which is destroyed on every path.
    unsafe {
        (cuda.driver).cuLinkCreate_v2(2, options.as_mut_ptr(), values.as_mut_ptr(), &mut state)?;
        let cubin = link_in(cuda, state, &mut cubins);
        cuda.driver.cuLinkDestroy(state)?;
        Ok(Envelope::write(&target, &kernels, &cubin?))
    }
}

/// # Safety
/// `state` is live.
unsafe fn link_in(
    cuda: &Cuda,
    state: CUlinkState,
    cubins: &mut [(&CString, Vec<u8>)],
) -> Status<Vec<u8>> {
    let (mut image, mut bytes) = (ptr::null_mut(), 0);
    // SAFETY: each cubin is passed with its length. The state owns the image that it returns.
    unsafe {
        for (name, cubin) in cubins {
            cuda.driver.cuLinkAddData_v2(
                state,
                CU_JIT_INPUT_CUBIN,
                cubin.as_mut_ptr().cast(),
                cubin.len(),
                name.as_ptr(),
                0,
                ptr::null_mut(),
                ptr::null_mut(),
            )?;
        }
        cuda.driver.cuLinkComplete(state, &mut image, &mut bytes)?;
        c_array(image.cast::<u8>(), bytes).map(<[u8]>::to_vec)
    }
}
